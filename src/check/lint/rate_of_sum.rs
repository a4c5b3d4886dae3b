//! This lint finds queries that take the rate of counters after adding them up.

use super::{Check, Lint};
use crate::diagnostic::{Code, Level, Problem};
use crate::promql::{BinaryOp, Expr};

pub static LINT: Lint = Lint {
    code: Code {
        name: "rate-of-sum",
        harm: "One replica's restart would look like a reset of the whole sum, and give a burst of events that never happened.",
        page: r#"A query takes the `rate` or `increase` of an aggregate.

```promql
rate(sum(requests_total)[{{window}}:1m])
```

Take each counter's rate, then add.

```promql
sum(rate(requests_total[{{window}}]))
```
"#,
    },
    level: Level::Warning,
    check: Check::Expr(check),
};

fn check(expr: &Expr) -> Option<Problem> {
    let Expr::Call(function @ ("rate" | "irate" | "increase"), args) = expr else { return None };
    let Some(Expr::Subquery { inner, .. }) = args.first() else { return None };
    let is_sum = |part: &Expr| match part {
        Expr::Aggregate { op, .. } => matches!(*op, "sum" | "avg"),
        Expr::Binary(binary) => {
            matches!(binary.op, BinaryOp::Add | BinaryOp::Sub)
                && !binary.left.is_scalar()
                && !binary.right.is_scalar()
        }
        _ => false,
    };
    inner.any(&is_sum).then(|| {
        Problem::new(
            format!("this query takes the `{function}` of a sum"),
            format!("swap them, as in `sum({function}(x[{{{{window}}}}]))`"),
        )
    })
}
