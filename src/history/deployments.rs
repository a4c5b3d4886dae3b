//! Tells from `slo:info` when the rules of each version were running.

use super::{Matrix, Period, floor_to, seconds};
use crate::model::names;
use crate::promql::{Expr, aggregate};
use crate::rules::SloContext;
use crate::units::Duration;

pub const STEP: Duration = Duration::hours(1);

/// A stretch of whole hours in each of which a version's rules ran.
pub struct Deployment {
    pub version: String,
    pub fingerprint: String,
    pub period: Period,
}

/// To be evaluated at each whole hour.
pub fn query(context: &SloContext<'_>) -> Expr {
    let seen = context.ever_recorded(names::INFO).over("last_over_time", STEP);
    aggregate("max", &["version", "fingerprint"], seen)
}

/// The whole hours that hold `length` before `now`.
pub fn hours(now: i64, length: Duration) -> Period {
    Period::ending(floor_to(now, seconds(STEP)) + seconds(STEP), length)
}

/// From the answer to [`query`]. A version that was rolled back to has several.
pub fn found_in(answer: &Matrix) -> Vec<Deployment> {
    let mut found = Vec::new();
    for (labels, points) in answer {
        let label = |name| labels.get(name).cloned().unwrap_or_default();
        for run in points.chunk_by(|a, b| b.0 - a.0 == seconds(STEP)) {
            let period = Period { from: run[0].0 - seconds(STEP), to: run[run.len() - 1].0 };
            let (version, fingerprint) = (label("version"), label("fingerprint"));
            found.push(Deployment { version, fingerprint, period });
        }
    }
    found.sort_by_key(|deployment| std::cmp::Reverse(deployment.period));
    found
}
