//! Puts a group's standing in the words of the live list, with the alerts that are firing for it.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde::Serialize;

use super::result::Condition;
use super::{Standing, Vector};
use crate::history::replay::recent;
use crate::history::replicas::Replicas;
use crate::html::Tone;
use crate::model::{Labels, Severity, names};
use crate::promql::{Expr, Matcher};
use crate::rules::{Service, SloContext};
use crate::units::display::{or_none, share};
use crate::yaml::keyword::Keyword;

/// Every ruler writes this series for each alert that is pending or firing.
pub fn alerts_query(service: Service<'_>) -> Expr {
    service.ever_recorded("ALERTS").with(&[Matcher::equal("alertstate", "firing")]).instant()
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Alert {
    pub severity: String,
    pub name: String,
}

/// An SLO's firing alerts, each with the group that it is about.
#[derive(Default)]
pub struct Alerts(Vec<(Labels, Alert)>);

impl Alerts {
    /// From the SLO's part of the answer to [`alerts_query`].
    pub fn new(context: &SloContext<'_>, split_by: &[String], firing: &Vector) -> Self {
        let replicas = Replicas::new(context, split_by, std::iter::empty());
        let alert = |(labels, _): &(Labels, f64)| {
            let severity = labels.get(names::OWN_SEVERITY).or(labels.get(names::SEVERITY));
            let (severity, name) = (severity?.clone(), labels.get("alertname")?.clone());
            Some((replicas.group(labels), Alert { severity, name }))
        };
        Self(firing.iter().filter_map(alert).collect())
    }

    /// An alert without a group's labels, such as that for a missing metric, is about every group.
    fn of(&self, group: &Labels) -> BTreeSet<Alert> {
        let concerns = |labels: &Labels| {
            labels.iter().all(|(name, value)| group.get(name).is_none_or(|own| own == value))
        };
        self.0.iter().filter(|it| concerns(&it.0)).map(|it| it.1.clone()).collect()
    }
}

/// One group of one SLO. Its figures are written as `status` prints them.
#[derive(Clone, Serialize)]
pub struct Glance {
    pub service: String,
    pub name: String,
    pub owner: String,
    pub group: Labels,
    pub spec_labels: Labels,
    /// As in the JSON of `status`.
    pub state: &'static str,
    /// The state, or `paging` or `at_risk` where an alert or a policy step makes `ok` misleading.
    pub headline: &'static str,
    pub tone: Tone,
    pub target: String,
    pub window: String,
    pub compliance: String,
    pub events: String,
    pub bad_events: String,
    pub budget: String,
    pub budget_remaining: Option<f64>,
    pub burn: String,
    pub burn_rate: Option<f64>,
    pub burn_window: String,
    pub runs_out: String,
    pub coverage: String,
    pub policy: Option<String>,
    pub alerts: BTreeSet<Alert>,
    pub drift: Option<bool>,
    /// The versions and fingerprints that the running rules record.
    pub deployed: BTreeSet<(String, String)>,
    pub notes: Vec<String>,
}

impl Glance {
    pub fn of(standing: &Standing<'_>, alerts: &Alerts) -> Self {
        let figures = &standing.figures;
        let [_, target, compliance, events, bad_events, budget] =
            standing.figure_cells().try_into().expect("there is a cell for each column");
        let alerts = alerts.of(&figures.labels);
        let is_paging = alerts.iter().any(|alert| alert.severity == Severity::Page.word());
        let tone = match (standing.condition(), standing.tone()) {
            _ if is_paging => Tone::Bad,
            // The gate fails on it, but nobody knows whether the service does.
            (Condition::NoData, _) => Tone::Muted,
            (_, Tone::Good) if !alerts.is_empty() => Tone::Warning,
            (_, tone) => tone,
        };
        let headline = match (standing.condition(), tone) {
            (Condition::Ok, Tone::Bad) => "paging",
            (Condition::Ok, Tone::Warning) => "at_risk",
            (condition, _) => condition.word(),
        };
        Self {
            headline,
            service: figures.spec.service.to_string(),
            name: figures.slo.name.to_string(),
            owner: figures.spec.owner.clone(),
            group: figures.labels.clone(),
            spec_labels: figures.slo.labels.clone(),
            state: standing.condition().word(),
            tone,
            target,
            window: figures.slo.window.to_string(),
            compliance,
            events,
            bad_events,
            budget,
            budget_remaining: figures.budget_remaining(),
            burn: standing.burn_cell(),
            burn_rate: standing.burn_rate,
            burn_window: recent(figures.slo).to_string(),
            runs_out: standing.runs_out_cell(),
            coverage: or_none(standing.coverage.map(share)),
            policy: standing.policy_cell(),
            alerts,
            drift: standing.has_drift(),
            deployed: standing.deployed.clone(),
            notes: standing.notes(),
        }
    }

    pub fn fires(&self, severity: Severity) -> bool {
        self.alerts.iter().any(|alert| alert.severity == severity.word())
    }

    /// What needs attention soonest comes first.
    pub fn by_urgency(&self, other: &Self) -> Ordering {
        let left = |glance: &Self| glance.budget_remaining.unwrap_or(f64::MAX);
        self.rank().cmp(&other.rank()).then(left(self).total_cmp(&left(other)))
    }

    fn rank(&self) -> u8 {
        let is = |condition: Condition| self.state == condition.word();
        let ranks = [
            self.fires(Severity::Page),
            is(Condition::Blocked),
            is(Condition::Overspent),
            is(Condition::NoData),
            self.tone == Tone::Warning,
            is(Condition::Ok),
            is(Condition::Idle),
            is(Condition::Retired),
        ];
        ranks.iter().take_while(|holds| !**holds).count() as u8
    }
}
