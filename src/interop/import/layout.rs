//! This module writes an imported spec as a person would lay it out. Settings that all SLOs share
//! are written once, at the top.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::draft::present;
use crate::diagnostic::quoted;
use crate::emit::yaml::to_yaml;
use crate::spec::API_VERSION;

pub const PLACEHOLDER_OWNER: &str = "TODO";

type Keys = Map<String, Value>;

#[derive(Default)]
pub struct Heading<'a> {
    pub service: &'a str,
    pub owner: Option<&'a str>,
    pub description: Option<String>,
    pub sloth_series: bool,
    /// The paths of the files that it comes from.
    pub sources: BTreeSet<&'a str>,
}

pub fn render(heading: &Heading<'_>, slos: Vec<(String, Keys)>) -> String {
    let (names, mut slos): (Vec<String>, Vec<Keys>) = slos.into_iter().unzip();
    // Leave out the folders, so that the text does not depend on where the command ran.
    let files: BTreeSet<&str> =
        heading.sources.iter().filter_map(|path| path.rsplit(['/', '\\']).next()).collect();
    let mut text: String = files
        .into_iter()
        .map(|file| {
            format!("# Imported from {}.\n", quoted(file).replace(['\u{2028}', '\u{2029}'], " "))
        })
        .collect();
    text += &block(&present(
        json!({"apiVersion": API_VERSION, "service": heading.service, "version": "1.0.0", "owner": heading.owner}),
    ));
    if heading.owner.is_none() {
        text += &format!(
            "owner: {PLACEHOLDER_OWNER} # A placeholder: name the team that answers for these SLOs.\n"
        );
    }
    let mut top = present(json!({
        "description": heading.description,
        "sloth_series": heading.sloth_series.then_some(true),
    }));
    let inherited: &[&str] =
        if slos.len() > 1 { &["window", "labels", "alerts"] } else { &["window", "labels"] };
    let mut all: Vec<&mut Keys> = slos.iter_mut().collect();
    for key in inherited {
        top.extend(take_shared(&mut all, key).map(|shared| ((*key).to_owned(), shared)));
    }
    text += &block(&top);
    text += "slos:";
    for (name, keys) in names.into_iter().zip(slos) {
        let keys: Keys = [("name".to_owned(), name.into())].into_iter().chain(keys).collect();
        text += "\n  - ";
        text += indented(&indented(&block(&keys))).trim_start();
    }
    text
}

/// Removes and returns what all `mappings` have in common under `key`. It recurses, because an SLO
/// overrides the spec key by key at any depth.
fn take_shared(mappings: &mut [&mut Keys], key: &str) -> Option<Value> {
    let first = mappings.first()?.get(key)?.clone();
    if mappings.iter().all(|mapping| mapping.get(key) == Some(&first)) {
        mappings.iter_mut().for_each(|mapping| drop(mapping.shift_remove(key)));
        return Some(first);
    }
    let inner = mappings.iter_mut().map(|mapping| mapping.get_mut(key)?.as_object_mut());
    let mut inner: Vec<&mut Keys> = inner.collect::<Option<_>>()?;
    let names = first.as_object()?.keys();
    let shared: Keys =
        names.filter_map(|name| Some((name.clone(), take_shared(&mut inner, name)?))).collect();
    for mapping in mappings.iter_mut().filter(|mapping| mapping[key] == json!({})) {
        mapping.shift_remove(key);
    }
    (!shared.is_empty()).then(|| shared.into())
}

fn block(keys: &Keys) -> String {
    let entry = |(key, value): (&String, &Value)| match (key.as_str(), value) {
        (_, Value::Bool(false)) => format!("{key}: off\n"),
        (_, Value::Object(inner)) => format!("{key}:\n{}", indented(&block(inner))),
        ("by", Value::Array(labels)) => {
            let labels: Vec<String> =
                labels.iter().map(|label| to_yaml(label).trim().into()).collect();
            format!("by: [{}]\n", labels.join(", "))
        }
        ("tiers", Value::Array(tiers)) => {
            format!("tiers:\n{}", tiers.iter().map(tier).collect::<String>())
        }
        _ => to_yaml(&json!({key: value})),
    };
    keys.iter().map(entry).collect()
}

/// A tier holds only words, numbers and durations, which need no quotes.
fn tier(tier: &Value) -> String {
    let pairs = tier.as_object().into_iter().flatten();
    let pairs: Vec<String> =
        pairs.map(|(key, value)| format!("{key}: {}", value.as_str().unwrap_or(""))).collect();
    format!("  - {{{}}}\n", pairs.join(", "))
}

fn indented(text: &str) -> String {
    text.split_inclusive('\n')
        .flat_map(|line| [if line == "\n" { "" } else { "  " }, line])
        .collect()
}
