//! Decides which doubtful values are events, and adds the minutes up to the base series.
//!
//! The decision stands here twice: as PromQL for the rules, and as plain functions for the commands
//! that replay history, since a server would take several times as long to run the PromQL.

use super::outcome::{BAD, GOOD, OUTCOME};
use super::processes::PROCESS;
use super::{BUCKET, Counted, Kind};
use crate::common::budget::{BASE_WINDOW, Counts, STEP};
use crate::common::promql::{Expr, Lookback, MatchOp, Matcher, Selector, aggregate};
use crate::common::units::{Duration, to_f64};
use crate::rules::timing::just_recorded;
use crate::rules::{Count, Rule, names};
use crate::spec::Labels;

/// So many events from one process are believed even of a group that has been idle.
const ALWAYS_PLAUSIBLE: f64 = 100.0;
/// The counted minute and the five before it.
pub const TRAFFIC_WINDOW: Duration = Duration::minutes(6);

/// Why a value may be events, and may as well be old.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// The whole value of a series that is new or that fell.
    Fresh,
    /// The previous value of a series that rose although its process restarted. If the series was
    /// reset, its rise is short by that much.
    Overtaken,
}

impl Change {
    pub(super) const LABEL: &str = "slo_change";

    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Overtaken => "overtaken",
        }
    }

    /// The process and the change of one series of the changes. A rise has neither.
    pub fn of(labels: &Labels) -> Option<(&str, Self)> {
        let word = labels.get(Self::LABEL)?;
        let change = [Self::Fresh, Self::Overtaken].into_iter().find(|it| it.word() == word)?;
        Some((labels.get(PROCESS)?, change))
    }
}

/// What a process's start time says of its doubtful values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// It is young, or it restarted in the counted minute.
    Started,
    /// It is scraped for the first time. Unless it is young too, its values are old.
    Discovered,
}

impl Origin {
    pub(super) const LABEL: &str = "slo_origin";

    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Discovered => "discovered",
        }
    }

    /// The process and the origin of one series of the origins.
    pub fn of(labels: &Labels) -> Option<(&str, Self)> {
        let word = labels.get(Self::LABEL)?;
        let origin = [Self::Started, Self::Discovered].into_iter().find(|it| it.word() == word)?;
        Some((labels.get(PROCESS)?, origin))
    }
}

/// Whether one process could have served `doubtful` events of a group whose series rose by `traffic`
/// in the [`TRAFFIC_WINDOW`].
pub fn is_plausible(doubtful: f64, traffic: f64) -> bool {
    doubtful <= ALWAYS_PLAUSIBLE.max(traffic)
}

/// Whether a doubtful value counts. A process is plausible if its values are so in every group.
pub fn is_accepted(change: Change, has: impl Fn(Origin) -> bool, is_plausible: bool) -> bool {
    (change == Change::Fresh && has(Origin::Started)) || (is_plausible && !has(Origin::Discovered))
}

/// What one series of the changes adds to the base series.
pub fn counts_of_change(labels: &Labels, value: f64) -> Counts {
    let outcome = labels.get(OUTCOME).map_or("", String::as_str);
    match labels.contains_key(BUCKET) {
        true => Counts { events: 0.0, bad: if outcome == BAD { 0.0 } else { -value } },
        false => Counts { events: value, bad: if outcome == GOOD { 0.0 } else { value } },
    }
}

/// Gives the samples that one evaluation recorded of a series.
type Reader<'a> = &'a dyn Fn(Selector) -> Expr;

fn other_than(label: &str, value: &str) -> Matcher {
    Matcher::new(label, MatchOp::NotEqual, value)
}

impl Counted<'_> {
    /// Selects the changes that are numbers of events, and not the part of them that was in time.
    fn of_events(&self) -> Vec<Matcher> {
        Vec::from_iter((!matches!(self.kind, Kind::Events(_))).then(|| Matcher::equal(BUCKET, "")))
    }

    /// The processes of one origin.
    fn of_origin(&self, origin: Origin, read: Reader<'_>) -> Expr {
        let matcher = Matcher::equal(Origin::LABEL, origin.word());
        read(self.subject.recorded(names::ORIGINS).with(&[matcher]))
    }

    /// The processes whose doubtful values are plausible, and that were seen before.
    fn believed(&self, read: Reader<'_>) -> Expr {
        let (subject, by) = (self.subject, &self.subject.by[..]);
        let changes = subject.recorded(names::CHANGES).with(&self.of_events());
        let doubtful = || read(changes.with(&[Matcher::present(PROCESS)]));
        let rises = changes.with(&[Matcher::equal(PROCESS, "")]);
        let rises = rises.over("sum_over_time", Lookback::left_open(TRAFFIC_WINDOW));
        // Evaluations that are under a minute apart each record a whole minute.
        let rises = rises.scaled(to_f64(subject.intervals().fast.ratio(subject.span())));
        let bound = rises.or(doubtful() * 0.0).sum_by(by).clamp_min(ALWAYS_PLAUSIBLE);
        let doubtful = doubtful().sum_by(&[by, &[PROCESS]].concat());
        let is_within = doubtful.at_most(bound).bool().on(by).group_left();
        let plausible = aggregate("min", &[PROCESS], is_within).above(0.0);
        plausible.unless(self.of_origin(Origin::Discovered, read)).on(&[PROCESS])
    }

    /// The changes that meet `matchers` and count.
    fn accepted(&self, matchers: &[Matcher], believed: Expr, read: Reader<'_>) -> Expr {
        let changes = self.subject.recorded(names::CHANGES).with(matchers);
        let only = |label, value| read(changes.with(&[Matcher::equal(label, value)]));
        let started = self.of_origin(Origin::Started, read);
        only(PROCESS, "")
            .or(only(Change::LABEL, Change::Fresh.word()).and(started).on(&[PROCESS]))
            .or(read(changes.clone()).and(believed).on(&[PROCESS]))
    }

    pub(super) fn judging_rules(&self) -> [Rule; 2] {
        let (subject, span) = (self.subject, self.subject.span());
        let believed = subject.record(
            names::BELIEVED,
            "The known processes whose doubtful values are no more than 100, or than the group's recent traffic.",
            self.believed(&just_recorded),
        );
        let accepted = self.accepted(&[], subject.result_of(&believed), &just_recorded);
        // A series that ends in a zero cannot be read twice, however often the ruler evaluates.
        let zeros = subject.recorded(names::CHANGES).over("last_over_time", span + span) * 0.0;
        let mut kept = subject.by.clone();
        kept.extend((!matches!(self.kind, Kind::Events(_))).then_some(BUCKET));
        kept.push(OUTCOME);
        let comment = "The changes that are events: every rise, a started process's fresh values, and a believed one's.";
        [believed, subject.record(names::ACCEPTED, comment, accepted.or(zeros).sum_by(&kept))]
    }

    /// One evaluation's events or bad events, in several series for each group.
    fn minute(&self, count: Count) -> Expr {
        let subject = self.subject;
        let stored =
            &|series: Selector| series.over_newest("last_over_time", subject.intervals().fast);
        let read = |matchers: &[Matcher]| match subject.chains_rules() {
            true => subject.latest(subject.recorded(names::ACCEPTED).with(matchers)),
            false => self.accepted(matchers, self.believed(stored), stored),
        };
        match (count, self.kind) {
            (Count::Events, _) => read(&self.of_events()),
            (Count::Bad, Kind::Events(_)) => read(&[Matcher::equal(OUTCOME, BAD)]),
            (Count::Bad, Kind::Classic(_) | Kind::Native(_)) => {
                let all = read(&[Matcher::equal(BUCKET, ""), other_than(OUTCOME, GOOD)]);
                let in_time = read(&[Matcher::present(BUCKET), other_than(OUTCOME, BAD)]);
                all.or(Expr::Negate(Box::new(in_time)))
            }
        }
    }

    /// The share of one evaluation's count that belongs to each one-minute step that reads it.
    fn share_of_step(&self) -> f64 {
        to_f64(STEP.ratio(self.subject.span()))
    }

    /// The five minutes up to the last whole minute of the clock.
    fn stored_minutes(&self, count: Count) -> Expr {
        let subject = self.subject;
        let minute = self.minute(count);
        let sum = match subject.intervals().fast < STEP {
            // All evaluations of a minute then agree, even if the last is exactly on the minute.
            true => minute.over_earlier_steps("sum_over_time", BASE_WINDOW, STEP),
            false => minute.over_steps("sum_over_time", BASE_WINDOW, STEP),
        };
        sum.earlier(subject.lateness()).scaled(self.share_of_step())
    }

    /// The five minutes up to this evaluation's. A subquery's steps are whole minutes of the clock
    /// and so cannot see this evaluation, which would hold a page back for a minute.
    fn latest_minutes(&self, count: Count) -> Expr {
        if !self.subject.chains_rules() {
            return self.stored_minutes(count);
        }
        let range = BASE_WINDOW.saturating_sub(self.subject.span());
        let earlier = self.minute(count).over_earlier_steps("sum_over_time", range, STEP);
        let earlier = earlier.scaled(self.share_of_step());
        self.minute(count).labelled("slo_minute", "latest").or(earlier)
    }

    /// The sum of `minutes` for each group.
    fn total(&self, count: Count, minutes: Expr) -> Expr {
        let (subject, sum) = (self.subject, minutes.sum_by(&self.subject.by));
        match (count, self.kind) {
            (Count::Events, _) => sum,
            // A group that has no series of bad events has none.
            (Count::Bad, Kind::Events(_)) => {
                let counted =
                    BASE_WINDOW + subject.span() + subject.lateness() + subject.tile_lag();
                let groups =
                    subject.recorded(names::CHANGES).over_newest("present_over_time", counted);
                sum.or(groups.sum_by(&subject.by) * 0.0)
            }
            // Some clients raise a bucket a moment before the count.
            (Count::Bad, Kind::Classic(_) | Kind::Native(_)) => sum.clamp_min(0.0),
        }
    }

    pub(super) fn tile(&self, count: Count) -> Expr {
        match self.subject.has_aligned_tiles() {
            true => self.total(count, self.subject.aligned(self.stored_minutes(count))),
            false => self.total(count, self.latest_minutes(count)),
        }
    }

    /// It does not read the tile, so that no series is made from another in one SLO and the other
    /// way round in the next. Tools that replay rules order them by name.
    pub(super) fn rate(&self, count: Count) -> Expr {
        self.total(count, self.latest_minutes(count)) / BASE_WINDOW.as_secs_f64()
    }
}
