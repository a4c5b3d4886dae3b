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

#[test]
fn with_results_stored_late() {
    Ruler::Thanos.assert_all_hold(&fleets());
}

#[test]
fn under_vmalert() {
    Ruler::Vmalert.assert_all_hold(&fleets());
}
