//! This lint finds targets of 1% or less, such as `0.99%` written for `0.99`.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::Slo;
use crate::units::{Decimal, percent};

pub static LINT: Lint = Lint {
    code: Code {
        name: "tiny-target",
        harm: "Nearly every event could fail without the budget running out.",
        page: r#"The target is 1% or less. It is the share of events that must be good, so this is probably a fraction with a percent sign, or the budget.

```yaml
target: 0.99%
```

```yaml
target: 99%
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    if *slo.target > Decimal::new(1, 2) {
        return Vec::new();
    }
    vec![finding(
        slo.target.span,
        format!("this target lets {} of events be bad", percent(slo.allowed())),
        "write the share that must be good, such as `99%` or `0.99`",
    )]
}
