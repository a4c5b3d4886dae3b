//! `deploy.intervals`.

use serde_json::{Value, json};

use crate::support::{RuleTest, Sandbox, parse_yaml, spec};
use crate::{ERROR, OK, SUCCESS, one_slo};

fn two_slos(intervals: &str) -> Sandbox {
    let slo = |name| format!("  - name: {name}\n    target: 99%\n    {SUCCESS}\n");
    let sandbox = Sandbox::with_spec(spec(&format!("slos:\n{}{}", slo("cheap"), slo("costly"))));
    sandbox.write("slocc.yaml", format!("deploy:\n  intervals: {intervals}\n"));
    sandbox
}

#[test]
fn an_slo_overrides_its_service_and_that_the_project() {
    let sandbox = two_slos(
        "{fast: 30s, slow: 1m, overrides: {api/costly: {fast: 1m}, api: {slow: 4m}, web: {fast: 10s}}}",
    );
    assert!(!sandbox.slocc(&["build"]).succeeds().stderr.contains("interval"));
    let rules = parse_yaml(&sandbox.read("generated/rules/api.yaml"));
    let groups = rules["groups"].as_array().unwrap().iter();
    let intervals = Value::from_iter(groups.map(|group| group["interval"].clone()));
    assert_eq!(intervals, json!(["30s", "4m", "1m", "4m"]));
    assert!(sandbox.read("generated/docs/api.md").contains("evaluated every 4m"));
    let fingerprint = |sandbox: Sandbox| sandbox.slocc(&["fingerprint"]).succeeds().stdout;
    assert_eq!(fingerprint(sandbox), fingerprint(two_slos("{}")));
}

#[test]
fn what_would_spoil_the_numbers_is_refused_or_warned_of() {
    for (intervals, target, code, words) in [
        ("{fast: 5m}", "prometheus", 1, "a burst can be missed"),
        ("{fast: 45s}", "prometheus", 1, "`30s`"),
        ("{slow: 5m}", "prometheus", 1, "between two evaluations"),
        ("{slow: 0s}", "prometheus", 1, "`10s`"),
        ("{fast: 2m}", "prometheus", 0, "warning[inexact-interval]"),
        ("{overrides: {api: {slow: 4m}}}", "thanos", 0, "warning[inexact-interval]"),
        ("{overrides: {api/costyl: {slow: 4m}}}", "prometheus", 0, "did you mean `costly`?"),
    ] {
        let run = two_slos(intervals).slocc(&["validate", "--target", target]);
        run.exits(code).says(words).says("slocc.yaml:2:");
    }
}

/// promtool ignores a group's interval, so the test's own stands in for it.
#[test]
fn a_burst_counts_in_full_up_to_a_minute_and_within_40_percent_at_two() {
    for (interval, tolerance) in [("20s", 6.0), ("30s", 6.0), ("2m", 240.0)] {
        for minute in [10, 15] {
            let rise = format!("1000x{} 1150+150x3 1600x120", minute * 4);
            RuleTest::new(&one_slo(&format!("target: 99%\n{SUCCESS}")))
                .intervals("15s", interval)
                .series(OK, "1000x200")
                .series(ERROR, &rise)
                .near("slo:bad_events:increase", 30, 600.0, tolerance)
                .passes();
        }
    }
}
