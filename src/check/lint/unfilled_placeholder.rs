//! This lint finds matchers that still hold a placeholder such as `{{service}}`.

use super::{Check, Finding, Lint, finding, written_matchers};
use crate::diagnostic::{Code, Level};
use crate::model::Slo;

pub static LINT: Lint = Lint {
    code: Code {
        name: "unfilled-placeholder",
        harm: "The braces would be compared as they are and match nothing.",
        page: r#"A matcher's value has a word in double braces, which nothing filled in.

```yaml
scope: job="{{service}}"
```

Only `{{service}}` is filled in, and only in a base that a spec extends. In a spec, write the name.

```yaml
scope: job="api"
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let unfilled = written_matchers(slo).filter_map(|(matcher, span)| {
        let message = format!("`{{{{{}}}}}` is not filled in", placeholder(&matcher.value)?);
        let help = "write the value out; only a base has a placeholder, which is `{{service}}`";
        Some(finding(span, message, help))
    });
    unfilled.collect()
}

fn placeholder(value: &str) -> Option<&str> {
    let inside = value.split_once("{{")?.1.split_once("}}")?.0;
    let word = inside.trim();
    (!word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_')).then_some(inside)
}
