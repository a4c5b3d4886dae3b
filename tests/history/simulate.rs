//! `simulate` against the rules themselves.

use serde_json::{Value, json};

use crate::support::{Engine, RuleTest, Sandbox, spec};
use crate::{AVAILABILITY, assert_near};

fn simulate(spec: &str, rate: &str, failing: &str, duration: &str) -> Value {
    let arguments = [
        "simulate",
        "--rate",
        rate,
        "--failing",
        failing,
        "--duration",
        duration,
        "--format",
        "json",
    ];
    Sandbox::with_spec(spec).slocc(&arguments).succeeds().json()["slos"][0].take()
}

/// The outage starts after `before` minutes, and each alert is right to within one evaluation.
fn assert_timing(test: &mut RuleTest, simulated: &Value, before: u64) {
    let alerts = simulated["alerts"].as_array().unwrap();
    assert_eq!(alerts.len(), 2, "{simulated}");
    for alert in alerts {
        let matchers = format!("alertname=\"SLOBudgetBurn\", severity={}", alert["severity"]);
        let at = |key: &str| (before + alert[key].as_u64().unwrap() / 60) as u32;
        let (fires, clears) = (at("fires_after_seconds"), at("clears_after_seconds"));
        test.is_silent(&matchers, fires - 2).fires(&matchers, fires + 1);
        test.fires(&matchers, clears - 2).is_silent(&matchers, clears + 1);
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn an_outage_fires_and_clears_as_the_rules_do() {
    let text = spec(&format!("window: 1d{AVAILABILITY}\n    alerts:\n      page: {{for: 3m}}"));
    let simulated = simulate(&text, "1000/m", "2%", "40m");
    assert_near(&simulated["budget_used"], 800.0 / 1440.0, 1e-9);
    let mut test = RuleTest::new(&text);
    test.series("requests_total{code=\"200\"}", "0+1000x660 660980+980x39 700200+1000x120");
    test.series("requests_total{code=\"500\"}", "0x660 20+20x39 800x120");
    assert_timing(&mut test, &simulated, 660);
    test.passes_on(Engine::Prometheus3);
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn slices_are_spoilt_whole() {
    let text = spec(
        "
window: 1d
slos:
  - name: up
    target: 99%
    sli:
      timeslice: {slice: 5m, good: 'min_over_time(up[{{window}}]) == 1'}",
    );
    let simulated = simulate(&text, "1", "100%", "17m");
    assert_eq!(simulated["bad_events"], 4);
    assert_near(&simulated["budget_used"], 4.0 / 2.88, 1e-9);
    let mut test = RuleTest::new(&text);
    test.series("up", "1x660 0x16 1x120");
    assert_timing(&mut test, &simulated, 660);
    test.passes_on(Engine::Prometheus3);
}

#[test]
fn a_floor_keeps_a_few_failures_from_paging() {
    let severities = |simulated: Value| {
        Value::from_iter(
            simulated["alerts"].as_array().unwrap().iter().map(|it| it["severity"].clone()),
        )
    };
    let text = spec(AVAILABILITY);
    assert_eq!(severities(simulate(&text, "10/h", "100%", "20m")), json!(["ticket"]));
    assert_eq!(severities(simulate(&text, "10/h", "1", "1h")), json!(["ticket", "page"]));
    assert_eq!(severities(simulate(&text, "100", "0.1%", "30d")), json!([]));
}

#[test]
fn the_worked_budget_is_spent_exactly() {
    let simulated =
        simulate(&spec(&AVAILABILITY.replace("99.9%", "99.5%")), "4000000/d", "15%", "1d");
    assert_eq!([&simulated["bad_events"], &simulated["met"]], [&json!(600_000), &json!(true)]);
    assert_eq!(simulated["budget_remaining"], 0.0);
}

#[test]
fn unclear_numbers_are_refused() {
    for [rate, failing, duration] in [
        ["0", "1%", "1h"],
        ["NaN", "1%", "1h"],
        ["1/", "1%", "1h"],
        ["1/5m", "1%", "1h"],
        ["1", "10", "1h"],
        ["1", "101%", "1h"],
        ["1", "1%", "0"],
        ["1", "1%", "30"],
        ["1", "1%", "9y"],
    ] {
        let arguments = ["simulate", "--rate", rate, "--failing", failing, "--duration", duration];
        Sandbox::with_spec(spec(AVAILABILITY)).slocc(&arguments).exits(2).says("invalid value");
    }
}
