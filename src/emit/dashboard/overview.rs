//! The first row: every SLO and group in one table, and what is not measured.

use serde_json::{Map, Value, json};

use super::grid::Grid;
use super::panel::{self, Query, ref_id, thresholds};
use super::selected;
use crate::emit::markdown::text;
use crate::emit::prose;
use crate::promql::{Expr, aggregate, or_all};
use crate::rules::{Service, names};

pub fn add(grid: &mut Grid, service: Service<'_>, group_labels: &[&str]) {
    grid.row("overview", "Overview");
    let spec = service.spec;
    if service.measured().next().is_some() {
        grid.add(24, (4 + 2 * spec.slos.len().min(5)) as u32, table(service, group_labels));
        let versions = aggregate("max", &["version"], service.recorded(names::INFO).instant());
        let about = format!(
            "Which version of the rules was running. This dashboard is of version {}.",
            *spec.version
        );
        grid.add(
            8,
            5,
            panel::timeseries(
                "Deployed version",
                &about,
                "none",
                [Query::new(versions, "{{version}}")],
            ),
        );
    }
    let unmeasured = spec
        .slos
        .iter()
        .filter_map(|slo| Some(format!("- **{}**: {}", text(&slo.name), prose::gap(slo, text)?)));
    let limitations = spec.limitations.iter().map(|limitation| format!("- {}", text(limitation)));
    let gaps: Vec<String> = unmeasured.chain(limitations).collect();
    if !gaps.is_empty() {
        grid.add(16, 5, panel::text("Gaps", &gaps.join("\n")));
    }
}

fn table(service: Service<'_>, group_labels: &[&str]) -> Value {
    let keys = [&[names::SLO], group_labels].concat();
    // `max` counts a series once when two replicas of the ruler have both recorded it.
    let figure = |name: &str| {
        let narrowed = service.recorded(name).with(&selected(group_labels)).instant();
        let unnarrowed = group_labels.iter().map(|label| {
            service.recorded(name).with(&[crate::promql::Matcher::equal(*label, "")]).instant()
        });
        aggregate("max", &keys, or_all(unnarrowed).into_iter().fold(narrowed, Expr::or))
    };
    // An SLO with no data still gets a row, from its target.
    let target = aggregate("max", &[names::SLO], service.recorded(names::TARGET).instant());
    let targets = (figure(names::EVENTS) * 0.0 + target.clone())
        .on(&[names::SLO])
        .group_left()
        .or(target)
        .on(&[names::SLO]);
    let columns = [
        ("Target", "percentunit", 3, targets),
        ("Compliance", "percentunit", 3, figure(names::COMPLIANCE)),
        ("Budget left", "percentunit", 1, figure(names::BUDGET_REMAINING)),
        ("Events", "locale", 0, figure(names::EVENTS).then("round")),
        ("Bad events", "locale", 0, figure(names::BAD_EVENTS).then("round")),
        ("Coverage", "percentunit", 0, figure(names::COVERAGE)),
    ];

    let mut renames = Map::from_iter([(names::SLO.to_owned(), json!("SLO"))]);
    renames.extend(
        columns
            .iter()
            .enumerate()
            .map(|(index, column)| (format!("Value #{}", ref_id(index)), json!(column.0))),
    );
    let overrides = columns.iter().map(|(title, unit, decimals, _)| {
        let mut properties = vec![
            json!({"id": "unit", "value": unit}),
            json!({"id": "decimals", "value": decimals}),
        ];
        if *title == "Budget left" {
            properties.push(json!({"id": "thresholds", "value": budget_colors()}));
            properties.push(json!({"id": "custom.cellOptions", "value": {"type": "color-text"}}));
        }
        json!({"matcher": {"id": "byName", "options": title}, "properties": properties})
    });
    let overrides: Value = overrides.collect();

    let about = "Each SLO and group over its window. Low coverage means that the figures rest on only part of it.";
    let mut table = panel::table(
        "All SLOs",
        about,
        columns.into_iter().map(|(title, _, _, expr)| Query::new(expr, title)),
    );
    table["fieldConfig"]["overrides"] = overrides;
    // An empty group cell only means that the SLO is not grouped by that label.
    let blank = group_labels.iter().map(|label| json!({"matcher": {"id": "byName", "options": label}, "properties": [{"id": "noValue", "value": "-"}, {"id": "mappings", "value": []}]}));
    table["fieldConfig"]["overrides"]
        .as_array_mut()
        .into_iter()
        .for_each(|overrides| overrides.extend(blank.clone()));
    table["transformations"] = json!([
        {"id": "merge", "options": {}},
        {"id": "organize", "options": {"excludeByName": {"Time": true}, "renameByName": renames}},
    ]);
    table
}

pub fn budget_colors() -> Value {
    thresholds("red", &[(0.0, "orange"), (0.25, "green")])
}
