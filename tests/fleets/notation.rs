//! Scrapes as the input series of a promtool test.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// The seconds between two values in promtool's notation. Every scrape falls on a multiple.
pub const STEP: i64 = 5;

/// What one scrape returns: the value of each series.
pub type Exposition = BTreeMap<String, String>;

/// The samples of each series, by time.
#[derive(Default)]
pub struct Samples(BTreeMap<String, BTreeMap<i64, String>>);

impl Samples {
    /// Stores a scrape, and marks as stale what only the target's previous scrape had. A failed
    /// scrape is an empty one.
    pub fn store(&mut self, time: i64, previous: &Exposition, current: &Exposition) {
        assert_eq!(time % STEP, 0);
        for series in previous.keys().filter(|series| !current.contains_key(*series)) {
            self.0.entry(series.clone()).or_default().insert(time, "stale".into());
        }
        for (series, value) in current {
            self.0.entry(series.clone()).or_default().insert(time, value.clone());
        }
    }

    /// One of a test file's `tests`. Each check must give nothing at `minute`.
    pub fn test(&self, checks: &[String], minute: i64) -> Value {
        let input = |(series, samples)| json!({"series": series, "values": notation(samples)});
        let check =
            |expr| json!({"expr": expr, "eval_time": format!("{minute}m"), "exp_samples": []});
        json!({
            "interval": format!("{STEP}s"),
            "input_series": self.0.iter().map(input).collect::<Value>(),
            "promql_expr_test": checks.iter().map(check).collect::<Value>(),
        })
    }
}

fn notation(samples: &BTreeMap<i64, String>) -> String {
    let (mut words, mut next) = (Vec::new(), 0);
    for (&time, value) in samples {
        if time > next {
            words.push(format!("_x{}", (time - next) / STEP));
        }
        words.push(value.clone());
        next = time + STEP;
    }
    words.join(" ")
}

/// A check that gives the value of `expr` if it is out of bounds, or NaN if it has none.
pub fn between(expr: &str, least: f64, most: f64) -> String {
    format!("({expr} or vector(NaN)) unless {expr} >= {} <= {}", least - 1e-6, most + 1e-6)
}
