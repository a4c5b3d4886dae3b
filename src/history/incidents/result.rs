//! Defines how the JSON results of `backtest` and `diff` show alerts against known incidents.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Detection, Incident, Score};
use crate::history::result::Interval;
use crate::model::Severity;
use crate::units::Duration;

/// How the alerts match the incidents that `--incidents` lists.
#[derive(Serialize, JsonSchema)]
pub struct IncidentScore {
    /// How many incidents raised a page or a ticket.
    caught: usize,
    /// How many incidents raised neither.
    missed: usize,
    /// How many pages no incident explains.
    pages_without_incident: usize,
    /// The median time from the start of an incident to its alert. It is null if none was caught.
    median_time_to_detect_seconds: Option<u64>,
    /// Each incident that was scored. One that began before the period is left out.
    details: Vec<ScoredIncident>,
}

/// One incident, and the first page that it raised or else the first ticket.
#[derive(Serialize, JsonSchema)]
struct ScoredIncident {
    /// The incident's title.
    title: String,
    /// Whether it raised a page or a ticket.
    caught: bool,
    /// Which of the two it raised. It is null if it was missed.
    severity: Option<Severity>,
    /// The time from its start to the alert, which is 0 for a page that was already firing. It is
    /// null if the incident was missed.
    time_to_detect_seconds: Option<u64>,
    #[serde(flatten)]
    interval: Interval,
}

impl IncidentScore {
    pub fn of(score: &Score) -> Self {
        let scored = |(incident, detection): &(Incident, Option<Detection>)| ScoredIncident {
            title: incident.title.clone(),
            caught: detection.is_some(),
            severity: detection.as_ref().map(|found| found.severity),
            time_to_detect_seconds: detection.as_ref().map(|found| found.after.as_secs()),
            interval: Interval::of(&incident.period),
        };
        Self {
            caught: score.caught(),
            missed: score.total() - score.caught(),
            pages_without_incident: score.stray_pages,
            median_time_to_detect_seconds: score.median_time_to_detect().map(Duration::as_secs),
            details: score.outcomes.iter().map(scored).collect(),
        }
    }
}
