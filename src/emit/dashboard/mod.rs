//! The Grafana dashboard: an overview, then a row for each SLO.

mod grid;
mod overview;
mod panel;
mod slo_row;
mod triage;

use std::collections::BTreeSet;

use grid::Grid;
use panel::{Query, datasource};
use serde_json::{Value, json};

use super::header::Header;
use crate::model::{Panel, names};
use crate::promql::{Dialect, Expr, Lookback, MatchOp, Matcher, aggregate};
use crate::rules::Service;
use crate::version::sha256_hex;

/// The oldest format that has all that is used here. Later Grafana versions migrate it.
const SCHEMA_VERSION: u32 = 36;
const NEVER_ALERTS: &str = "Helps to explain a burn. It never alerts.";
const RATE_INTERVAL: Lookback = Lookback::Variable("$__rate_interval");

pub fn render(service: Service<'_>, header: &Header) -> String {
    let spec = service.spec;
    let group_labels: BTreeSet<&str> = service.measured().flat_map(|context| context.by).collect();
    let group_labels: Vec<&str> = group_labels.into_iter().collect();

    let mut grid = Grid::default();
    overview::add(&mut grid, service, &group_labels);
    for slo in &spec.slos {
        slo_row::add(&mut grid, service, slo);
    }
    triage::add(&mut grid, service);
    if !spec.diagnostics.is_empty() {
        grid.row("diagnostics", "Diagnostics");
        add_diagnostics(&mut grid, &spec.diagnostics, |query| {
            query.filled(RATE_INTERVAL, &[], &service.ruler.selector)
        });
    }

    let source = json!({"type": "datasource", "name": "datasource", "label": "Data source", "query": "prometheus"});
    let variables =
        [source].into_iter().chain(group_labels.iter().map(|label| group_variable(service, label)));
    let environment: String =
        service.ruler.series_labels.values().map(|value| format!(" ({value})")).collect();
    let mut dashboard = json!({
        "description": header.to_string(),
        "uid": uid(service),
        "title": format!("{} SLOs{environment}", *spec.service),
        "tags": ["slo", "slocc"],
        "editable": false,
        "graphTooltip": 1,
        "schemaVersion": SCHEMA_VERSION,
        "time": {"from": "now-7d", "to": "now"},
        "timezone": "utc",
        "templating": {"list": variables.collect::<Value>()},
        "annotations": {"list": service.measured().next().map(|_| version_marker(service)).into_iter().collect::<Value>()},
    });
    // `json!` would copy them.
    dashboard["panels"] = grid.into_panels().into();
    serde_json::to_string_pretty(&dashboard).expect("JSON values always serialise") + "\n"
}

/// At most 40 safe characters. The hash keeps long or similar names apart, and no release changes it.
fn uid(service: Service<'_>) -> String {
    let readable: String = service.spec.service.replace('.', "-").chars().take(27).collect();
    format!("slo-{readable}-{}", &sha256_hex(service.recorded("").to_string().as_bytes())[..8])
}

fn variable_name(label: &str) -> String {
    if label == "datasource" { "datasource_label".into() } else { label.into() }
}

/// Matchers for the groups that the viewer has selected.
fn selected(labels: &[&str]) -> Vec<Matcher> {
    labels
        .iter()
        .map(|label| Matcher::new(*label, MatchOp::Variable, variable_name(label)))
        .collect()
}

fn group_variable(service: Service<'_>, label: &str) -> Value {
    let series = service.recorded(names::EVENTS_RATE).instant().pretty(Dialect::Grafana);
    json!({
        "type": "query",
        "name": variable_name(label),
        "label": label,
        "datasource": datasource(),
        "query": format!("label_values({series}, {label})"),
        "refresh": 2,
        "sort": 1,
        "multi": true,
        "includeAll": true,
        // Unlike the list of values, this also matches series without the label.
        "allValue": ".*",
        "current": {"selected": true, "text": "All", "value": "$__all"},
    })
}

fn version_marker(service: Service<'_>) -> Value {
    let info = service.recorded(names::INFO);
    let versions = |series| aggregate("max", &["version", "fingerprint"], series);
    let is_new = versions(info.clone().instant())
        .unless(versions(info.offset(Lookback::Variable("$__interval"))));
    json!({"name": "Version changes", "datasource": datasource(), "enable": true, "iconColor": "purple", "expr": is_new.pretty(Dialect::Grafana)})
}

fn add_diagnostics(grid: &mut Grid, panels: &[Panel], fill: impl Fn(&Expr) -> Expr) {
    for written in panels {
        let queries = written.queries.iter().map(|query| Query::new(fill(query), "__auto"));
        let about = written
            .description
            .as_deref()
            .map_or_else(|| NEVER_ALERTS.into(), super::markdown::text);
        grid.add(
            8,
            8,
            panel::timeseries(
                &written.title,
                &about,
                written.unit.as_deref().unwrap_or("short"),
                queries,
            ),
        );
    }
}
