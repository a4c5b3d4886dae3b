//! This module gives a range to imported queries that have none. It guesses whether they read
//! counters or gauges, and takes a rate or a mean over the window accordingly.

use super::query::averaged;
use crate::interop::Notes;
use crate::interop::shape::result_labels;
use crate::promql::{Expr, Lookback, call};

/// Words in the names of well-known gauges.
const GAUGE_WORDS: [&str; 8] =
    ["up", "probe", "replicas", "ready", "available", "healthy", "ratio", "rate"];

fn has_name(query: &Expr, test: fn(&str) -> bool) -> bool {
    query.any(&|expr| expr.selector().and_then(|it| it.metric.as_deref()).is_some_and(test))
}

fn is_counter_name(name: &str) -> bool {
    ["_total", "_bucket", "_count"].iter().any(|end| name.ends_with(end))
}

/// Whether a rate of it would mean nothing, whatever the source declares.
fn cannot_be_counter(query: &Expr) -> bool {
    has_name(query, |name| {
        let operation = name.rsplit_once(':').map_or("", |(_, operation)| operation);
        matches!(name, "up" | "probe_success")
            || operation.split('_').any(|word| {
                ["rate", "irate", "increase", "ratio"].iter().any(|it| word.starts_with(it))
            })
    }) || query.any(&|expr| {
        // MetricsQL takes a rate without a range.
        matches!(expr, Expr::Aggregate { op: "count", .. } | Expr::Call("rate" | "increase", _))
    })
}

fn seems_gauge(query: &Expr) -> bool {
    has_name(query, |name| name.split(['_', ':']).any(|word| GAUGE_WORDS.contains(&word)))
        || query.any(&|expr| matches!(expr, Expr::Binary(binary) if binary.op.is_comparison()))
}

/// Gives both queries of a ratio a range of `{{window}}`. `declared` is whether the source calls
/// them counters. One guess covers both, since a rate divided by a mean would make no sense.
pub fn counts(queries: [Expr; 2], declared: Option<bool>, notes: &mut Notes) -> [Expr; 2] {
    let is_constant = |query: &Expr| !query.any(&|expr| expr.selector().is_some());
    let bare: Vec<&Expr> = queries.iter().filter(|query| !query.uses_window()).collect();
    if bare.is_empty() {
        return queries;
    }
    let is_named = bare.iter().any(|query| has_name(query, is_counter_name));
    let are_counters = match declared {
        _ if bare.iter().copied().any(cannot_be_counter) => false,
        _ if bare.iter().copied().all(is_constant) => false,
        Some(declared) => declared || is_named,
        None => is_named || !bare.iter().copied().any(seems_gauge),
    };
    if declared.map_or(!(are_counters && is_named), |declared| declared != are_counters) {
        let kind = if are_counters { "counters" } else { "gauges" };
        notes.add("query", format!("The queries have no range, and by their look are read as {kind}. Check that they are."));
    }
    queries.map(|query| match query.uses_window() {
        true => query,
        false if are_counters && !is_constant(&query) => summed(rates(query)),
        false => summed(averaged(query)),
    })
}

/// Gives a query for a share a range of `{{window}}`.
pub fn share(query: Expr, notes: &mut Notes) -> Expr {
    if query.uses_window() {
        return query;
    }
    let has_other = has_name(&query, |name| !is_counter_name(name));
    if has_other || !has_name(&query, is_counter_name) || cannot_be_counter(&query) {
        return averaged(query);
    }
    notes.add("query", "The query has no range, and by its names is of counters, so their rates are taken. As written, it gave the ratio since each process started.");
    rates(query)
}

fn rates(mut query: Expr) -> Expr {
    query.rewrite(&mut |expr| {
        if let Expr::Instant(selector, shift) = expr {
            *expr = call("rate", [Expr::Range(selector.clone(), Lookback::Window, shift.clone())]);
        }
    });
    query
}

fn summed(query: Expr) -> Expr {
    if result_labels(&query).is_some() { query } else { query.sum_by(&[""; 0]) }
}
