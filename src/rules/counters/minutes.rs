//! The last step of counting: adding the accepted minutes up to the base series.

use super::outcome::{BAD, GOOD, OUTCOME};
use super::{BUCKET, Counted, Kind};
use crate::model::budget::{BASE_WINDOW, STEP};
use crate::model::names;
use crate::promql::{Expr, Matcher};
use crate::rules::Count;
use crate::units::to_f64;

impl Counted<'_> {
    /// One evaluation's events or bad events, in several series for each group.
    fn minute(&self, count: Count) -> Expr {
        let other_than = |outcome| Matcher::equal(OUTCOME, outcome).negated();
        match (count, self.kind) {
            (Count::Events, _) => self.latest_accepted(&self.of_events()),
            (Count::Bad, Kind::Events(_)) => self.latest_accepted(&[Matcher::equal(OUTCOME, BAD)]),
            (Count::Bad, Kind::Classic(_) | Kind::Native(_)) => {
                let all = self.latest_accepted(&[Matcher::equal(BUCKET, ""), other_than(GOOD)]);
                let in_time = self.latest_accepted(&[Matcher::present(BUCKET), other_than(BAD)]);
                all.or(Expr::Negate(Box::new(in_time)))
            }
        }
    }

    /// The share of one evaluation's count that belongs to each one-minute step that reads it.
    fn share_of_step(&self) -> f64 {
        to_f64(STEP.ratio(self.context.span()))
    }

    /// The five minutes up to the last whole minute of the clock.
    fn stored_minutes(&self, count: Count) -> Expr {
        let context = self.context;
        let minute = self.minute(count);
        let sum = match context.intervals().fast < STEP {
            // All evaluations of a minute then agree, even if the last is exactly on the minute.
            true => minute.over_earlier_steps("sum_over_time", BASE_WINDOW, STEP),
            false => minute.over_steps("sum_over_time", BASE_WINDOW, STEP),
        };
        sum.earlier(context.lateness()).scaled(self.share_of_step())
    }

    /// The five minutes up to this evaluation's. A subquery's steps are whole minutes of the clock
    /// and so cannot see this evaluation, which would hold a page back for a minute.
    fn latest_minutes(&self, count: Count) -> Expr {
        if !self.context.chains_rules() {
            return self.stored_minutes(count);
        }
        let range = BASE_WINDOW.saturating_sub(self.context.span());
        let earlier = self.minute(count).over_earlier_steps("sum_over_time", range, STEP);
        let earlier = earlier.scaled(self.share_of_step());
        self.minute(count).labelled("slo_minute", "latest").or(earlier)
    }

    /// The sum of `minutes` for each group.
    fn total(&self, count: Count, minutes: Expr) -> Expr {
        let (context, sum) = (self.context, minutes.sum_by(&self.context.by));
        match (count, self.kind) {
            (Count::Events, _) => sum,
            // A group that has no series of bad events has none.
            (Count::Bad, Kind::Events(_)) => {
                let counted =
                    BASE_WINDOW + context.span() + context.lateness() + context.tile_lag();
                let groups =
                    context.recorded(names::CHANGES).over_newest("present_over_time", counted);
                sum.or(groups.sum_by(&context.by) * 0.0)
            }
            // Some clients raise a bucket a moment before the count.
            (Count::Bad, Kind::Classic(_) | Kind::Native(_)) => sum.clamp_min(0.0),
        }
    }

    pub(super) fn tile(&self, count: Count) -> Expr {
        match self.context.has_aligned_tiles() {
            true => self.total(count, self.context.aligned(self.stored_minutes(count))),
            false => self.total(count, self.latest_minutes(count)),
        }
    }

    /// It does not read the tile, so that no series is made from another in one SLO and the other
    /// way round in the next. Tools that replay rules order them by name.
    pub(super) fn rate(&self, count: Count) -> Expr {
        self.total(count, self.latest_minutes(count)) / BASE_WINDOW.as_secs_f64()
    }
}
