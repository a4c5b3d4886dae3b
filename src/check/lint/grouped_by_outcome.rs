//! This lint finds `by` labels that put good and bad events into separate groups.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::Slo;

pub static LINT: Lint = Lint {
    code: Code {
        name: "grouped-by-outcome",
        harm: "Failures would form groups of their own, at 0% however rare they are, and no other group would count them.",
        page: r#"`by` names every label that `good` or `bad` matches.

```yaml
by: [route, code]
sli:
  events: {metric: requests_total, bad: code=~"5.."}
```

Group by what is known before the outcome.

```yaml
by: [route]
sli:
  events: {metric: requests_total, bad: code=~"5.."}
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let Some((key, matchers, _)) = slo.split() else { return Vec::new() };
    let grouped = matchers.iter().map(|it| slo.by.iter().find(|label| label.value == it.label));
    let labels: Vec<_> = grouped.collect::<Option<_>>().unwrap_or_default();
    Vec::from_iter(labels.first().map(|label| {
        let message = format!("`{}` decides `{key}`, so no group has both outcomes", label.value);
        finding(label.span, message, "remove it from `by`")
    }))
}
