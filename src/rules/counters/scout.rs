//! This module builds a cheap query that finds when a series may have done anything but rise, such
//! as appear or be reset. The full query for the changes costs a server several times as much as
//! the rises alone. Commands that replay weeks of history therefore run it only at those times.

use super::{BUCKET, Counted, Kind, MEMORY, pair_sizes};
use crate::model::budget::STEP;
use crate::promql::{BinaryOp, Expr, Selector, aggregate, or_all};
use crate::units::Duration;

/// The step of the scout query. Each result covers the step that ends at its timestamp.
pub const SCOUT_STEP: Duration = Duration::minutes(30);

impl Counted<'_> {
    /// The scout query, or `None` if the full query must always be used.
    pub fn scout(&self) -> Option<Expr> {
        let context = self.context;
        if !context.capabilities().gains_from_scouting || self.is_native() {
            return None;
        }
        let remembered = SCOUT_STEP + MEMORY + STEP;
        let mut signs = Vec::new();
        for series in self.selectors() {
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
            for name in self.counters.names.iter() {
                let pairs = || self.pairs_named(name, latency).read(samples);
                signs.push(pair_sizes(pairs()).binary(BinaryOp::Ne, 2.0));
                signs.push(pairs().aggregated_without("stddev", &[BUCKET]).above(0.0));
            }
        }
        let signs = signs.into_iter().map(|sign| aggregate("group", &[""; 0], sign));
        let found = or_all(signs)?.earlier(context.delay());
        // Just after an exclusion ends, a plain rise may include excluded events, so those times
        // need the full query too.
        Some(context.latest_blackout_end(remembered).into_iter().fold(found, Expr::or))
    }
}
