//! Exact quantities. Nothing here passes through a float before it is printed into PromQL.

mod duration;
mod number;
pub mod time;

pub use duration::{Duration, Seconds};
pub use number::{parse_decimal, parse_percent, percent, rounded, tidy, to_f64};
pub use rust_decimal::Decimal;
