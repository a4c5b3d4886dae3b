//! `environments` and `--env`.

use serde_json::{Value, json};

use crate::repo::Repo;
use crate::support::{Sandbox, items, parse_yaml, spec};

/// Each recorded target and each burn alert of a service, as `slo target` and `slo severity`.
fn built(repo: &Repo, flags: &str, service: &str) -> Vec<String> {
    repo.run(format!("build --only rules --out generated {flags}").trim()).succeeds();
    let file = parse_yaml(&repo.read(&format!("generated/rules/{service}.yaml")));
    let rules = items(&file["groups"]).iter().flat_map(|group| items(&group["rules"]));
    let fact = |rule: &Value| {
        let is_burn = rule["alert"] == "SLOBudgetBurn";
        let fact = if is_burn { &rule["labels"]["severity"] } else { &rule["expr"] };
        let line = format!("{} {}", rule["labels"]["slo_name"].as_str()?, fact.as_str()?);
        (is_burn || rule["record"] == "slo:target:ratio").then_some(line)
    };
    rules.filter_map(fact).collect()
}

#[test]
fn an_environment_has_its_own_target_and_alerts() {
    let repo = Repo::company();
    let plain = ["availability vector(0.999)", "availability page", "availability ticket"];
    assert_eq!(built(&repo, "", "exports"), plain);
    assert_eq!(built(&repo, "--env production", "exports"), plain);
    let staging = ["availability vector(0.99)", "availability ticket"];
    assert_eq!(built(&repo, "--env staging", "exports"), staging);
    assert_eq!(built(&repo, "--config staging/slocc.yaml", "exports"), staging);
    assert_eq!(built(&repo, "--config staging/slocc.yaml --env production", "exports"), plain);
    assert_eq!(repo.git("status --porcelain"), "", "one lock serves them all");
}

#[test]
fn its_alerts_beat_those_of_an_slo_and_turn_nothing_on() {
    let slo = |name, alerts| {
        format!(
            "  - {{name: {name}, target: 99%, alerts: {alerts}, sli: {{events: {{metric: r, bad: c=\"5\"}}}}}}\n"
        )
    };
    let slos = [slo("own", "{page: {for: 2m}}"), slo("quiet", "off"), slo("vital", "on")].concat();
    let staging = "{alerts: {page: off}, slos: [{name: vital, alerts: {page: on}}]}";
    let repo = Repo(Sandbox::with_spec(spec(&format!(
        "environments: {{staging: {staging}}}\nslos:\n{slos}"
    ))));
    let mut alerts = built(&repo, "--env staging", "api");
    alerts.retain(|line| !line.contains("vector"));
    assert_eq!(alerts, ["own ticket", "vital page", "vital ticket"]);
}

#[test]
fn a_base_may_override_an_slo_that_a_service_drops() {
    let repo = Repo::company();
    repo.replace(
        "slos/base.yaml",
        "{name: availability, target: 99%}",
        "{name: latency, target: 90%}",
    );
    repo.run("bump").succeeds();
    assert!(built(&repo, "--env staging", "search").contains(&"latency vector(0.9)".into()));
    assert_eq!(built(&repo, "--env staging", "exports").len(), 2);
}

#[test]
fn a_change_in_one_environment_needs_a_bump_in_all() {
    let repo = Repo::company();
    repo.replace("slos/base.yaml", "target: 99%}", "target: 95%}");
    let line = "minor: in staging: availability: target 99% -> 95%";
    repo.run("validate --env production").exits(1).says(line);
    repo.run("diff --only rules").succeeds().says(&format!("{line}: the budget is 5 times larger"));
    let diff = repo.run("diff --format json").json();
    assert_eq!(diff["services"][0]["changes"][0]["environment"], "staging");

    // Outside git, the lock is the only record of each environment.
    std::fs::remove_dir_all(repo.path(".git")).unwrap();
    repo.run("diff --env staging --only rules")
        .succeeds()
        .says(line)
        .says("+        expr: vector(0.95)");
}

#[test]
fn an_environment_that_changes_nothing_needs_no_bump() {
    let repo = Repo::company();
    repo.replace("slos/base.yaml", "production: {}", "production:\n  canary: {window: 4w}");
    repo.run("validate --base main --env canary").succeeds();
}

#[test]
fn an_unknown_environment_is_an_error_only_if_no_spec_has_it() {
    let repo = Repo::company();
    for command in [
        "validate",
        "build",
        "bump",
        "diff",
        "fingerprint",
        "export",
        "status --prometheus http://127.0.0.1:1",
    ] {
        repo.run(&format!("{command} --env stagign")).exits(2).says("did you mean `staging`?");
    }
    repo.write("slos/api.slo.yaml", crate::repo::SPEC);
    repo.run("validate slos/api.slo.yaml --env staging").succeeds();
    repo.run("fingerprint --service api --env staging").succeeds();
}

#[test]
fn a_mistake_in_any_environment_is_found_and_names_it() {
    for (from, to, words) in [
        (
            "{name: availability, target: 99%}",
            "{name: availabilty, target: 99%}",
            "did you mean `availability`?",
        ),
        ("alerts: {page: off}", "alert: {page: off}", "did you mean `alerts`?"),
        ("alerts: {page: off}", "version: 2.0.0", "an environment cannot have `version`"),
        ("production: {}", "production: yes", "expected a mapping"),
    ] {
        let repo = Repo::company();
        repo.replace("slos/base.yaml", from, to);
        repo.run("validate").exits(1).says(words);
    }
    let repo = Repo::company();
    repo.replace(
        "slos/checkout.slo.yaml",
        "target: 99.95%",
        "target: 99.95%, budget: {allowed: 0.05%}",
    );
    let result = repo.run("validate --format json").exits(1).json();
    let error = &result["diagnostics"][0];
    assert_eq!(
        json!([error["code"], error["related"][0]["message"]]),
        json!(["budget-mismatch", "in the environment `staging`"])
    );
}
