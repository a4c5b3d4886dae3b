//! The three reports as file formats. Their doc comments are the descriptions in their schemas.

mod assess;
mod build;
mod page;
mod text;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use build::Brief;
pub use text::{figure, time};

use crate::measure::figures::Sla;
use crate::spec::Labels;
use crate::syntax::record::json_schema_of;

pub const FORMAT_VERSION: u32 = 1;

/// All three reports in one, as `--format json` prints them.
#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub gate: Gate,
    pub slos: Vec<SloEntry>,
    pub rollback: Rollback,
    pub score: Option<Score>,
    #[serde(flatten)]
    pub run: Run,
}

/// What was measured: the requests as a whole, by window and by slice.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SLIReport")]
struct SliReport<'a> {
    #[serde(flatten)]
    origin: &'a Origin,
    #[serde(flatten)]
    run: &'a Run,
}

/// The score, its terms and the gate.
#[derive(Serialize, JsonSchema)]
struct ScoreReport<'a> {
    #[serde(flatten)]
    origin: &'a Origin,
    /// Null when the spec has no `score`.
    score: &'a Option<Score>,
    cost: &'a Option<Cost>,
    #[serde(flatten)]
    gate: &'a Gate,
}

/// Each SLO's counts and budget, and the gate.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SLOReport")]
struct SloReport<'a> {
    #[serde(flatten)]
    origin: &'a Origin,
    slos: &'a [SloEntry],
    /// Over all requests, by field.
    percentiles: &'a BTreeMap<String, Distribution>,
    rollback: &'a Rollback,
    #[serde(flatten)]
    gate: &'a Gate,
}

pub const SLI_REPORT: &str = "SLIReport.json";
pub const SCORE_REPORT: &str = "ScoreReport.json";
pub const SLO_REPORT: &str = "SLOReport.json";

impl Report {
    /// Each file's name and text.
    pub fn files(&self) -> [(&'static str, String); 3] {
        let Self { origin, gate, slos, rollback, score, run } = self;
        let percentiles = &run.all.percentiles;
        [
            (SLI_REPORT, to_json(&SliReport { origin, run })),
            (SCORE_REPORT, to_json(&ScoreReport { origin, score, cost: &run.cost, gate })),
            (SLO_REPORT, to_json(&SloReport { origin, slos, percentiles, rollback, gate })),
        ]
    }
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a report's keys are all text") + "\n"
}

pub fn sli_schema() -> String {
    json_schema_of::<SliReport<'_>>()
}

pub fn score_schema() -> String {
    json_schema_of::<ScoreReport<'_>>()
}

pub fn slo_schema() -> String {
    json_schema_of::<SloReport<'_>>()
}

#[derive(Serialize, JsonSchema)]
pub struct Origin {
    #[schemars(range(min = 1, max = 1))]
    pub format_version: u32,
    pub service: String,
    pub version: String,
    /// Of the spec that judged the requests.
    #[schemars(regex(pattern = "^[0-9a-f]{64}$"))]
    pub fingerprint: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Gate {
    pub passed: bool,
    /// Why it did not pass.
    pub failures: Vec<String>,
    /// SLOs that these requests say nothing about. They fail the gate only with `--strict`.
    pub not_judged: Vec<String>,
}

/// The ScoreSpec's limits for a canary, which `slocc compare` applies.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Rollback {
    pub budget_used: Option<f64>,
    pub tail_amplification: Option<f64>,
}

/// The keys that `status` and `backtest` also give.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Shared {
    pub service: String,
    pub name: String,
    pub labels: Labels,
    pub target: f64,
    pub window: String,
    pub events: Option<serde_json::Number>,
    pub bad_events: Option<serde_json::Number>,
    pub compliance: Option<f64>,
    /// Of the budget of these events. Negative when overspent.
    pub budget_remaining: Option<f64>,
    /// Null when the requests cannot tell.
    pub met: Option<bool>,
}

/// One group of one SLO.
#[derive(Serialize, JsonSchema)]
pub struct SloEntry {
    #[serde(flatten)]
    pub shared: Shared,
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
    cells: Vec<String>,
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

/// Times in seconds, of the requests that have a value.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Distribution {
    pub count: u64,
    pub mean: Option<f64>,
    pub p50: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
    pub max: Option<f64>,
    /// p99 / p50.
    pub tail_amplification: Option<f64>,
    /// For each percentile, where another sample of the same traffic would put it, with 95% confidence.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub intervals: BTreeMap<String, [f64; 2]>,
    /// Shares and their values, for a plot.
    #[serde(skip)]
    curve: Vec<(f64, f64)>,
}

impl Distribution {
    pub const RANKS: [(&'static str, f64); 3] = [("p50", 0.5), ("p95", 0.95), ("p99", 0.99)];

    /// In the order of [`Self::RANKS`].
    pub fn values(&self) -> [Option<f64>; 3] {
        [self.p50, self.p95, self.p99]
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Run {
    #[serde(rename = "sources")]
    pub files: Vec<String>,
    /// Rows that `--skip-malformed` left out.
    pub malformed_rows: u64,
    /// The first start and the last end, in seconds on the log's clock.
    #[serde(rename = "from_seconds")]
    pub from: Option<f64>,
    #[serde(rename = "to_seconds")]
    pub to: Option<f64>,
    pub duration_seconds: Option<f64>,
    #[serde(flatten)]
    pub all: Traffic,
    pub cost: Option<Cost>,
    pub checks: Checks,
    /// Null when the percentiles are a summary's own.
    pub sketch: Option<SketchParameters>,
    pub step_seconds: f64,
    pub window_seconds: f64,
    /// One for each step in which a request starts.
    pub windows: Vec<Window>,
    pub slices: Vec<Slice>,
}

#[derive(Serialize, JsonSchema)]
pub struct Traffic {
    pub requests: u64,
    /// Those that succeed and meet every threshold that applies to them.
    pub good_requests: Option<u64>,
    /// Requests a second.
    pub throughput: Option<f64>,
    /// Good requests a second.
    pub goodput: Option<f64>,
    pub cost_per_request: Option<f64>,
    /// By field: `latency`, `ttft`, `tpot`, `itl` and any that the spec names.
    pub percentiles: BTreeMap<String, Distribution>,
}

/// The requests that start from `from_seconds` and before `to_seconds`.
#[derive(Serialize, JsonSchema)]
pub struct Window {
    #[serde(rename = "from_seconds")]
    pub from: f64,
    #[serde(rename = "to_seconds")]
    pub to: f64,
    #[serde(flatten)]
    pub traffic: Traffic,
    pub slos: Vec<SloCounts>,
}

#[derive(Serialize, JsonSchema)]
pub struct Slice {
    pub labels: Labels,
    #[serde(flatten)]
    pub traffic: Traffic,
    pub slos: Vec<SloCounts>,
}

/// One SLO over all its groups.
#[derive(Serialize, JsonSchema)]
pub struct SloCounts {
    pub name: String,
    pub events: u64,
    pub bad_events: u64,
    pub compliance: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
pub struct SketchParameters {
    pub algorithm: &'static str,
    /// The most that a percentile of all requests differs from the exact one, by nearest rank.
    pub relative_accuracy: f64,
    /// The same for windows, slices and groups.
    pub breakdown_relative_accuracy: f64,
    pub alpha: f64,
    pub max_bins: u32,
    pub smallest_seconds: f64,
}

#[derive(Serialize, JsonSchema)]
pub struct Cost {
    pub currency: String,
    /// Null when something that has a price was not measured.
    pub per_request: Option<f64>,
    pub cap: Option<f64>,
    pub resources: Vec<Charge>,
}

#[derive(Serialize, JsonSchema)]
pub struct Charge {
    pub resource: &'static str,
    pub price: f64,
    /// By all requests, in the price's unit.
    pub usage: Option<f64>,
    /// After `share_ratio`.
    pub cost: Option<f64>,
}

/// Whether the log agrees with itself. Each is null when the log lacks what it takes.
#[derive(Serialize, JsonSchema)]
pub struct Checks {
    pub stages: Option<StageCheck>,
    pub littles_law: Option<LittlesLaw>,
}

/// The stages should add up to the latency. Times are means, in seconds.
#[derive(Serialize, JsonSchema)]
pub struct StageCheck {
    pub requests: u64,
    #[serde(rename = "stage_seconds")]
    pub stages: BTreeMap<&'static str, f64>,
    #[serde(rename = "latency_seconds")]
    pub latency: f64,
    /// The latency that no stage accounts for.
    #[serde(rename = "residual_seconds")]
    pub residual: f64,
    /// The same, without one request's excess cancelling another's lack.
    #[serde(rename = "absolute_residual_seconds")]
    pub absolute_residual: f64,
    /// Whether the absolute residual is within 5% of the latency.
    pub consistent: bool,
}

/// Work in progress should be about the arrival rate times the mean latency.
#[derive(Serialize, JsonSchema)]
pub struct LittlesLaw {
    pub arrival_rate: f64,
    #[serde(rename = "mean_latency_seconds")]
    pub mean_latency: f64,
    pub expected_in_flight: f64,
    pub observed_in_flight: Option<f64>,
    /// `in_flight`, the mean of that column, or `timestamps`, the mean overlap of requests.
    pub observed_from: Option<&'static str>,
    /// Whether they are within 10%, or one request, of each other.
    pub consistent: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Score {
    /// The sum of each term's `weight` × `scaled`. Null when a term has no measurement.
    pub value: Option<f64>,
    pub pass: Option<f64>,
    pub terms: Vec<ScoreTerm>,
}

#[derive(Serialize, JsonSchema)]
pub struct ScoreTerm {
    pub name: &'static str,
    pub weight: f64,
    pub best: f64,
    pub worst: f64,
    /// The raw measure. Latency is p99 in seconds.
    pub value: Option<f64>,
    /// Whether it came from a flag or a file and not from the requests.
    pub given: bool,
    /// The measure from 0, its worst, to 1, its best.
    #[serde(rename = "scaled")]
    pub s: Option<f64>,
    pub contribution: Option<f64>,
    /// The change in the score for one more unit of the raw measure.
    pub sensitivity: Option<f64>,
}
