//! The third step of counting decides which of the recorded changes count as events. A rise always
//! counts. The values of new and reset series count if they meet the criteria in `doubt`.

use super::doubt::{ALWAYS_PLAUSIBLE, Change, Origin, TRAFFIC_WINDOW};
use super::outcome::OUTCOME;
use super::processes::PROCESS;
use super::{BUCKET, Counted, Kind};
use crate::model::names;
use crate::promql::{Expr, Lookback, Matcher, Selector, aggregate};
use crate::rules::Rule;
use crate::rules::timing::just_recorded;
use crate::units::to_f64;

/// A function that reads the samples of a recorded series that one evaluation wrote.
type Reader<'a> = &'a dyn Fn(Selector) -> Expr;

impl Counted<'_> {
    /// Matchers for the changes that count all events, which leave out a histogram's bucket.
    pub(super) fn of_events(&self) -> Vec<Matcher> {
        Vec::from_iter((!matches!(self.kind, Kind::Events(_))).then(|| Matcher::equal(BUCKET, "")))
    }

    fn of_origin(&self, origin: Origin, read: Reader<'_>) -> Expr {
        let matcher = Matcher::equal(Origin::LABEL, origin.word());
        read(self.context.recorded(names::ORIGINS).with(&[matcher]))
    }

    /// The processes whose doubtful values are plausible in every group, except those that are
    /// scraped for the first time.
    fn plausible(&self, read: Reader<'_>) -> Expr {
        let (context, by) = (self.context, &self.context.by[..]);
        let changes = context.recorded(names::CHANGES).with(&self.of_events());
        let doubtful = || read(changes.with(&[Matcher::present(PROCESS)]));
        let rises = changes.with(&[Matcher::equal(PROCESS, "")]);
        let rises = rises.over("sum_over_time", Lookback::left_open(TRAFFIC_WINDOW));
        // Each evaluation records a whole minute. If evaluations are under a minute apart, their
        // minutes overlap, so the sum is scaled down.
        let rises = rises.scaled(to_f64(context.intervals().fast.ratio(context.span())));
        let bound = rises.or(doubtful() * 0.0).sum_by(by).clamp_min(ALWAYS_PLAUSIBLE);
        let doubtful = doubtful().sum_by(&[by, &[PROCESS]].concat());
        let is_within = doubtful.at_most(bound).bool().on(by).group_left();
        let within = aggregate("min", &[PROCESS], is_within).above(0.0);
        within.unless(self.of_origin(Origin::Discovered, read)).on(&[PROCESS])
    }

    /// The changes that meet `matchers` and count as events: every rise, the fresh values of
    /// processes that just started, and all values of the `plausible` processes.
    fn accepted(&self, matchers: &[Matcher], plausible: Expr, read: Reader<'_>) -> Expr {
        let changes = self.context.recorded(names::CHANGES).with(matchers);
        let only = |label, value| read(changes.with(&[Matcher::equal(label, value)]));
        let started = self.of_origin(Origin::Started, read);
        only(PROCESS, "")
            .or(only(Change::LABEL, Change::Fresh.word()).and(started).on(&[PROCESS]))
            .or(read(changes.clone()).and(plausible).on(&[PROCESS]))
    }

    pub(super) fn judging_rules(&self) -> [Rule; 2] {
        let (context, span) = (self.context, self.context.span());
        let plausible = context.record(
            names::PLAUSIBLE,
            "The processes whose values are plausible as new events: at most 100, or six minutes of the group's traffic.",
            self.plausible(&just_recorded),
        );
        let accepted = self.accepted(&[], context.result_of(&plausible), &just_recorded);
        // When a group stops changing, record a zero. Otherwise a later evaluation could read the
        // group's last count a second time.
        let zeros = context.recorded(names::CHANGES).over("last_over_time", span + span) * 0.0;
        let mut kept = context.by.clone();
        kept.extend((!matches!(self.kind, Kind::Events(_))).then_some(BUCKET));
        kept.push(OUTCOME);
        let comment = "The counted minute's events: every rise, the first values of processes that just started, and plausible values.";
        [plausible, context.record(names::ACCEPTED, comment, accepted.or(zeros).sum_by(&kept))]
    }

    /// The changes that the latest evaluation accepted, narrowed by `matchers`.
    pub(super) fn latest_accepted(&self, matchers: &[Matcher]) -> Expr {
        let context = self.context;
        if context.chains_rules() {
            return context.latest(context.recorded(names::ACCEPTED).with(matchers));
        }
        let stored =
            &|series: Selector| series.over_newest("last_over_time", context.intervals().fast);
        self.accepted(matchers, self.plausible(stored), stored)
    }
}
