//! Finds where an SLO's bad events are: which values of which labels hold them, or which member of a
//! composite.
//!
//! One query gives the changes of the raw series with all of their labels, minute by minute. `tally`
//! adds those up for each label, and `rank` says how much each label explains.

mod members;
mod rank;
mod tally;

pub use members::Members;
pub use rank::Breakdown;
pub use tally::{Answers, MOST_VALUES, Tally};

use super::queries::{ChangeQueries, Queries};
use super::{MINUTE, Period, TILE, floor_to, seconds};
use crate::model::Blackout;
use crate::model::budget::STEP;
use crate::promql::{Expr, Matcher, Selector, aggregate, check_listed_label, or_all};
use crate::rules::{Base, SCOUT_STEP, SloContext};
use crate::units::Duration;

/// The most points in one answer, unless half an hour has more.
const MOST_POINTS: f64 = 200_000.0;

/// Whether events can be told apart by this label. `le` marks a histogram's bucket, and the queries
/// set labels of their own that start with `slo_`.
pub fn can_split_by(label: &str) -> bool {
    let is_taken = label == "le" || label.starts_with("__") || label.starts_with("slo_");
    !is_taken && check_listed_label(label).is_ok()
}

/// The raw series of an SLI that reads counters.
pub struct RawSeries(pub Vec<Selector>);

/// How many raw series there were at once.
#[derive(Clone, Copy)]
pub struct Size {
    pub peak: f64,
    pub mean: f64,
}

impl RawSeries {
    /// Those that meet `only`. `None` if the SLI reads no counters.
    pub fn of(context: &SloContext<'_>, only: &[Matcher]) -> Option<Self> {
        Some(Self(context.counted()?.split(&[], only).selectors()))
    }

    pub fn count_query(&self) -> Expr {
        let all = or_all(self.0.iter().cloned().map(Selector::instant));
        aggregate("count", &[""; 0], all.expect("a spec names at least one metric"))
    }
}

impl Size {
    /// How much time to ask for at once.
    pub fn part(self) -> Duration {
        let minutes = Duration::minutes((MOST_POINTS / self.peak.max(1.0)) as u64);
        minutes.round_up_to(SCOUT_STEP).clamp(SCOUT_STEP, Duration::days(1))
    }
}

/// What to ask a store, to split the events of a period by some labels.
pub struct Search {
    /// The changes with all of the labels.
    pub split: ChangeQueries,
    /// The SLO's own queries, whose answers decide which doubtful values count.
    pub own: ChangeQueries,
    /// The times at which the queries give the period's minutes.
    pub evaluated: Period,
    /// The end of the last minute that is counted. Later samples may not have been stored yet.
    pub counted_until: i64,
    labels: Vec<String>,
    /// The five-minute counts that the SLO's window drops, and how far they are off the clock.
    dropped: (Vec<Blackout>, i64),
}

impl Search {
    /// `copies` are as for [`Queries::of`]. `None` if the SLI reads no counters.
    pub fn new(
        context: &SloContext<'_>,
        (labels, only): (&[String], &[Matcher]),
        copies: &[String],
        (period, now): (Period, i64),
    ) -> Option<Self> {
        let queries = (Queries::split(context, copies, labels, only), Queries::of(context, copies));
        let (Queries::Changes(split), Queries::Changes(own)) = queries else { return None };
        let delay = seconds(context.service.ruler.deployment.delay.round_up_to(STEP));
        let evaluated = Period { from: period.from + delay, to: (period.to + delay).min(now) };
        let shift = match context.slo.window.calendar() {
            Some(_) => seconds(context.tile_shift().saturating_sub(context.tile_lag())),
            None => 0,
        };
        Some(Self {
            labels: labels.iter().filter(|it| !split.copies.contains(it)).cloned().collect(),
            dropped: (context.tainted(Base::Tile), shift),
            counted_until: (evaluated.to - delay).max(period.from),
            evaluated,
            split,
            own,
        })
    }

    pub fn queries(&self) -> &[Expr] {
        &self.split.whole
    }

    /// Whether what is evaluated at `time` counts against the budget, as in `Sums`.
    fn is_counted(&self, time: i64) -> bool {
        let (blackouts, shift) = &self.dropped;
        let tile_end = floor_to(time - shift + TILE - MINUTE, TILE) + shift;
        !blackouts.iter().any(|blackout| blackout.covers(tile_end))
    }
}
