//! Lays one part of a spec over another. Mappings merge key by key, scopes and exclusions add up,
//! and any other value is replaced.

use std::collections::{HashMap, HashSet};

use crate::yaml::decode::boolean;
use crate::yaml::tree::{Entry, Node, Value};

/// Where in a spec a value stands, as far as that decides how it merges.
#[derive(Clone, Copy)]
pub enum Position {
    /// The service or an SLO. `true` is in an environment.
    Top(bool),
    Scope,
    /// One item or a list of them, which add up.
    Items,
    /// An environment's alerts. They must not turn on what they do not name.
    EnvironmentAlerts,
    Sli,
    /// The keys of one kind of SLI.
    SliKind,
    Preset,
    Other,
}

impl Position {
    fn inside(self, key: &str) -> Self {
        match (self, key) {
            (Self::Top(_), "scope") => Self::Scope,
            (Self::Top(_), "exclusions") | (Self::Scope, "match" | "join") => Self::Items,
            (Self::Top(true), "alerts") => Self::EnvironmentAlerts,
            (Self::Top(_), "sli") => Self::Sli,
            (Self::Sli, "preset") => Self::Preset,
            (Self::Sli, _) => Self::SliKind,
            _ => Self::Other,
        }
    }

    /// Whether giving the key `new` removes the other key `old`.
    fn displaces(self, new: &str, old: &str) -> bool {
        match self {
            Self::Sli => !new.starts_with("x-"),
            Self::SliKind | Self::Preset => matches!((new, old), ("good", "bad") | ("bad", "good")),
            _ => false,
        }
    }

    /// The mapping that a single value is short for.
    fn spelled_out(self, node: &Node) -> Node {
        let keys: &[&str] = match (self, node.text()) {
            (Self::Scope, Some(_)) => &["match"],
            (Self::Preset, Some(_)) => &["name"],
            (Self::EnvironmentAlerts, Some(word)) if boolean(word) == Some(false) => {
                &["page", "ticket", "absent"]
            }
            _ => return node.clone(),
        };
        let entry =
            |key: &&str| Entry { key: (*key).into(), key_span: node.span, value: node.clone() };
        Node { value: Value::Map(keys.iter().map(entry).collect()), span: node.span }
    }
}

pub fn merged(old: &Node, new: &Node, position: Position) -> Node {
    let items = |node: &Node| match &node.value {
        Value::List(items) => items.to_vec(),
        _ => vec![node.clone()],
    };
    let old = position.spelled_out(old);
    let new =
        if matches!(position, Position::Scope) { position.spelled_out(new) } else { new.clone() };
    let value = match (position, &old.value, &new.value) {
        (Position::Items, ..) => Value::List([items(&old), items(&new)].concat().into()),
        (_, Value::Map(old), Value::Map(new)) => Value::Map(entries(old, new, position).into()),
        _ => return new,
    };
    Node { value, span: new.span }
}

fn entries(old: &[Entry], new: &[Entry], position: Position) -> Vec<Entry> {
    let earlier: HashMap<&str, &Node> = old.iter().map(|it| (&*it.key, &it.value)).collect();
    let given: HashSet<&str> = new.iter().map(|it| &*it.key).collect();
    // Only an SLI's few keys displace others, so a long list of labels is not searched.
    let is_displaced = |key: &str| new.iter().take(20).any(|it| position.displaces(&it.key, key));
    let kept = old.iter().filter(|it| !given.contains(&*it.key) && !is_displaced(&it.key));
    let changed = new.iter().map(|entry| match earlier.get(&*entry.key) {
        Some(old) => {
            Entry { value: merged(old, &entry.value, position.inside(&entry.key)), ..entry.clone() }
        }
        None => entry.clone(),
    });
    kept.cloned().chain(changed).collect()
}
