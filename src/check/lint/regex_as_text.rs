//! This lint finds matchers that compare a regex with `=` or `!=`.

use super::{Check, Finding, Lint, finding, written_matchers};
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
    let mistaken = written_matchers(slo).filter_map(|(matcher, span)| {
        let help = format!("write `{}`", as_regex(matcher)?);
        Some(finding(span, format!("`{matcher}` compares a pattern as plain text"), help))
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
