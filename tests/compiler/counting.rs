//! Which events counters and histograms count.

use crate::support::{Engine, RuleTest};
use crate::{SUCCESS, hour_of, one_slo};

const OK: &str = r#"requests_total{job="api",instance="a",status="ok"}"#;
const ERROR: &str = r#"requests_total{job="api",instance="a",status="error"}"#;

fn success(keys: &str) -> RuleTest {
    RuleTest::new(&one_slo(&format!("target: 99%\n{SUCCESS}\n{keys}")))
}

fn latency(keys: &str) -> RuleTest {
    RuleTest::new(&one_slo(&format!(
        "target: 99%\nsli: {{latency: {{histogram: wait_seconds, threshold: 1s, {keys}}}}}"
    )))
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn an_event_is_bad_once_however_many_good_matchers_it_fails() {
    RuleTest::new(&one_slo("target: 99%\nsli:\n  events:\n    metric: r_total\n    good: status=\"ok\", cached!=\"stale\""))
        .series(r#"r_total{status="ok"}"#, &hour_of(100))
        .series(r#"r_total{status="ok",cached="stale"}"#, &hour_of(1))
        .series(r#"r_total{status="error"}"#, &hour_of(2))
        .series(r#"r_total{status="error",cached="stale"}"#, &hour_of(4))
        .counts(90, 6420.0, 420.0)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn alternative_names_add_up_across_targets_and_count_once_on_one() {
    RuleTest::new(&one_slo(
        "target: 99%\nsli: {events: {metric: [old_total, new_total], bad: status=\"error\"}}",
    ))
    .series(r#"old_total{instance="a",status="ok"}"#, &hour_of(10))
    .series(r#"new_total{instance="a",status="ok"}"#, &hour_of(10))
    .series(r#"new_total{instance="b",status="error"}"#, &hour_of(1))
    .counts(90, 660.0, 60.0)
    .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn separate_success_and_failure_counters_with_the_same_labels_both_count() {
    RuleTest::new(&one_slo(
        "target: 99%\nsli: {events: {metric: done_total, also_bad: [failed_total, shed_total]}}",
    ))
    .series(r#"done_total{instance="a"}"#, &hour_of(90))
    .series(r#"failed_total{instance="a"}"#, &hour_of(7))
    .series(r#"shed_total{instance="a"}"#, &hour_of(3))
    .counts(90, 6000.0, 600.0)
    .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn scope_and_exclusions_apply_to_also_bad_only_where_it_has_the_label() {
    let spec = r#"
target: 99%
scope: env="prod", zone!~"|lab"
exclusions:
  - {match: 'route!="/chat", tier="spot"', reason: Not promised.}
sli: {events: {metric: r_total, good: status="ok", also_bad: [shed_total]}}"#;
    RuleTest::new(&one_slo(spec))
        .series(r#"r_total{env="prod",zone="z",status="ok"}"#, &hour_of(100))
        .series("shed_total", &hour_of(1))
        .series(r#"shed_total{tier="spot"}"#, &hour_of(2))
        .series(r#"shed_total{env="prod",zone="z",route="/chat",tier="spot"}"#, &hour_of(4))
        .series(r#"shed_total{env="dev"}"#, &hour_of(8))
        .series(r#"shed_total{zone="lab"}"#, &hour_of(16))
        .series(r#"shed_total{route="/batch",tier="spot"}"#, &hour_of(32))
        .counts(90, 6420.0, 420.0)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_join_keeps_only_its_members() {
    let spec = "target: 99%\nscope: {join: {on: [model], query: min_replicas == 0}}\nsli: {events: {metric: r_total, good: status=\"ok\", also_bad: [shed_total]}}";
    RuleTest::new(&one_slo(spec))
        .series(r#"min_replicas{model="cold",job="x"}"#, "0x90")
        .series(r#"min_replicas{model="cold",job="y"}"#, "0x90")
        .series(r#"min_replicas{model="warm"}"#, "1x90")
        .series(r#"r_total{model="cold",status="ok"}"#, &hour_of(10))
        .series(r#"r_total{model="warm",status="error"}"#, &hour_of(50))
        .series(r#"shed_total{model="cold"}"#, &hour_of(1))
        .series(r#"shed_total{model="warm"}"#, &hour_of(20))
        .series("shed_total", &hour_of(2))
        .counts(90, 780.0, 180.0)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_relabelling_brings_no_lifetime_counts_even_while_the_old_series_linger() {
    for end in ["", " stale"] {
        success("")
            .series(OK, &format!("9000000x40{end}"))
            .series(ERROR, &format!("50000x40{end}"))
            .series(
                r#"requests_total{job="api",instance="a",status="ok",zone="z"}"#,
                "_x41 9000000x49",
            )
            .series(
                r#"requests_total{job="api",instance="a",status="error",zone="z"}"#,
                "_x41 50000x49",
            )
            .counts(90, 0.0, 0.0)
            .passes();
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_series_that_returns_after_a_gap_is_not_new() {
    success("")
        .series(OK, &hour_of(100))
        .series(ERROR, "50000x20 stale _x25 50000x43")
        .counts(90, 6000.0, 0.0)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_series_that_is_born_again_after_a_restart_is_new() {
    success("")
        .series(OK, &hour_of(100))
        .series(ERROR, "500x20 stale _x25 3x43")
        .counts(90, 6003.0, 3.0)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_scope_on_the_applications_own_service_label_still_finds_start_times() {
    success("scope: service=\"cart\"")
        .series(r#"process_start_time_seconds{instance="a"}"#, "_x20 1190x20")
        .series(r#"requests_total{instance="a",service="cart",status="error"}"#, "_x20 5000x20")
        .counts(40, 5000.0, 5000.0)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn first_values_can_be_tied_to_other_labels_or_turned_off() {
    for (setting, bad) in [("{target_labels: [pod]}", 7.0), ("off", 0.0)] {
        RuleTest::new(&one_slo(&format!("target: 99%\nsli: {{events: {{metric: r_total, good: status=\"ok\", first_values: {setting}}}}}")))
            .series(r#"r_total{job="collector",pod="a",status="ok"}"#, &hour_of(100))
            .series(r#"r_total{job="collector",pod="a",status="error"}"#, "_x41 7x49")
            .series(r#"r_total{job="collector",pod="late",status="error"}"#, "_x41 50000x49")
            .counts(90, 6000.0 + bad, bad)
            .passes();
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn counts_stay_exact_on_a_ruler_that_evaluates_more_often_than_asked() {
    for interval in ["15s", "30s"] {
        success("")
            .intervals("15s", interval)
            .series(OK, "0x40 25+25x239 6000x79")
            .series(ERROR, "_x101 7x20 12x50 stale")
            .near("slo:events:increase", 90, 6012.0, 0.0)
            .near("slo:bad_events:increase", 90, 12.0, 0.0)
            .passes();
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_threshold_is_converted_to_the_histograms_unit() {
    RuleTest::new(&one_slo(
        "target: 99%\nsli: {latency: {histogram: wait_milliseconds, threshold: 30m}}",
    ))
    .series(r#"wait_milliseconds_bucket{le="1.8e+06"}"#, &hour_of(98))
    .series(r#"wait_milliseconds_bucket{le="1800"}"#, &hour_of(5))
    .series("wait_milliseconds_count", &hour_of(100))
    .counts(90, 6000.0, 120.0)
    .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn adding_the_missing_bucket_makes_no_event_late() {
    latency("")
        .series("wait_seconds_count", "0+100x40 100+100x49")
        .series(r#"wait_seconds_bucket{le="1"}"#, "_x41 100+100x49")
        .near("slo:bad_events:increase", 90, 0.0, 0.0)
        .never_fires(r#"severity="page""#, 90)
        .fires(r#"alertname="SLOMetricAbsent""#, 30)
        .is_silent(r#"alertname="SLOMetricAbsent""#, 45)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn rejections_alone_do_not_fail_an_unmeasured_histogram_but_do_fail_an_idle_one() {
    latency("also_bad: [shed_total]")
        .series("wait_seconds_count", &hour_of(1000))
        .series("shed_total", &hour_of(1))
        .nothing("slo:compliance:ratio", 90)
        .never_fires(r#"severity="page""#, 90)
        .passes();
    latency("also_bad: [shed_total]")
        .series("shed_total", &hour_of(10))
        .counts(90, 600.0, 600.0)
        .fires(r#"severity="page""#, 30)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn native_histograms() {
    // At schema 0 the buckets end at 1, 2 and 4.
    let histogram = |fast: u32, slow: u32| {
        format!("{{{{schema:0 count:{} sum:1 buckets:[{fast} 0 {slow}]}}}}", fast + slow)
    };
    let values = |fast, slow| {
        format!(
            "{0}x10 {1}+{2}x59 {3}x19",
            histogram(500, 500),
            histogram(500 + fast, 500 + slow),
            histogram(fast, slow),
            histogram(500 + 60 * fast, 500 + 60 * slow)
        )
    };
    latency("native: true, good: result=\"ok\", also_bad: [shed_total]")
        .series(r#"wait_seconds{instance="a",result="ok"}"#, &values(95, 5))
        .series(r#"wait_seconds{instance="a",result="failed"}"#, &values(1, 1))
        .series(
            r#"wait_seconds{instance="a",result="ok",route="new"}"#,
            &format!("_x41 {}x49", histogram(30, 20)),
        )
        .series(r#"shed_total{instance="a"}"#, &hour_of(1))
        .near("slo:events:increase", 90, 6230.0, 1.0)
        .near("slo:bad_events:increase", 90, 500.0, 1.0)
        .near("slo:bad_events:rate5m", 90, 0.0, 0.0)
        .never_fires(r#"alertname="SLOMetricAbsent""#, 90)
        .passes_on(Engine::Prometheus3);
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn history_survives_removing_a_by_label() {
    let recorded = |name: &str, model: &str| {
        format!(r#"slo:{name}:increase5m{{slo_service="api",slo_name="slo",model="{model}"}}"#)
    };
    success("")
        .series(&recorded("events", "a"), "100x9 stale")
        .series(&recorded("events", "b"), "50x9 stale")
        .series(&recorded("bad_events", "b"), "5x9 stale")
        .series(OK, &hour_of(10))
        .counts(90, 900.0, 10.0)
        .near("count(slo:compliance:ratio)", 90, 1.0, 0.0)
        .passes();
}
