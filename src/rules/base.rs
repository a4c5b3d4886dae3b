//! The two base series, and everything else that reads raw metrics.

use super::counters::Counted;
use super::timeslice::Slices;
use super::{Subject, names};
use crate::common::budget::BASE_WINDOW;
use crate::common::promql::{Expr, Lookback};
use crate::spec::{Ratio, Sli, Split};

enum Source<'a> {
    Counted(Counted<'a>),
    Ratio(&'a Ratio),
    Slices(Slices<'a>),
}

impl Subject<'_> {
    fn source(&self) -> Source<'_> {
        match &*self.slo.sli {
            Sli::Events(events) | Sli::Quality(events, _) => {
                Source::Counted(Counted::events(self, events))
            }
            Sli::Latency(latency) => Source::Counted(Counted::latency(self, latency)),
            Sli::Ratio(ratio) => Source::Ratio(ratio),
            Sli::Timeslice(timeslice) => Source::Slices(Slices::new(self, timeslice)),
            Sli::AllOf(_) | Sli::Unmeasured { .. } => {
                unreachable!("`Service::subject` admits only measured SLOs")
            }
        }
    }

    /// A user's query with its placeholders filled in.
    pub fn filled(&self, query: &Expr, window: impl Into<Lookback>) -> Expr {
        query.filled(window.into(), &self.slo.scope.matchers, &self.service.store.selector)
    }

    /// One NaN or infinity in a base series would spoil every window that holds it.
    fn finite_rate(&self, query: &Expr) -> Expr {
        self.filled(query, BASE_WINDOW).at_least(0.0).below(f64::INFINITY).sum_by(&self.by)
    }

    /// Eligible events per second, per group.
    pub fn events_rate(&self) -> Expr {
        self.masked(match self.source() {
            Source::Counted(counted) => counted.events_per_second(),
            Source::Ratio(ratio) => self.finite_rate(&ratio.total),
            Source::Slices(slices) => slices.events(),
        })
    }

    /// Where rules do not chain, the recorded events are a minute old. That will do to name the
    /// groups, but a `ratio` subtracts from them, and would read any fall in traffic as errors.
    pub(super) fn events_for_bad_rate(&self) -> Expr {
        match self.source() {
            Source::Ratio(_) if !self.target().chains_rules() => self.events_rate(),
            _ => self.recorded(names::EVENTS_RATE).instant(),
        }
    }

    /// Bad events per second, for every group of `events`. That is the recorded series in a rule,
    /// and [`Self::events_rate`] in a query that must stand alone.
    pub fn bad_rate(&self, events: Expr) -> Expr {
        let by = &self.by;
        let or_zero = |bad: Expr| self.masked(bad).or(events.clone() * 0.0).on(by);
        match self.source() {
            Source::Counted(counted) => or_zero(counted.bad_per_second()),
            Source::Slices(slices) => or_zero(slices.bad()),
            Source::Ratio(Ratio { split: Split::Bad(bad), .. }) => {
                or_zero(self.finite_rate(bad)).at_most(events.clone()).on(by).or(events).on(by)
            }
            Source::Ratio(Ratio { split: Split::Good(good), .. }) => {
                (events.clone() - self.finite_rate(good)).on(by).clamp_min(0.0).or(events).on(by)
            }
        }
    }

    /// Has a series, with the `by` labels, wherever the SLI has data now.
    pub(super) fn presence(&self) -> Expr {
        match self.source() {
            Source::Counted(counted) => counted.presence(),
            Source::Ratio(ratio) => self.filled(&ratio.total, BASE_WINDOW),
            Source::Slices(slices) => slices.presence(),
        }
    }

    /// The series of a classic histogram that lack the threshold's bucket.
    pub(super) fn lacking_bucket(&self) -> Option<Expr> {
        match self.source() {
            Source::Counted(counted) => counted.lacking_bucket(),
            _ => None,
        }
    }
}
