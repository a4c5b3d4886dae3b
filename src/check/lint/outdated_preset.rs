//! This lint finds SLOs that use a preset for which a corrected version exists.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::Slo;

pub static LINT: Lint = Lint {
    code: Code {
        name: "outdated-preset",
        harm: "The SLO would go on counting in a way that is known to be wrong.",
        page: r#"A released preset never changes, so that an upgrade of slocc changes no number. A correction is a new version, and a name without one means `@1`.

```yaml
preset: {name: acme/ttft}
```

Read what changed with `slocc presets NAME`, name the new version, and raise the spec's version.

```yaml
preset: {name: acme/ttft@2}
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let outdated = slo.preset.iter().filter_map(|applied| {
        let newer = applied.server.newer_than(applied.preset())?;
        let why = newer.correction.as_ref().map_or_else(String::new, |why| format!(": {why}"));
        Some(finding(
            slo.sli.span,
            format!("`{}` has been corrected{why}", applied.name()),
            format!("write `{}`", applied.server.name_of(newer)),
        ))
    });
    outdated.collect()
}
