//! Grafana's panel types, by its 11.6 and 12 schemas. They require a stat's `percentChangeColorMode`,
//! which 10.4's does not know, and they accept no field override that is of any use.

use serde_json::{Value, json};

use crate::promql::{Dialect, Expr};

/// Grafana treats the first threshold as minus infinity; its older schemas refuse `null` there.
const LOWEST: f64 = -1e9;

pub struct Query {
    expr: Expr,
    legend: String,
}

impl Query {
    pub fn new(expr: Expr, legend: impl Into<String>) -> Self {
        Self { expr, legend: legend.into() }
    }
}

pub fn datasource() -> Value {
    json!({"type": "prometheus", "uid": "${datasource}"})
}

/// Grafana has no escape for `$name` or `[[name]]`. An invisible word joiner breaks the pattern.
pub fn literal(text: &str) -> String {
    let mut safe = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        safe.push(character);
        if matches!((character, characters.peek()), ('$', Some('a'..='z' | 'A'..='Z' | '_' | '{')) | ('[', Some('[')))
        {
            safe.push('\u{2060}');
        }
    }
    safe
}

/// `base` applies below the first of `steps`.
pub fn thresholds(base: &str, steps: &[(f64, &str)]) -> Value {
    let steps = [(LOWEST, base)].into_iter().chain(steps.iter().copied());
    json!({"mode": "absolute", "steps": steps.map(|(value, color)| json!({"value": value, "color": color})).collect::<Value>()})
}

/// A, B, … Z, A1, B1, …
pub fn ref_id(index: usize) -> String {
    let letter = char::from(b'A' + (index % 26) as u8);
    if index < 26 { letter.into() } else { format!("{letter}{}", index / 26) }
}

/// `is_instant` shows the present only, so that an old healthy value cannot stand in for no data.
fn panel(
    kind: &str,
    title: &str,
    about: &str,
    unit: &str,
    is_instant: bool,
    queries: impl IntoIterator<Item = Query>,
) -> Value {
    let target = |(index, query): (usize, Query)| {
        json!({
            "refId": ref_id(index),
            "datasource": datasource(),
            "expr": query.expr.pretty(Dialect::Grafana),
            "legendFormat": query.legend,
            "instant": is_instant,
            "range": !is_instant,
            "format": if kind == "table" { "table" } else { "time_series" },
        })
    };
    let no_data = json!({"type": "special", "options": {"match": "null+nan", "result": {"text": "No data", "color": "gray"}}});
    json!({
        "type": kind,
        "title": literal(title),
        "description": literal(about),
        "datasource": datasource(),
        "targets": queries.into_iter().enumerate().map(target).collect::<Value>(),
        "fieldConfig": {"defaults": {"unit": unit, "noValue": "No data", "mappings": [no_data]}, "overrides": []},
    })
}

pub fn stat(
    title: &str,
    about: &str,
    unit: &str,
    decimals: u32,
    colors: Value,
    queries: impl IntoIterator<Item = Query>,
) -> Value {
    let mut stat = panel("stat", title, about, unit, true, queries);
    stat["fieldConfig"]["defaults"]["decimals"] = decimals.into();
    stat["fieldConfig"]["defaults"]["thresholds"] = colors;
    stat["options"] = json!({
        "graphMode": "none",
        "colorMode": "value",
        "justifyMode": "auto",
        "textMode": "value_and_name",
        "wideLayout": true,
        "orientation": "auto",
        "showPercentChange": false,
        "percentChangeColorMode": "standard",
        "reduceOptions": {"calcs": ["last"], "values": false},
    });
    stat
}

pub fn timeseries(
    title: &str,
    about: &str,
    unit: &str,
    queries: impl IntoIterator<Item = Query>,
) -> Value {
    let mut series = panel("timeseries", title, about, unit, false, queries);
    series["fieldConfig"]["defaults"]["custom"] =
        json!({"spanNulls": false, "showPoints": "never"});
    series["options"] = json!({
        "legend": {"displayMode": "list", "placement": "bottom", "showLegend": true, "calcs": []},
        "tooltip": {"mode": "multi", "sort": "desc"},
    });
    series
}

/// Draws a dashed line at `value`, and keeps it in view.
pub fn with_line(mut series: Value, value: f64) -> Value {
    let defaults = &mut series["fieldConfig"]["defaults"];
    defaults["thresholds"] = thresholds("transparent", &[(value, "red")]);
    defaults["custom"]["thresholdsStyle"] = json!({"mode": "dashed"});
    defaults["custom"]["axisSoftMin"] = 0.into();
    defaults["custom"]["axisSoftMax"] = value.max(1.0).into();
    series
}

pub fn table(title: &str, about: &str, queries: impl IntoIterator<Item = Query>) -> Value {
    let mut table = panel("table", title, about, "short", true, queries);
    table["options"] = json!({"frameIndex": 0, "showHeader": true});
    table
}

pub fn text(title: &str, markdown: &str) -> Value {
    json!({"type": "text", "title": literal(title), "options": {"mode": "markdown", "content": literal(markdown)}})
}
