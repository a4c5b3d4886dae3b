//! Exclusions by time.

use super::{Subject, timeslice};
use crate::common::budget::BASE_WINDOW;
use crate::common::promql::{Expr, Selector, call};
use crate::common::units::Duration;
use crate::spec::{Sli, TimeSpan};

impl Subject<'_> {
    /// When a base series, or one that trails it by `lag`, reflects excluded time. The ends are clean.
    pub fn tainted(&self, lag: Duration) -> Vec<TimeSpan> {
        let (grain, reach) = match &*self.slo.sli {
            Sli::Timeslice(timeslice) => (timeslice.slice, timeslice::spread(timeslice.slice)),
            _ => (Duration::seconds(1), BASE_WINDOW),
        };
        let (grain, trail) = (grain.as_secs() as i64, (reach + lag).as_secs() as i64);
        let widen =
            |span: TimeSpan| TimeSpan { to: (span.to + grain - 1) / grain * grain + trail, ..span };
        self.slo.excluded_times().into_iter().map(widen).collect()
    }

    /// `rate`, or 0 in excluded time: a zero is still data, so coverage is kept.
    pub(super) fn masked(&self, rate: Expr) -> Expr {
        let now = || call("time", []);
        self.tainted(Duration::ZERO).into_iter().fold(rate, |rate, span| {
            rate * match span.period {
                None => {
                    now().at_most(span.from as f64).bool() + now().at_least(span.to as f64).bool()
                }
                Some(period) => into_period(now(), span, period)
                    .at_least((span.to - span.from - 1) as f64)
                    .bool(),
            }
        })
    }

    /// A recorded series without the samples of excluded time, even those recorded before the
    /// exclusion was declared. `timestamp` costs only as many samples as exist; `time` would cost
    /// one for every step of the window.
    pub(super) fn history(&self, series: Selector, lag: Duration) -> Expr {
        let stored = self.stored(series.clone());
        // Prometheus 2.42 takes seconds for a month of a bare selector's `timestamp`. Through `abs`
        // it is the step's time instead, which will do unless the series is read with an offset.
        let timed =
            if stored == series.instant() { stored.clone().then("abs") } else { stored.clone() };
        let recorded_at = || timed.clone().then("timestamp");
        self.tainted(lag).into_iter().fold(stored, |kept, span| {
            kept.unless(match span.period {
                None => recorded_at().above(span.from as f64).below(span.to as f64),
                Some(period) => {
                    into_period(recorded_at(), span, period).below((span.to - span.from - 1) as f64)
                }
            })
        })
    }
}

/// Seconds since the first tainted second of the latest slot.
fn into_period(time: Expr, span: TimeSpan, period: i64) -> Expr {
    (time + (-span.from - 1).rem_euclid(period) as f64) % period as f64
}
