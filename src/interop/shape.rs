//! These functions infer facts about a query's result without running it, such as its labels and
//! whether it is a rate or a count. Import and export both use them.

use std::collections::BTreeSet;

use crate::promql::{BinaryOp, Expr, LabelList, Lookback, Many};

/// Functions whose result grows with their range.
const COUNTING: [&str; 6] =
    ["increase", "delta", "changes", "resets", "count_over_time", "sum_over_time"];

/// The operands of `op`, where they are matched on all their labels.
pub fn operands(expr: &Expr, op: BinaryOp) -> Option<(&Expr, &Expr)> {
    match expr {
        Expr::Binary(binary) if binary.op == op && binary.matching.is_none() => {
            (!binary.returns_bool).then_some((&binary.left, &binary.right))
        }
        _ => None,
    }
}

/// The labels of the result, or `None` where they depend on the data.
pub fn result_labels(expr: &Expr) -> Option<BTreeSet<String>> {
    let mut labels = possible_labels(expr)?;
    labels.retain(|label| expr.may_carry(label));
    Some(labels)
}

fn possible_labels(expr: &Expr) -> Option<BTreeSet<String>> {
    let of_all = |operands: &[&Expr]| {
        let labels: Option<Vec<_>> = operands.iter().copied().map(possible_labels).collect();
        Some(labels?.into_iter().flatten().collect::<BTreeSet<String>>())
    };
    let with = |labels: Option<BTreeSet<String>>, more: &[String]| {
        Some(labels?.into_iter().chain(more.iter().cloned()).collect())
    };
    match expr {
        _ if expr.is_scalar() => Some(BTreeSet::new()),
        Expr::Instant(..) | Expr::Range(..) => None,
        Expr::Aggregate { op, grouping: LabelList::Only(labels), .. }
            if !matches!(*op, "topk" | "bottomk") =>
        {
            Some(labels.iter().cloned().collect())
        }
        Expr::Call("label_replace" | "label_join", args) => match &args[..] {
            [inner, Expr::Text(label), ..] => with(of_all(&[inner]), std::slice::from_ref(label)),
            _ => None,
        },
        // Histogram functions merge the buckets, so the bucket labels are gone.
        Expr::Call(name, _) if name.starts_with("histogram_") => {
            of_all(&expr.children()).map(|labels| {
                labels.into_iter().filter(|label| label != "le" && label != "vmrange").collect()
            })
        }
        Expr::Binary(binary) => match (&binary.many, &binary.matching) {
            _ if binary.op == BinaryOp::Or || binary.left.is_scalar() => of_all(&expr.children()),
            (Some(Many::Left(copied)), _) => with(of_all(&[&binary.left]), copied),
            (Some(Many::Right(copied)), _) => with(of_all(&[&binary.right]), copied),
            (None, Some(LabelList::Only(on))) if !binary.op.is_set() => with(of_all(&[]), on),
            (None, _) => of_all(&[&binary.left]),
        },
        _ => of_all(&expr.children()),
    }
}

/// The function that `expr` applies over `{{window}}`.
pub fn windowed_function(expr: &Expr) -> Option<&'static str> {
    let Expr::Call(name, args) = expr else { return None };
    let is_window = |arg: &Expr| {
        matches!(
            arg,
            Expr::Range(_, Lookback::Window, _) | Expr::Subquery { range: Lookback::Window, .. }
        )
    };
    args.iter().any(is_window).then_some(name)
}

pub fn is_counting(function: &str) -> bool {
    COUNTING.contains(&function)
}

/// How the result scales with the window's length, as an exponent: 0 for a rate and 1 for a count.
/// It is `None` for a constant.
pub fn growth(expr: &Expr) -> Option<i32> {
    if let Some(function) = windowed_function(expr) {
        return Some(is_counting(function).into());
    }
    match expr {
        Expr::Aggregate { op: "count" | "group" | "count_values", .. }
        | Expr::Call("histogram_fraction" | "histogram_quantile", _) => Some(0),
        Expr::Binary(binary) => {
            let (left, right) = (growth(&binary.left), growth(&binary.right));
            match binary.op {
                _ if binary.returns_bool => Some(0),
                BinaryOp::Mul => Some(left.unwrap_or(0) + right.unwrap_or(0)),
                BinaryOp::Div => Some(left.unwrap_or(0) - right.unwrap_or(0)),
                BinaryOp::And | BinaryOp::Unless => left,
                _ => left.or(right),
            }
        }
        _ => expr.children().into_iter().find_map(growth),
    }
}

/// Whether its value over a long window follows from its values over the short ones inside it.
pub fn is_additive(expr: &Expr) -> bool {
    match expr {
        Expr::Aggregate { op: "sum", args, .. } | Expr::Call("histogram_count", args) => {
            args.iter().all(is_additive)
        }
        Expr::Call("vector", args) => args[..] == [Expr::Number(0.0)],
        Expr::Binary(binary) => {
            matches!(binary.op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or)
                && is_additive(&binary.left)
                && is_additive(&binary.right)
        }
        _ => matches!(
            windowed_function(expr),
            Some("rate" | "increase" | "sum_over_time" | "count_over_time")
        ),
    }
}
