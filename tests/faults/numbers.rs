//! Figures and alerts on the smallest traffic that has misled other tools.

use crate::support::{RuleTest, Sandbox, parse_yaml, spec};
use crate::{ERROR, OK, PAGE, SUCCESS, one_slo};

const ABSENT: &str = r#"alertname="SLOMetricAbsent""#;
/// Gives a value if any recorded sample is NaN or infinite.
const NOT_FINITE: &str = r#"sum({__name__=~"slo:.+"}) * 0 != 0"#;

fn ratio(bad: &str, total: &str) -> RuleTest {
    RuleTest::new(&one_slo(&format!(
        "target: 99%\nsli:\n  ratio:\n    bad: {bad}\n    total: {total}"
    )))
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn padding_and_errors_without_a_total_give_no_infinity() {
    let padded = |name| format!("sum(rate({name}[{{{{window}}}}])) or vector(0)");
    let mut test = ratio(&padded("errors_total"), &padded("all_total"));
    test.sandbox.slocc(&["validate"]).succeeds().says("padded-denominator");
    test.series("errors_total", "1000+10x40").series("all_total", "1000x20 1100+100x19");
    test.nothing("slo:budget_remaining:ratio", 20).nothing(NOT_FINITE, 20).never_fires(PAGE, 20);
    test.near("slo:burn_rate:5m", 40, 10.0, 0.0).nothing(NOT_FINITE, 40).passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn an_error_rate_may_be_multiplied_by_the_requests() {
    let total = "rate(all_total[{{window}}])";
    ratio(&format!("sum(error_ratio * {total})"), &format!("sum({total})"))
        .series("error_ratio", "0.02x60")
        .series("all_total", "1000x10 1100+100x29 4000x19")
        .counts(60, 3000.0, 60.0)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_gauge_is_judged_against_a_threshold() {
    let good = "'max_over_time(probe_duration_seconds[{{window}}]) < 0.02'";
    RuleTest::new(&one_slo(&format!(
        "target: 99%\nsli: {{timeslice: {{slice: 1m, good: {good}}}}}"
    )))
    .series("probe_duration_seconds", "0.01x10 0.02x6 0.019x30")
    .near("slo:bad_events:increase", 40, 7.0, 0.001)
    .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn groups_keep_their_volume_and_need_no_error_series() {
    let mut test = RuleTest::new(&one_slo(&format!("target: 99%\nby: [handler]\n{SUCCESS}")));
    let mut add = |handler: &str, status: &str, step: u32| {
        let series = format!(r#"requests_total{{handler="{handler}",status="{status}"}}"#);
        test.series(&series, &format!("9000x10 {}+{step}x1 {}x18", 9000 + step, 9000 + 2 * step));
    };
    for (handler, step) in [("few", 1), ("many", 1000)] {
        add(handler, "ok", step);
        add(handler, "error", step);
    }
    add("clean", "ok", 5);
    for (handler, events, bad) in
        [("few", 4.0, 2.0), ("many", 4000.0, 2000.0), ("clean", 10.0, 0.0)]
    {
        let of = |name| format!("slo:{name}{{handler=\"{handler}\"}}");
        test.near(&of("events:increase"), 30, events, 0.0);
        test.near(&of("bad_events:increase"), 30, bad, 0.0);
        test.near(&of("compliance:ratio"), 30, 1.0 - bad / events, 0.0);
    }
    test.passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn after_a_restart_only_a_long_silence_is_absence() {
    // The first request after the restart comes 20 minutes later, and no error ever does.
    for (policy, is_reported) in [("on", true), ("{for: 1h}", false), ("off", false)] {
        let mut test = RuleTest::new(&one_slo(&format!(
            "target: 99%\n{SUCCESS}\nalerts: {{absent: {policy}}}"
        )));
        test.series(OK, "1000x10 1099+99x9 1990x9 stale _x19 1+10x30")
            .series(ERROR, "1000x10 1001+1x9 1010x9 stale")
            .never_fires(ABSENT, 40)
            .near("slo:compliance:ratio", 50, 0.99, 0.0)
            .is_silent(ABSENT, 52)
            .near("slo:burn_rate:5m", 53, 0.0, 0.0)
            .is_silent(ABSENT, 80)
            .never_fires(PAGE, 80);
        if is_reported { test.fires(ABSENT, 45) } else { test.never_fires(ABSENT, 80) }.passes();
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn each_slo_has_its_own_window() {
    let slo =
        |name: &str| format!("  - {{name: {name}, window: {name}, target: 99%, {SUCCESS}}}\n");
    let names = ["1h", "7d", "28d"];
    let mut test = RuleTest::new(&spec(&format!("slos:\n{}", names.map(slo).concat())));
    test.series(OK, "1000+100x90").series(ERROR, "1000x5 1060x85");
    for (name, bad) in names.into_iter().zip([0.0, 60.0, 60.0]) {
        test.near(&format!("slo:bad_events:increase{{slo_name=\"{name}\"}}"), 90, bad, 0.001);
    }
    test.passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn one_tier_may_stand_alone() {
    let tiers = "alerts: {tiers: [{severity: page, budget: 2%, long: 1h}]}";
    RuleTest::new(&one_slo(&format!("target: 99%\n{SUCCESS}\n{tiers}")))
        .series(OK, "1000+90x60 6400x19")
        .series(ERROR, "1000+10x60 1700+100x19")
        .never_fires(r#"alertname="SLOBudgetBurn""#, 60)
        .fires(PAGE, 75)
        .never_fires(r#"severity="ticket""#, 80)
        .nothing(r#"{__name__=~"slo:burn_rate:(30m|2h|6h|1d|3d)"}"#, 80)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_target_of_ten_percent_still_pages() {
    let mut test = RuleTest::new(&one_slo(&format!("target: 10%\n{SUCCESS}")));
    test.sandbox.slocc(&["build", "--only", "docs"]).succeeds();
    assert!(test.sandbox.read("generated/docs/api.md").contains("(capped from 14.4)"));
    test.series(OK, "1000+100x10 2000x69").series(ERROR, "1000x10 1100+100x69");
    test.never_fires(PAGE, 60).fires(PAGE, 75).passes();
}

#[test]
fn raw_series_are_read_over_minutes_and_no_figure_has_float_noise() {
    let sandbox = Sandbox::with_spec(one_slo(&format!("target: 99.9\nby: [handler]\n{SUCCESS}")));
    sandbox.slocc(&["build"]).succeeds();
    let rules = parse_yaml(&sandbox.read("generated/rules/api.yaml"));
    let groups = rules["groups"].as_array().unwrap().iter();
    let raw = groups
        .flat_map(|group| group["rules"].as_array().unwrap())
        .filter(|rule| rule["expr"].as_str().unwrap().contains("requests_total"));
    let names = Vec::from_iter(raw.map(|rule| rule["record"].as_str().or(rule["alert"].as_str())));
    assert_eq!(
        names,
        ["slo:counters:overtaken", "slo:counters:changes", "SLOMetricAbsent"].map(Some)
    );

    let noise = regex::Regex::new(r"\.\d*(0{9}|9{9})").unwrap();
    for (name, text) in sandbox.files("generated") {
        assert_eq!(noise.find(&text), None, "{name}");
    }
    assert!(sandbox.read("generated/rules/api.yaml").contains("vector(0.999)"));
}
