//! The counts on fleets that deploy, crash, scale to zero, miss scrapes and change their labels.

#[path = "../support/mod.rs"]
pub mod support;

mod accuracy;
mod known;
mod notation;
mod plan;
mod random_traffic;
mod scrape;
mod slos;
mod traffic;
mod truth;

/// Times are seconds from the epoch.
const MINUTE: i64 = 60;
