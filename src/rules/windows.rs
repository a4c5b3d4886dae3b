//! Longer windows from the base series: always a sum of bad over a sum of events.

use super::{Subject, names};
use crate::common::budget::{BASE_WINDOW, STEP};
use crate::common::promql::{Expr, Selector, aggregate, number};
use crate::common::units::{Duration, to_f64};

/// Longer windows are summed from five-minute tiles, which reads a fifth of the samples.
const LONGEST_STEPPED: Duration = Duration::hours(6);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Count {
    Events,
    Bad,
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

/// The events behind a per-second `rate`. A subquery's steps do not depend on the rule's interval.
pub fn integral(rate: Expr, window: Duration, step: Duration) -> Expr {
    rate.over_steps("sum_over_time", window, step) * step.as_secs_f64()
}

impl Subject<'_> {
    /// How long a recorded sample may take to become readable.
    fn lateness(&self) -> Duration {
        let is_under_promtool = self.service.store.deployment.is_under_promtool;
        if is_under_promtool || self.target().chains_rules() { Duration::ZERO } else { STEP }
    }

    /// A recorded series for a subquery to add up. Were its newest sample not stored yet, the one
    /// before would be counted twice.
    pub(super) fn stored(&self, series: Selector) -> Expr {
        match self.lateness() {
            Duration::ZERO => series.instant(),
            lateness => series.offset(lateness),
        }
    }

    /// Five one-minute steps. Sampling the rate itself every five minutes would skip scrapes.
    pub(super) fn tile(&self, count: Count) -> Expr {
        integral(self.stored(self.recorded(count.rate())), BASE_WINDOW, STEP)
    }

    /// Events in `window`, per group. The sum carries history over when a `by` label is removed.
    pub fn count_over(&self, count: Count, window: Duration) -> Expr {
        let events = if is_tiled(window) {
            self.history(self.recorded(count.tile()), BASE_WINDOW + self.lateness()).over_steps(
                "sum_over_time",
                window,
                BASE_WINDOW,
            )
        } else {
            integral(self.history(self.recorded(count.rate()), Duration::ZERO), window, STEP)
        };
        events.sum_by(&self.by)
    }

    pub(super) fn burn_rate(&self, window: Duration) -> Expr {
        let [events, bad] = Count::BOTH.map(|count| match window {
            BASE_WINDOW => self.recorded(count.rate()).instant().sum_by(&self.by),
            // The interval cancels out of a ratio, so the cheaper range selector will do.
            _ if window <= LONGEST_STEPPED && self.slo.excluded_times().is_empty() => {
                self.recorded(count.rate()).over("sum_over_time", window).sum_by(&self.by)
            }
            _ => self.count_over(count, window),
        });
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

    pub(super) fn coverage(&self) -> Expr {
        let tiles = self.recorded(Count::Events.tile()).instant().over_steps(
            "count_over_time",
            self.slo.window,
            BASE_WINDOW,
        );
        aggregate("max", &self.by, tiles) / to_f64(self.slo.window.ratio(BASE_WINDOW))
    }
}
