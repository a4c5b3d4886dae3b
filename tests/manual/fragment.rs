//! Making a whole spec of the part that a block shows.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{parse_yaml, repository, spec};

pub static SPEC_SCHEMA: LazyLock<Value> = LazyLock::new(|| schema("spec"));

fn schema(name: &str) -> Value {
    let path = repository(&format!("schemas/{name}.schema.json"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn has_only_keys_of(fragment: &Value, mapping: &Value) -> bool {
    let is_known = |key: &String| key.starts_with("x-") || mapping["properties"].get(key).is_some();
    fragment.as_object().is_some_and(|keys| keys.keys().all(is_known))
}

pub fn is_settings(fragment: &Value) -> bool {
    has_only_keys_of(fragment, &schema("settings"))
}

/// A valid spec, in which each fragment replaces the keys that it has.
pub struct Host(Value);

impl Default for Host {
    fn default() -> Self {
        Self(parse_yaml(&spec(
            r#"
runbook: https://example.com/runbook
slos:
  - {name: success, target: 99%, sli: {events: {metric: requests_total, bad: code="500"}}}"#,
        )))
    }
}

impl Host {
    /// The spec's text with the fragment in the first mapping that has all of its keys.
    pub fn with(&mut self, text: &str) -> Option<String> {
        // Kept as text, since its mistake may be one that parsing would refuse or lose.
        if text.starts_with("slos:") {
            return Some(spec(&format!("runbook: https://example.com/runbook\n{text}")));
        }
        let fragment: Value = serde_saphyr::from_str(text).ok()?;
        let fits = |name: &str| has_only_keys_of(&fragment, &SPEC_SCHEMA["definitions"][name]);
        let slo = &mut self.0["slos"][0];
        let mut kind = |name: &str, rest: Value| slo["sli"] = json!({name: rest});
        let place = if fits("Slo") {
            "/slos/0"
        } else if has_only_keys_of(&fragment, &SPEC_SCHEMA) {
            ""
        } else if fits("Sli") {
            slo["sli"] = json!({});
            "/slos/0/sli"
        } else if fits("Events") {
            kind("events", json!({"metric": "requests_total"}));
            "/slos/0/sli/events"
        } else if fits("Ratio") {
            kind("ratio", json!({"bad": "sum(rate(errors_total[{{window}}]))"}));
            "/slos/0/sli/ratio"
        } else if fits("Latency") {
            kind("latency", json!({"histogram": "duration_seconds", "good": "code=\"200\""}));
            "/slos/0/sli/latency"
        } else {
            return None;
        };
        let mapping = self.0.pointer_mut(place).unwrap().as_object_mut().unwrap();
        mapping.extend(fragment.as_object().unwrap().clone());
        Some(format!("{:#}", self.0))
    }
}
