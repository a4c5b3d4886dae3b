//! Tells the time, in Unix seconds.

use crate::history::MINUTE;
use crate::units::time::parse_instant;

/// A time as a user writes it.
pub fn instant(text: &str) -> Result<i64, String> {
    // Fewer digits could be a date without hyphens, and more are milliseconds.
    match text.parse() {
        Ok(seconds @ 100_000_000..10_000_000_000) => Ok(seconds),
        Ok(_) => Err("write a date such as `2027-01-09`, or Unix time in seconds".into()),
        _ if text == "now" => Ok(now()),
        _ => parse_instant(text).map_err(|problem| problem.to_string()),
    }
}

pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

pub fn whole_minute(time: i64) -> i64 {
    time - time.rem_euclid(MINUTE)
}
