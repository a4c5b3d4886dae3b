//! This lint finds `ratio` queries that give counts where rates are needed.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::Slo;
use crate::promql::{BinaryOp, Expr};

pub static LINT: Lint = Lint {
    code: Code {
        name: "count-as-rate",
        harm: "Event counts would be 300 times too large, so a single failure would pass the least number of bad events that a page needs.",
        page: r#"A `ratio` query uses `increase`. slocc reads these queries as events per second.

```yaml
total: sum(increase(requests_total[{{window}}]))
```

Use `rate` in both queries.

```yaml
total: sum(rate(requests_total[{{window}}]))
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let queries = slo.sli.queries().into_iter().filter(|_| slo.sli.ratio().is_some());
    let message = "this query gives a count, not a rate per second";
    queries
        .filter(|query| is_count(query))
        .map(|query| finding(query.span, message, "write `rate` in place of `increase`"))
        .collect()
}

fn is_count(expr: &Expr) -> bool {
    match expr {
        Expr::Call("increase", _) => true,
        // It may have been divided by the window's length.
        Expr::Binary(binary) if binary.op == BinaryOp::Div => false,
        Expr::Binary(binary) if matches!(binary.op, BinaryOp::And | BinaryOp::Unless) => {
            is_count(&binary.left)
        }
        _ => expr.children().into_iter().any(is_count),
    }
}
