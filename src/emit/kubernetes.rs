//! Gives Kubernetes objects their names and metadata, and measures them against the API server's
//! limits.

use serde::Serialize;
use serde_json::{Value, json};

use crate::model::Labels;
use crate::rules::Service;
use crate::target::kubernetes::{Kind, LONGEST_LABEL, is_dns_label};
use crate::version::sha256_hex;

/// `kubectl apply` copies an object's JSON into an annotation, and annotations hold 256 KiB. This
/// leaves room for the metadata, and is under half of what either operator takes.
pub const APPLIED_BYTES: usize = 240 << 10;

impl Kind {
    /// An object without its content. `part` counts from 1.
    pub fn object(self, service: Service<'_>, part: usize) -> Value {
        let (deployment, id) = (&service.ruler.deployment, identifier(service));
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
    if is_dns_label(&plain) && service.ruler.series_labels.is_empty() {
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
