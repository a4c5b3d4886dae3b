//! This module finds mistakes in specs that compile. `lint` looks only at the spec, and `metrics`
//! compares it with the metrics that really exist.

pub mod lint;
pub mod metrics;
