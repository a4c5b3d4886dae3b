//! What every stage speaks in.

pub mod budget;
pub mod diagnostic;
pub mod promql;
pub mod units;
