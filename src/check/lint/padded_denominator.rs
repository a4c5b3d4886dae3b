//! This lint finds denominators that are padded so that they are never zero or missing.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::Slo;
use crate::promql::{BinaryOp, Expr};

pub static LINT: Lint = Lint {
    code: Code {
        name: "padded-denominator",
        harm: "Low traffic would be divided by an invented number, and no data would look healthy.",
        page: r#"A ratio's `total`, or a divisor in an SLI's query, is padded with `clamp_min`, `or vector(…)` or a constant. At 0.1 requests a second, `clamp_min(…, 1)` reports a full outage as 10% bad.

```yaml
total: clamp_min(sum(rate(requests_total[{{window}}])), 1)
```

Remove the padding. slocc divides last and shows an idle service as having no events.

```yaml
total: sum(rate(requests_total[{{window}}]))
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let total = slo.sli.ratio().map(|ratio| &ratio.total);
    let panels = super::panel_queries(&slo.diagnostics);
    let padded = slo.queries().into_iter().chain(panels).filter_map(|query| {
        let is_total = total.is_some_and(|total| std::ptr::eq(total, query));
        let pad = padding(query).filter(|_| is_total).or_else(|| divisor_padding(query))?;
        Some(finding(
            query.span,
            format!("the denominator is padded with {pad}"),
            "remove the padding: with no events there is no ratio, and slocc shows that as no data",
        ))
    });
    padded.collect()
}

fn divisor_padding(expr: &Expr) -> Option<&'static str> {
    let own = match expr {
        Expr::Binary(binary) if binary.op == BinaryOp::Div => padding(&binary.right),
        _ => None,
    };
    own.or_else(|| expr.children().into_iter().find_map(divisor_padding))
}

/// Names the padding of `expr` as a whole. `a + (b or vector(0))` is not padded: it only makes `b`
/// optional.
fn padding(expr: &Expr) -> Option<&'static str> {
    match expr {
        Expr::Call("clamp_min" | "clamp", args) if args.get(1) != Some(&Expr::Number(0.0)) => {
            Some("`clamp_min`")
        }
        Expr::Aggregate { args, .. } => padding(args.last()?),
        Expr::Binary(binary) => match (binary.op, &binary.left, &binary.right) {
            (BinaryOp::Or, _, Expr::Call("vector", _)) => Some("`or vector`"),
            // `x * 0 + 1` is not padding. It weighs by time, and is missing wherever `x` is.
            (BinaryOp::Add, Expr::Binary(zero), Expr::Number(_))
                if zero.op == BinaryOp::Mul && zero.right == Expr::Number(0.0) =>
            {
                None
            }
            (BinaryOp::Add, Expr::Number(_), _) | (BinaryOp::Add, _, Expr::Number(_)) => {
                Some("a constant")
            }
            _ => None,
        },
        _ => None,
    }
}
