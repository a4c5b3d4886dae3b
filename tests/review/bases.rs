//! `extends`.

use serde_json::{Value, json};

use crate::repo::Repo;
use crate::support::{Run, Sandbox, items, parse_yaml};

const HEAD: &str = "apiVersion: slocc/v1\nservice: api\nversion: 1.0.0\n";
const BASE: &str = r#"
owner: platform
runbook: https://example.com/{{service}}
scope: job="{{service}}"
exclusions: [{match: route="/healthz", reason: Probes.}]
labels: {tier: silver, team: web}
limitations: [Edge errors are not seen.]
slos:
  - name: up
    target: 99.9%
    by: [route]
    sli: {events: {metric: requests_total, bad: code="500"}}
  - name: fast
    target: 99%
    sli: {preset: vllm/ttft}
"#;

fn extending(rest: &str) -> Sandbox {
    let sandbox = Sandbox::with_spec(format!("{HEAD}extends: common/base.yaml\n{rest}"));
    sandbox.write("common/base.yaml", BASE);
    sandbox
}

/// The canonical form of one SLO.
fn slo(sandbox: &Sandbox, name: &str) -> Value {
    let text = sandbox.run("fingerprint --canonical").succeeds().stdout;
    let spec: Value =
        serde_json::Deserializer::from_str(&text).into_iter().next().unwrap().unwrap();
    items(&spec["slos"]).iter().find(|slo| slo["name"] == name).cloned().unwrap_or_default()
}

fn errors(run: Run) -> Vec<Value> {
    let result = run.exits(1).json();
    items(&result["diagnostics"]).iter().filter(|it| it["level"] == "error").cloned().collect()
}

#[test]
fn moving_lines_into_a_base_changes_no_output() {
    let (split, whole) =
        (extending(""), Sandbox::with_spec(HEAD.to_owned() + &BASE.replace("{{service}}", "api")));
    for sandbox in [&split, &whole] {
        sandbox.run("build").succeeds();
    }
    assert_eq!(split.files("generated").len(), 7);
    assert!(split.files("generated") == whole.files("generated"));
    assert_eq!(split.read("api.slo.lock"), whole.read("api.slo.lock"));
}

#[test]
fn each_kind_of_key_merges_in_its_own_way() {
    let sandbox = extending(
        r#"
scope: env="prod"
exclusions: [{match: user="test", reason: Ours.}]
labels: {tier: gold}
slos:
  - {name: up, by: [zone], sli: {events: {good: code="200"}}}
  - {name: fast, sli: {preset: {threshold: 1s}}}
  - {name: new, target: 90%, sli: {unmeasured: {needs: A probe.}}}
"#,
    );
    let up = slo(&sandbox, "up");
    assert_eq!(up["scope"]["match"], r#"env="prod", job="api""#);
    assert_eq!(items(&up["exclusions"]).len(), 2);
    assert_eq!(
        [&up["labels"], &up["by"]],
        [&json!({"team": "web", "tier": "gold"}), &json!(["zone"])]
    );
    assert_eq!(
        up["sli"],
        json!({"events": {"good": "code=\"200\"", "metric": ["requests_total"]}})
    );
    assert_eq!(slo(&sandbox, "fast")["sli"]["latency"]["threshold"], "1s");
    assert_eq!(slo(&sandbox, "new")["runbook"], "https://example.com/api");

    let sandbox =
        extending("slos: [{name: up, drop: true}, {name: fast, sli: {unmeasured: {needs: x}}}]");
    assert_eq!(slo(&sandbox, "up"), Value::Null);
    assert_eq!(slo(&sandbox, "fast")["sli"], json!({"unmeasured": {"needs": "x"}}));
}

#[test]
fn later_bases_win_and_a_shared_one_undoes_nothing() {
    let sandbox = extending("");
    sandbox.write("api.slo.yaml", format!("{HEAD}extends: [common/strict.yaml, teams/web.yaml]"));
    sandbox.write(
        "common/strict.yaml",
        "extends: base.yaml\nwindow: 7d\nslos: [{name: up, target: 99.99%}]",
    );
    sandbox.write("teams/web.yaml", "extends: ../common/base.yaml\nwindow: 14d");
    let up = slo(&sandbox, "up");
    assert_eq!([&up["target"], &up["window"]], ["99.99%", "14d"]);
}

#[test]
fn only_a_base_has_its_service_filled_in() {
    let sandbox = extending("slos: [{name: up, description: 'Of {{service}}.'}]");
    assert_eq!(slo(&sandbox, "up")["description"], "Of {{service}}.");
}

#[test]
fn a_misspelt_placeholder_or_environment_is_a_warning() {
    let repo = Repo::company();
    repo.replace("slos/base.yaml", "job=\"{{service}}", "job=\"{{servce}}");
    repo.replace(
        "slos/search.slo.yaml",
        "version:",
        "environments: {stagin: {}, lab: {}}\nversion:",
    );
    let run = repo.run("fingerprint").succeeds().says("`stagin`").says("did you mean `staging`?");
    assert!(!run.stderr.contains("`lab`"));
    repo.run("validate").says("warning[unfilled-placeholder]: `{{servce}}` is not filled in");
}

#[test]
fn mistakes_are_told_once_at_their_line() {
    for (base, own, code, place, words) in [
        (
            "extends: ../other.yaml",
            "",
            "invalid-base",
            "other.yaml:1",
            "cycle: common/base.yaml -> other.yaml -> common/base.yaml",
        ),
        (
            "extends: gone.yaml",
            "",
            "invalid-base",
            "common/base.yaml:1",
            "no file common/gone.yaml",
        ),
        ("extends: /etc/hosts", "", "invalid-base", "common/base.yaml:1", "not a relative path"),
        ("extends: .", "", "invalid-base", "common/base.yaml:1", "not a file"),
        ("version: 2.0.0", "", "invalid-base", "common/base.yaml:1", "cannot have `version`"),
        ("windw: 7d", "", "unknown-key", "common/base.yaml:1", "did you mean `window`"),
        ("window: [", "", "yaml-syntax", "common/base.yaml:", "invalid YAML"),
        (
            "",
            "slos: [{name: fats, target: 90%}]",
            "unknown-slo",
            "api.slo.yaml:5",
            "did you mean `fast`",
        ),
        (
            "",
            "slos: [{name: pu, drop: true}]",
            "unknown-slo",
            "api.slo.yaml:5",
            "no SLO `pu` to drop",
        ),
        ("", "slos: [{name: up}, {name: up}]", "duplicate-slo", "api.slo.yaml:5", "twice"),
        ("", "slos: [{name: up, target: 101%}]", "invalid-target", "api.slo.yaml:5", "101%"),
        ("", "scope:", "invalid-value", "api.slo.yaml:5", "found nothing"),
    ] {
        let sandbox = extending(own);
        sandbox.write("common/base.yaml", format!("{base}{BASE}"));
        sandbox.write("other.yaml", "extends: common/base.yaml");
        let found = errors(sandbox.run("validate --format json"));
        let [error] = &found[..] else { panic!("{base}{own}: {found:#?}") };
        let at = format!("{}:{}", error["file"].as_str().unwrap(), error["line"]);
        assert!(error["code"] == code && at.starts_with(place), "{error:#}");
        assert!(format!("{} {}", error["message"], error["help"]).contains(words), "{error:#}");
        assert!(own.is_empty() == (error["related"][0]["line"] == 4), "{error:#}");
    }
}

#[test]
fn a_mistake_in_a_shared_base_names_one_spec_and_counts_the_rest() {
    let repo = Repo::company();
    repo.replace("slos/base.yaml", "28d", "28 days or so");
    let found = errors(repo.run("validate --format json"));
    assert_eq!(found.len(), 1);
    let related = &found[0]["related"][0];
    assert_eq!(
        [&related["file"], &related["message"]],
        ["slos/checkout.slo.yaml", "extended by this spec and 2 more"]
    );
    repo.run("validate slos/base.yaml").exits(1).says("if it is a base");
}

#[test]
fn a_change_to_a_base_bumps_exactly_the_services_that_it_changes() {
    let repo = Repo::company();
    repo.replace("slos/base.yaml", "99.9%", "99.8%");
    repo.run("validate --base main").exits(1).says("run `slocc bump --base main`");
    let bumped = repo.run("bump --format json").succeeds().json();
    let names = items(&bumped["services"]).iter().map(|it| json!([it["service"], it["version"]]));
    assert_eq!(Value::from_iter(names), json!([["exports", "1.1.0"], ["search", "1.1.0"]]));
    repo.run("validate --base main").succeeds();
}

#[test]
fn the_baseline_is_compiled_with_the_base_of_its_commit() {
    let repo = Repo::company();
    repo.git("rm -q slos/search.slo.lock");
    repo.commit();
    repo.replace("slos/base.yaml", "99.9%", "99.8%");
    repo.run("validate --base work slos/search.slo.yaml").exits(1).says("target 99.9% -> 99.8%");
}

#[test]
fn diff_states_a_shared_change_once() {
    let repo = Repo::company();
    repo.replace("slos/base.yaml", "28d", "30d");
    repo.replace("slos/base.yaml", "job=\"{{service}}\"", "app=\"{{service}}\"");
    repo.replace("slos/checkout.slo.yaml", "gold", "platinum");
    let text = repo.run("diff --only alertmanager").succeeds().stdout;
    insta::assert_snapshot!(text.split("--- a/").next().unwrap());
    let comment = repo.run("diff --only alertmanager --format markdown").succeeds().stdout;
    assert_eq!(comment.matches("| availability | window 28d -> 30d").count(), 1, "{comment}");
    let result = repo.run("diff --format json").json();
    assert!(items(&result["services"]).iter().all(|it| it["bump"] == "minor"));
}

#[test]
fn the_schemas_accept_parts_only_where_there_is_a_base() {
    let repo = Repo::company();
    let schema = |kind: &str| repo.run(&format!("schema {kind}")).json();
    let fits = |kind: &str, text: &str| jsonschema::is_valid(&schema(kind), &parse_yaml(text));
    let checkout = repo.read("slos/checkout.slo.yaml");
    assert!(fits("spec", &checkout) && fits("base", &repo.read("slos/base.yaml")));
    assert!(!fits("spec", &checkout.replace("extends: base.yaml", "")));
    assert!(!fits("spec", &checkout.replace("target", "targt")) && !fits("base", &checkout));
}
