//! Files, exit codes and the report.

use serde_json::{Value, json};

use crate::support::{Sandbox, parse_yaml};
use crate::{Import, fixture, sloth_file};

fn share(metric: &str) -> Value {
    json!({"raw": {"error_ratio_query": format!("max(avg_over_time({metric}[{{{{.window}}}}]))")}})
}

#[test]
fn a_mixed_folder_imports_and_builds() {
    let sandbox = Sandbox::default();
    sandbox
        .slocc(&["import", &fixture(""), "--out", "specs"])
        .succeeds()
        .says("Imported 21 SLOs into 5 specs");
    sandbox.slocc(&["build", "specs"]).succeeds();
}

#[test]
fn what_cannot_be_imported_is_named_and_the_rest_imports() {
    let slis = [
        json!({"plugin": {"id": "mine"}}),
        share("x"),
        json!({"raw": {"error_ratio_query": "1 - histogram_share(1, rate(h[{{.window}}]))"}}),
        json!({"raw": {"error_ratio_query": "sum(x"}}),
    ];
    let import = Import::of_text(&sloth_file(&slis), 1);
    let expected = [
        "old.yaml:10:17 the SLI plugin `mine`",
        "old.yaml:28:32 this query is MetricsQL",
        "old.yaml:37:32 a `(`",
    ];
    let refusals = import.refusals();
    assert!(
        refusals.len() == 3
            && refusals.iter().zip(expected).all(|(found, start)| found.starts_with(start)),
        "{refusals:?}"
    );
    assert_eq!(import.spec()["slos"].as_array().unwrap().len(), 1);

    let perfect = sloth_file(&[share("x")]).replace("99", "100");
    assert!(Import::of_text(&perfect, 1).refusals()[0].contains("100%"));
    let endless = Import::in_sandbox(
        Sandbox::default(),
        &[&fixture("sloth.yaml"), "--default-window", "400d"],
        1,
    );
    assert!(endless.refusals()[0].contains("would not be a valid spec"));
    assert!(endless.sandbox.files("specs").is_empty());
}

#[test]
fn metricsql_imports_on_request() {
    let sandbox = Sandbox::default();
    let sli = json!({"raw": {"error_ratio_query": "1 - histogram_share(1, sum by (vmrange) (rate(h[{{.window}}])))"}});
    sandbox.write("old.yaml", sloth_file(&[sli]));
    let import = Import::in_sandbox(sandbox, &["old.yaml", "--metricsql"], 0);
    assert_eq!(import.slo("s0")["by"], Value::Null);
    import.sandbox.slocc(&["build", "specs", "--target", "victoriametrics"]).succeeds();
}

#[test]
fn a_spec_is_never_overwritten() {
    let sandbox = Import::of_text(&sloth_file(&[share("x")]), 0).sandbox;
    let again = Import::in_sandbox(sandbox, &["."], 0);
    let edited = again.text().replace("TODO", "payments");
    again.sandbox.write("specs/api.slo.yaml", &edited);
    let refused = Import::in_sandbox(again.sandbox, &["old.yaml", &fixture("pyrra.yaml")], 2);
    assert_eq!(refused.text(), edited);
    assert_eq!(refused.specs().len(), 5);
    refused.run.says("already exists");
}

#[test]
fn files_of_one_service_merge_and_namesakes_are_kept_apart() {
    let sandbox = Sandbox::default();
    for (file, metric) in [("a.yaml", "x"), ("b.yml", "x"), ("c.json", "y")] {
        sandbox.write(&format!("old/{file}"), sloth_file(&[share(metric)]));
    }
    sandbox.write("old/chart.yaml", "{{- if .Values.on }}\nkind: [");
    sandbox.write("old/deployment.yaml", "apiVersion: apps/v1\nkind: Deployment\n");
    let import = Import::in_sandbox(sandbox, &["old", "--owner", "data: lake"], 0);
    assert_eq!(import.spec()["slos"].as_array().unwrap().len(), 2);
    assert_eq!(import.spec()["owner"], "data: lake");
    assert!(import.notes("s0-2", "duplicate").contains("a.yaml"));
}

#[test]
fn nothing_to_import_is_an_error() {
    let sandbox = Sandbox::default();
    sandbox.write("old/other.yaml", "kind: Deployment\n");
    sandbox.slocc(&["import", "old"]).exits(2).says("no SLO to import");
    sandbox.slocc(&["import", "missing"]).exits(2).says("cannot read missing");
    sandbox.slocc(&["import", "old/other.yaml"]).exits(1).says("no Sloth, Pyrra, OpenSLO");
    let later = Import::of_text("apiVersion: openslo.com/v3\nkind: SLO\n", 1);
    assert!(later.refusals()[0].contains("`openslo.com/v3` is not known"));
}

#[test]
fn a_file_saved_another_way_gives_the_same_spec() {
    let text = std::fs::read_to_string(fixture("sloth.yaml")).unwrap();
    let clean = Import::of_text(&text, 0).text();
    assert_eq!(
        Import::of_text(&format!("\u{feff}{}", text.replace('\n', "\r\n")), 0).text(),
        clean
    );
    let listed = json!({"apiVersion": "v1", "kind": "List", "items": [parse_yaml(&text)]});
    assert_eq!(Import::of_text(&listed.to_string(), 0).text(), clean);
}

#[test]
fn awkward_text_survives() {
    let texts = [
        "no",
        "1.10",
        "a: b # c",
        "two\n\n  lines\nhere",
        "- x",
        "\"'\\",
        "{a}",
        "null",
        "ü\u{2028}x",
        "*x",
    ];
    let mut file = parse_yaml(&sloth_file(&texts.map(|_| share("x"))));
    file["service"] = "../api".into();
    for (slo, text) in file["slos"].as_array_mut().unwrap().iter_mut().zip(texts) {
        slo["description"] = text.into();
        slo["labels"] = json!({"note": text, "on": text});
    }
    let import = Import::of_text(&file.to_string(), 0);
    for (index, text) in texts.iter().enumerate() {
        let slo = import.slo(&format!("s{index}"));
        assert_eq!([&slo["description"], &slo["labels"]["note"], &slo["labels"]["on"]], [text; 3]);
    }
}

/// Each line in turn is dropped or given another type of value.
#[test]
fn damaged_files_never_panic_or_give_an_invalid_spec() {
    let mut random = fastrand::Rng::with_seed(5);
    let names = [
        "sloth.yaml",
        "windows.yaml",
        "pyrra.yaml",
        "slo-generator.yaml",
        "openslo/shared/objects.yaml",
        "openslo/slos/api.yaml",
    ];
    let whole = names.map(|name| std::fs::read_to_string(fixture(name)).unwrap()).join("---\n");
    let values = ["", "[]", "{}", "0", "-1", "1e12", "0s", "10y", "[[a]]", "'{{'", "é", "99999M"];
    for _ in 0..40 {
        let damage = |line: &str| match line.split_once(": ") {
            Some((key, value)) if random.u8(..25) == 0 && !value.starts_with(['|', '&']) => {
                format!("{key}: {}\n", random.choice(values).unwrap())
            }
            _ => format!("{line}\n"),
        };
        let text: String = whole.lines().map(damage).collect();
        let sandbox = Sandbox::default();
        sandbox.write("old.yaml", &text);
        let run = sandbox.slocc(&["import", "old.yaml", "--out", "specs"]);
        assert!(matches!(run.code, 0 | 1), "{}\n{text}", run.stderr);
        if !sandbox.files("specs").is_empty() {
            sandbox.slocc(&["fingerprint", "specs"]).succeeds();
        }
    }
}

#[test]
fn a_broken_document_leaves_the_others_of_its_file() {
    let good = |service: &str| parse_yaml(&sloth_file(&[share("x")]).replace("api", service));
    let text =
        format!("é: [x\n---\n{}\n--- # two\na: 1\na: 2\n---\n{}\n", good("api"), good("web"));
    for text in [text.replace('\n', "\r\n"), text] {
        let import = Import::of_text(&text, 1);
        let refusals = import.refusals();
        let places: Vec<_> = refusals.iter().filter_map(|it| it.split(' ').next()).collect();
        assert_eq!(places, ["old.yaml:1:4", "old.yaml:6:1"]);
        assert_eq!(import.specs().len(), 2);
        assert!(
            import.run.json()["slos"][1]["source"].as_str().unwrap().starts_with("old.yaml:8:")
        );
    }
}

#[test]
fn no_objective_in_a_folder_is_passed_over_in_silence() {
    let (sandbox, file) =
        (Sandbox::default(), |name| sloth_file(&[share("x")]).replace("api", name));
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"slo.yml": file("api")}});
    sandbox.write("old/map.yaml", map.to_string());
    let template = json!({"kind": "Template", "objects": [parse_yaml(&file("web"))]});
    sandbox.write("old/template.yaml", template.to_string());
    sandbox.write("old/later.yaml", file("later").replace("/v1", "/v2"));
    sandbox.write("old/nobl9.yaml", "apiVersion: n9/v1alpha\nkind: SLO\n");
    let import = Import::in_sandbox(sandbox, &["old"], 1);
    assert_eq!(import.run.json()["written"], json!(["specs/api.slo.yaml", "specs/web.slo.yaml"]));
    let expected = [
        "old/later.yaml:1:1 `prometheus/v2` is not known",
        "old/nobl9.yaml:1:1 the kind `SLO` of `n9/v1alpha` is not known",
    ];
    assert_eq!(import.refusals(), expected);
}

#[test]
fn objectives_are_found_wherever_they_are_kept() {
    let sandbox = Sandbox::default();
    let pyrra = |name: &str| {
        let spec =
            json!({"target": "99", "window": "4w", "indicator": {"bool_gauge": {"metric": "up"}}});
        json!({"apiVersion": "v1alpha1", "kind": "ServiceLevelObjective", "metadata": {"name": name}, "spec": spec})
    };
    let mut plain = pyrra("plain");
    plain.as_object_mut().unwrap().retain(|key, _| key == "metadata" || key == "spec");
    let reference =
        json!({"apiVersion": "pyrra.dev/v1alpha1", "kind": "ServiceLevelObjective", "name": "a"});
    for (file, document) in [
        ("short.yaml", pyrra("short")),
        ("plain.yaml", plain),
        ("values.yaml", json!({"app": {"extraObjects": [pyrra("nested")]}})),
        ("map.yaml", json!({"kind": "ConfigMap", "data": {"slo": pyrra("mapped").to_string()}})),
        ("owned.yaml", json!({"kind": "Secret", "metadata": {"ownerReferences": [reference]}})),
    ] {
        sandbox.write(&format!("old/{file}"), document.to_string());
    }
    sandbox.run("import old/short.yaml --out alone").succeeds().says("Imported 1 SLO");
    let import = Import::in_sandbox(sandbox, &["old"], 0);
    let written = ["mapped", "nested", "plain", "short"].map(|it| format!("specs/{it}.slo.yaml"));
    assert_eq!(import.run.json()["written"], json!(written));
    assert_eq!(import.run.json()["diagnostics"], json!([]));

    // slocc's own specs and what it builds from them are nothing to warn of.
    import.sandbox.run("build specs").succeeds();
    assert_eq!(Import::in_sandbox(import.sandbox, &["."], 0).run.json()["diagnostics"], json!([]));
}

#[cfg(unix)]
#[test]
fn linked_folders_are_searched_once() {
    let sandbox = Sandbox::default();
    sandbox.write("elsewhere/a.yaml", sloth_file(&[share("x")]));
    sandbox.write("old/other.yaml", "kind: Deployment\n");
    for (link, target) in
        [("a", "../elsewhere"), ("b", "../elsewhere"), ("loop", "."), ("c", "gone")]
    {
        std::os::unix::fs::symlink(target, sandbox.path(&format!("old/{link}"))).unwrap();
    }
    assert_eq!(
        Import::in_sandbox(sandbox, &["old"], 0).run.json()["slos"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn what_only_looks_like_an_objective_gets_a_warning() {
    let sloth = sloth_file(&[share("x")]);
    for (file, text, warning) in [
        (".slos/a.yaml", &*sloth, "it is hidden"),
        ("a.yaml.j2", &sloth, "it is a template"),
        ("values.yaml", "monitoring:\n  slos: [{name: up, goal: 99}]\n", "in no known format"),
        ("keptn.yaml", "objectives: [{sli: errors}]\n", "in no known format"),
    ] {
        let sandbox = Sandbox::default();
        sandbox.write("old/sound.yaml", &sloth);
        sandbox.write(&format!("old/{file}"), text);
        sandbox.run("import old").succeeds().says(file).says(warning);
    }
    let sandbox = Sandbox::default();
    sandbox.write("old/a.yaml", "apiVersion: datadoghq.com/v1alpha1\nkind: DatadogSLO\n");
    sandbox.run("import old").exits(1).says("the kind `DatadogSLO`");
}
