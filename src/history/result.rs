//! Defines the parts that the JSON results of `status`, `backtest` and `simulate` share.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Number;

use super::Period;
use crate::model::figures::{Figures, json_count};
use crate::model::{Labels, PolicyStep};
use crate::units::time::format_instant;
use crate::units::to_f64;

/// The keys with which each entry of `slos` starts.
#[derive(Serialize, JsonSchema)]
pub struct GroupFigures {
    /// The service's name.
    service: String,
    /// The SLO's name.
    name: String,
    /// The team that answers for the service.
    owner: String,
    /// The SLO's `labels` in the spec.
    spec_labels: Labels,
    /// The group's values of the SLO's `by` labels. It is empty for an SLO without groups or data.
    labels: Labels,
    /// The fraction of events that must be good.
    target: f64,
    /// The SLO's window, such as `30d`.
    window: String,
    /// How many events there were, which need not be a whole number. It is null without data.
    events: Option<Number>,
    /// How many of the events were bad. It is null without data.
    bad_events: Option<Number>,
    /// The fraction of events that were good. It is null without events.
    compliance: Option<f64>,
    /// The fraction of the error budget that is left, negative once it is overspent. It is null
    /// without events.
    budget_remaining: Option<f64>,
    /// Whether the error budget held. It is null without events.
    met: Option<bool>,
}

impl GroupFigures {
    pub fn of(figures: &Figures<'_>) -> Self {
        Self {
            service: figures.spec.service.to_string(),
            name: figures.slo.name.to_string(),
            owner: figures.spec.owner.clone(),
            spec_labels: figures.slo.labels.clone(),
            labels: figures.labels.clone(),
            target: to_f64(*figures.slo.target),
            window: figures.slo.window.to_string(),
            events: figures.counts.and_then(|counts| json_count(counts.events)),
            bad_events: figures.counts.and_then(|counts| json_count(counts.bad)),
            compliance: figures.compliance(),
            budget_remaining: figures.budget_remaining(),
            met: figures.is_met(),
        }
    }
}

/// A stretch of time.
#[derive(Serialize, JsonSchema)]
pub struct Interval {
    /// When it began, in RFC 3339.
    start: String,
    /// When it ended, in RFC 3339.
    end: String,
}

impl Interval {
    pub fn of(period: &Period) -> Self {
        Self { start: format_instant(period.from), end: format_instant(period.to) }
    }
}

/// A step of the SLO's error budget policy.
#[derive(Serialize, JsonSchema)]
pub struct StepEntry {
    /// The step applies when less than this fraction of the error budget is left.
    below: f64,
    /// What the team has agreed to do.
    action: String,
    /// Whether the step makes `slocc status` fail, to stop a release.
    block: bool,
}

impl StepEntry {
    pub fn of(step: &PolicyStep) -> Self {
        Self { below: to_f64(step.below), action: step.action.clone(), block: step.block }
    }
}
