//! Prometheus's rule file format.

use serde::Serialize;

use super::header::Header;
use super::yaml::to_yaml;
use crate::promql::Dialect;
use crate::rules::{Group, Rule, Service};
use crate::spec::Labels;
use crate::units::Duration;

#[derive(Serialize)]
struct RuleFile {
    groups: Vec<GroupEntry>,
}

#[derive(Serialize)]
struct GroupEntry {
    name: String,
    interval: String,
    rules: Vec<RuleEntry>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum RuleEntry {
    Record {
        record: String,
        expr: String,
        labels: Labels,
    },
    Alert {
        alert: String,
        expr: String,
        #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
        pending: Option<String>,
        labels: Labels,
        annotations: Labels,
    },
}

impl From<Group> for GroupEntry {
    fn from(group: Group) -> Self {
        Self {
            name: group.name,
            interval: group.interval.to_string(),
            rules: group.rules.into_iter().map(RuleEntry::from).collect(),
        }
    }
}

impl From<Rule> for RuleEntry {
    fn from(Rule { name, expr, labels, alert }: Rule) -> Self {
        let expr = expr.pretty(Dialect::Prometheus);
        match alert {
            None => Self::Record { record: name, expr, labels },
            Some(alert) => {
                let pending = (alert.pending != Duration::ZERO).then(|| alert.pending.to_string());
                Self::Alert { alert: name, expr, pending, labels, annotations: alert.annotations }
            }
        }
    }
}

pub fn render(service: Service<'_>, header: &Header) -> String {
    let groups = service.groups().map(GroupEntry::from).collect();
    format!(
        "# {header}\n# Ranges 1ms short of a round length hold the same steps on Prometheus 2 and 3.\n{}",
        to_yaml(&RuleFile { groups })
    )
}
