//! This lint finds a `ratio` that divides a query by itself.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::{Slo, Split};
use crate::promql::{Expr, LabelList, Lookback, Many, Matcher};

pub static LINT: Lint = Lint {
    code: Code {
        name: "same-query",
        harm: "The SLO would read 100% through any outage, or 0% however well the service does.",
        page: r#"A `ratio`'s `good` or `bad` is the same query as its `total`, once `{{scope}}` is filled in. The order of matchers and of `by` labels makes no difference.

```yaml
bad: sum(rate(requests_total[{{window}}]))
total: sum(rate(requests_total[{{window}}]))
```

Narrow `bad` to the events that failed, or `good` to those that went well.

```yaml
bad: sum(rate(requests_total{code=~"5.."}[{{window}}]))
total: sum(rate(requests_total[{{window}}]))
```
"#,
    },
    level: Level::Error,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let Some(ratio) = slo.sli.ratio() else { return Vec::new() };
    let ((key, query), scope) = (ratio.split.key_and_value(), &slo.scope.matchers);
    if normalized(query, scope) != normalized(&ratio.total, scope) {
        return Vec::new();
    }
    let (result, events) = match ratio.split {
        Split::Good(_) => ("can never fail", "went well"),
        Split::Bad(_) => ("always fails", "failed"),
    };
    let message = format!("`{key}` is the same query as `total`, so `{}` {result}", *slo.name);
    let help = format!("narrow `{key}` to the events that {events}, with a matcher on the outcome");
    vec![finding(query.span, message, help)]
}

/// `query` with the scope filled in, and with every list sorted whose order means nothing.
fn normalized(query: &Expr, scope: &[Matcher]) -> Expr {
    let mut query = query.filled(Lookback::Window, scope, &[]);
    query.rewrite(&mut |expr| match expr {
        Expr::Instant(selector, _) | Expr::Range(selector, ..) => {
            let name = selector.metric.take().map(|name| Matcher::equal("__name__", name));
            selector.matchers.extend(name);
            make_set(&mut selector.matchers);
        }
        Expr::Aggregate {
            grouping: LabelList::Only(labels) | LabelList::Except(labels), ..
        } => {
            make_set(labels);
        }
        Expr::Binary(binary) => {
            if let Some(LabelList::Only(labels) | LabelList::Except(labels)) = &mut binary.matching
            {
                make_set(labels);
            }
            if let Some(Many::Left(labels) | Many::Right(labels)) = &mut binary.many {
                make_set(labels);
            }
        }
        _ => {}
    });
    query
}

fn make_set<T: Ord>(items: &mut Vec<T>) {
    items.sort();
    items.dedup();
}
