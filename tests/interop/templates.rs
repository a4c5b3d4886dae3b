//! Whatever template passes through must expand without error on both engines.

use serde_json::{Map, Value, json};

use crate::support::{RuleTest, parse_yaml, spec};

/// An SLO whose page fires for `route="a.b:80"`, with a burn rate of 50.
fn paging(key: &str, templates: &[&str]) -> RuleTest {
    let values =
        templates.iter().enumerate().map(|(index, text)| (format!("t{index}"), json!(text)));
    let page = json!({key: values.collect::<Map<_, _>>()});
    let sli = json!({"events": {"metric": "x_total", "bad": "code=\"500\""}});
    let alerts = json!({"page": page, "ticket": "off"});
    let slo = json!({"name": "s", "target": "99%", "by": ["route"], "sli": sli, "alerts": alerts});
    let mut test = RuleTest::new(&spec(&format!("slos: [{slo}]")));
    test.series(r#"x_total{route="a.b:80", code="500"}"#, "0+60x10")
        .series(r#"x_total{route="a.b:80", code="200"}"#, "0+60x10")
        .series(r#"build{tag="v7"}"#, "3x10");
    test
}

fn page_rule(test: &RuleTest) -> Value {
    let rules = parse_yaml(&test.sandbox.read("generated/rules/api.yaml"));
    let rules = rules["groups"][0]["rules"].as_array().unwrap();
    rules.iter().find(|rule| rule["alert"] == "SLOBudgetBurn").unwrap().clone()
}

const EXPANDED: &[(&str, &str)] = &[
    (
        r#"{{ if eq $labels.route "x" "y" }}1{{ else if ne .Labels.route "" }}2{{ else }}3{{ end }}"#,
        "2",
    ),
    (r#"{{ with $labels.none }}{{ . }}{{ else }}{{ $.Labels.route }}{{ end }}"#, "a.b:80"),
    (r#"{{ or $labels.none "usual" | toUpper | toLower | title }}"#, "Usual"),
    (r#"{{ $labels.route | stripPort }} {{ stripDomain $labels.route }}"#, "a.b a:80"),
    (
        r#"{{ reReplaceAll `\..*` "" (index $labels "route") }} {{ match "^a" $labels.route }}"#,
        "a true",
    ),
    (r#"a {{- /* }} */ -}} b {{- "}}" | urlquery -}} c"#, "ab%7D%7Dc"),
    (
        r#"{{ $n := len $labels.route }}{{ if and (gt $n 5) (not (le $n -1)) }}{{ $n = 1 }}{{ end }}{{ $n }}"#,
        "1",
    ),
    (
        r#"{{ range $name, $text := $labels }}{{ if eq $name "route" }}{{ $text }}{{ end }}{{ end }}"#,
        "a.b:80",
    ),
    (r#"{{ printf "%.0f%%" $value }} {{ if ge $value 14.4 }}fast{{ end }}"#, "50% fast"),
    (
        r#"{{ range query "build" | sortByLabel "tag" }}{{ .Labels.tag }} {{ .Value }} {{ label "tag" . }}{{ end }}"#,
        "v7 3 v7",
    ),
    (
        r#"{{ with query "build" }}{{ . | first | value | humanize }}{{ first . | strvalue }}{{ end }}"#,
        "3",
    ),
    (
        r#"{{ parseDuration "1h" | humanizeDuration }} {{ humanize1024 2048 }} {{ humanizePercentage "0.5" }}"#,
        "1h 0m 0s 2ki 50%",
    ),
    (
        r#"{{ humanizeTimestamp 0.0 }} {{ toTime 0.0 }}"#,
        "1970-01-01 00:00:00 +0000 UTC 1970-01-01 00:00:00 +0000 UTC",
    ),
    (
        r#"{{ html "<" }}{{ js "a" }}{{ safeHtml "<" }}{{ print 1 true }}{{ println }}."#,
        "&lt;a<1 true\n.",
    ),
    (r#"{{ len (graphLink "a") | lt 0 }} {{ len (tableLink "a") | lt 0 }}"#, "true true"),
    // promtool has no URL to give these two functions, so it can only show that they exist.
    (
        r#"[{{ if false }}{{ externalURL }}{{ pathPrefix }}{{ end }}{{ $externalURL }}{{ $externalLabels.a }}{{ .ExternalLabels.a }}]"#,
        "[]",
    ),
];

const KEPT_AS_TEXT: &[&str] = &[
    "{{ if $labels.route }}",
    "{{ end }}",
    "{{ $undefined }}",
    "{{ .Missing }}",
    "{{ nosuchfunction 1 }}",
    "{{ now }}",
    "{{ gt $value 1 }}",
    "{{ toUpper 1 }}",
    "{{ $labels.a.b }}",
    "{{ $labels.a-b }}",
    "{{ 09 }}",
    r#"{{ "\q" }}"#,
    r#"{{ reReplaceAll "(" "" "x" }}"#,
    r#"{{ template "x" }}"#,
    "{{ }}",
    "{{ unclosed",
];

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn valid_templates_expand_and_the_rest_stay_text() {
    let cases = EXPANDED.iter().copied().chain(KEPT_AS_TEXT.iter().map(|text| (*text, *text)));
    let (written, shown): (Vec<&str>, Vec<&str>) = cases.unzip();
    let mut test = paging("annotations", &written);
    // The generated ones are not the subject here.
    let path = "generated/rules/api.yaml";
    let mut rules = parse_yaml(&test.sandbox.read(path));
    for rule in rules["groups"][0]["rules"].as_array_mut().unwrap() {
        if let Some(annotations) = rule.get_mut("annotations").and_then(Value::as_object_mut) {
            annotations.retain(|name, _| name[1..].parse::<usize>().is_ok());
        }
    }
    test.sandbox.write(path, rules.to_string());
    let expected: Map<_, _> =
        shown.iter().enumerate().map(|(index, text)| (format!("t{index}"), json!(text))).collect();
    let labels =
        json!({"severity": "page", "slo_service": "api", "slo_name": "s", "route": "a.b:80"});
    test.alerts("SLOBudgetBurn", 8, json!([{"exp_labels": labels, "exp_annotations": expected}]))
        .passes();
}

#[test]
fn a_label_never_changes_with_the_value() {
    let changing =
        ["{{ $value }}", "{{ .Value }}", "{{ . }}", "{{ print $ }}", r#"{{ query "build" }}"#];
    let test = paging("labels", &changing);
    for index in 0..changing.len() {
        let label = page_rule(&test)["labels"][format!("t{index}")].clone();
        assert!(label.as_str().unwrap().starts_with(r#"{{ "{{" }}"#), "{label}");
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn random_templates_never_fail() {
    let mut random = fastrand::Rng::with_seed(11);
    let words: Vec<&str> = r#"if with range else end eq lt and or not len index printf print title match
        reReplaceAll ( ) | , := = $x $x $labels $labels.route $labels.route . .Labels .route "a" "a" `(` 1 1.5 - true nil /* */"#
        .split_whitespace()
        .collect();
    let mut template = || {
        let mut text = String::new();
        for _ in 0..random.usize(1..3) {
            text += random.choice(["{{", "{{ ", "{{- ", "{{ $x := 1 }}{{ "]).unwrap();
            for _ in 0..random.usize(1..4) {
                text += random.choice(&words).unwrap();
                text += random.choice([" ", " ", " ", ""]).unwrap();
            }
            text += random.choice(["}}", "-}}", "}}x{{ end }}"]).unwrap();
        }
        text
    };
    let templates: Vec<String> = (0..4000).map(|_| template()).collect();
    let mut passed = 0;
    // A mapping holds at most 1,000 items.
    for batch in templates.chunks(1000) {
        let mut test = paging("labels", &batch.iter().map(String::as_str).collect::<Vec<_>>());
        let labels = page_rule(&test)["labels"].clone();
        passed +=
            (0..batch.len()).filter(|index| labels[format!("t{index}")] == batch[*index]).count();
        let sound = (0..batch.len()).map(|index| format!(r#"t{index}!~"(?s).*error expanding.*""#));
        test.fires(&sound.collect::<Vec<_>>().join(", "), 3).passes();
    }
    assert!(passed > 100, "only {passed} templates passed through");
}
