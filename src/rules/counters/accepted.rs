//! The rules that decide which of the changes are events, as `doubt` describes.

use super::doubt::{ALWAYS_PLAUSIBLE, Change, Origin, TRAFFIC_WINDOW};
use super::outcome::OUTCOME;
use super::processes::PROCESS;
use super::{BUCKET, Counted, Kind};
use crate::model::names;
use crate::promql::{Expr, Lookback, Matcher, Selector, aggregate};
use crate::rules::Rule;
use crate::rules::timing::just_recorded;
use crate::units::to_f64;

/// Gives the samples that one evaluation recorded of a series.
type Reader<'a> = &'a dyn Fn(Selector) -> Expr;

impl Counted<'_> {
    /// Selects the changes that are numbers of events, and not the part of them that was in time.
    pub(super) fn of_events(&self) -> Vec<Matcher> {
        Vec::from_iter((!matches!(self.kind, Kind::Events(_))).then(|| Matcher::equal(BUCKET, "")))
    }

    /// The processes of one origin.
    fn of_origin(&self, origin: Origin, read: Reader<'_>) -> Expr {
        let matcher = Matcher::equal(Origin::LABEL, origin.word());
        read(self.context.recorded(names::ORIGINS).with(&[matcher]))
    }

    /// The processes whose doubtful values are plausible, and that were seen before.
    fn plausible(&self, read: Reader<'_>) -> Expr {
        let (context, by) = (self.context, &self.context.by[..]);
        let changes = context.recorded(names::CHANGES).with(&self.of_events());
        let doubtful = || read(changes.with(&[Matcher::present(PROCESS)]));
        let rises = changes.with(&[Matcher::equal(PROCESS, "")]);
        let rises = rises.over("sum_over_time", Lookback::left_open(TRAFFIC_WINDOW));
        // Evaluations that are under a minute apart each record a whole minute.
        let rises = rises.scaled(to_f64(context.intervals().fast.ratio(context.span())));
        let bound = rises.or(doubtful() * 0.0).sum_by(by).clamp_min(ALWAYS_PLAUSIBLE);
        let doubtful = doubtful().sum_by(&[by, &[PROCESS]].concat());
        let is_within = doubtful.at_most(bound).bool().on(by).group_left();
        let within = aggregate("min", &[PROCESS], is_within).above(0.0);
        within.unless(self.of_origin(Origin::Discovered, read)).on(&[PROCESS])
    }

    /// The changes that meet `matchers` and count.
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
        // A series that ends in a zero cannot be read twice, however often the ruler evaluates.
        let zeros = context.recorded(names::CHANGES).over("last_over_time", span + span) * 0.0;
        let mut kept = context.by.clone();
        kept.extend((!matches!(self.kind, Kind::Events(_))).then_some(BUCKET));
        kept.push(OUTCOME);
        let comment = "The counted minute's events: every rise, the first values of processes that just started, and plausible values.";
        [plausible, context.record(names::ACCEPTED, comment, accepted.or(zeros).sum_by(&kept))]
    }

    /// The accepted changes that meet `matchers`, of the latest evaluation.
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
