//! The fleets in tests/fleets/known: a spec, its traffic and the known answers.

use crate::support::{Ruler, Scenario};

fn fleets() -> Vec<Scenario> {
    let fleets = Scenario::read_all("tests/fleets/known");
    assert!(fleets.len() >= 17);
    fleets
}

#[test]
fn on_prometheus_2() {
    Ruler::Prometheus2.assert_all_hold(&fleets());
}

#[test]
fn on_prometheus_3() {
    Ruler::Prometheus3.assert_all_hold(&fleets());
}

/// These two say by when a page must fire.
#[test]
fn with_results_stored_late_a_page_is_at_most_two_minutes_later() {
    let mut timed = fleets();
    timed.retain(|fleet| ["outage-in-a-gap", "overloaded"].contains(&fleet.name.as_str()));
    assert_eq!(timed.len(), 2);
    timed.iter_mut().for_each(|fleet| fleet.expect_alerts_later(2));
    Ruler::Thanos.assert_all_hold(&timed);
}

#[test]
fn under_vmalert() {
    Ruler::Vmalert.assert_all_hold(&fleets());
}
