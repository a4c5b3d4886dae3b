//! Made-up traffic for a mock server to answer with.

use serde_json::{Value, json};

pub use crate::support::mock::{Mock, Request, answer};

impl Request {
    pub fn time(&self, key: &str) -> i64 {
        self.form[key].parse().unwrap()
    }

    /// A successful envelope with 10 events a second, of which `bad` tells the bad ones at a minute.
    pub fn traffic(&self, bad: impl Fn(i64) -> f64) -> Value {
        if !self.path.ends_with("query_range") {
            return json!({"status": "success", "data": {"resultType": "vector", "result": []}});
        }
        let rises = |outcome: &str, rate: &dyn Fn(i64) -> f64| {
            let times = (self.time("start")..=self.time("end")).step_by(self.time("step") as usize);
            let point = |time| json!([time, (60.0 * rate((time - crate::START) / 60)).to_string()]);
            json!({"metric": {"slo_outcome": outcome}, "values": Value::from_iter(times.map(point))})
        };
        let series = match self.form["query"].contains("resets(") {
            true => json!([]),
            false => json!([rises("good", &|minute| 10.0 - bad(minute)), rises("bad", &bad)]),
        };
        json!({"status": "success", "data": {"resultType": "matrix", "result": series}})
    }

    pub fn healthy(&self) -> String {
        answer("200 OK", &self.traffic(|_| 0.0).to_string())
    }
}
