//! This lint finds matchers that compare a regex with `=` or `!=`.

use super::{Check, Finding, Lint, finding};
use crate::diagnostic::{Code, Level};
use crate::model::Slo;
use crate::promql::{MatchOp, Matcher};

pub static LINT: Lint = Lint {
    code: Code {
        name: "regex-as-text",
        harm: "The pattern would be compared letter by letter and match nothing.",
        page: r#"A matcher's value looks like a regex, and its operator is `=` or `!=`.

```yaml
bad: code="5.."
```

Use `=~` or `!~`.

```yaml
bad: code=~"5.."
```
"#,
    },
    level: Level::Warning,
    check: Check::Slo(check),
};

fn check(slo: &Slo) -> Vec<Finding> {
    let mut all = slo.conditions();
    for query in slo.queries() {
        all.extend(
            query.selectors().into_iter().map(|selector| (&selector.matchers[..], query.span)),
        );
    }
    let also_bad = slo.sli.counters().into_iter().flat_map(|counters| &counters.also_bad);
    all.extend(also_bad.map(|counter| (&counter.matchers[..], counter.span)));
    let mistaken = all.into_iter().flat_map(|(matchers, span)| {
        matchers.iter().filter_map(move |matcher| {
            let meant = as_regex(matcher)?;
            Some(finding(
                span,
                format!("`{matcher}` compares a pattern as plain text"),
                format!("write `{meant}`"),
            ))
        })
    });
    mistaken.collect()
}

fn as_regex(matcher: &Matcher) -> Option<Matcher> {
    let op = match matcher.op {
        MatchOp::Equal => MatchOp::Regex,
        MatchOp::NotEqual => MatchOp::NotRegex,
        _ => return None,
    };
    let value = &matcher.value;
    let is_word_list = value.contains('|')
        && value.split('|').all(|word| {
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-/.".contains(c))
        });
    let is_status_class =
        value.len() == 3 && value.starts_with(|c: char| c.is_ascii_digit()) && value.ends_with('.');
    let has_syntax = [".*", ".+", "\\d", "[0-9]"].iter().any(|syntax| value.contains(syntax));
    (is_word_list || is_status_class || has_syntax).then(|| Matcher { op, ..matcher.clone() })
}
