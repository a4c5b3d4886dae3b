//! Defines the parts that the JSON results of `status`, `backtest` and `simulate` share.

use schemars::JsonSchema;
use serde::Serialize;

use super::Period;
use crate::model::{PolicyStep, Severity};
use crate::units::time::format_instant;
use crate::units::to_f64;

/// A stretch of time.
#[derive(Clone, Serialize, JsonSchema)]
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
#[derive(Clone, Serialize, JsonSchema)]
pub struct StepEntry {
    /// The step applies when less than this fraction of the error budget is left. It is null for
    /// a `while` step.
    below: Option<f64>,
    /// The step applies while this alert's condition holds. It is null for a `below` step.
    #[serde(rename = "while")]
    alert: Option<Severity>,
    /// What the team has agreed to do.
    action: String,
    /// Whether the step makes `slocc status` fail, to stop a release.
    block: bool,
}

impl StepEntry {
    pub fn of(step: &PolicyStep) -> Self {
        Self {
            below: step.below().map(to_f64),
            alert: step.alert(),
            action: step.action.clone(),
            block: step.block,
        }
    }
}
