//! This lint finds a `unit` that contradicts the histogram's name.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::{Slo, TimeUnit};
use crate::yaml::keyword::Keyword;

pub static LINT: Lint = Lint {
    code: Code {
        name: "unit-mismatch",
        harm: "The threshold would be looked up at a boundary a thousand times too high or too low.",
        page: r#"`unit` differs from the end of the histogram's name. It is the unit of the histogram's boundaries, not of the threshold.

```yaml
latency: {histogram: duration_seconds, threshold: 500ms, unit: milliseconds}
```

Remove `unit`. The threshold is converted for you.
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let Some(latency) = slo.sli.latency() else { return Vec::new() };
    let named =
        TimeUnit::from_names(&latency.counters.names).filter(|named| *named != latency.unit);
    Vec::from_iter(named.map(|named| {
        finding(
            latency.counters.names.span,
            format!(
                "the histogram's name says {}, and `unit` says {}",
                named.word(),
                latency.unit.word()
            ),
            "remove `unit`: it is the unit of the histogram, and the threshold is converted to it",
        )
    }))
}
