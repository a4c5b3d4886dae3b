//! Other tools' queries as expressions over `{{window}}`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::item::{Item, Read};
use crate::budget::{BASE_WINDOW, STEP};
use crate::interop::Notes;
use crate::interop::shape::operands;
use crate::promql::{BinaryOp, Expr, Lookback, Shift, call, parse_metricsql, parse_query};
use crate::units::Duration;

/// A divisor this small only stands in for zero.
const NEGLIGIBLE: f64 = 1e-6;

pub fn parse(item: Item<'_>) -> Read<Expr> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\{\{-?\s*\.?[Ww]indow\s*-?\}\}|(\[)\s*\$\{?(?:__rate_interval|__interval|__range|window)\}?";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let text = PLACEHOLDER.replace_all(item.text()?, "${1}{{window}}");
    parse_query(&text).or_else(|problem| match parse_metricsql(&text) {
        Ok(query) if item.allows_metricsql => Ok(query),
        Ok(query) if query.has_metricsql_words() => Err(item.refusal(
            "this query is MetricsQL, which only VictoriaMetrics runs",
            "import it with `--metricsql`, and build with `--target victoriametrics`",
        )),
        _ => Err(item.refusal(problem.message, problem.help)),
    })
}

fn fixed_ranges(query: &Expr) -> BTreeSet<Duration> {
    let mut ranges: BTreeSet<Duration> =
        query.children().into_iter().flat_map(fixed_ranges).collect();
    if let Expr::Range(_, Lookback::Fixed(range), _)
    | Expr::Subquery { range: Lookback::Fixed(range), .. } = query
    {
        ranges.insert(*range);
    }
    ranges
}

pub fn with_window_for(length: Duration, mut query: Expr) -> Expr {
    query.rewrite(&mut |expr| {
        if let Expr::Range(_, range, _) | Expr::Subquery { range, .. } = expr
            && *range == Lookback::Fixed(length)
        {
            *range = Lookback::Window;
        }
    });
    query
}

/// Reads a query that need not use a placeholder: its fixed range becomes the window, and one with
/// no range at all goes to `without_range`.
pub fn windowed(
    item: Item<'_>,
    notes: &mut Notes,
    without_range: impl FnOnce(Expr, &mut Notes) -> Expr,
) -> Read<Expr> {
    let query = parse(item)?;
    let ranges = fixed_ranges(&query);
    match ranges.first() {
        _ if query.uses_window() => Ok(query),
        None => Ok(without_range(query, notes)),
        _ if ranges.contains(&BASE_WINDOW) => Ok(with_window_for(BASE_WINDOW, query)),
        Some(range) if ranges.len() == 1 => {
            let message = format!(
                "The query's range of {range} became `{{{{window}}}}`: rates are taken over {BASE_WINDOW}, and longer windows are summed from them."
            );
            notes.add("query", message);
            Ok(with_window_for(*range, query))
        }
        Some(_) => Err(item.refusal(
            "this query has ranges of several lengths, so its window cannot be told",
            "write `{{.window}}` for the one that is the window",
        )),
    }
}

/// `function(query[{{window}}:step])`.
pub fn sampled(function: &'static str, query: Expr, step: Duration) -> Expr {
    let (range, step, shift) = (Lookback::Window, Some(step.into()), Shift::default());
    call(function, [Expr::Subquery { inner: Box::new(query), range, step, shift }])
}

/// The mean of a gauge over the window.
pub fn averaged(query: Expr) -> Expr {
    match query {
        Expr::Instant(selector, shift) => {
            call("avg_over_time", [Expr::Range(selector, Lookback::Window, shift)])
        }
        query => sampled("avg_over_time", query, STEP),
    }
}

/// `query` without its guards against missing series and division by zero, which the rules have
/// built in. `or vector(n)` is a guard where `is_filler(n)`.
pub fn unguarded(query: &Expr, is_filler: fn(f64) -> bool) -> &Expr {
    let is_zero = |expr: &Expr| *expr == Expr::Number(0.0);
    let fills = |expr: &Expr| match (expr, operands(expr, BinaryOp::Mul)) {
        (Expr::Call("vector", args), _) => matches!(args[..], [Expr::Number(n)] if is_filler(n)),
        (_, Some((left, right))) => is_filler(0.0) && (is_zero(left) || is_zero(right)),
        _ => false,
    };
    let inner = match query {
        Expr::Binary(binary) if binary.op == BinaryOp::Or && fills(&binary.right) => &binary.left,
        Expr::Call("clamp_min", args) => match &args[..] {
            [inner, Expr::Number(least)] if (0.0..=NEGLIGIBLE).contains(least) => inner,
            _ => return query,
        },
        _ => {
            let filters = [BinaryOp::Gt, BinaryOp::Ge, BinaryOp::Ne].into_iter();
            match filters.filter_map(|op| operands(query, op)).find(|(_, right)| is_zero(right)) {
                Some((inner, _)) => inner,
                None => return query,
            }
        }
    };
    unguarded(inner, is_filler)
}
