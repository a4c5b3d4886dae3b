//! Exclusions by date and by weekly slot. Time starts on a Thursday, at midnight.

use crate::support::RuleTest;
use crate::{SUCCESS, one_slo};

fn excluding(time: &str) -> RuleTest {
    RuleTest::new(&one_slo(&format!(
        "target: 99%\n{SUCCESS}\nexclusions:\n  - {{{time}, reason: Announced.}}"
    )))
}

/// 4,000 good events before 01:00 and after 02:10, and 4,500 bad ones in between.
fn outage_from_one_to_two(test: &mut RuleTest) -> &mut RuleTest {
    test.series(r#"requests_total{status="ok"}"#, "1000x10 1050+50x39 3000x79 3050+50x39 5000x19")
        .series(r#"requests_total{status="error"}"#, "1000x65 1100+100x44 5500x79")
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_weekly_slot_masks_its_own_day_only() {
    for slot in [
        "days: [thu], from: '01:00', to: '02:00'",
        "days: [mon, tue, wed, thu, fri, sat, sun], from: '01:00', to: '02:00'",
    ] {
        outage_from_one_to_two(&mut excluding(&format!("weekly: {{{slot}}}")))
            .counts(190, 4000.0, 0.0)
            .never_fires(r#"alertname=~".+""#, 190)
            .passes();
    }
    outage_from_one_to_two(&mut excluding(
        "weekly: {days: [wed, fri], from: '01:00', to: '02:00'}",
    ))
    .counts(190, 8500.0, 4500.0)
    .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_weekly_slot_may_pass_midnight() {
    outage_from_one_to_two(&mut excluding("weekly: {days: wed, from: '23:00', to: '02:00'}"))
        .counts(190, 2000.0, 0.0)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn history_from_before_the_exclusion_was_declared_is_masked() {
    let recorded =
        |name: &str| format!(r#"slo:{name}:increase5m{{slo_service="api",slo_name="slo"}}"#);
    for time in [
        "during: {from: 1970-01-01T01:00:00Z, to: 1970-01-01T02:00:00Z}",
        "weekly: {days: thu, from: '01:00', to: '02:00'}",
    ] {
        // Tiles every five minutes from 00:00 to 03:00, of which those from 01:05 to 02:05 are bad.
        excluding(time)
            .series(&recorded("events"), "100x180 stale")
            .series(&recorded("bad_events"), "0x60 100x64 0x54 stale")
            .counts(190, 2400.0, 0.0)
            .passes();
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_metric_may_vanish_during_maintenance_but_not_after_it() {
    excluding("during: {from: 1970-01-01T01:00:00Z, to: 1970-01-01T02:00:00Z}")
        .series(r#"requests_total{status="ok"}"#, "0+10x60 stale")
        .never_fires(r#"alertname="SLOMetricAbsent""#, 125)
        .fires(r#"alertname="SLOMetricAbsent""#, 140)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn excluded_slices_are_not_bad() {
    let spec = "target: 99%\nexclusions: [{during: {from: 1970-01-01T01:02:00Z, to: 1970-01-01T01:58:00Z}, reason: Announced.}]\nsli:\n  timeslice:\n    slice: 5m\n    good: min_over_time(up[{{window}}]) == 1";
    RuleTest::new(&one_slo(spec))
        .series("up", "1x62 0x54 1x32 0x9 1x40")
        .near("slo:bad_events:increase", 200, 2.0, 0.0)
        .passes();
}
