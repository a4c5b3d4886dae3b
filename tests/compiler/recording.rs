//! Runs recording rules over past data on a real server, which promtool's sample cap does not allow.

use std::fmt::Write;
use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use crate::support::{Engine, Prometheus, Sandbox, parse_yaml};

/// Under the API's limit of 11,000 points.
const CHUNK_SECONDS: i64 = 10_000 * 60;

/// Whether a series leads up to the base series or is one, so that the windows need its past.
pub fn is_counting(name: &str) -> bool {
    let steps = ["slo:counters:", "slo:processes:", "slo:events:", "slo:bad_events:"];
    steps.iter().any(|start| name.starts_with(start)) && !name.ends_with(":increase")
}

/// Evaluates each rule every minute of `times(name)`, a layer at a time, and stores the results.
pub fn record(
    engine: Engine,
    sandbox: &Sandbox,
    times: impl Fn(&str) -> RangeInclusive<i64>,
) -> Prometheus {
    let files: Vec<Value> =
        sandbox.files("generated/rules").values().map(|text| parse_yaml(text)).collect();
    let rules = files
        .iter()
        .flat_map(|file| file["groups"].as_array().unwrap())
        .flat_map(|group| group["rules"].as_array().unwrap());
    let mut pending: Vec<&Value> = rules.filter(|rule| rule["record"].is_string()).collect();
    loop {
        let server = Prometheus::start(engine, sandbox, "");
        if pending.is_empty() {
            return server;
        }
        let unrecorded: Vec<String> =
            pending.iter().map(|rule| format!("{}{{", rule["record"].as_str().unwrap())).collect();
        let (later, ready): (Vec<_>, Vec<_>) = pending.into_iter().partition(|rule| {
            unrecorded.iter().any(|name| rule["expr"].as_str().unwrap().contains(name))
        });
        assert!(!ready.is_empty(), "the rules depend on each other");
        let samples: String = ready.iter().map(|rule| evaluate(&server, rule, &times)).collect();
        drop(server);
        Prometheus::load(engine, sandbox, &samples);
        pending = later;
    }
}

fn evaluate(
    server: &Prometheus,
    rule: &Value,
    times: impl Fn(&str) -> RangeInclusive<i64>,
) -> String {
    let name = rule["record"].as_str().unwrap();
    let mut samples = String::new();
    for start in times(name).step_by(CHUNK_SECONDS as usize) {
        let end = (start + CHUNK_SECONDS - 60).min(*times(name).end());
        let form = [
            ("query", rule["expr"].as_str().unwrap()),
            ("start", &start.to_string()),
            ("end", &end.to_string()),
            ("step", "60"),
        ];
        for series in server.api("query_range", &form)["result"].as_array().unwrap() {
            let mut labels: Map<String, Value> = series["metric"].as_object().unwrap().clone();
            labels.extend(rule["labels"].as_object().unwrap().clone());
            let labels: Vec<String> = labels
                .iter()
                .filter(|(label, _)| *label != "__name__")
                .map(|(label, value)| format!("{label}={value}"))
                .collect();
            let labels = labels.join(",");
            for point in series["values"].as_array().unwrap() {
                writeln!(samples, "{name}{{{labels}}} {} {}", point[1].as_str().unwrap(), point[0])
                    .unwrap();
            }
        }
    }
    samples
}
