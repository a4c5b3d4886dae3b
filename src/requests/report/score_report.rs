//! Defines the content of ScoreReport.json.

use schemars::JsonSchema;
use serde::Serialize;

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
