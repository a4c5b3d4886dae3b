//! Works out from the recorded series where each SLO stands, and whether a release may go ahead.

pub mod dated;
mod gap_list;
mod gap_search;
mod glance;
mod recorded;
mod report;
mod result;
mod review;
mod silence;
mod span;
mod spreadsheet;
mod views;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use gap_search::GapSearch;
pub use glance::{Alerts, Glance, alerts_query};
pub use recorded::{Recorded, Vector, activity_queries, named_again, rulers_query, snapshot_query};
pub use report::Listing;
use result::Condition;
pub use result::StatusResult;
pub use silence::{Silence, holding_query};
pub use span::Span;
pub use views::Status;

use super::Period;
use super::plots::{Curves, Lane};
use crate::model::figures::{Figures, Sla};
use crate::model::{Calendar, Labels, PolicyStep, Severity, Slo, Spec};
use crate::rules::Service;
use crate::units::{Duration, to_f64};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Measured,
    /// It has figures, and no longer reports while other groups do.
    Retired,
    /// No figures that are numbers, or none of the SLO's groups reports any more.
    NoData,
    Unmeasured,
}

/// One group of one SLO.
pub struct Standing<'a> {
    pub figures: Figures<'a>,
    pub state: State,
    coverage: Option<f64>,
    burn_rate: Option<f64>,
    /// The budget policy applies only to the SLO's own window.
    span: Span,
    /// The burn alerts whose condition holds, of those that the policy follows.
    holding: BTreeSet<Severity>,
    /// What a report adds for a week, month or quarter.
    review: review::Review<'a>,
    /// The versions and fingerprints that the running rules record.
    deployed: BTreeSet<(String, String)>,
    pub service: Service<'a>,
    /// When it last reported, if it is blocked although it has stopped.
    silent_since: Option<i64>,
    /// Its `ratio`'s queries disagree, so it has no figures.
    is_invalid: bool,
    /// One of its recent rates is missing or not a number.
    is_garbled: bool,
    /// Why it does not hold a release back.
    pub waiver: Option<String>,
    /// The waiver is for chosen groups, and not for the whole SLO.
    pub is_singled_out: bool,
    /// When the SLO's rules were not evaluated. `None` if the server would not say.
    pub gaps: Option<Arc<[Period]>>,
    /// The store's labels, such as `cluster`, whose values its figures combine.
    pub combined: BTreeSet<String>,
    history: Option<(Curves, Vec<Lane>)>,
}

impl<'a> Standing<'a> {
    pub fn blank(service: Service<'a>, slo: &'a Slo, span: Span) -> Self {
        let whole = span.whole(slo);
        let period = slo.budgeted_time(whole.from..whole.to);
        Self::of(
            service,
            span,
            Figures { period, ..Figures::new(service.spec, slo, Labels::new(), None) },
        )
    }

    /// A copy of this blank standing for another group. [`Self::blank`] walks through the SLO's
    /// hours, which is too slow to repeat for each group.
    fn sibling(&self, labels: Labels) -> Self {
        Self::of(self.service, self.span, Figures { labels, ..self.figures.clone() })
    }

    fn of(service: Service<'a>, span: Span, figures: Figures<'a>) -> Self {
        let slo = figures.slo;
        Self {
            figures,
            state: if slo.sli.is_measured() { State::NoData } else { State::Unmeasured },
            coverage: None,
            burn_rate: None,
            span,
            holding: BTreeSet::new(),
            review: Default::default(),
            deployed: BTreeSet::new(),
            service,
            silent_since: None,
            is_invalid: false,
            is_garbled: false,
            is_singled_out: false,
            waiver: None,
            gaps: Some(Arc::default()),
            combined: BTreeSet::new(),
            history: None,
        }
    }

    pub fn is_of(&self, spec: &Spec, slo: &Slo) -> bool {
        self.figures.spec.service == spec.service && self.figures.slo.name == slo.name
    }

    fn steps_reached(&self) -> impl Iterator<Item = &PolicyStep> {
        let applies = self.span.dated.is_none() && self.state == State::Measured;
        let remaining = self.figures.budget_remaining().filter(|_| applies);
        remaining.into_iter().flat_map(|remaining| self.figures.slo.steps_reached(remaining))
    }

    fn is_covered(&self) -> bool {
        let least = to_f64(self.figures.slo.budget.min_coverage);
        // An unknown coverage must not open the gate.
        self.coverage.is_none_or(|coverage| coverage >= least)
    }

    /// An alert speaks of the present, so a step that follows one needs no coverage.
    fn steps_in_force(&self) -> impl Iterator<Item = &PolicyStep> {
        let holds = |step: &&PolicyStep| step.alert().is_some_and(|it| self.holding.contains(&it));
        let reached = self.steps_reached().filter(|_| self.is_covered());
        reached.chain(self.figures.slo.budget.policy.iter().filter(holds))
    }

    fn step_in_force(&self) -> Option<&PolicyStep> {
        PolicyStep::severest(self.steps_in_force())
    }

    fn is_blocked(&self) -> bool {
        self.steps_in_force().any(|step| step.block)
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

    /// An SLA is judged by the SLO's calendar period, or by the month if its window is rolling.
    fn sla(&self) -> Option<Sla> {
        let judged_by = self.figures.slo.window.calendar().unwrap_or(Calendar::Month);
        self.figures.sla().filter(|_| self.span.calendar() == Some(judged_by))
    }

    /// The share of a week, month or quarter so far that has data, if much of it has none.
    fn thin_coverage(&self) -> Option<f64> {
        let (slo, span) = (self.figures.slo, self.span);
        let passed =
            span.period(slo).length().as_secs_f64() / span.whole(slo).length().as_secs_f64();
        self.coverage
            .map(|coverage| coverage / passed)
            .filter(|it| span.dated.is_some() && *it < 0.9)
    }

    fn needs_waiver(&self) -> bool {
        self.is_blocked() || self.state == State::NoData
    }

    pub fn fails_gate(&self) -> bool {
        self.needs_waiver() && self.waiver.is_none()
    }

    /// `None` when no rules say what they are.
    fn has_drift(&self) -> Option<bool> {
        let differs =
            self.deployed.iter().any(|(_, fingerprint)| fingerprint != self.service.fingerprint);
        (!self.deployed.is_empty()).then_some(differs)
    }

    fn time_to_exhaustion(&self) -> Option<Duration> {
        let remaining = self.figures.budget_remaining()?;
        let burn_rate = self.burn_rate.unwrap_or(0.0);
        self.figures
            .slo
            .time_to_exhaustion(remaining, burn_rate, self.span.now)
            .filter(|_| self.span.dated.is_none())
    }
}
