//! This lint finds latency SLOs that count no failed request as bad.

use super::population::population;
use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::{Sli, Slo};
use crate::promql::logic::implies;

pub static LINT: Lint = Lint {
    code: Code {
        name: "survivors-only",
        harm: "Requests that fail fast or never finish would not count against it, so it would look best during an outage.",
        page: r#"A `latency` SLI has neither `good` nor `also_bad`, or its scope leaves only good events.

```yaml
latency: {histogram: duration_seconds, threshold: 500ms}
```

If the histogram has an outcome label, name the successes with `good`. List the counters of failures that never reach it under `also_bad`.

```yaml
latency:
  histogram: duration_seconds
  threshold: 500ms
  good: code!~"5.."
  also_bad: [timeouts_total]
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let Some(latency) = slo.sli.latency() else { return Vec::new() };
    let counts_failures = |sli: &Sli| {
        sli.latency().is_some_and(|own| !own.good.is_empty() || !own.counters.also_bad.is_empty())
    };
    // Where a preset cannot count failures, the SLO document says so among its blind spots.
    let cannot_count =
        slo.preset.as_ref().is_some_and(|applied| !counts_failures(&applied.preset().sli));
    if cannot_count
        || !latency.counters.also_bad.is_empty()
        || !implies(&population(slo), &latency.good)
    {
        return Vec::new();
    }
    let help = if latency.good.is_empty() {
        "name the successes with `good`, and list failures that never reach the histogram under `also_bad`"
    } else {
        "let the scope and the exclusions keep the failures, so that `good` can count them as bad"
    };
    vec![finding(slo.sli.span, "this latency SLO counts no failed request as bad", help)]
}
