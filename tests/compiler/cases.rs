//! The scenarios in tests/cases: a spec, its traffic and the known answers.

use crate::support::{Ruler, Scenario};

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn on_prometheus_2() {
    Ruler::Prometheus2.assert_all_hold(&Scenario::cases());
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn on_prometheus_3() {
    Ruler::Prometheus3.assert_all_hold(&Scenario::cases());
}
