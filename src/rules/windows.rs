//! This module computes burn rates, compliance, budget and coverage from the five-minute base
//! series. It always sums the bad events and all events first, and divides last.

use super::{Rule, SloContext};
use crate::model::budget::{BASE_WINDOW, STEP};
use crate::model::names;
use crate::promql::{Expr, aggregate, number};
use crate::units::{Duration, to_f64};

/// Windows longer than this are summed from five-minute counts, which reads a fifth of the samples.
const LONGEST_STEPPED: Duration = Duration::hours(6);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Count {
    Events,
    Bad,
}

/// The two forms in which the last five minutes are recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// Events per second. Windows read it every minute.
    Rate,
    /// A count of events. Windows read it every five minutes, so the counts fit end to end like
    /// tiles.
    Tile,
}

impl Count {
    pub const BOTH: [Self; 2] = [Self::Events, Self::Bad];

    pub fn rate(self) -> &'static str {
        [names::EVENTS_RATE, names::BAD_RATE][self as usize]
    }

    pub fn tile(self) -> &'static str {
        [names::EVENTS_TILE, names::BAD_TILE][self as usize]
    }

    pub fn increase(self) -> &'static str {
        [names::EVENTS, names::BAD_EVENTS][self as usize]
    }
}

pub fn is_tiled(window: Duration) -> bool {
    window > LONGEST_STEPPED && window.is_multiple_of(BASE_WINDOW)
}

/// Absent, not NaN, while there are no events.
pub fn error_ratio(bad: Expr, events: Expr) -> Expr {
    bad / events.above(0.0)
}

pub fn compliance(bad: Expr, events: Expr) -> Expr {
    (number(1.0) - error_ratio(bad, events)).clamp_min(0.0)
}

impl SloContext<'_> {
    /// The rules for the figures over the SLO's own window.
    pub(super) fn window_rules(&self) -> Vec<Rule> {
        let sum = |count| self.count_over(count, self.slo.window.length());
        let [events, bad] = Count::BOTH.map(|count| self.recorded(count.increase()).instant());
        vec![
            self.record(names::EVENTS, "Events in the SLO's window.", sum(Count::Events)),
            self.record(names::BAD_EVENTS, "Bad events in the SLO's window.", sum(Count::Bad)),
            self.record(
                names::COMPLIANCE,
                "The good share of the window's events. It is absent while there are none.",
                compliance(bad.clone(), events.clone()),
            ),
            self.record(
                names::BUDGET_REMAINING,
                "The share of the error budget that is left. It is negative when overspent.",
                self.budget_remaining(bad, events),
            ),
            self.record(names::COVERAGE, "The share of the window that has data.", self.coverage()),
        ]
    }

    /// The events or bad events in `window`, per group. Summing by the current `by` labels keeps
    /// the history when one of them is removed.
    pub fn count_over(&self, count: Count, window: Duration) -> Expr {
        let (base, name, step, seconds) = match is_tiled(window) {
            true => (Base::Tile, count.tile(), BASE_WINDOW, 1.0),
            false => (Base::Rate, count.rate(), STEP, STEP.as_secs_f64()),
        };
        let steps = self.under_one_name(self.latest(self.ever_recorded(name)));
        let steps = self.unless_invalid(self.unless_excluded(steps, base));
        let sum = self.over_stored_steps("sum_over_time", steps, window, step).scaled(seconds);
        match count {
            Count::Events => sum.sum_by(&self.by),
            Count::Bad => self.shown(sum.sum_by(&self.by)),
        }
    }

    pub(super) fn burn_rate(&self, window: Duration) -> Expr {
        let has_masks = self.is_ratio() || !self.slo.excluded_times().is_empty();
        let [events, bad] = match window {
            BASE_WINDOW => {
                let [events, bad] = Count::BOTH.map(|count| self.bridged_rate(count));
                [events, self.shown(bad)]
            }
            // The evaluation interval cancels out of a ratio, so a range selector can replace the
            // costlier subquery.
            _ if window <= LONGEST_STEPPED && !has_masks && !self.is_renamed() => {
                Count::BOTH.map(|count| {
                    self.recorded(count.rate()).over("sum_over_time", window).sum_by(&self.by)
                })
            }
            _ => Count::BOTH.map(|count| self.count_over(count, window)),
        };
        self.burn_rate_of(bad, events)
    }

    pub(super) fn burn_rate_of(&self, bad: Expr, events: Expr) -> Expr {
        error_ratio(bad, events) / to_f64(self.slo.allowed())
    }

    pub(super) fn budget_remaining(&self, bad: Expr, events: Expr) -> Expr {
        match self.slo.allowed_slices() {
            Some(allowed) => (number(1.0) - bad / to_f64(allowed)).and(events.above(0.0)),
            None => number(1.0) - self.burn_rate_of(bad, events),
        }
    }

    fn coverage(&self) -> Expr {
        // A plain selector costs a third less, and overstates the coverage by one step for each gap.
        let tile = self.ever_recorded(Count::Events.tile()).instant();
        let tile = self.unless_invalid(self.under_one_name(tile));
        let tiles =
            self.over_stored_steps("count_over_time", tile, self.slo.window.length(), BASE_WINDOW);
        aggregate("max", &self.by, tiles) / to_f64(self.slo.window.count_of(BASE_WINDOW))
    }
}
