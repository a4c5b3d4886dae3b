//! Wraps a dashboard for the way in which it reaches Grafana: as a file, or in a Kubernetes object.

use serde_json::{Value, json};

use super::header::Header;
use super::yaml::to_yaml;
use super::{Part, dashboard};
use crate::emit::kubernetes::{APPLIED_BYTES, applied_bytes, identifier};
use crate::model::Labels;
use crate::rules::{Service, ServiceRules};
use crate::target::DashboardFormat;
use crate::target::kubernetes::{CONFIG_MAP, GRAFANA_DASHBOARD};

/// Grafana reads only YAML from here, so the one generated folder can be mounted at it.
const DEFAULT_PATH: &str = "/etc/grafana/provisioning/dashboards";

pub(super) fn render(rules: &ServiceRules<'_>, header: &Header) -> Vec<Part> {
    let (service, json) = (rules.service, dashboard::render(rules, header));
    let yaml = |content: Value| ("yaml", format!("# {header}\n{}", to_yaml(&content)));
    match service.ruler.deployment.dashboards.format {
        DashboardFormat::Json => vec![("json", json)],
        DashboardFormat::Provisioning => vec![("json", json), yaml(provider(service))],
        DashboardFormat::ConfigMap => vec![yaml(config_map(service, embedded(json)))],
        DashboardFormat::GrafanaOperator => vec![yaml(operator_object(service, embedded(json)))],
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

fn selector(service: Service<'_>, name: &str, value: &str) -> Labels {
    let chosen = service.ruler.deployment.dashboards.selector.clone();
    chosen.unwrap_or_else(|| Labels::from([(name.to_owned(), value.to_owned())]))
}

/// The path is one file, so that each service's provider answers for its own dashboard alone.
fn provider(service: Service<'_>) -> Value {
    let settings = &service.ruler.deployment.dashboards;
    let directory = settings.path.as_deref().unwrap_or(DEFAULT_PATH).trim_end_matches('/');
    let path = format!("{directory}/{}.json", *service.spec.service);
    let mut provider = json!({"name": identifier(service), "type": "file"});
    if let Some(folder) = &settings.folder {
        // Grafana expands environment variables in these files.
        provider["folder"] = json!(folder.replace('$', "$$"));
    }
    provider["options"] = json!({"path": path});
    json!({"apiVersion": 1, "providers": [provider]})
}

fn config_map(service: Service<'_>, dashboard: String) -> Value {
    let mut object = CONFIG_MAP.object(service, 1);
    for (name, value) in selector(service, "grafana_dashboard", "1") {
        object["metadata"]["labels"][name] = json!(value);
    }
    if let Some(folder) = &service.ruler.deployment.dashboards.folder {
        object["metadata"]["annotations"]["grafana_folder"] = json!(folder);
    }
    // The sidecar writes every ConfigMap's files into one folder.
    object["data"] = json!({format!("{}.json", identifier(service)): dashboard});
    object
}

fn operator_object(service: Service<'_>, dashboard: String) -> Value {
    let mut object = GRAFANA_DASHBOARD.object(service, 1);
    let grafana = selector(service, "dashboards", "grafana");
    object["spec"] = json!({"instanceSelector": {"matchLabels": grafana}});
    if let Some(folder) = &service.ruler.deployment.dashboards.folder {
        object["spec"]["folder"] = json!(folder);
    }
    object["spec"]["json"] = json!(dashboard);
    object
}
