//! Reads the name of a week, month or quarter, as its first day. `Span::name` writes it.

use jiff::civil::{Date, ISOWeekDate, Weekday};

use crate::model::Calendar;
use crate::units::time::parse_date;

pub fn month(text: &str) -> Result<Date, &'static str> {
    parse_date(&format!("{text}-01")).map_err(|_| "write a year and a month, such as `2026-11`")
}

pub fn week(text: &str) -> Result<Date, &'static str> {
    let monday = || {
        let (year, week) = text.split_once("-W").or(text.split_once("-w"))?;
        let monday = ISOWeekDate::new(year.parse().ok()?, week.parse().ok()?, Weekday::Monday);
        parse_date(&monday.ok()?.date().to_string()).ok()
    };
    monday().ok_or("write a year and its ISO week, such as `2026-W45`")
}

pub fn quarter(text: &str) -> Result<Date, &'static str> {
    let first = || {
        let (year, quarter) = text.split_once("-Q").or(text.split_once("-q"))?;
        let quarter = quarter.parse::<u8>().ok().filter(|quarter| (1..=4).contains(quarter))?;
        month(&format!("{year}-{:02}", 3 * quarter - 2)).ok()
    };
    first().ok_or("write a year and a quarter from 1 to 4, such as `2027-Q1`")
}

/// Whichever of the three `text` names.
pub fn any(text: &str) -> Option<(Calendar, Date)> {
    let read = [
        (Calendar::Week, week(text)),
        (Calendar::Month, month(text)),
        (Calendar::Quarter, quarter(text)),
    ];
    read.into_iter().find_map(|(calendar, first)| Some((calendar, first.ok()?)))
}
