//! Prometheus's rule file format, and the objects that wrap it.

use serde::Serialize;

use super::header::Header;
use super::yaml::to_yaml;
use crate::common::promql::Dialect;
use crate::common::units::Duration;
use crate::deploy::kubernetes::{APPLIED_BYTES, applied_bytes};
use crate::deploy::packing;
use crate::rules::{Group, Rule, Service};
use crate::spec::Labels;

const GUIDE: &str =
    "# Ranges 1ms short of a round length hold the same steps on Prometheus 2 and 3.";

#[derive(Serialize)]
struct RuleFile {
    groups: Vec<GroupEntry>,
}

#[derive(Serialize)]
pub struct GroupEntry {
    pub name: String,
    interval: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    partial_response_strategy: Option<&'static str>,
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
            partial_response_strategy: None,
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

pub fn entries(service: Service<'_>) -> Vec<GroupEntry> {
    // A count made from some of the stores would stay in the budget for a whole window.
    let partial_response_strategy = service.store.deployment.target.is_thanos().then_some("abort");
    let entry = |group: Group| GroupEntry { partial_response_strategy, ..group.into() };
    packing::groups(service).into_iter().map(entry).collect()
}

pub(super) fn render(service: Service<'_>, header: &Header) -> String {
    let groups = entries(service);
    let Some(kind) = service.store.deployment.target.rule_object() else {
        return plain(groups, header);
    };
    let objects = parts(groups).into_iter().zip(1..).map(|(groups, part)| {
        let mut object = kind.object(service, part);
        object["spec"] = serde_json::json!(RuleFile { groups });
        to_yaml(&object)
    });
    format!("# {header}\n{GUIDE}\n{}", objects.collect::<Vec<_>>().join("---\n"))
}

/// The target's expressions in the one format that promtool reads.
pub(super) fn render_for_tests(service: Service<'_>, header: &Header) -> String {
    let mut store = service.store.clone();
    store.deployment.is_under_promtool = true;
    let subjects =
        Service { store: &store, ..service }.measured().filter(|subject| !subject.uses_metricsql());
    plain(subjects.flat_map(|subject| subject.all_groups()).map(GroupEntry::from).collect(), header)
}

fn plain(groups: Vec<GroupEntry>, header: &Header) -> String {
    format!("# {header}\n{GUIDE}\n{}", to_yaml(&RuleFile { groups }))
}

/// Runs of groups that each fit one object. There is at least one.
fn parts(groups: Vec<GroupEntry>) -> Vec<Vec<GroupEntry>> {
    let (mut parts, mut part, mut used) = (Vec::new(), Vec::new(), 0);
    for group in groups {
        let bytes = applied_bytes(&group);
        if used > 0 && used + bytes > APPLIED_BYTES {
            parts.push(std::mem::take(&mut part));
            used = 0;
        }
        used += bytes;
        part.push(group);
    }
    parts.push(part);
    parts
}
