//! The scenarios in tests/cases: a spec, its traffic and the known answers.

use std::fs;

use crate::support::{Engine, Sandbox, repository};

fn all_pass_on(engine: Engine) {
    let mut failures = Vec::new();
    let cases: Vec<_> = fs::read_dir(repository("tests/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(cases.len() >= 30);
    for case in cases {
        let sandbox = Sandbox::with_spec(fs::read(case.join("api.slo.yaml")).unwrap());
        sandbox.write("test.yaml", fs::read(case.join("test.yaml")).unwrap());
        sandbox.slocc(&["build", "--only", "rules"]).succeeds();
        sandbox.write("rules.yaml", sandbox.read("generated/rules/api.yaml"));
        engine.check_rules(&sandbox, "rules.yaml");
        let run = engine.promtool(&sandbox, &["test", "rules", "test.yaml"]);
        if run.code != 0 {
            failures.push(format!("{}:\n{}{}", case.display(), run.stdout, run.stderr));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn on_prometheus_2() {
    all_pass_on(Engine::Prometheus2);
}

#[test]
fn on_prometheus_3() {
    all_pass_on(Engine::Prometheus3);
}
