//! This lint finds SLOs that can page and have no runbook.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::{Severity, Slo};

pub static LINT: Lint = Lint {
    code: Code {
        name: "missing-runbook",
        harm: "Whoever is woken would have to work out from nothing what to do.",
        page: r#"An SLO can page and has no runbook. Give one on the SLO, or at the top of the spec for all of them.

```yaml
runbook: https://example.com/runbooks/api
```

An alert annotation whose name starts with `runbook` counts too.
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let Some(page) = slo.alerts.burn(Severity::Page) else { return Vec::new() };
    let mut annotations = [&slo.alerts.routing, &page.routing]
        .into_iter()
        .flat_map(|routing| routing.annotations.keys());
    if !slo.sli.is_measured()
        || slo.runbook.is_some()
        || annotations.any(|name| name.to_lowercase().starts_with("runbook"))
    {
        return Vec::new();
    }
    let help = "add `runbook:` with a link, here or at the top of the spec";
    vec![finding(slo.name.span, format!("`{}` can page and has no runbook", *slo.name), help)]
}
