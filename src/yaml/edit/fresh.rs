//! Builds and prints the YAML that an edit adds.

use super::Step;
use crate::yaml::tree::{Node, Value};

pub enum Fresh {
    /// Already written as YAML.
    Text(String),
    List(Vec<Fresh>),
    Map(Vec<(String, Fresh)>),
}

/// In quotes, unless it is safe without them in every style.
pub fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|it: char| it.is_ascii_alphanumeric())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "._-/%@".contains(it))
        && !text.eq_ignore_ascii_case("null");
    if is_plain { text.into() } else { serde_json::Value::from(text).to_string() }
}

impl Fresh {
    pub fn of(node: &Node) -> Self {
        match &node.value {
            Value::Null => Self::Text("null".into()),
            Value::Scalar(text) => Self::Text(scalar(text)),
            Value::List(items) => Self::List(items.iter().map(Self::of).collect()),
            Value::Map(entries) => Self::Map(
                entries.iter().map(|it| (it.key.to_string(), Self::of(&it.value))).collect(),
            ),
        }
    }

    /// A copy of `old` that has `value` at `path`.
    pub fn changed(old: Option<&Node>, path: &[Step<'_>], value: &str) -> Self {
        let Some((step, rest)) = path.split_first() else { return Self::Text(value.into()) };
        let (index, inner) = old.and_then(|old| step.find(old)).unzip();
        let inner = Self::changed(inner, rest, value);
        let name = |text: String| ("name".to_owned(), Self::Text(text));
        match (*step, old.map(Self::of), index) {
            (Step::Key(_), Some(Self::Map(mut entries)), Some(index)) => {
                entries[index].1 = inner;
                Self::Map(entries)
            }
            (Step::Named(_), Some(Self::List(mut items)), Some(index)) => {
                items[index] = inner;
                Self::List(items)
            }
            (Step::Key(key), copy, _) => {
                let mut entries = match copy {
                    Some(Self::Map(entries)) => entries,
                    // A word alone, as in `preset: vllm/ttft`, is short for a mapping's `name`.
                    _ => Vec::from_iter(old.and_then(Node::text).map(scalar).map(name)),
                };
                entries.push((key.into(), inner));
                Self::Map(entries)
            }
            (Step::Named(wanted), copy, _) => {
                let mut items = if let Some(Self::List(items)) = copy { items } else { Vec::new() };
                let mut entries = vec![name(scalar(wanted))];
                if let Self::Map(more) = inner {
                    entries.extend(more);
                }
                items.push(Self::Map(entries));
                Self::List(items)
            }
        }
    }

    /// What goes between the brackets.
    pub fn flow_content(&self) -> String {
        let entry = |(key, value): &(String, Self)| format!("{}: {}", scalar(key), value.flow());
        match self {
            Self::Text(text) => text.clone(),
            Self::List(items) => Vec::from_iter(items.iter().map(Self::flow)).join(", "),
            Self::Map(entries) => Vec::from_iter(entries.iter().map(entry)).join(", "),
        }
    }

    pub fn flow(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::List(_) => format!("[{}]", self.flow_content()),
            Self::Map(_) => format!("{{{}}}", self.flow_content()),
        }
    }

    /// The lines in block style.
    pub fn block(&self) -> Vec<String> {
        let item = |item: &Self| {
            let lines = item.block().into_iter().enumerate();
            lines.map(|(index, line)| format!("{} {line}", if index == 0 { '-' } else { ' ' }))
        };
        let entry = |(key, value): &(String, Self)| match value {
            Self::Text(text) => vec![format!("{}: {text}", scalar(key))],
            _ => {
                let inner = value.block().into_iter().map(|line| format!("  {line}"));
                [format!("{}:", scalar(key))].into_iter().chain(inner).collect()
            }
        };
        match self {
            Self::List(items) if !items.is_empty() => items.iter().flat_map(item).collect(),
            Self::Map(entries) if !entries.is_empty() => entries.iter().flat_map(entry).collect(),
            _ => vec![self.flow()],
        }
    }
}
