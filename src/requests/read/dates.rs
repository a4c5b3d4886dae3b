//! Dates and times in the spellings of logs and spreadsheets. Without an offset they are UTC.

use jiff::Timestamp;
use jiff::civil::DateTime;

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

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The order that some of these cells prove, by a day past the 12th.
pub fn order_of<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<DateOrder> {
    cells.into_iter().filter(|cell| cell.len() < 64 && cell.contains(['/', '-'])).find_map(|cell| {
        match [DateOrder::Dmy, DateOrder::Mdy].map(|order| spelled(cell, order).is_some()) {
            [true, false] => Some(DateOrder::Dmy),
            [false, true] => Some(DateOrder::Mdy),
            _ => None,
        }
    })
}

pub fn is_ambiguous(cell: &str) -> bool {
    let readings = (spelled(cell, DateOrder::Dmy), spelled(cell, DateOrder::Mdy));
    matches!(readings, (Some(one), Some(other)) if one != other)
}

/// Whether it is a date that stops at the day or the minute.
pub fn lacks_seconds(cell: &str) -> bool {
    Parts::of(cell).is_some_and(|parts| parts.date.len() >= 2 && parts.clock.len() < 3)
}

pub fn parse(cell: &str, order: Option<DateOrder>) -> Result<Nanos, Problem> {
    let found = match order {
        Some(order) => spelled(cell, order),
        None if is_ambiguous(cell) => {
            return Err(Problem::new(
                format!("{} could have the day or the month first", quoted(cell)),
                "save dates with the year first, as in `2027-01-09 02:00:00`",
            ));
        }
        None => spelled(cell, DateOrder::Dmy).or_else(|| spelled(cell, DateOrder::Mdy)),
    };
    found.ok_or_else(|| {
        Problem::new(
            format!("{} is not a date and time", quoted(cell)),
            "write it like `2027-01-09T02:00:00.250Z`, or as seconds since 1970",
        )
    })
}

/// ISO 8601, which is nearly every row of nearly every log.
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

fn spelled(cell: &str, order: DateOrder) -> Option<Nanos> {
    let parts = Parts::of(cell)?;
    let (year, month, day) = match (parts.month, &parts.date[..]) {
        (Some(month), &[year, day]) if year > 31 => (year, month, day),
        (Some(month), &[day, year]) => (year, month, day),
        (None, &[year, month, day]) if year > 999 => (year, month, day),
        (None, &[day, month, year]) if parts.is_dotted || order == DateOrder::Dmy => {
            (year, month, day)
        }
        (None, &[month, day, year]) => (year, month, day),
        _ => return None,
    };
    let clock = |index: usize| parts.clock.get(index).copied().unwrap_or(0);
    let hour = match parts.is_afternoon {
        Some(_) if clock(0) > 12 => return None,
        Some(is_afternoon) => clock(0) % 12 + if is_afternoon { 12 } else { 0 },
        None => clock(0),
    };
    let [month, day, hour, minute, second] =
        [month, day, hour, clock(1), clock(2)].map(|part| i8::try_from(part).unwrap_or(-1));
    let year = if year < 100 { year + 2000 } else { year };
    let time = DateTime::new(year, month, day, hour, minute, second, parts.nanos).ok()?;
    in_utc(time)?.checked_sub(parts.offset * SECOND)
}

#[derive(Default)]
struct Parts {
    date: Vec<i16>,
    month: Option<i16>,
    /// Dates with dots have the day first wherever they are used.
    is_dotted: bool,
    clock: Vec<i16>,
    nanos: i32,
    is_afternoon: Option<bool>,
    offset: i64,
}

impl Parts {
    fn of(cell: &str) -> Option<Self> {
        let (mut parts, mut rest) = (Self::default(), cell);
        while let Some(start) = rest.find(|c: char| c.is_ascii_alphanumeric()) {
            let (gap, tail) = rest.split_at(start);
            let is_number = tail.starts_with(|c: char| c.is_ascii_digit());
            let is_other = |c: char| !c.is_ascii_alphanumeric() || c.is_ascii_digit() != is_number;
            let (token, after) = tail.split_at(tail.find(is_other).unwrap_or(tail.len()));
            rest = after;
            if !is_number {
                parts.word(&token.to_ascii_lowercase())?;
            } else if !parts.clock.is_empty() && gap.ends_with(['+', '-']) {
                let zone = tail.replace(':', "");
                let number: i64 = zone.parse().ok().filter(|_| zone.len() <= 4)?;
                let minutes =
                    if zone.len() > 2 { number / 100 * 60 + number % 100 } else { number * 60 };
                parts.offset = if gap.ends_with('-') { -60 * minutes } else { 60 * minutes };
                break;
            } else {
                parts.number(gap, token, after)?;
            }
        }
        Some(parts)
    }

    fn word(&mut self, word: &str) -> Option<()> {
        let among = |names: &[&str]| {
            names.iter().position(|name| word.len() >= 3 && name.starts_with(word))
        };
        match word {
            "am" | "pm" => self.is_afternoon = Some(word == "pm"),
            "t" | "z" | "utc" | "gmt" | "at" | "st" | "nd" | "rd" | "th" => {}
            _ if among(&WEEKDAYS).is_some() => {}
            _ => self.month = Some(among(&MONTHS)? as i16 + 1),
        }
        Some(())
    }

    fn number(&mut self, gap: &str, digits: &str, after: &str) -> Option<()> {
        let has_date = self.date.len() + usize::from(self.month.is_some()) == 3;
        match self.clock.len() {
            3 if gap == "." || gap == "," => {
                let digits = &digits[..digits.len().min(9)];
                self.nanos = digits.parse::<i32>().ok()? * 10_i32.pow(9 - digits.len() as u32);
            }
            1 | 2 if gap == ":" => self.clock.push(digits.parse().ok()?),
            // In Apache's `09/Jan/2027:02:00:00` a colon follows the year too.
            0 if after.starts_with(':') && digits.len() <= 2 => {
                self.clock.push(digits.parse().ok()?);
            }
            _ if has_date => return None,
            _ => {
                self.is_dotted |= gap.starts_with('.');
                self.date.push(digits.parse().ok()?);
            }
        }
        Some(())
    }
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
