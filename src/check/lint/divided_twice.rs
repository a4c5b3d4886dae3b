//! This lint finds a `ratio` whose `good` or `bad` query already divides by the total.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::Slo;
use crate::promql::{BinaryOp, Expr};

pub static LINT: Lint = Lint {
    code: Code {
        name: "divided-twice",
        harm: "The share would be divided by the traffic again, so at 100 events a second a full outage would read as 1% bad.",
        page: r#"A `ratio`'s `good` or `bad` is divided by its `total`.

```yaml
bad: sum(rate(errors_total[{{window}}])) / sum(rate(requests_total[{{window}}]))
total: sum(rate(requests_total[{{window}}]))
```

Give the two rates. slocc divides them.

```yaml
bad: sum(rate(errors_total[{{window}}]))
total: sum(rate(requests_total[{{window}}]))
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let Some(ratio) = slo.sli.ratio() else { return Vec::new() };
    let (key, query) = ratio.split.key_and_value();
    let message = format!("`{key}` is already divided by `total`");
    let help = "remove the division: both queries give events per second";
    Vec::from_iter(is_share_of(query, &ratio.total).then(|| finding(query.span, message, help)))
}

fn is_share_of(expr: &Expr, total: &Expr) -> bool {
    let Expr::Binary(binary) = expr else { return false };
    match (binary.op, &binary.left) {
        (BinaryOp::Div, _) => binary.right == *total,
        (BinaryOp::Sub, Expr::Number(_)) => is_share_of(&binary.right, total),
        (BinaryOp::Or, left) => is_share_of(left, total),
        _ => false,
    }
}
