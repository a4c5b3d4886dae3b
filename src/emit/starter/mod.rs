//! Writes the first spec that `slocc init` gives a user.

mod known;
mod unknown;

pub use known::from_presets;
use serde_json::{Value, json};
pub use unknown::from_scrape;

use super::yaml::to_yaml;
use crate::model::{Buckets, TimeUnit};
use crate::spec::API_VERSION;
use crate::units::Seconds;
use crate::yaml::keyword::Keyword;

/// SLOs for metrics that are only examples.
pub const PLACEHOLDERS: &str = include_str!("../../../templates/starter.yaml");

pub fn render(service: &str, owner: &str, slos: &str) -> String {
    let identity = to_yaml(
        &json!({"apiVersion": API_VERSION, "service": service, "version": "1.0.0", "owner": owner}),
    );
    format!(
        "{identity}window: 30d\n\
         # Where whoever is alerted should start.\n\
         runbook: https://example.com/runbook\n{slos}"
    )
}

/// YAML with comments, which a serialiser cannot write. Every value still goes through one.
struct Draft(String);

impl Draft {
    fn new(scope_example: &str) -> Self {
        Self(format!(
            "# Where other services export the same metrics, choose yours:\n# scope: job=\"{scope_example}\"\n\nslos:"
        ))
    }

    fn line(&mut self, depth: usize, text: &str) {
        self.0.extend(text.lines().map(|line| format!("{}{line}\n", "  ".repeat(depth))));
    }

    fn key(&mut self, depth: usize, key: &str, value: impl Into<Value>) {
        self.line(depth, &to_yaml(&json!({key: value.into()})));
    }

    /// Everything up to the keys of the SLI's kind, which are at depth 4.
    fn slo(&mut self, name: &str, description: &str, target: &str, by: &[&str], kind: &str) {
        self.0.push('\n');
        self.line(1, &format!("- {}", to_yaml(&json!({"name": name}))));
        self.key(2, "description", description);
        self.key(2, "target", target);
        if !by.is_empty() {
            let labels: Vec<String> =
                by.iter().map(|label| to_yaml(label).trim().to_owned()).collect();
            self.line(2, &format!("by: [{}]", labels.join(", ")));
        }
        self.line(2, "sli:");
        self.line(3, &format!("{kind}:"));
    }

    /// The boundary that is nearest to `wish` without being looser, and all the others.
    fn scraped_threshold(&mut self, wish: Seconds, buckets: &Buckets, unit: TimeUnit) {
        let threshold = buckets.at_or_under(wish).or(buckets.all().first().copied());
        self.key(4, "threshold", threshold.unwrap_or(wish).to_string());
        let boundary = |boundary: &Seconds| (boundary.0 / unit.seconds()).normalize().to_string();
        self.line(
            4,
            &format!(
                "# The scrape's boundaries, in {}. The threshold must be one of them.",
                unit.word()
            ),
        );
        self.line(
            4,
            &format!(
                "buckets: [{}]",
                buckets.all().iter().map(boundary).collect::<Vec<_>>().join(", ")
            ),
        );
    }
}
