//! Wraps a dashboard for the way in which it reaches Grafana: as a file, or in a Kubernetes object.

use serde_json::{Value, json};

use super::header::Header;
use super::yaml::to_yaml;
use super::{Part, dashboard};
use crate::emit::kubernetes::{APPLIED_BYTES, Owner, applied_bytes};
use crate::model::Labels;
use crate::rules::ServiceRules;
use crate::target::kubernetes::{CONFIG_MAP, GRAFANA_DASHBOARD};
use crate::target::{DashboardFormat, RulerSettings};

/// Grafana reads only YAML from here, so the one generated folder can be mounted at it.
const DEFAULT_PATH: &str = "/etc/grafana/provisioning/dashboards";

pub(super) fn render(rules: &ServiceRules<'_>, header: &Header) -> Vec<Part> {
    wrapped(dashboard::render(rules, header), &Owner::of(rules.service), header)
}

pub(super) fn render_overview(ruler: &RulerSettings) -> Vec<Part> {
    let (owner, header) = (Owner::shared(ruler), Header::shared());
    wrapped(dashboard::all_services::render(ruler, &owner.id, &header), &owner, &header)
}

fn wrapped(json: String, owner: &Owner<'_>, header: &Header) -> Vec<Part> {
    let yaml = |content: Value| ("yaml", format!("# {header}\n{}", to_yaml(&content)));
    match owner.deployment.dashboards.format {
        DashboardFormat::Json => vec![("json", json)],
        DashboardFormat::Provisioning => {
            vec![("json", json), yaml(provider(owner, &header.service))]
        }
        DashboardFormat::ConfigMap => vec![yaml(config_map(owner, embedded(json)))],
        DashboardFormat::GrafanaOperator => vec![yaml(operator_object(owner, embedded(json)))],
    }
}

/// What the dashboard adds to an object's size.
pub fn embedded_bytes(rules: &ServiceRules<'_>) -> usize {
    applied_bytes(&embedded(dashboard::render(rules, &Header::new(rules.service, ""))))
}

/// Indentation makes small diffs, and is given up only for room.
fn embedded(json: String) -> String {
    if applied_bytes(&json) <= APPLIED_BYTES {
        return json;
    }
    serde_json::from_str::<Value>(&json).map_or(json, |dashboard| dashboard.to_string())
}

fn selector(owner: &Owner<'_>, name: &str, value: &str) -> Labels {
    let chosen = owner.deployment.dashboards.selector.clone();
    chosen.unwrap_or_else(|| Labels::from([(name.to_owned(), value.to_owned())]))
}

/// The path is one file, so that each service's provider answers for its own dashboard alone.
fn provider(owner: &Owner<'_>, file_stem: &str) -> Value {
    let settings = &owner.deployment.dashboards;
    let directory = settings.path.as_deref().unwrap_or(DEFAULT_PATH).trim_end_matches('/');
    let path = format!("{directory}/{file_stem}.json");
    let mut provider = json!({"name": owner.id, "type": "file"});
    if let Some(folder) = &settings.folder {
        // Grafana expands environment variables in these files.
        provider["folder"] = json!(folder.replace('$', "$$"));
    }
    provider["options"] = json!({"path": path});
    json!({"apiVersion": 1, "providers": [provider]})
}

fn config_map(owner: &Owner<'_>, dashboard: String) -> Value {
    let mut object = CONFIG_MAP.object(owner, 1);
    for (name, value) in selector(owner, "grafana_dashboard", "1") {
        object["metadata"]["labels"][name] = json!(value);
    }
    if let Some(folder) = &owner.deployment.dashboards.folder {
        object["metadata"]["annotations"]["grafana_folder"] = json!(folder);
    }
    // The sidecar writes every ConfigMap's files into one folder.
    object["data"] = json!({format!("{}.json", owner.id): dashboard});
    object
}

fn operator_object(owner: &Owner<'_>, dashboard: String) -> Value {
    let mut object = GRAFANA_DASHBOARD.object(owner, 1);
    let grafana = selector(owner, "dashboards", "grafana");
    object["spec"] = json!({"instanceSelector": {"matchLabels": grafana}});
    if let Some(folder) = &owner.deployment.dashboards.folder {
        object["spec"]["folder"] = json!(folder);
    }
    object["spec"]["json"] = json!(dashboard);
    object
}
