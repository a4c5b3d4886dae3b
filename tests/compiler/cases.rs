//! The scenarios in tests/cases: a spec, its traffic and the known answers.

use crate::support::{Ruler, Scenario};

#[test]
fn on_prometheus_2() {
    Ruler::Prometheus2.assert_all_hold(&Scenario::cases());
}

#[test]
fn on_prometheus_3() {
    Ruler::Prometheus3.assert_all_hold(&Scenario::cases());
}
