//! Defines the entries of SLOReport.json.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Distribution;
use crate::model::figures::Sla;
use crate::model::group_figures::GroupFigures;

/// One group of one SLO.
#[derive(Serialize, JsonSchema)]
pub struct SloEntry {
    #[serde(flatten)]
    pub shared: GroupFigures,
    /// The kind of SLI.
    pub kind: &'static str,
    /// Why the file cannot measure it.
    pub unmeasured: Option<String>,
    pub good_events: Option<u64>,
    /// Requests in scope that an exclusion removed.
    #[serde(rename = "excluded_events")]
    pub excluded: Option<u64>,
    pub allowed_bad_events: Option<f64>,
    pub bad_by_reason: Option<Reasons>,
    /// The least and the greatest compliance that fit a benchmark's summary.
    pub compliance_bounds: Option<[f64; 2]>,
    /// What a latency SLI measures.
    pub field: Option<String>,
    pub threshold_seconds: Option<f64>,
    /// Of `field`, over this group's events.
    pub percentiles: Option<Distribution>,
    /// Null for an SLO without one.
    pub sla: Option<Sla>,
    #[serde(skip)]
    pub(super) cells: Vec<String>,
}

/// A request is bad once: `bad_events` = `failed` + `late` - `failed_and_late` + `no_value`.
#[derive(Serialize, JsonSchema)]
pub struct Reasons {
    pub failed: u64,
    pub late: u64,
    pub failed_and_late: u64,
    /// Did not fail, and has no value for the field.
    pub no_value: u64,
    /// `failed`, by the label or the error that shows it.
    pub failures: BTreeMap<String, u64>,
}
