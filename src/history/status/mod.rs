//! Works out from the recorded series where each SLO stands, and whether a release may go ahead.

mod gap_list;
mod gap_search;
mod result;
mod views;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub use gap_search::GapSearch;
use result::Condition;
pub use result::StatusResult;
pub use views::Status;

use super::Period;
use super::backtest::gaps;
use super::plots::{Curves, Lane, alert_lanes};
use super::rates::Groups;
use super::replay::{self, recent};
use super::replicas::{NAME, Replicas};
use super::sums::Sums;
use crate::model::budget::Counts;
use crate::model::figures::{Figures, Sla};
use crate::model::{Labels, PolicyStep, Slo, Spec, names};
use crate::promql::{Expr, MatchOp, Matcher, Selector};
use crate::rules::{Count, Service, SloContext};
use crate::units::{Duration, to_f64};

/// Each series' labels and value.
pub type Vector = Vec<(Labels, f64)>;

/// Everything in one query, so that the figures are of one evaluation.
pub fn snapshot_query(service: Service<'_>) -> Expr {
    let metrics = [
        names::EVENTS,
        names::BAD_EVENTS,
        names::COVERAGE,
        names::TARGET,
        names::INFO,
        names::INVALID_RATIO,
    ];
    let name = Matcher { op: MatchOp::Regex, ..Matcher::equal(NAME, metrics.join("|")) };
    Selector { metric: None, ..service.recorded("").with(&[name]) }.instant()
}

/// The queries for [`Recorded::reporting`] and [`Recorded::recent`]. They cover the whole service,
/// so that SLOs with the same windows can share an answer.
pub fn activity_queries(context: &SloContext<'_>) -> [Expr; 3] {
    let (slo, series) = (context.slo, |count: Count| context.service.recorded(count.rate()));
    let [events, bad] = Count::BOTH.map(|count| series(count).over("sum_over_time", recent(slo)));
    [series(Count::Events).over("count_over_time", slo.sli.usual_silence(slo.window)), events, bad]
}

/// What the server has of one SLO.
pub struct Recorded {
    pub snapshot: Vector,
    pub reporting: Vector,
    /// Sums of the event rate and of the bad rate.
    pub recent: [Vector; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Measured,
    /// It has figures, and no longer reports while other groups do.
    Retired,
    /// No figures, or none of the SLO's groups reports any more.
    NoData,
    Unmeasured,
}

/// One group of one SLO.
pub struct Standing<'a> {
    pub figures: Figures<'a>,
    pub state: State,
    coverage: Option<f64>,
    burn_rate: Option<f64>,
    /// `None` for the rolling window, to which alone the budget policy applies.
    calendar: Option<Calendar>,
    /// The versions and fingerprints that the running rules record.
    deployed: BTreeSet<(String, String)>,
    fingerprint: &'a str,
    /// Its `ratio`'s queries disagree, so it has no figures.
    is_invalid: bool,
    /// Why it does not hold a release back.
    pub waiver: Option<String>,
    /// When the SLO's rules were not evaluated. `None` if the server would not say.
    pub gaps: Option<Rc<[Period]>>,
    history: Option<(Curves, Vec<Lane>)>,
}

impl<'a> Standing<'a> {
    pub fn blank(service: Service<'a>, slo: &'a Slo) -> Self {
        Self {
            figures: Figures::new(service.spec, slo, Labels::new(), None),
            state: if slo.sli.is_measured() { State::NoData } else { State::Unmeasured },
            coverage: None,
            burn_rate: None,
            calendar: None,
            deployed: BTreeSet::new(),
            fingerprint: service.fingerprint,
            is_invalid: false,
            waiver: None,
            gaps: Some(Rc::default()),
            history: None,
        }
    }

    pub fn is_of(&self, spec: &Spec, slo: &Slo) -> bool {
        self.figures.spec.service == spec.service && self.figures.slo.name == slo.name
    }

    fn steps_reached(&self) -> impl Iterator<Item = &PolicyStep> {
        let applies = self.calendar.is_none() && self.state == State::Measured;
        let remaining = self.figures.budget_remaining().filter(|_| applies);
        remaining.into_iter().flat_map(|remaining| self.figures.slo.steps_reached(remaining))
    }

    fn is_covered(&self) -> bool {
        let least = to_f64(self.figures.slo.budget.min_coverage);
        // An unknown coverage must not open the gate.
        self.coverage.is_none_or(|coverage| coverage >= least)
    }

    fn step_in_force(&self) -> Option<&PolicyStep> {
        self.steps_reached().last().filter(|_| self.is_covered())
    }

    fn is_blocked(&self) -> bool {
        self.is_covered() && self.steps_reached().any(|step| step.block)
    }

    fn condition(&self) -> Condition {
        match self.state {
            State::Unmeasured => Condition::Unmeasured,
            State::NoData => Condition::NoData,
            State::Retired => Condition::Retired,
            State::Measured if self.is_blocked() => Condition::Blocked,
            State::Measured => match self.figures.is_met() {
                Some(true) => Condition::Ok,
                Some(false) => Condition::Overspent,
                None => Condition::Idle,
            },
        }
    }

    /// An SLA is judged by the month.
    fn sla(&self) -> Option<Sla> {
        self.figures.sla().filter(|_| self.calendar == Some(Calendar::Month))
    }

    fn needs_waiver(&self) -> bool {
        self.is_blocked() || self.state == State::NoData
    }

    pub fn fails_gate(&self) -> bool {
        self.needs_waiver() && self.waiver.is_none()
    }

    /// `None` when no rules say what they are.
    fn has_drift(&self) -> Option<bool> {
        let differs = self.deployed.iter().any(|(_, fingerprint)| fingerprint != self.fingerprint);
        (!self.deployed.is_empty()).then_some(differs)
    }

    fn time_to_exhaustion(&self) -> Option<Duration> {
        let remaining = self.figures.budget_remaining()?;
        let burn_rate = self.burn_rate.unwrap_or(0.0);
        self.figures
            .slo
            .time_to_exhaustion(remaining, burn_rate)
            .filter(|_| self.calendar.is_none())
    }
}

impl Recorded {
    fn named(&self, name: &'static str) -> impl Iterator<Item = &(Labels, f64)> {
        self.snapshot
            .iter()
            .filter(move |(labels, _)| labels.get(NAME).is_some_and(|it| it == name))
    }

    pub fn targets(&self) -> impl Iterator<Item = &Labels> {
        self.named(names::TARGET).map(|(labels, _)| labels)
    }

    /// The base series are there and the window's figures are not, as after a backfill alone.
    pub fn lacks_figures(&self) -> bool {
        !self.reporting.is_empty() && self.named(names::EVENTS).next().is_none()
    }

    /// From the window's figures as the rules recorded them.
    pub fn standings<'a>(&self, context: &SloContext<'a>) -> Vec<Standing<'a>> {
        let replicas = Replicas::new(context, self.targets());
        let series = [names::EVENTS, names::BAD_EVENTS, names::COVERAGE];
        let figures = fullest(&replicas, series.map(|name| self.named(name).cloned().collect()));
        let standing = |(labels, (counts, coverage))| {
            let mut standing = Standing::blank(context.service, context.slo);
            (standing.figures.labels, standing.figures.counts) = (labels, Some(counts));
            Standing { coverage, ..standing }
        };
        self.as_of_now(context, figures.into_iter().map(standing).collect())
    }

    /// Adds what holds at present to a rolling window's figures.
    pub fn as_of_now<'a>(
        &self,
        context: &SloContext<'a>,
        mut groups: Vec<Standing<'a>>,
    ) -> Vec<Standing<'a>> {
        let replicas = Replicas::new(context, self.targets());
        let invalid = replicas.sort(self.named(names::INVALID_RATIO).cloned());
        groups.retain(|group| !invalid.contains_key(&group.figures.labels));
        groups.extend(invalid.into_keys().map(|labels| {
            let mut standing = Standing::blank(context.service, context.slo);
            (standing.figures.labels, standing.is_invalid) = (labels, true);
            standing
        }));
        let reporting = replicas.sort(self.reporting.iter().cloned());
        let [events, bad] = self.recent.clone();
        let recent = fullest(&replicas, [events, bad, Vec::new()]);
        let is_live = groups.iter().any(|group| reporting.contains_key(&group.figures.labels));
        let mut groups = self.or_blank(context, None, groups);
        for group in groups.iter_mut().filter(|group| !group.is_invalid) {
            let labels = &group.figures.labels;
            group.burn_rate = recent.get(labels).and_then(|(sums, _)| context.slo.burn_rate(*sums));
            group.state = match is_live {
                true if reporting.contains_key(labels) => State::Measured,
                true => State::Retired,
                false => State::NoData,
            };
        }
        groups
    }

    /// `groups`, or one without data, each with the deployed versions.
    pub fn or_blank<'a>(
        &self,
        context: &SloContext<'a>,
        calendar: Option<Calendar>,
        mut groups: Vec<Standing<'a>>,
    ) -> Vec<Standing<'a>> {
        if groups.is_empty() {
            groups.push(Standing { calendar, ..Standing::blank(context.service, context.slo) });
        }
        let release = |(labels, _): &(Labels, f64)| {
            Some((
                labels.get("version").cloned().unwrap_or_default(),
                labels.get("fingerprint")?.clone(),
            ))
        };
        for group in &mut groups {
            group.deployed = self.named(names::INFO).filter_map(release).collect();
        }
        groups
    }
}

/// Each group's counts and coverage, from the series of events, bad events and coverage. Of several
/// copies, the one that saw the most is taken whole: a mix would be no replica's ratio.
fn fullest(
    replicas: &Replicas<'_>,
    series: [Vector; 3],
) -> BTreeMap<Labels, (Counts, Option<f64>)> {
    let tagged = series.into_iter().enumerate().flat_map(|(kind, vector)| {
        vector.into_iter().map(move |(labels, value)| (labels, (kind, value)))
    });
    let copy = |parts: Vec<(usize, f64)>| {
        let values = |kind| parts.iter().filter(move |part| part.0 == kind).map(|part| part.1);
        let sum = |kind| values(kind).reduce(|a, b| a + b).filter(|sum| sum.is_finite());
        let coverage = values(2).filter(|value| value.is_finite()).reduce(f64::max);
        Some((Counts { events: sum(0)?, bad: sum(1)? }, coverage))
    };
    let rank = |(counts, coverage): &(Counts, Option<f64>)| (*coverage, counts.events, counts.bad);
    let best = |(group, copies): (Labels, Vec<_>)| {
        let copies = copies.into_iter().filter_map(copy);
        Some((group, copies.reduce(|a, b| if rank(&b) > rank(&a) { b } else { a })?))
    };
    replicas.sort(tagged).into_iter().filter_map(best).collect()
}

/// What figures are summed over.
#[derive(Clone, Copy)]
pub enum Span {
    /// The SLO's window up to this time.
    Window(i64),
    /// A week or month, and the time up to which it has passed.
    Calendar(Calendar, Period, i64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Calendar {
    Week,
    Month,
}

impl Calendar {
    pub fn word(self) -> &'static str {
        match self {
            Self::Week => "week",
            Self::Month => "month",
        }
    }
}

impl Span {
    pub fn calendar(self) -> Option<Calendar> {
        match self {
            Self::Window(_) => None,
            Self::Calendar(calendar, ..) => Some(calendar),
        }
    }

    pub fn period(self, slo: &Slo) -> Period {
        match self {
            Self::Window(to) => Period::ending(to, slo.window.length()),
            Self::Calendar(_, whole, now) => Period { to: whole.to.min(now), ..whole },
        }
    }

    fn counts(self, sums: &Sums<'_>) -> (Option<Counts>, Duration) {
        let period = self.period(sums.slo);
        match self {
            Self::Window(_) => (sums.in_window(period), sums.slo.window.length()),
            Self::Calendar(_, whole, _) => (sums.during(period), whole.length()),
        }
    }

    /// From the base series.
    pub fn standings<'a>(self, context: &SloContext<'a>, groups: &Groups) -> Vec<Standing<'a>> {
        let period = self.period(context.slo);
        let standing = |(labels, rates): (&Labels, _)| {
            let sums = Sums::new(context, rates);
            let (counts, length) = self.counts(&sums);
            let blank = Standing::blank(context.service, context.slo);
            let (labels, counts) = (labels.clone(), Some(counts?));
            Some(Standing {
                figures: Figures { labels, counts, period: length, ..blank.figures },
                state: State::Measured,
                coverage: Some(sums.coverage(period, length)),
                calendar: self.calendar(),
                ..blank
            })
        };
        groups.iter().filter_map(standing).collect()
    }

    /// Gives each standing its plots.
    pub fn plot(self, context: &SloContext<'_>, groups: &Groups, standings: &mut [Standing<'_>]) {
        let period = self.period(context.slo);
        for standing in standings {
            let Some(rates) = groups.get(&standing.figures.labels) else { continue };
            let sums = Sums::new(context, rates);
            let remaining = |to| match self {
                Self::Window(_) => sums.burn_down(period, to),
                Self::Calendar(_, whole, _) => {
                    let bad = sums.during(Period { to, ..period })?.bad;
                    let counts = Counts { bad, ..sums.during(period)? };
                    context.slo.budget_remaining(counts, whole.length())
                }
            };
            let lanes = alert_lanes(&replay::alerts(&sums, period), &gaps(&sums, period));
            standing.history = Some((Curves::new(&sums, period, remaining), lanes));
        }
    }
}
