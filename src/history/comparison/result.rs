//! Defines the `evidence` in the JSON results of `backtest` and `diff`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Comparison, Tally};
use crate::history::incidents::IncidentScore;

/// What one SLO would have done on past data, by its old definition and by its new one.
#[derive(Serialize, JsonSchema)]
pub struct Evidence {
    /// The service's name.
    service: String,
    /// The SLO's name.
    name: String,
    /// The difference in words. The wording may change between releases.
    summary: String,
    /// The outcome by the old definition. It is null for an SLO that is new or newly measured.
    old: Option<ReplayOutcome>,
    /// The outcome by the new definition.
    new: ReplayOutcome,
}

/// What one definition of an SLO would have done, over all its groups.
#[derive(Serialize, JsonSchema)]
struct ReplayOutcome {
    /// How many times it would have paged. It is null without data.
    pages: Option<usize>,
    /// How many tickets it would have opened. It is null without data.
    tickets: Option<usize>,
    /// The fraction of the error budget that the worst group has left. It is null without events.
    budget_remaining: Option<f64>,
    /// How its alerts match the incidents. It is null without `--incidents`.
    incidents: Option<IncidentScore>,
}

impl Evidence {
    pub fn of(comparison: &Comparison) -> Self {
        let outcome = |tally: &Tally| ReplayOutcome {
            pages: tally.has_data.then_some(tally.pages),
            tickets: tally.has_data.then_some(tally.tickets),
            budget_remaining: tally.budget_remaining,
            incidents: tally.score.as_ref().map(IncidentScore::of),
        };
        Self {
            service: comparison.service.clone(),
            name: comparison.name.clone(),
            summary: comparison.sentence(),
            old: comparison.old.as_ref().map(outcome),
            new: outcome(&comparison.new),
        }
    }
}
