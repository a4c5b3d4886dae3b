//! The spec that `slocc init` writes.

use serde_json::json;

use super::yaml::to_yaml;
use crate::spec::API_VERSION;

pub fn render(service: &str, owner: &str) -> String {
    let identity = to_yaml(
        &json!({"apiVersion": API_VERSION, "service": service, "version": "1.0.0", "owner": owner}),
    );
    format!("{identity}{}", include_str!("../../templates/starter.yaml"))
}
