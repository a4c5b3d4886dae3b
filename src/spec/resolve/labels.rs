//! This module checks the label names that users choose in `by`, `labels` and alerts, so that none
//! collides with a label that Prometheus or slocc sets.

use super::{items, size};
use crate::diagnostic::{At, Report, codes};
use crate::model::Labels;
use crate::promql::{check_label_name, check_string};
use crate::spec::input::values::{LabelName, Text};
use crate::yaml::decode::{OneOrMany, Pairs};
use crate::yaml::record::Field;

/// Mimir accepts 30 labels on a series, and the rules add some of their own.
const MAX_GROUP_LABELS: usize = 20;
/// The labels that slocc sets on `slo:info`.
const INFO_LABELS: [&str; 4] = ["version", "fingerprint", "owner", "window"];

/// The labels that Prometheus or slocc sets on rules' results.
fn is_reserved(name: &str) -> bool {
    name.starts_with("__")
        || name.starts_with("slo_")
        || matches!(name, "alertname" | "alertstate" | "le" | "quantile")
}

pub fn can_group_by(name: &str) -> bool {
    !is_reserved(name) && name != "severity"
}

/// Whether the name is free on every series and alert, including `slo:info`.
pub fn is_free_everywhere(name: &str) -> bool {
    can_group_by(name) && !INFO_LABELS.contains(&name)
}

/// On alerts, only the `slo_` labels that slocc itself sets are reserved, because people route on
/// labels such as `slo_type`.
pub fn is_reserved_on_alerts(name: &str) -> bool {
    match name.strip_prefix("slo_") {
        Some(rest) => matches!(rest, "service" | "name" | "severity" | "budget_below" | "source"),
        None => is_reserved(name),
    }
}

pub fn group_labels(field: &Field<OneOrMany<LabelName>>, report: &mut Report) -> Vec<At<String>> {
    let help = "every combination of their values is a budget of its own, so group by fewer";
    let spans = items(field).iter().map(|label| label.span);
    if size::at_most(MAX_GROUP_LABELS, "`by` labels", spans, help, report).is_none() {
        return Vec::new();
    }
    let mut by: Vec<At<String>> =
        items(field).iter().map(|label| At::new(label.0.clone(), label.span)).collect();
    by.retain(|label| {
        let is_free = can_group_by(label);
        if !is_free {
            report.error(
                &codes::RESERVED_LABEL,
                label.span,
                format!("the label `{}` is reserved", label.value),
                "group by another label",
            );
        }
        is_free
    });
    by.sort_by(|a, b| a.value.cmp(&b.value));
    by.dedup();
    by
}

/// Merges the spec's `labels` and then the SLO's, which win.
pub fn user_labels(
    levels: [&Field<Pairs<Text>>; 2],
    by: &[At<String>],
    report: &mut Report,
) -> Labels {
    let mut labels = Labels::new();
    for (name, value) in levels.into_iter().filter_map(Field::get).flat_map(|pairs| &pairs.0) {
        let help = match name.as_str() {
            "severity" => Some("set it under `alerts.page.labels` or `alerts.ticket.labels`"),
            name if INFO_LABELS.contains(&name) => {
                Some("`slo:info` has it already; to route by it, put it under `alerts.labels`")
            }
            _ => None,
        };
        if let Some(help) = help {
            report.error(
                &codes::RESERVED_LABEL,
                name.span,
                format!("the label `{}` is reserved", name.value),
                help,
            );
        }
        check_added_label(name, is_reserved, by, report);
        labels.insert(name.value.clone(), value.0.clone());
    }
    labels
}

/// Reads `series_labels`, of a spec or of the settings.
pub fn series_labels(field: &Field<Pairs<Text>>, report: &mut Report) -> Labels {
    let pairs = || field.get().into_iter().flat_map(|pairs| &pairs.0);
    for (name, value) in pairs() {
        if let Err(problem) = check_string(&value.0) {
            report.error(&codes::INVALID_VALUE, value.span, problem.message, problem.help);
        }
        if let Err(problem) = check_label_name(name) {
            report.error(&codes::INVALID_VALUE, name.span, problem.message, problem.help);
        } else if !is_free_everywhere(name) {
            let message = format!("the label `{}` is reserved", name.value);
            let help = "choose another name, such as `env`";
            report.error(&codes::RESERVED_LABEL, name.span, message, help);
        }
    }
    pairs().map(|(name, value)| (name.value.clone(), value.0.clone())).collect()
}

pub fn check_name(name: &At<String>, report: &mut Report) {
    if let Err(problem) = check_label_name(name) {
        report.error(&codes::INVALID_VALUE, name.span, problem.message, problem.help);
    }
}

/// Checks a label that rules will add. It would overwrite a label of that name on their result.
pub fn check_added_label(
    name: &At<String>,
    is_reserved: fn(&str) -> bool,
    by: &[At<String>],
    report: &mut Report,
) {
    check_name(name, report);
    if is_reserved(name) {
        report.error(&codes::RESERVED_LABEL, name.span, format!("the label `{}` is reserved", name.value), "choose a name that does not start with `slo_` or `__` and that Prometheus does not set");
    } else if let Some(group) = by.iter().find(|group| *group == name) {
        report.error(
            &codes::RESERVED_LABEL,
            name.span,
            format!("the label `{}` would overwrite the group's own", name.value),
            "rename it, or remove it from `by`",
        );
        report.related(group.span, "the SLO is grouped by it here");
    }
}
