//! An exclusion leaves events out of an SLO. It selects them by label, by one span of time or by a
//! weekly slot.

use std::fmt;

use crate::diagnostic::Span;
use crate::promql::{Matcher, join_matchers};
use crate::units::time::{DAY, WEEK, format_clock, format_instant};
use crate::yaml::keyword::keywords;

#[derive(Clone, Debug)]
pub struct Exclusion {
    pub what: Excluded,
    pub reason: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excluded {
    Matching(Vec<Matcher>),
    /// Unix seconds.
    During {
        from: i64,
        to: i64,
    },
    /// Seconds after midnight UTC. A slot with `to` before `from` ends on the next day.
    Weekly {
        days: Vec<Weekday>,
        from: i64,
        to: i64,
    },
}

impl fmt::Display for Excluded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Matching(matchers) => f.write_str(&join_matchers(matchers)),
            Self::During { from, to } => {
                write!(f, "From {} to {}", format_instant(*from), format_instant(*to))
            }
            Self::Weekly { days, from, to } => {
                let days = Vec::from_iter(days.iter().map(|day| format!("{day:?}"))).join(", ");
                write!(f, "Every {days} from {} to {} UTC", format_clock(*from), format_clock(*to))
            }
        }
    }
}

keywords! {
    pub enum Weekday {
        Monday = "mon" | "Mon" | "monday" | "Monday",
        Tuesday = "tue" | "Tue" | "tuesday" | "Tuesday",
        Wednesday = "wed" | "Wed" | "wednesday" | "Wednesday",
        Thursday = "thu" | "Thu" | "thursday" | "Thursday",
        Friday = "fri" | "Fri" | "friday" | "Friday",
        Saturday = "sat" | "Sat" | "saturday" | "Saturday",
        Sunday = "sun" | "Sun" | "sunday" | "Sunday",
    }
}

/// A span of excluded time in Unix seconds. With a `period`, it repeats into the past and future.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeSpan {
    pub from: i64,
    pub to: i64,
    pub period: Option<i64>,
}

impl Exclusion {
    pub fn matchers(&self) -> Option<&[Matcher]> {
        match &self.what {
            Excluded::Matching(matchers) => Some(matchers),
            _ => None,
        }
    }

    pub fn time_spans(&self) -> Vec<TimeSpan> {
        /// 1970-01-05.
        const FIRST_MONDAY: i64 = 4 * DAY;
        match self.what {
            Excluded::Matching(_) => Vec::new(),
            Excluded::During { from, to } => vec![TimeSpan { from, to, period: None }],
            Excluded::Weekly { ref days, from, to } => {
                let to = if to < from { to + DAY } else { to };
                let slot = |midnight: i64, period| TimeSpan {
                    from: midnight + from,
                    to: midnight + to,
                    period: Some(period),
                };
                match days.len() {
                    7 => vec![slot(0, DAY)],
                    _ => days
                        .iter()
                        .map(|day| slot(FIRST_MONDAY + *day as i64 * DAY, WEEK))
                        .collect(),
                }
            }
        }
    }
}
