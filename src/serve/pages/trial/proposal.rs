//! Describes an amended spec: its patch, and the bump that it needs with the reasons.

use serde_json::{Value, json};

use crate::host::patch::Patch;
use crate::project::amend::{Amended, Original};
use crate::version::changes::Change;
use crate::version::effects::effects;

pub fn patch(original: Original<'_>, amended: &Amended) -> Patch {
    let [old, new] = [original.loaded, &amended.loaded].map(|it| &it.spec.texts.main);
    Patch::of(&original.loaded.path, old, &new.text)
}

pub fn describe(original: Original<'_>, amended: &Amended) -> Value {
    let [old, new] = [original.loaded, &amended.loaded].map(|it| &it.spec);
    let reason = |(change, effects): (&Change, Vec<String>)| json!({"summary": change.summary, "environment": change.environment, "effects": effects});
    let reasons = amended.changes.iter().zip(effects(&amended.changes, old, new)).map(reason);
    let mixes_history = amended.changes.iter().any(|change| change.mixes_history);
    let window = new.slos.iter().find(|it| it.name == original.slo.name).map(|it| it.window);
    let patch = patch(original, amended);
    let line = |(index, line): (usize, &str)| {
        let kind = match line.chars().next() {
            _ if index < 2 => "heading",
            Some('+') => "added",
            Some('-') => "removed",
            Some(' ') => "same",
            _ => "heading",
        };
        json!({"kind": kind, "text": line})
    };
    json!({
        "bump": amended.bump,
        "from": old.version.to_string(),
        "to": new.version.to_string(),
        "reasons": Vec::from_iter(reasons),
        "unreleased": Vec::from_iter(amended.unreleased.iter().map(Change::line)),
        "mixed_for": window.filter(|_| mixes_history).map(|window| window.longest().to_string()),
        "environment": old.environment,
        "has_environments": old.environments.is_some(),
        "file": patch.file,
        "is_applicable": patch.is_applicable,
        "lines": Vec::from_iter(patch.text.lines().enumerate().map(line)),
        // A page cannot hold a carriage return as it is.
        "text": json!(patch.text).to_string(),
    })
}
