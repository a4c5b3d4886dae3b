//! `ratio` and `timeslice`, whose queries are the user's.

use crate::support::RuleTest;
use crate::{hour_of, one_slo};

fn ratio(side: &str, query: &str) -> RuleTest {
    let total = "rate(all_total{ {{scope}} }[{{window}}])";
    RuleTest::new(&one_slo(&format!(
        "target: 99%\nby: [model]\nscope: env=\"prod\"\nsli:\n  ratio:\n    {side}: {query}\n    total: {total}"
    )))
}

fn slices(keys: &str, slice: &str, good: &str, missing: &str) -> RuleTest {
    RuleTest::new(&one_slo(&format!(
        "target: 99%\n{keys}\nsli:\n  timeslice:\n    slice: {slice}\n    good: {good}\n    missing: {missing}"
    )))
}

fn three_models(test: &mut RuleTest) -> &mut RuleTest {
    for model in ["some", "none", "more"] {
        test.series(&format!(r#"all_total{{env="prod",model="{model}"}}"#), &hour_of(10));
    }
    test.series(r#"all_total{env="dev",model="some"}"#, &hour_of(99))
        .series(r#"part_total{env="prod",model="some"}"#, &hour_of(1))
        .series(r#"part_total{env="prod",model="more"}"#, &hour_of(15))
}

const PART: &str = "sum by (model) (rate(part_total{{{scope}}}[{{window}}]))";
const INVALID: &str = r#"alertname="SLOInvalidRatio""#;

fn bad_of(model: &str) -> String {
    format!("slo:bad_events:increase{{model=\"{model}\"}}")
}

#[test]
fn the_document_of_a_ratio_names_the_alert_for_queries_that_disagree() {
    let document = |test: RuleTest| {
        test.sandbox.run("build").succeeds();
        test.sandbox.read("generated/docs/api.md")
    };
    let line = "`SLOInvalidRatio` fires when its two queries have disagreed for 15m.";
    assert!(document(ratio("bad", PART)).contains(line));
    assert!(
        !document(slices("", "1m", "min_over_time(up[{{window}}]) == 1", "bad"))
            .contains("SLOInvalidRatio")
    );
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_missing_side_is_zero_and_bad_events_stay_within_the_total() {
    let mut test = ratio("bad", PART);
    for (model, bad) in [("some", 60.0), ("none", 0.0), ("more", 600.0)] {
        test.near(&bad_of(model), 90, bad, 1.0);
    }
    three_models(&mut test).near("slo:events:increase", 90, 1800.0, 1.0).passes();
    let mut test = ratio("good", PART);
    test.near(&bad_of("some"), 90, 540.0, 1.0).near(&bad_of("none"), 90, 600.0, 1.0);
    three_models(&mut test).passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_late_scrape_of_either_side_makes_no_errors() {
    // Bursts of 600 requests, of which 3 fail, every eight minutes.
    let counter = |burst: u32, is_late: bool| {
        let bursts = |scrape: u32| (scrape + 1 - u32::from(is_late)).min(330) / 32;
        Vec::from_iter((0..480).map(|scrape| (9000 + burst * bursts(scrape)).to_string())).join(" ")
    };
    for good_is_late in [true, false] {
        ratio("good", PART)
            .intervals("15s", "1m")
            .series(r#"all_total{env="prod",model="m"}"#, &counter(600, !good_is_late))
            .series(r#"part_total{env="prod",model="m"}"#, &counter(597, good_is_late))
            .near("slo:events:increase", 119, 6000.0, 400.0)
            .near("slo:compliance:ratio", 119, 0.995, 0.0005)
            .never_fires(INVALID, 119)
            .passes();
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn sides_that_keep_disagreeing_raise_an_alert_and_hide_no_failure() {
    let negated = format!("-1 * {PART}");
    // For an hour the side is wrong. Then, of 1,000 events a minute, 100 fail or none does.
    for (side, query, part, bad) in [
        ("good", PART, "0+1010x60 61500+900x89", 100.0),
        ("good", PART, "0+2000x60 120900+900x89", 100.0),
        ("bad", &negated, "0+5x60 300x89", 0.0),
    ] {
        ratio(side, query)
            .series(r#"all_total{env="prod",model="m"}"#, "0+1000x150")
            .series(r#"part_total{env="prod",model="m"}"#, part)
            .fires(&format!(r#"{INVALID}, model="m", severity="ticket""#), 20)
            .nothing("slo:compliance:ratio or slo:budget_remaining:ratio or slo:burn_rate:1h", 20)
            .nothing("slo:compliance:ratio or slo:burn_rate:5m", 60)
            .is_silent(INVALID, 70)
            .near("slo:compliance:ratio", 150, 1.0 - bad / 1000.0, 0.002)
            .passes();
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_delay_moves_hand_written_queries_back() {
    slices("", "5m", "min_over_time(up[{{window}}]) == 1", "skip")
        .settings("deploy: {delay: 10m}")
        .series("up", "1x30 0x9 1x40")
        .near("slo:bad_events:rate5m", 44, 0.0, 0.0)
        .near("slo:bad_events:rate5m", 45, 1.0 / 300.0, 0.0)
        .near("slo:bad_events:increase", 80, 2.0, 0.001)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_query_that_is_nan_while_idle_spoils_nothing() {
    let rate = |name: &str| format!("rate({name}{{{{{{scope}}}}}}[{{{{window}}}}])");
    let mut test = ratio("bad", &format!("{} / {1} * {1}", rate("part_total"), rate("all_total")));
    three_models(&mut test).near("slo:bad_events:increase", 90, 660.0, 1.0).passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn slices_of_any_length_count_once() {
    // Down from 01:01 to 02:00.
    for (slice, bad) in [("1m", 60.0), ("2m", 30.0), ("5m", 12.0), ("15m", 4.0), ("1h", 1.0)] {
        slices("", slice, "min_over_time(up[{{window}}]) == 1", "skip")
            .series("up", "1x60 0x59 1x119")
            .near("slo:bad_events:increase", 240, bad, 0.001)
            .passes();
    }
    slices("", "30s", "min_over_time(up[{{window}}]) == bool 1", "skip")
        .intervals("15s", "1m")
        .series("up", "1x40 0x39 1x79")
        .near("slo:bad_events:increase", 40, 20.0, 0.001)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn slices_without_data_are_skipped_bad_or_good() {
    for by in ["", "by: [job]"] {
        for (missing, events, bad) in [("skip", 18.2, 0.0), ("good", 24.2, 0.0), ("bad", 24.2, 6.0)]
        {
            slices(by, "5m", "min_over_time(up[{{window}}]) == 1", missing)
                .series(r#"up{job="a"}"#, "1x30 _x30 1x59")
                .near("slo:events:increase", 120, events, 0.001)
                .near("slo:bad_events:increase", 120, bad, 0.001)
                .fires(r#"alertname="SLOMetricAbsent""#, 55)
                .passes();
        }
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_slice_is_bad_when_any_series_or_any_part_of_the_condition_fails() {
    slices(
        "",
        "5m",
        "min_over_time(up[{{window}}]) == 1 and max_over_time(lag[{{window}}]) < 10",
        "skip",
    )
    .series(r#"up{instance="a"}"#, "1x120")
    .series(r#"up{instance="b"}"#, "1x20 0x9 1x89")
    .series(r#"lag{instance="a"}"#, "1x60 99x4 1x54")
    .series(r#"lag{instance="b"}"#, "1x120")
    .near("slo:bad_events:increase", 120, 3.0, 0.001)
    .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn joined_conditions_need_not_share_labels() {
    let up = |selector: &str| format!("min_over_time({selector}[{{{{window}}}}]) == 1");
    let (primary, standby) = (up(r#"up{job="primary"}"#), up(r#"up{job="standby"}"#));
    for (condition, bad) in [
        (format!("{primary} or {standby}"), 1.0),
        (format!("{primary} or on () {standby}"), 1.0),
        (format!("{primary} and {standby}"), 5.0),
        (format!("{primary} and on () {}", up("up")), 5.0),
        // The gauge vanishes in the outage.
        (format!("{primary} and {}", up("serving")), 2.0),
        // Each series that is down is excused by its own twin.
        (format!("{} or {}", up("up"), up("draining")), 2.0),
    ] {
        slices("", "5m", &condition, "skip")
            .series(r#"up{job="primary"}"#, "1x20 0x9 1x59")
            .series(r#"up{job="standby"}"#, "1x25 0x19 1x44")
            .series(r#"serving{job="primary"}"#, "1x20 _x10 1x59")
            .series(r#"draining{job="primary"}"#, "0x90")
            .series(r#"draining{job="standby"}"#, "1x50 0x39")
            .near("slo:bad_events:increase", 90, bad, 0.001)
            .near("slo:events:increase", 90, 18.2, 0.001)
            .passes();
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn an_idle_slice_is_no_data_and_not_a_failure() {
    slices("", "5m", "rate(errors_total[{{window}}]) / rate(all_total[{{window}}]) < 0.5", "skip")
        .series("errors_total", &hour_of(1))
        .series("all_total", &hour_of(10))
        .near("slo:events:increase", 90, 12.0, 0.001)
        .near("slo:bad_events:increase", 90, 0.0, 0.0)
        .passes();
}
