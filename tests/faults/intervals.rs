//! `deploy.intervals`.

use serde_json::{Value, json};

use crate::support::{Engine, RuleTest, Sandbox, parse_yaml, spec};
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
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_burst_counts_in_full_at_every_interval() {
    for interval in ["20s", "30s", "2m"] {
        for minute in [10, 15] {
            let rise = format!("1000x{} 1150+150x3 1600x120", minute * 4);
            RuleTest::new(&one_slo(&format!("target: 99%\n{SUCCESS}")))
                .settings(&format!("deploy: {{intervals: {{fast: {interval}}}}}"))
                .intervals("15s", interval)
                .series(OK, "1000x200")
                .series(ERROR, &rise)
                .near("slo:bad_events:increase", 30, 600.0, 0.0)
                .passes();
        }
    }
}

#[test]
fn a_delay_is_whole_minutes_up_to_an_hour() {
    let with_delay = |delay: &str| {
        let sandbox = Sandbox::with_spec(one_slo(&format!("target: 99.9%\n{SUCCESS}")));
        sandbox.write("slocc.yaml", format!("deploy: {{delay: {delay}}}"));
        sandbox
    };
    for delay in ["30s", "90s", "61m", "10"] {
        with_delay(delay).run("validate").exits(1).says("slocc.yaml:1:").says("from `1m` to `1h`");
    }
    let sandbox = with_delay("10m");
    sandbox.run("build").succeeds();
    assert!(sandbox.read("generated/docs/api.md").contains("| 5 bad | 13m |"));
    sandbox.run("simulate --rate 10 --failing 100% --duration 1h").says("fires at 13m");
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn the_generated_tests_pass_at_any_interval_and_delay() {
    for (settings, engine) in [
        ("deploy: {intervals: {fast: 15s}, delay: 10m}", Engine::Prometheus2),
        ("deploy: {intervals: {fast: 2m}}", Engine::Prometheus3),
        ("{target: thanos, deploy: {intervals: {fast: 30s}}}", Engine::Prometheus3),
    ] {
        let side = |name| format!("'sum(rate({name}_total[{{{{window}}}}]))'");
        let ratio = format!("sli: {{ratio: {{good: {}, total: {}}}}}", side("good"), side("all"));
        let slo = |name, sli| format!("  - name: {name}\n    target: 99%\n    {sli}\n");
        let slos = slo("counted", SUCCESS) + &slo("written", &ratio);
        let sandbox = Sandbox::with_spec(spec(&format!("window: 1d\nslos:\n{slos}")));
        sandbox.write("slocc.yaml", settings);
        sandbox.run("build --only rules,tests").succeeds();
        engine.promtool(&sandbox, &["test", "rules", "generated/tests/api.yaml"]).succeeds();
    }
}
