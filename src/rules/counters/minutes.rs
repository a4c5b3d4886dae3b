//! The last step of counting adds up five minutes of accepted events into the base series.

use super::outcome::{BAD, GOOD, OUTCOME};
use super::{BUCKET, Counted, Kind};
use crate::model::budget::{BASE_WINDOW, STEP};
use crate::model::names;
use crate::promql::{Expr, Matcher};
use crate::rules::Count;
use crate::units::to_f64;

impl Counted<'_> {
    /// The events or bad events that one evaluation counted. The caller must sum them by group.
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

    /// The share of an evaluation's count that one step of a subquery takes. It is under 1 when
    /// evaluations are over a minute apart, because several steps then read the same count.
    fn share_of_step(&self) -> f64 {
        to_f64(STEP.ratio(self.context.span()))
    }

    /// The sum of the five minutes up to the last whole minute of the clock.
    fn stored_minutes(&self, count: Count) -> Expr {
        let context = self.context;
        let minute = self.minute(count);
        let sum = match context.intervals().fast < STEP {
            // Leave out a step at this very instant. All evaluations within a minute then agree,
            // even if the last one falls exactly on the minute.
            true => minute.over_earlier_steps("sum_over_time", BASE_WINDOW, STEP),
            false => minute.over_steps("sum_over_time", BASE_WINDOW, STEP),
        };
        sum.earlier(context.lateness()).scaled(self.share_of_step())
    }

    /// The counts of the last five minutes, including this evaluation's. A subquery's steps fall on
    /// whole minutes of the clock and miss this evaluation, so it is added separately. Otherwise a
    /// page would come a minute later.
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
            // A group that has no series of bad events gets a count of 0.
            (Count::Bad, Kind::Events(_)) => {
                let counted =
                    BASE_WINDOW + context.span() + context.lateness() + context.tile_lag();
                let groups =
                    context.recorded(names::CHANGES).over_newest("present_over_time", counted);
                sum.or(groups.sum_by(&context.by) * 0.0)
            }
            // Some clients increment a bucket a moment before the count, so the sum can be
            // negative.
            (Count::Bad, Kind::Classic(_) | Kind::Native(_)) => sum.clamp_min(0.0),
        }
    }

    pub(super) fn tile(&self, count: Count) -> Expr {
        match self.context.has_aligned_tiles() {
            true => self.total(count, self.context.aligned(self.stored_minutes(count))),
            false => self.total(count, self.latest_minutes(count)),
        }
    }

    /// The rate is not derived from the five-minute count, because SLOs with hand-written queries
    /// derive the count from the rate. Tools that replay rules order them by series name, and would
    /// see a cycle.
    pub(super) fn rate(&self, count: Count) -> Expr {
        self.total(count, self.latest_minutes(count)) / BASE_WINDOW.as_secs_f64()
    }
}
