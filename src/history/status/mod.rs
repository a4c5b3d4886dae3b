//! Works out from the recorded series where each SLO stands, and whether a release may go ahead.

mod gap_list;
mod gap_search;
mod recorded;
mod result;
mod views;

use std::collections::BTreeSet;
use std::rc::Rc;

pub use gap_search::GapSearch;
pub use recorded::{Recorded, Vector, activity_queries, rulers_query, snapshot_query};
use result::Condition;
pub use result::StatusResult;
pub use views::Status;

use super::Period;
use super::backtest::gaps;
use super::plots::{Curves, Lane, alert_lanes};
use super::rates::Groups;
use super::replay;

use super::sums::Sums;
use crate::model::budget::Counts;
use crate::model::figures::{Figures, Sla};
use crate::model::{Labels, PolicyStep, Slo, Spec};

use crate::rules::{Service, SloContext};
use crate::units::{Duration, to_f64};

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
    /// The store's labels, such as `cluster`, whose values its figures combine.
    pub combined: BTreeSet<String>,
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
            combined: BTreeSet::new(),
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
