//! A coarse query for the times at which anything but a rise may have happened.
//!
//! The whole query for the changes costs a server several times what the rises alone do. Commands
//! that replay weeks of history ask for it only at the times that this query finds.

use super::{BUCKET, Counted, Kind, MEMORY, pair_sizes};
use crate::model::budget::STEP;
use crate::promql::{BinaryOp, Expr, Selector, aggregate, call, or_all};
use crate::units::Duration;

/// The query is asked at this step, and each answer is about the step before it.
pub const SCOUT_STEP: Duration = Duration::minutes(30);

impl Counted<'_> {
    /// `None` where the whole query must always be used.
    pub fn scout(&self) -> Option<Expr> {
        let context = self.context;
        if !context.capabilities().gains_from_scouting || matches!(self.kind, Kind::Native(_)) {
            return None;
        }
        let remembered = SCOUT_STEP + MEMORY + STEP;
        let mut signs = Vec::new();
        for series in self.main_series().0.into_iter().chain(self.failure_counters()) {
            let samples = || series.clone().over("count_over_time", SCOUT_STEP);
            let at_start =
                series.clone().over("present_over_time", STEP + STEP).earlier(SCOUT_STEP);
            let changed = self.start_times().over("changes", remembered).above(0.0);
            signs.extend([
                samples().unless(at_start),
                series.clone().over("resets", remembered).above(0.0),
                samples().and(changed).on(&self.process_labels),
            ]);
        }
        if let Kind::Classic(latency) = self.kind {
            let samples = |series: Selector| series.over("count_over_time", SCOUT_STEP);
            for pair in self.pairs(latency).0 {
                signs.push(pair_sizes(samples(pair.clone())).binary(BinaryOp::Ne, 2.0));
                signs.push(samples(pair).aggregated_without("stddev", &[BUCKET]).above(0.0));
            }
        }
        let signs = signs.into_iter().map(|sign| aggregate("group", &[""; 0], sign));
        let found = or_all(signs)?.earlier(context.delay());
        // The rises alone would include those that reach back into an exclusion.
        let ended = context.latest_exclusion_ends().into_iter().map(|end| {
            let since = call("time", []) - end;
            since.then("vector").below((remembered + context.delay()).as_secs_f64())
        });
        Some(ended.fold(found, Expr::or))
    }
}
