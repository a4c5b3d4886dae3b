//! The parts of a rule file that the benchmark needs.

use crate::support::parse_yaml;

pub struct Rule {
    pub record: Option<String>,
    pub expr: String,
    /// As they are written inside a selector's braces.
    pub labels: String,
    pub interval_minutes: i64,
}

pub fn parse(file: &str) -> Vec<Rule> {
    let mut rules = Vec::new();
    for group in parse_yaml(file)["groups"].as_array().unwrap() {
        // Prometheus's default is one minute.
        let interval_minutes = group["interval"]
            .as_str()
            .map_or(1, |text| text.strip_suffix('m').unwrap().parse().unwrap());
        rules.extend(group["rules"].as_array().unwrap().iter().map(|rule| {
            Rule {
                record: rule["record"].as_str().map(String::from),
                expr: rule["expr"].as_str().unwrap().into(),
                labels: rule["labels"]
                    .as_object()
                    .unwrap()
                    .iter()
                    .map(|(name, value)| format!("{name}={value}"))
                    .collect::<Vec<_>>()
                    .join(","),
                interval_minutes,
            }
        }));
    }
    rules
}
