//! Judges an SLO by a server's history, or by a made-up one. `rates` holds the base series, `sums`
//! adds them up as the rules do, and `replay` fires the alerts. `backtest`, `status` and `simulate`
//! are built on those three.

pub mod backfill;
pub mod backtest;
pub mod batch;
mod budgeted;
pub mod causes;
pub mod changes;
pub mod codes;
mod comparison;
pub mod course;
pub mod deployments;
pub mod fleet;
pub mod incidents;
mod plots;
mod one_group;
pub mod proposal;
pub mod queries;
pub mod rates;
pub mod replay;
pub mod replicas;
mod result;
pub mod simulate;
pub mod status;
mod sums;
pub mod trend;

use std::collections::BTreeMap;
use std::ops::Range;

pub use comparison::{Comparison, Evidence};

use crate::diagnostic::{Diagnostic, counted};
use crate::model::budget::{BASE_WINDOW, STEP};
use crate::model::{Gap, Labels, Slo};
use crate::rules::SloContext;
use crate::units::Duration;
use crate::units::time::format_instant;

pub const MINUTE: i64 = STEP.as_secs() as i64;
const TILE: i64 = BASE_WINDOW.as_secs() as i64;

/// Each series' Unix times and values, in order of time.
pub type Matrix = BTreeMap<Labels, Vec<(i64, f64)>>;

/// The time after `from` up to and including `to`, in Unix seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period {
    pub from: i64,
    pub to: i64,
}

impl Period {
    pub fn ending(to: i64, length: Duration) -> Self {
        Self { from: to - seconds(length), to }
    }

    /// The whole window that holds the time just before `to`. A calendar window goes on after it.
    pub fn window(slo: &Slo, to: i64) -> Self {
        slo.window_at(to - i64::from(slo.window.calendar().is_some())).into()
    }

    pub fn length(self) -> Duration {
        Duration::seconds((self.to - self.from).max(0) as u64)
    }

    pub fn starting_earlier(self, by: Duration) -> Self {
        Self { from: self.from - seconds(by), ..self }
    }

    /// The times at which the base series are evaluated.
    pub fn minutes(self) -> impl Iterator<Item = i64> {
        (self.from.div_euclid(MINUTE) + 1..=self.to.div_euclid(MINUTE)).map(|index| index * MINUTE)
    }

    /// Consecutive parts of at most `length`.
    pub fn parts(self, length: Duration) -> impl Iterator<Item = Self> {
        let starts = (self.from..self.to).step_by(length.as_secs() as usize);
        starts.map(move |from| Self { from, to: self.to.min(from + seconds(length)) })
    }
}

impl From<Range<i64>> for Period {
    fn from(range: Range<i64>) -> Self {
        Self { from: range.start, to: range.end }
    }
}

impl std::fmt::Display for Period {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} to {} UTC", minute_of(self.from), minute_of(self.to))
    }
}

pub fn seconds(duration: Duration) -> i64 {
    duration.as_secs() as i64
}

pub fn floor_to(time: i64, step: i64) -> i64 {
    time - time.rem_euclid(step)
}

/// `2027-01-09 02:00`.
fn minute_of(time: i64) -> String {
    format_instant(time).replace('T', " ").chars().take(16).collect()
}

/// The stretches of `period` in which `holds`, each from its first such minute to the first other.
fn stretches(period: Period, holds: impl Fn(i64) -> bool) -> Vec<Period> {
    let mut found: Vec<Period> = Vec::new();
    for time in period.minutes().filter(|time| holds(*time)) {
        match found.last_mut() {
            Some(last) if last.to == time => last.to += MINUTE,
            _ => found.push(Period { from: time, to: time + MINUTE }),
        }
    }
    found
}

/// Why metrics cannot tell this SLO.
pub fn gap(slo: &Slo) -> Option<String> {
    Some(match slo.sli.gap()? {
        Gap::Needs(needs) => format!("needs {}", needs.trim()),
        Gap::RequestLogs(_) => "needs request logs; see `slocc report`".into(),
    })
}

pub fn no_history(context: &SloContext<'_>, period: Period) -> Diagnostic {
    let (spec, slo) = (context.service.spec, context.slo);
    Diagnostic::warning(
        &codes::NO_HISTORY,
        format!("{}/{} has no data from {period}", *spec.service, *slo.name),
        "check the server's retention, and the metric with `slocc validate --prometheus URL`",
    )
}
