//! This lint finds SLOs whose scope or exclusions remove every bad event.

use super::population::{never_counted, population};
use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::{Slo, Split};
use crate::promql::logic::{implies, is_impossible};

pub static LINT: Lint = Lint {
    code: Code {
        name: "never-bad",
        harm: "The SLO would read 100% through any outage.",
        page: r#"The scope or the exclusions remove every bad event.

```yaml
scope: status="ok"
sli:
  events: {metric: requests_total, good: status="ok"}
```

Keep the outcome out of the scope, and exclude only those failures that are not the service's.

```yaml
scope: job="api"
sli:
  events: {metric: requests_total, good: status="ok"}
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let Some(events) = slo.sli.events() else { return Vec::new() };
    // `also_bad` supplies other bad events, and the `contradiction` lint reports an SLO that counts
    // nothing at all.
    if !events.counters.also_bad.is_empty() || never_counted(slo, &[]) {
        return Vec::new();
    }
    let span = match &events.split {
        Some(Split::Good(good)) if implies(&population(slo), good) => good.span,
        Some(Split::Bad(bad)) if !is_impossible(bad) && never_counted(slo, bad) => bad.span,
        _ => return Vec::new(),
    };
    let help =
        "keep the outcome out of the scope, and exclude only failures that are not the service's";
    vec![finding(span, format!("no event that `{}` counts can be bad", *slo.name), help)]
}
