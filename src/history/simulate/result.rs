//! Defines the JSON result of `slocc simulate`, and fills it from a simulation.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Simulated, Simulation};
use crate::history::gap;
use crate::history::replay::Firing;
use crate::history::result::StepEntry;
use crate::model::Severity;
use crate::model::group_figures::GroupFigures;
use crate::units::to_f64;

/// What one outage would do, in steady traffic that had no bad event before it.
#[derive(Serialize, JsonSchema)]
pub struct SimulateResult {
    /// The traffic, in events per second.
    rate: f64,
    /// The fraction of events that are bad during the outage.
    failing: f64,
    /// How long the outage lasts.
    duration_seconds: u64,
    /// There is one entry for each SLO.
    slos: Vec<SimulatedSlo>,
}

/// One SLO. Its figures are those of the window that holds the most of the outage.
#[derive(Serialize, JsonSchema)]
struct SimulatedSlo {
    #[serde(flatten)]
    figures: GroupFigures,
    /// Why metrics cannot measure this SLO, or null if they can.
    unmeasured: Option<String>,
    /// The fraction of the error budget that the outage spends. It is null for an unmeasured SLO.
    budget_used: Option<f64>,
    /// The most severe step of the error budget policy that is reached, or null if none is.
    policy_step: Option<StepEntry>,
    /// The burn alerts that fire, in order of time.
    alerts: Vec<SimulatedAlert>,
}

/// One firing of a burn alert.
#[derive(Serialize, JsonSchema)]
struct SimulatedAlert {
    /// Whether the alert pages someone or opens a ticket.
    severity: Severity,
    /// The time from the start of the outage until the alert fires.
    fires_after_seconds: i64,
    /// The time from the start of the outage until the alert stops firing.
    clears_after_seconds: i64,
    /// The long window of the tier that fires first, such as `1h`.
    long_window: String,
    /// The highest burn rate over that window. A rate of 1 spends the budget in one SLO window.
    peak_burn_rate: f64,
}

impl SimulateResult {
    pub fn of(simulation: &Simulation<'_>) -> Self {
        let alert = |alert: &Firing| SimulatedAlert {
            severity: alert.severity,
            fires_after_seconds: alert.period.from,
            clears_after_seconds: alert.period.to,
            long_window: alert.tier.long.to_string(),
            peak_burn_rate: alert.peak_burn_rate,
        };
        let slo = |simulated: &Simulated<'_>| SimulatedSlo {
            figures: GroupFigures::of(&simulated.figures),
            unmeasured: gap(simulated.figures.slo),
            budget_used: simulated.budget_used(),
            policy_step: simulated.step().map(StepEntry::of),
            alerts: simulated.alerts.iter().map(alert).collect(),
        };
        Self {
            rate: simulation.outage.rate,
            failing: to_f64(simulation.outage.failing),
            duration_seconds: simulation.outage.duration.as_secs(),
            slos: simulation.slos.iter().map(slo).collect(),
        }
    }
}
