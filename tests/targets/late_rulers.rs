//! vmalert and Thanos store a rule's result after the next rule has run.

use serde_json::{Value, json};

use crate::groups;
use crate::support::ruler::evaluate_late;
use crate::support::{Ruler, Sandbox, Scenario};

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn the_cases_hold_when_results_are_stored_late() {
    let mut cases = Scenario::cases();
    // It asks for a page within five minutes, and these rulers' rules wait two more for results.
    cases.iter_mut().find(|case| case.name == "outage").unwrap().expect_alerts_later(2);
    Ruler::Thanos.assert_all_hold(&cases);
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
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
