//! Traffic and its known answers, in the format of promtool's tests.

use std::fs;

use serde_json::{Value, json};

use super::{items, parse_yaml, repository, spec};

pub struct Scenario {
    pub name: String,
    pub spec: String,
    /// The content of `slocc.yaml`.
    pub settings: Value,
    /// One of a test file's `tests`. Each of its expressions gives nothing when it holds.
    pub test: Value,
}

impl Scenario {
    /// All of tests/cases.
    pub fn cases() -> Vec<Self> {
        let cases = Self::read_all("tests/cases");
        assert!(cases.len() >= 30);
        cases
    }

    /// One scenario for each folder in `path`, from its `api.slo.yaml` and `test.yaml`.
    pub fn read_all(path: &str) -> Vec<Self> {
        let read = |folder: fs::DirEntry| {
            let text = |name| fs::read_to_string(folder.path().join(name)).unwrap();
            let file = parse_yaml(&text("test.yaml"));
            assert_eq!(file["evaluation_interval"], "1m");
            let [test] = items(&file["tests"]) else { panic!("{folder:?} must hold one test") };
            let name = folder.file_name().into_string().unwrap();
            Self { name, spec: text("api.slo.yaml"), settings: json!({}), test: test.clone() }
        };
        let mut all: Vec<Self> =
            fs::read_dir(repository(path)).unwrap().flatten().map(read).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// One SLO with these keys, whose window holds `events` and `bad` after an hour, to within 0.1%.
    pub fn counting(
        name: &str,
        keys: &str,
        series: &[(&str, &str)],
        events: f64,
        bad: f64,
    ) -> Self {
        let check = |(name, truth): (&str, f64)| {
            let (least, most) = (truth * 0.999 - 1e-6, truth * 1.001 + 1e-6);
            let expr =
                format!("(sum({name}) or vector(NaN)) unless sum({name}) >= {least} <= {most}");
            json!({"expr": expr, "eval_time": "60m", "exp_samples": []})
        };
        let series =
            series.iter().map(|(series, values)| json!({"series": series, "values": values}));
        let checks = [("slo:events:increase", events), ("slo:bad_events:increase", bad)].map(check);
        Self {
            name: name.into(),
            spec: spec(&format!("slos:\n  - {{name: one, target: 99%, {keys}}}")),
            settings: json!({}),
            test: json!({"interval": "1m", "input_series": series.collect::<Value>(), "promql_expr_test": checks}),
        }
    }

    /// Puts off each check that an alert is firing.
    pub fn expect_alerts_later(&mut self, minutes: i64) {
        for check in self.test["promql_expr_test"].as_array_mut().unwrap() {
            let expr = check["expr"].as_str().unwrap();
            if expr.starts_with("absent") && expr.contains("ALERTS") {
                let minute = seconds(check["eval_time"].as_str().unwrap()) / 60;
                check["eval_time"] = json!(format!("{}m", minute + minutes));
            }
        }
    }

    pub fn series(&self) -> impl Iterator<Item = Series> {
        let interval = seconds(self.test["interval"].as_str().unwrap());
        items(&self.test["input_series"]).iter().map(move |input| {
            Series::new(
                input["series"].as_str().unwrap(),
                input["values"].as_str().unwrap(),
                interval,
            )
        })
    }

    /// Each expression and its minute.
    pub fn checks(&self) -> impl Iterator<Item = (&str, i64)> {
        items(&self.test["promql_expr_test"]).iter().map(|check| {
            assert_eq!(check["exp_samples"], json!([]));
            let minute = check["eval_time"].as_str().unwrap().trim_end_matches('m');
            (check["expr"].as_str().unwrap(), minute.parse().unwrap())
        })
    }
}

/// Reads a duration such as `15s` or `2m`.
pub fn seconds(duration: &str) -> i64 {
    match duration.strip_suffix('m') {
        Some(minutes) => 60 * minutes.parse::<i64>().unwrap(),
        None => duration.trim_end_matches('s').parse().unwrap(),
    }
}

pub struct Series {
    pub labels: Vec<(String, String)>,
    /// Seconds and values.
    pub samples: Vec<(i64, f64)>,
}

/// The NaN by which Prometheus marks the end of a series.
const STALE: f64 = f64::from_bits(0x7ff0_0000_0000_0002);

impl Series {
    /// Reads promtool's notation, whose values are `interval` seconds apart. No label's value may hold a comma.
    pub fn new(selector: &str, values: &str, interval: i64) -> Self {
        let (name, pairs) = selector.trim_end_matches('}').split_once('{').unwrap();
        let pairs = pairs.split(',').map(|pair| pair.trim().split_once('=').unwrap());
        let labels = [("__name__", name)].into_iter().chain(pairs);
        let expand = |term: &str| -> Vec<Option<f64>> {
            let (start, count) = term.split_once('x').unwrap_or((term, "0"));
            let count: u32 = count.parse().unwrap();
            let (first, step) = start.split_once('+').unwrap_or((start, "0"));
            let value =
                |at| first.parse::<f64>().unwrap() + step.parse::<f64>().unwrap() * f64::from(at);
            match first {
                "_" => vec![None; count.max(1) as usize],
                "stale" => vec![Some(STALE)],
                _ => (0..=count).map(|at| Some(value(at))).collect(),
            }
        };
        let samples = (0..).zip(values.split_whitespace().flat_map(expand));
        Self {
            labels: labels
                .map(|(name, value)| (name.into(), value.trim_matches('"').into()))
                .collect(),
            samples: samples.filter_map(|(step, value)| Some((step * interval, value?))).collect(),
        }
    }
}
