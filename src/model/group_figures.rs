//! Defines the keys that the JSON results of `report`, `status`, `backtest` and `simulate` share.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Number;

use super::Labels;
use super::figures::{Figures, json_count};
use crate::units::to_f64;

/// The keys with which each entry of `slos` starts.
#[derive(Clone, Serialize, JsonSchema)]
pub struct GroupFigures {
    /// The service's name.
    pub service: String,
    /// The SLO's name.
    pub name: String,
    /// The team that answers for the service.
    pub owner: String,
    /// The SLO's `labels` in the spec.
    pub spec_labels: Labels,
    /// The group's values of the SLO's `by` labels. It is empty for an SLO without groups or data.
    pub labels: Labels,
    /// The fraction of events that must be good.
    pub target: f64,
    /// The SLO's window, such as `30d` or `calendar month`.
    pub window: String,
    /// The SLO's time zone, such as `UTC` or `Europe/Berlin`.
    pub zone: String,
    /// How many events there were, which need not be a whole number. It is null without data.
    pub events: Option<Number>,
    /// How many of the events were bad. It is null without data.
    pub bad_events: Option<Number>,
    /// The fraction of events that were good. It is null without events.
    pub compliance: Option<f64>,
    /// The fraction of the error budget that is left, negative once it is overspent. It is null
    /// without events.
    pub budget_remaining: Option<f64>,
    /// Whether the error budget held. It is null when the events cannot tell.
    pub met: Option<bool>,
    /// The members of a composite. It is empty for any other SLO, and without their counts.
    pub members: Vec<MemberFigures>,
}

/// What one member did to its composite.
#[derive(Clone, Serialize, JsonSchema)]
pub struct MemberFigures {
    /// The member's service.
    service: String,
    /// The member's name.
    name: String,
    /// The member's events in the composite's window.
    events: Option<Number>,
    /// How many of them were bad.
    bad_events: Option<Number>,
    /// The fraction of the composite's error budget that this member spent.
    budget_spent: f64,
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
            zone: figures.slo.zone.to_string(),
            events: figures.counts.and_then(|counts| json_count(counts.events)),
            bad_events: figures.counts.and_then(|counts| json_count(counts.bad)),
            compliance: figures.compliance(),
            budget_remaining: figures.budget_remaining(),
            met: figures.is_met(),
            members: Vec::from_iter(figures.spending().into_iter().map(
                |(member, counts, budget_spent)| MemberFigures {
                    service: member.service.clone(),
                    name: member.name.clone(),
                    events: json_count(counts.events),
                    bad_events: json_count(counts.bad),
                    budget_spent,
                },
            )),
        }
    }
}
