//! What is wrong with a spec that compiles: by its own text, or against real metrics.

pub mod lint;
pub mod metrics;
