//! This lint finds an SLA that is at least as strict as its SLO.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::Slo;
use crate::units::percent;

pub static LINT: Lint = Lint {
    code: Code {
        name: "sla-not-looser",
        harm: "Credits would be owed before the budget ran out, or as it did, with no margin in which to react.",
        page: r#"An SLA promises as much as its SLO aims for, or more.

```yaml
target: 99.9%
sla: {target: 99.9%}
```

Aim higher than you promise.

```yaml
target: 99.9%
sla: {target: 99.5%}
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let strict = slo.sla.iter().filter(|sla| *sla.target >= *slo.target);
    let found = strict.map(|sla| {
        let (promise, aim) = (percent(*sla.target), percent(*slo.target));
        finding(
            sla.target.span,
            format!("the SLA of {promise} is not looser than the SLO of {aim}"),
            format!("promise less than {aim}, or raise the SLO's target"),
        )
    });
    found.collect()
}
