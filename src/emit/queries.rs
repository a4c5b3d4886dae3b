//! Queries over raw metrics, to paste anywhere.

use serde_json::{Map, Value, json};

use super::header::Header;
use super::prose;
use super::yaml::to_yaml;
use crate::model::Slo;
use crate::promql::Dialect;
use crate::rules::Service;
use crate::units::percent;

const GUIDE: &str = "\
# These queries are estimates. They read raw metrics, so they work before any rule is loaded, but
# `increase` and `rate` miss events where a series starts, ends or has a gap. The recorded series
# are exact and cheaper. threshold_fraction is the good share of the last five minutes.";

pub fn render(service: Service<'_>, header: &Header) -> String {
    let entry = |slo: &Slo| {
        let mut entry = json!({"name": *slo.name, "target": percent(*slo.target), "window": slo.window.to_string()});
        match service.context(slo) {
            Some(context) => {
                let queries = context
                    .raw_queries()
                    .into_iter()
                    .map(|(name, expr)| (name, expr.pretty(Dialect::Prometheus).into()));
                entry["queries"] = Value::Object(queries.collect::<Map<_, _>>());
            }
            None => entry["gap"] = prose::gap(slo, str::to_owned).into(),
        }
        entry
    };
    let slos: Vec<Value> = service.spec.slos.iter().map(entry).collect();
    let file = json!({"service": header.service, "version": header.version, "fingerprint": header.fingerprint, "slos": slos});
    format!("# {header}\n{GUIDE}\n{}", to_yaml(&file))
}
