//! This lint finds queries that average or add the quantiles of a summary.

use super::averaged_quantile::{has_values_of, sum_or_average};
use super::{Check, Lint};
use crate::diagnostic::{Code, Level, Problem};
use crate::promql::{Expr, LabelList};

pub static LINT: Lint = Lint {
    code: Code {
        name: "aggregated-summary",
        harm: "A summary's quantiles are each of one process, and no arithmetic gives the service's from them.",
        page: r#"A query averages or adds series that have a `quantile` label.

```promql
avg(request_duration_seconds{quantile="0.99"})
```

Export a histogram and use a `latency` SLI. Until then, `max` gives a value that the true percentile does not exceed. A summary's `_sum` and `_count` may be added up.
"#,
    },
    level: Level::Warning,
    check: Check::Expr(check),
};

fn check(expr: &Expr) -> Option<Problem> {
    let (verb, inner) = sum_or_average(expr)?;
    let is_by_quantile = matches!(expr, Expr::Aggregate { grouping: LabelList::Only(by), .. } if by.iter().any(|label| label == "quantile"));
    let selects_quantile = |expr: &Expr| {
        let mut matchers = expr.selector().into_iter().flat_map(|selector| &selector.matchers);
        matchers.any(|matcher| matcher.label == "quantile" && !matcher.matches_absent())
    };
    (is_by_quantile || has_values_of(inner, selects_quantile)).then(|| {
        Problem::new(
            format!("this query {verb} the quantiles of a summary"),
            "export a histogram and use a `latency` SLI; until then take the `max`",
        )
    })
}
