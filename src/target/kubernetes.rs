//! This module lists the kinds of Kubernetes object that hold rules and dashboards, and checks that
//! names and labels are valid in Kubernetes.

use crate::diagnostic::{Problem, quoted};

pub const LONGEST_LABEL: usize = 63;

#[derive(Clone, Copy)]
pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
}

pub const PROMETHEUS_RULE: Kind =
    Kind { api_version: "monitoring.coreos.com/v1", name: "PrometheusRule" };
pub const VM_RULE: Kind =
    Kind { api_version: "operator.victoriametrics.com/v1beta1", name: "VMRule" };
pub const CONFIG_MAP: Kind = Kind { api_version: "v1", name: "ConfigMap" };
pub const GRAFANA_DASHBOARD: Kind =
    Kind { api_version: "grafana.integreatly.org/v1beta1", name: "GrafanaDashboard" };

fn is_word(text: &str, is_letter: fn(char) -> bool, inside: &str) -> bool {
    text.len() <= LONGEST_LABEL
        && text.starts_with(is_letter)
        && text.ends_with(is_letter)
        && text.chars().all(|c| is_letter(c) || inside.contains(c))
}

pub fn is_dns_label(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), "-")
}

fn is_label_word(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_alphanumeric(), "-_.")
}

fn checked(text: &str, is_valid: bool, what: &str, letters: &str) -> Result<String, Problem> {
    if is_valid {
        return Ok(text.to_owned());
    }
    Err(Problem::new(
        format!("{} is not a Kubernetes {what}", quoted(text)),
        format!("use up to {LONGEST_LABEL} {letters}, with a letter or digit at each end"),
    ))
}

pub fn namespace(text: &str) -> Result<String, Problem> {
    checked(text, is_dns_label(text), "namespace", "lower-case letters, digits and `-`")
}

pub fn label_name(text: &str) -> Result<String, Problem> {
    let is_domain = |prefix: &str| prefix.len() <= 253 && prefix.split('.').all(is_dns_label);
    let is_valid = match text.split_once('/') {
        Some((prefix, name)) => is_domain(prefix) && is_label_word(name),
        None => is_label_word(text),
    };
    let letters = "letters, digits, `-`, `_` and `.` after an optional `domain/`";
    checked(text, is_valid, "label name", letters)
}

pub fn label_value(text: &str) -> Result<String, Problem> {
    let is_valid = text.is_empty() || is_label_word(text);
    checked(text, is_valid, "label value", "letters, digits, `-`, `_` and `.`")
}
