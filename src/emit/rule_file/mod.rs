//! Prometheus's rule file format, and the objects that wrap it.

pub(super) mod packing;
mod text;

use rayon::prelude::*;
use serde::Serialize;

use super::header::Header;
use super::yaml::to_yaml;
use crate::emit::kubernetes::{APPLIED_BYTES, applied_bytes};
use crate::model::Labels;
use crate::promql::Dialect;
use crate::rules::{Group, Rule, Service, SloContext};
use crate::units::Duration;

const GUIDE: &str = "\
# docs/numbers.md in slocc's manual explains these rules. An SLO on counters subtracts: the \"counted
# minute\" is the range of `last_over_time` on the raw metric, which ends `deploy.delay` ago. A range of
# [1s] reads what a rule above recorded in the same evaluation. Odd milliseconds in ranges and offsets
# make Prometheus 2 and 3 read the same samples.";

const SLOS_PER_TASK: usize = 32;
const USUAL_SLO_BYTES: usize = 12 << 10;

/// A group as Kubernetes stores it, which decides its size there.
#[derive(Serialize)]
struct GroupEntry {
    name: String,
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

impl From<&Rule> for RuleEntry {
    fn from(rule: &Rule) -> Self {
        let (name, labels) = (rule.name.clone(), Labels::clone(&rule.labels));
        let expr = rule.expr.pretty(Dialect::Prometheus);
        match &rule.alert {
            None => Self::Record { record: name, expr, labels },
            Some(alert) => {
                let pending = (alert.pending != Duration::ZERO).then(|| alert.pending.to_string());
                let annotations = alert.annotations.clone();
                Self::Alert { alert: name, expr, pending, labels, annotations }
            }
        }
    }
}

/// A count made from some of the stores would stay in the budget for a whole window.
fn partial_response_strategy(service: Service<'_>) -> Option<&'static str> {
    service.capabilities().answers_partially.then_some("abort")
}

/// The bytes that `group` takes of an object's limit.
pub fn object_bytes(service: Service<'_>, group: &Group) -> usize {
    applied_bytes(&GroupEntry {
        name: group.name.clone(),
        interval: group.interval.to_string(),
        partial_response_strategy: partial_response_strategy(service),
        rules: group.rules.iter().map(RuleEntry::from).collect(),
    })
}

pub(super) fn render(service: Service<'_>, header: &Header) -> String {
    let (can, strategy) = (service.capabilities(), partial_response_strategy(service));
    let Some(kind) = can.rule_object else {
        return if can.limits_groups {
            plain(header, &packing::groups(service), |group, out| {
                text::push_group(out, group, strategy)
            })
        } else {
            by_slo(header, service.measured().collect(), strategy)
        };
    };
    let objects = parts(service).into_iter().zip(1..).map(|(groups, part)| {
        let mut spec = String::from(if groups.is_empty() { "groups: []\n" } else { "groups:\n" });
        groups.iter().for_each(|group| text::push_group(&mut spec, group, strategy));
        let indented = spec.lines().flat_map(|line| ["  ", line, "\n"]);
        to_yaml(&kind.object(service, part)) + "spec:\n" + &String::from_iter(indented)
    });
    format!("# {header}\n{GUIDE}\n{}", objects.collect::<Vec<_>>().join("---\n"))
}

/// The target's expressions in the one format that promtool reads.
pub(super) fn render_for_tests(service: Service<'_>, header: &Header) -> String {
    let mut ruler = service.ruler.clone();
    ruler.deployment.is_under_promtool = true;
    let contexts =
        Service { ruler: &ruler, ..service }.measured().filter(|context| !context.uses_metricsql());
    by_slo(header, contexts.collect(), None)
}

/// Each SLO's rules are made, written and dropped before the next one's.
fn by_slo(header: &Header, contexts: Vec<SloContext<'_>>, strategy: Option<&str>) -> String {
    plain(header, &contexts, |context, out| {
        context.all_groups().iter().for_each(|group| text::push_group(out, group, strategy));
    })
}

fn plain<T: Sync>(header: &Header, items: &[T], push: impl Fn(&T, &mut String) + Sync) -> String {
    let none = if items.is_empty() { " []" } else { "" };
    let mut file = format!("# {header}\n{GUIDE}\ngroups:{none}\n");
    file.reserve(items.len() * USUAL_SLO_BYTES);
    if items.len() <= SLOS_PER_TASK {
        items.iter().for_each(|item| push(item, &mut file));
        return file;
    }
    let write = |task: &[T]| {
        let mut text = String::with_capacity(task.len() * USUAL_SLO_BYTES);
        task.iter().for_each(|item| push(item, &mut text));
        text
    };
    // In rounds, so that a huge file is not in memory twice.
    for round in items.chunks(SLOS_PER_TASK * 4 * rayon::current_num_threads()) {
        file.extend(round.par_chunks(SLOS_PER_TASK).map(write).collect::<Vec<_>>());
    }
    file
}

/// Runs of groups that each fit one object. There is at least one.
fn parts(service: Service<'_>) -> Vec<Vec<Group>> {
    let (mut parts, mut part, mut used) = (Vec::new(), Vec::new(), 0);
    for group in service.groups() {
        let bytes = object_bytes(service, &group);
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
