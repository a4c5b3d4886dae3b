//! `rate` misses the value that a series is born with. At low traffic that is most errors.

use super::Counted;
use super::population::Alternatives;
use crate::common::budget::BASE_WINDOW;
use crate::common::promql::{Expr, Matcher, aggregate};
use crate::common::units::Duration;

/// Labels that by custom are the same on all of a target's series. The scope's matchers on them
/// spare the search for older series from reading every other service's copy of the metric.
const USUAL_TARGET_LABELS: [&str; 9] =
    ["app", "cluster", "container", "env", "environment", "namespace", "pod", "region", "service"];

/// How far back, and how closely, a series is looked for before it is called new.
const MEMORY: Duration = Duration::hours(1);
const MEMORY_STEP: Duration = Duration::minutes(10);

#[derive(Clone, Copy)]
pub enum Reading {
    /// All that the counter has counted.
    Current,
    Rate,
    /// The rate on VictoriaMetrics. Its `rate` is a slope, which overcounts series that begin or end
    /// inside the window. Its `increase` is exact, but guesses by size whether a first value counts,
    /// and may guess differently for a bucket and its count, so only older series are left to it.
    Growth,
}

impl Reading {
    pub fn of(self, series: &Alternatives) -> Expr {
        match self {
            Self::Current => series.now(),
            Self::Rate => series.read(|selector| selector.over("rate", BASE_WINDOW)),
            Self::Growth => {
                let over = |function| series.read(|selector| selector.over(function, BASE_WINDOW));
                let since_first_sample = over("last_over_time") - over("min_over_time");
                over("increase").and(series.earlier()).or(since_first_sample)
                    / BASE_WINDOW.as_secs_f64()
            }
        }
    }
}

impl Counted<'_> {
    /// `value` per second, for each of `series`. All that a series born inside the window has
    /// counted happened inside the window.
    pub(super) fn per_second(
        &self,
        series: &Alternatives,
        value: impl Fn(Reading) -> Expr,
    ) -> Expr {
        let is_victoria_metrics = self.subject.target().is_victoria_metrics();
        let rate = value(if is_victoria_metrics { Reading::Growth } else { Reading::Rate });
        match &self.counters.target_labels {
            Some(target) => (value(Reading::Current).and(self.newborn(series, target))
                / BASE_WINDOW.as_secs_f64())
            .or(rate),
            None => rate,
        }
    }

    /// The series that are new, or were at zero a window ago, where `rate` will not extrapolate, on
    /// a target where an older series is still being scraped. Comparing timestamps matters after a
    /// relabelling, when the old series linger without new samples.
    fn newborn(&self, series: &Alternatives, target: &[String]) -> Expr {
        let is_of_target = |matcher: &&Matcher| {
            target.contains(&matcher.label) || USUAL_TARGET_LABELS.contains(&matcher.label.as_str())
        };
        let narrowing: Vec<Matcher> =
            self.subject.slo.scope.matchers.iter().filter(is_of_target).cloned().collect();
        let siblings =
            self.whole_metric().with(&self.subject.service.store.selector).with(&narrowing);
        let scraped =
            |series: &Alternatives| series.read(|selector| selector.instant().then("timestamp"));
        let older = aggregate("max", target, scraped(&siblings).and(siblings.earlier()));
        scraped(series)
            .unless(self.as_count(series, series.earlier()).above(0.0))
            .unless(self.returning(series))
            .at_most(older)
            .on(target)
            .group_left()
    }

    /// The series that were away for a while and have not been reset. Their value is a lifetime's.
    fn returning(&self, series: &Alternatives) -> Expr {
        let before = series.read(|selector| {
            selector.offset(BASE_WINDOW).over_steps("last_over_time", MEMORY, MEMORY_STEP)
        });
        self.as_count(series, before).above(0.0).at_most(self.count_of(series, Reading::Current))
    }
}
