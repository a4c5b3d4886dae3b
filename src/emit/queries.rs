//! Writes each SLO's queries over raw metrics, which work before any rule is loaded.

use serde::Serialize;
use serde_json::{Map, Value};

use super::header::Header;
use super::prose;
use super::yaml::to_yaml;
use crate::promql::{Dialect, Expr};
use crate::rules::ServiceRules;
use crate::units::percent;

const GUIDE: &str = "\
# These queries are estimates. They read raw metrics, so they work before any rule is loaded, but
# `increase` and `rate` miss events where a series starts, ends or has a gap. The recorded series
# are exact and cheaper. threshold_fraction is the good share of the last five minutes.";

#[derive(Serialize)]
struct QueryFile<'a> {
    service: &'a str,
    version: &'a str,
    fingerprint: &'a str,
    slos: Vec<SloQueries<'a>>,
}

#[derive(Serialize)]
struct SloQueries<'a> {
    name: &'a str,
    target: String,
    window: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    queries: Option<Map<String, Value>>,
    /// Why there are no queries.
    #[serde(skip_serializing_if = "Option::is_none")]
    gap: Option<String>,
}

pub fn render(rules: &ServiceRules<'_>, header: &Header) -> String {
    let printed = |(name, expr): (String, Expr)| (name, expr.pretty(Dialect::Prometheus).into());
    let slos = rules.by_slo().map(|(slo, measured)| SloQueries {
        name: &slo.name,
        target: percent(*slo.target),
        window: slo.window.to_string(),
        queries: measured.map(|rules| rules.raw_queries().into_iter().map(printed).collect()),
        gap: prose::gap(slo, str::to_owned),
    });
    let Header { service, version, fingerprint, .. } = header;
    let file = QueryFile { service, version, fingerprint, slos: slos.collect() };
    format!("# {header}\n{GUIDE}\n{}", to_yaml(&file))
}
