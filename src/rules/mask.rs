//! This module applies exclusions by time, such as maintenance windows. The rules record 0 events
//! for excluded time, and skip it again when they sum a window.

use super::windows::Base;
use super::{SloContext, timeslice};
use crate::model::TimeSpan;
use crate::model::budget::{BASE_WINDOW, STEP};
use crate::promql::{Expr, call};
use crate::units::Duration;

impl SloContext<'_> {
    /// The excluded times, with each start delayed by `start` and each end delayed by `end`.
    fn excluded_later(&self, start: Duration, end: Duration) -> Vec<TimeSpan> {
        // A slice that holds any excluded time is excluded whole.
        let grain = self.slo.sli.slice().map_or(1, |slice| slice.as_secs() as i64);
        let moved = |span: TimeSpan| TimeSpan {
            from: span.from + start.as_secs() as i64,
            to: (span.to + grain - 1) / grain * grain + end.as_secs() as i64,
            ..span
        };
        self.slo.excluded_times().into_iter().map(moved).collect()
    }

    /// How far back a base rate looks.
    fn reach(&self) -> Duration {
        self.slo.sli.slice().map_or(BASE_WINDOW, timeslice::spread)
    }

    /// The times at which a base series may include excluded events. A sample exactly at the start
    /// or end of a span includes none.
    pub fn tainted(&self, base: Base) -> Vec<TimeSpan> {
        let rate = self.lag() + self.span().saturating_sub(STEP);
        let trail = match base {
            Base::Rate => rate,
            // A tile may be the sum of five rates. Earlier releases recorded counters that way too.
            Base::Tile => {
                let summed = self.query_delay() + BASE_WINDOW + self.lateness();
                summed.max(rate) + self.tile_lag()
            }
        };
        self.excluded_later(self.query_delay(), self.reach() + trail)
    }

    /// A `rate` that ends now, or 0 if it reaches into excluded time. A zero is still data, so
    /// coverage is kept.
    pub(super) fn masked(&self, rate: Expr) -> Expr {
        zero_during(rate, self.excluded_later(Duration::ZERO, self.reach()))
    }

    /// The `changes` of the counted minute, or 0 if any of that minute is excluded.
    pub(super) fn masked_minute(&self, changes: Expr) -> Expr {
        zero_during(changes, self.excluded_later(self.delay(), self.delay() + self.span()))
    }

    /// For each excluded span, a query for the Unix time at which it last ended, as of the end of
    /// the counted minute. It gives 0 if the span has not ended yet.
    pub(super) fn latest_exclusion_ends(&self) -> Vec<Expr> {
        let delay = self.delay().as_secs() as i64;
        let now = || call("time", []);
        let end = |span: TimeSpan| match span.period {
            None => now().at_least((span.to + delay) as f64).bool() * span.to as f64,
            Some(period) => {
                let since = (now() + (-span.to - delay).rem_euclid(period) as f64) % period as f64;
                now() - delay as f64 - since
            }
        };
        self.slo.excluded_times().into_iter().map(end).collect()
    }

    /// Drops the `step` of a subquery over a base series if it covers excluded time. This also
    /// removes what was recorded before the exclusion was declared. It uses `timestamp`, which
    /// costs only the samples that exist, whereas `time` would cost one for every step of the
    /// window.
    pub(super) fn unless_excluded(&self, step: Expr, base: Base) -> Expr {
        let time = || step.clone().then("timestamp");
        self.tainted(base).into_iter().fold(step.clone(), |kept, span| {
            kept.unless(match span.period {
                None => time().above(span.from as f64).below(span.to as f64),
                Some(period) => {
                    into_period(time(), span, period).below((span.to - span.from - 1) as f64)
                }
            })
        })
    }
}

fn zero_during(values: Expr, spans: Vec<TimeSpan>) -> Expr {
    let now = || call("time", []);
    spans.into_iter().fold(values, |values, span| {
        values
            * match span.period {
                None => {
                    now().at_most(span.from as f64).bool() + now().at_least(span.to as f64).bool()
                }
                Some(period) => into_period(now(), span, period)
                    .at_least((span.to - span.from - 1) as f64)
                    .bool(),
            }
    })
}

/// The seconds since the repeating `span` last began, where 0 is the first second after its start.
fn into_period(time: Expr, span: TimeSpan, period: i64) -> Expr {
    (time + (-span.from - 1).rem_euclid(period) as f64) % period as f64
}
