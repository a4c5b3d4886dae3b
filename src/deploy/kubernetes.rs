//! Kubernetes objects: their names, metadata and sizes.

use serde::Serialize;
use serde_json::{Value, json};

use crate::common::diagnostic::{Problem, quoted};
use crate::rules::Service;
use crate::spec::Labels;
use crate::version::sha256_hex;

/// `kubectl apply` copies an object's JSON into an annotation, and annotations hold 256 KiB. This
/// leaves room for the metadata, and is under half of what either operator takes.
pub const APPLIED_BYTES: usize = 240 << 10;
const LONGEST_LABEL: usize = 63;

#[derive(Clone, Copy)]
pub struct Kind {
    api_version: &'static str,
    pub name: &'static str,
}

pub const PROMETHEUS_RULE: Kind =
    Kind { api_version: "monitoring.coreos.com/v1", name: "PrometheusRule" };
pub const VM_RULE: Kind =
    Kind { api_version: "operator.victoriametrics.com/v1beta1", name: "VMRule" };
pub const CONFIG_MAP: Kind = Kind { api_version: "v1", name: "ConfigMap" };
pub const GRAFANA_DASHBOARD: Kind =
    Kind { api_version: "grafana.integreatly.org/v1beta1", name: "GrafanaDashboard" };

impl Kind {
    /// An object without its content. `part` counts from 1.
    pub fn object(self, service: Service<'_>, part: usize) -> Value {
        let (deployment, id) = (&service.store.deployment, identifier(service));
        let mut labels = Labels::from([("slocc/id".to_owned(), id.clone())]);
        labels.extend(deployment.labels.clone());
        // No identifier has a dot, so a part is never another service's object.
        let name = if part == 1 { id } else { format!("{id}.part-{part}") };
        let mut metadata = json!({"name": name});
        if let Some(namespace) = &deployment.namespace {
            metadata["namespace"] = json!(namespace);
        }
        metadata["labels"] = json!(labels);
        // A fingerprint is one character too long for a label.
        metadata["annotations"] = json!({
            "slocc/service": *service.spec.service,
            "slocc/version": service.spec.version.to_string(),
            "slocc/fingerprint": service.fingerprint,
        });
        json!({"apiVersion": self.api_version, "kind": self.name, "metadata": metadata})
    }
}

/// Valid as an object's name and as a label's value. A hash keeps apart the services whose names
/// had to change, and one service's environments.
pub fn identifier(service: Service<'_>) -> String {
    let name = service.spec.service.as_str();
    let plain = format!("slo-{name}");
    if is_dns_label(&plain) && service.store.series_labels.is_empty() {
        return plain;
    }
    let hash = &sha256_hex(service.recorded("").to_string().as_bytes())[..8];
    let mut readable = plain.to_ascii_lowercase().replace(['.', '_'], "-");
    readable.truncate(LONGEST_LABEL - hash.len() - 1);
    format!("{readable}-{hash}")
}

/// The length of Go's JSON, which spends six bytes on each character that HTML would mistake.
pub fn applied_bytes(content: &impl Serialize) -> usize {
    let json = serde_json::to_string(content).expect("maps, lists and strings always serialise");
    json.len() + 5 * json.matches(['<', '>', '&']).count()
}

fn is_word(text: &str, is_letter: fn(char) -> bool, inside: &str) -> bool {
    text.len() <= LONGEST_LABEL
        && text.starts_with(is_letter)
        && text.ends_with(is_letter)
        && text.chars().all(|c| is_letter(c) || inside.contains(c))
}

fn is_dns_label(text: &str) -> bool {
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
