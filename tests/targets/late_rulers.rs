//! vmalert and Thanos store a rule's result after the next rule has run. Prometheus does the same
//! to a file whose rules are in reverse order.

use serde_json::{Value, json};

use crate::scenario::Scenario;
use crate::support::{Engine, Run, Sandbox};
use crate::{groups, items};

fn evaluate_late(scenario: &Scenario, target: &str) -> Run {
    let sandbox = Sandbox::with_spec(&scenario.spec);
    sandbox.slocc(&["build", "--only", "rules", "--target", target]).succeeds();
    let groups = groups(&sandbox);
    let rules: Vec<&Value> = groups.iter().flat_map(|group| items(&group["rules"])).rev().collect();
    sandbox.write("late.yaml", json!({"groups": [{"name": "late", "rules": rules}]}).to_string());
    let file =
        json!({"rule_files": ["late.yaml"], "evaluation_interval": "1m", "tests": [scenario.test]});
    sandbox.write("test.yaml", file.to_string());
    Engine::Prometheus3.promtool(&sandbox, &["test", "rules", "test.yaml"])
}

#[test]
fn the_cases_hold_when_results_are_stored_late() {
    let failure = |case: &Scenario| {
        let run = evaluate_late(case, "thanos");
        (run.code != 0).then(|| format!("{}:\n{}{}", case.name, run.stdout, run.stderr))
    };
    let failures: Vec<String> = Scenario::cases().iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_change_in_traffic_does_not_move_a_ratio() {
    let rate = |selector| format!("'sum(rate({selector}[{{{{window}}}}]))'");
    let series = [(r#"requests_total{code="200"}"#, "9000+0x10 9100+100x19 11000+0x30")];
    for (side, bad) in [("good", 0.0), ("bad", 2000.0)] {
        let (part, total) = (rate(r#"requests_total{code="200"}"#), rate("requests_total"));
        let keys = format!("sli: {{ratio: {{{side}: {part}, total: {total}}}}}");
        let scenario = Scenario::counting(side, &keys, &series, 2000.0, bad);
        for target in ["thanos", "victoriametrics"] {
            evaluate_late(&scenario, target).succeeds();
        }
        // The plain rules do rely on their order, so the reversal is a real trial.
        evaluate_late(&scenario, "prometheus").exits(1);
    }
}

#[test]
fn thanos_aborts_on_a_partial_response() {
    let sandbox = Sandbox::with_spec(crate::many_slos(2));
    sandbox.slocc(&["build", "--target", "thanos"]).succeeds();
    let strategies: Value =
        groups(&sandbox).iter().map(|group| group["partial_response_strategy"].clone()).collect();
    assert_eq!(strategies, json!(["abort", "abort", "abort", "abort"]));
}
