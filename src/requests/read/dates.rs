//! Reads dates and times as logs and spreadsheets spell them. A time without an offset is UTC.
//!
//! A cell is a date, a time of day and a zone. Each part has its own table of `strptime` formats,
//! so that any spelling of one part can be combined with any spelling of the others.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::strtime::BrokenDownTime;
use regex::Regex;

use super::{Nanos, SECOND};
use crate::diagnostic::{Problem, quoted};
use crate::yaml::keyword::keywords;

keywords! {
    /// How to read `01/02/2027`.
    pub enum DateOrder {
        /// Day first
        Dmy = "dmy",
        /// Month first
        Mdy = "mdy",
    }
}

const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"];
/// Dates that can be read in only one way. Dates with dots never have the month first.
#[rustfmt::skip]
const UNAMBIGUOUS: &[&str] = &[
    "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%Y.%m.%d", "%Y年%m月%d日", "%Y년%m월%d일",
    "%d/%b/%Y:", "%d/%b/%Y", "%d/%b/%y", "%d-%b-%Y", "%d-%b-%y", "%Y-%b-%d", "%b-%d-%Y",
    "%d %b %Y", "%b %d, %Y", "%b %d %Y", "%d %b, %Y", "%d %b %y", "%Y %b %d",
    "%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d %B, %Y", "%d. %B %Y", "%d. %b. %Y", "%b. %d, %Y",
    // The `date` command puts the year after the time.
    "%b %d %T%.f %Y", "%b %d %T%.f UTC %Y", "%b %d %T%.f GMT %Y", "%b %d %I:%M:%S %p UTC %Y",
];
const TIMES: &[&str] = &["%T%.f", "%I:%M:%S%.f %p", "%T,%f", "%R", "%I:%M %p", ""];

/// The order that these cells prove, which takes a day past the 12th.
pub fn order_of<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<DateOrder> {
    let mut cells = cells.into_iter().filter(|cell| cell.len() < 64 && cell.contains(['/', '-']));
    cells.find_map(|cell| match in_both_orders(&simplified(cell)) {
        [Some(_), None] => Some(DateOrder::Dmy),
        [None, Some(_)] => Some(DateOrder::Mdy),
        _ => None,
    })
}

pub fn is_ambiguous(cell: &str) -> bool {
    matches!(in_both_orders(&simplified(cell)), [Some(one), Some(other)] if one != other)
}

/// Whether the cell is a date that stops at the day or the minute.
pub fn lacks_seconds(cell: &str) -> bool {
    let text = simplified(cell);
    let reading = [UNAMBIGUOUS, DAY_FIRST, MONTH_FIRST].iter().find_map(|dates| read(&text, dates));
    reading.is_some_and(|reading| !reading.has_seconds)
}

pub fn parse(cell: &str, order: Option<DateOrder>) -> Result<Nanos, Problem> {
    let text = simplified(cell);
    let found = match order {
        Some(DateOrder::Dmy) => read(&text, DAY_FIRST).or_else(|| read(&text, UNAMBIGUOUS)),
        Some(DateOrder::Mdy) => read(&text, MONTH_FIRST).or_else(|| read(&text, UNAMBIGUOUS)),
        None => match read(&text, UNAMBIGUOUS) {
            None if is_ambiguous(cell) => {
                return Err(Problem::new(
                    format!("{} could have the day or the month first", quoted(cell)),
                    "save dates with the year first, as in `2027-01-09 02:00:00`",
                ));
            }
            found => found.or_else(|| read(&text, DAY_FIRST)).or_else(|| read(&text, MONTH_FIRST)),
        },
    };
    found.map(|reading| reading.instant).ok_or_else(|| {
        Problem::new(
            format!("{} is not a date and time", quoted(cell)),
            "write it like `2027-01-09T02:00:00.250Z`, or as seconds since 1970",
        )
    })
}

/// The fast path for ISO 8601, which nearly every log uses.
#[inline]
pub fn iso(cell: &[u8]) -> Option<Nanos> {
    static PARSER: jiff::fmt::temporal::DateTimeParser = jiff::fmt::temporal::DateTimeParser::new();
    cell.get(4).filter(|byte| **byte == b'-').or(cell.get(8).filter(|byte| **byte == b'T'))?;
    if cell.iter().skip(11).any(|byte| matches!(byte, b'Z' | b'z' | b'+' | b'-' | b'[')) {
        let instant: Timestamp = PARSER.parse_timestamp(cell).ok()?;
        instant.as_nanosecond().try_into().ok()
    } else {
        in_utc(PARSER.parse_datetime(cell).ok()?)
    }
}

fn in_utc(time: DateTime) -> Option<Nanos> {
    time.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_nanos().try_into().ok()
}

#[derive(PartialEq)]
struct Reading {
    instant: Nanos,
    has_seconds: bool,
}

fn in_both_orders(text: &str) -> [Option<Reading>; 2] {
    [read(text, DAY_FIRST), read(text, MONTH_FIRST)]
}

/// Removes what `strptime` has no directive for, and the weekday, which adds nothing.
fn simplified(cell: &str) -> String {
    static EXTRA: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(\d)(?:st|nd|rd|th)\b|(sep)t\b|\bat\b").expect("the pattern is valid")
    });
    let mut text = cell.trim_matches(['[', ']', '\'', ' ']);
    if text.starts_with(char::is_alphabetic) {
        let weekday = ["%A", "%a"].iter().find_map(|format| prefix(text, format));
        text = weekday.map_or(text, |(_, rest)| rest.trim_start_matches([',', '.', ' ']));
    }
    EXTRA.replace_all(text, "$1$2").replace(['\u{a0}', '\u{202f}'], " ")
}

/// Reads the whole of `text`, whose date is in one of the formats of `dates`.
fn read(text: &str, dates: &[&str]) -> Option<Reading> {
    dates.iter().find_map(|format| {
        let (date, rest) = prefix(text, format)?;
        // `%Y` also takes two digits. Such a year is left to a format with `%y`.
        let day = date.to_date().ok().filter(|day| day.year() > 999)?;
        let rest = rest.trim_start_matches([' ', ',', '.', '-', '_', '@', 'T', 't']);
        let with_zone = |(time, zone)| Some((time, offset(zone)?));
        let (time, offset) = match date.hour() {
            Some(_) => with_zone((date, rest))?,
            None => TIMES.iter().find_map(|format| with_zone(prefix(rest, format)?))?,
        };
        let local = in_utc(day.to_datetime(time.to_time().ok()?))?;
        Some(Reading { instant: local.checked_sub(offset)?, has_seconds: time.second().is_some() })
    })
}

/// Reads the start of `text`, and returns the rest too. A match may not end inside a number.
fn prefix<'a>(text: &'a str, format: &str) -> Option<(BrokenDownTime, &'a str)> {
    let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let (taken, rest) = text.split_at_checked(length)?;
    let is_digit = |character: char| character.is_ascii_digit();
    (!(taken.ends_with(is_digit) && rest.starts_with(is_digit))).then_some((parsed, rest))
}

/// Reads `UTC`, `+01:00`, `GMT+1` or nothing. A name such as `CST` stands for several zones.
fn offset(zone: &str) -> Option<Nanos> {
    let zone = zone.trim_matches([' ', '(', ')']).to_ascii_uppercase();
    let zone = ["UTC", "GMT", "Z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(&zone);
    if zone.is_empty() {
        return Some(0);
    }
    let zone = Some(zone.trim_start()).filter(|zone| zone.starts_with(['+', '-']))?;
    let parse = |zone: &str| {
        ["%z", "%:::z"].iter().find_map(|format| BrokenDownTime::parse(format, zone).ok()?.offset())
    };
    // `%z` needs two digits for the hours.
    let offset = parse(zone).or_else(|| parse(&format!("{}0{}", &zone[..1], &zone[1..])))?;
    Some(Nanos::from(offset.seconds()) * SECOND)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant_agree() {
        let truth = iso(b"2027-01-19T14:05:06.25Z").unwrap();
        assert_eq!(iso(b"2027-01-19 14:05:06.2500000"), Some(truth));
        for spelling in [
            "2027/01/19 14:05:06.250",
            "19.01.2027 14:05:06,25",
            "19/01/27 14:05:06.25",
            "1/19/2027 2:05:06.25 PM",
            "19/Jan/2027:15:05:06.25 +0100",
            "Tue, 19 Jan 2027 14:05:06.25 GMT",
            "January 19th, 2027 at 9:05:06.25 am -05:00",
            "Tue Jan 19 14:05:06.25 UTC 2027",
            "2027-01-19 14:05:06.25 UTC",
            "2027年1月19日 14:05:06.25",
        ] {
            assert_eq!(parse(spelling, None), Ok(truth), "{spelling}");
        }
    }

    #[test]
    fn nothing_is_guessed() {
        for unclear in ["01/02/2027 10:00", "2027-01-19 14:05 EST", "14:05:06", "31/02/2027", "x"] {
            assert!(parse(unclear, None).is_err(), "{unclear}");
        }
        assert_eq!(order_of(["01/02/2027", "13/02/2027"]), Some(DateOrder::Dmy));
    }
}
