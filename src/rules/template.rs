//! Alert labels and annotations are Go templates, and one that does not parse fails the whole file.

use crate::promql::check_label_name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// A label that changed with `$value` would restart its alert at every evaluation.
    Label,
    Annotation,
}

/// A template that prints `text`, whatever follows it.
pub fn text(text: &str) -> String {
    let escaped = text.replace("{{", r#"{{ "{{" }}"#);
    escaped.strip_suffix('{').map(|start| format!(r#"{start}{{{{ "{{" }}}}"#)).unwrap_or(escaped)
}

/// Like [`text`], but the actions that are known to be valid stay actions.
pub fn with_actions(value: &str, usage: Usage) -> String {
    let (mut template, mut written) = (String::new(), 0);
    for (start, action) in actions(value).filter(|(_, action)| is_supported(action, usage)) {
        template += &text(&value[written..start]);
        template += action;
        written = start + action.len();
    }
    template + &text(&value[written..])
}

pub fn first_unsupported(value: &str, usage: Usage) -> Option<&str> {
    actions(value).map(|(_, action)| action).find(|action| !is_supported(action, usage))
}

/// Each innermost `{{…}}` and its offset.
fn actions(value: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut searched = 0;
    value.match_indices("}}").filter_map(move |(close, _)| {
        let from = std::mem::replace(&mut searched, close + 2);
        let start = from + value[from..close].rfind("{{")?;
        Some((start, &value[start..close + 2]))
    })
}

fn is_supported(action: &str, usage: Usage) -> bool {
    let mut stages = action[2..action.len() - 2].split('|').map(|stage| stage.trim_matches(' '));
    let source = stages.next().unwrap_or("");
    if source == "$value" || source == ".Value" {
        let formats = |stage: &str| {
            ["humanize", "humanize1024", "humanizeDuration", "humanizePercentage"].contains(&stage)
                || is_float_format(stage)
        };
        return usage == Usage::Annotation && stages.all(formats);
    }
    let label = ["$labels.", ".Labels.", "$externalLabels.", ".ExternalLabels."]
        .iter()
        .find_map(|prefix| source.strip_prefix(prefix));
    let is_text =
        source == "$externalURL" || label.is_some_and(|label| check_label_name(label).is_ok());
    is_text && stages.all(|stage| ["toUpper", "toLower", "title", "urlquery"].contains(&stage))
}

fn is_float_format(stage: &str) -> bool {
    let digits = stage.strip_prefix("printf \"%.").and_then(|rest| rest.strip_suffix("f\""));
    digits
        .is_some_and(|digits| digits.len() == 1 && digits.bytes().all(|byte| byte.is_ascii_digit()))
}
