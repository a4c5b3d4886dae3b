//! What every stage speaks in.

pub mod budget;
pub mod diagnostic;
pub mod display;
pub mod promql;
pub mod table;
pub mod units;
