//! This lint finds `events` SLIs that read a histogram's buckets as if they were a counter.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::Slo;
use crate::promql::{MatchOp, Matcher};

pub static LINT: Lint = Lint {
    code: Code {
        name: "summed-buckets",
        harm: "Each event would count once for every bucket that holds it, and quick ones most often.",
        page: r#"The metric of an `events` SLI is a histogram's `_bucket`, and the scope does not pick one `le`.

```yaml
events: {metric: duration_seconds_bucket, bad: code=~"5.."}
```

Count with `_count`. For a threshold, use `latency`.

```yaml
events: {metric: duration_seconds_count, bad: code=~"5.."}
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let Some(events) = slo.sli.events() else { return Vec::new() };
    let picks_one = |matcher: &Matcher| matcher.label == "le" && matcher.op == MatchOp::Equal;
    if slo.scope.matchers.iter().any(picks_one) {
        return Vec::new();
    }
    let names = &events.counters.names;
    let histogram = names.iter().find_map(|name| name.strip_suffix("_bucket"));
    Vec::from_iter(histogram.map(|histogram| {
        let help = format!("write `{histogram}_count`, or use `latency` for a threshold");
        finding(names.span, "this adds up all of a histogram's buckets", help)
    }))
}
