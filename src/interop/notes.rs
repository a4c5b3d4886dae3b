//! The report of what is lost or will behave differently.

use std::collections::HashSet;
use std::fmt::Write;

use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Note {
    topic: &'static str,
    message: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Notes(Vec<Note>);

impl Notes {
    /// `topic` is stable, for scripts; the message is not.
    pub fn add(&mut self, topic: &'static str, message: impl Into<String>) {
        let note = Note { topic, message: message.into() };
        if !self.0.contains(&note) {
            self.0.push(note);
        }
    }
}

/// What became of one SLO.
#[derive(Debug)]
pub struct Account {
    pub service: String,
    pub name: String,
    /// Where it was read, as `file:line:column`.
    pub source: String,
    /// The file that holds it now.
    pub file: Option<String>,
    pub sli: &'static str,
    pub notes: Notes,
}

/// A note that many SLOs share is spelled out once, so that the rare ones stand out.
pub fn render_text(accounts: &[Account]) -> String {
    let (mut text, mut told) = (String::new(), HashSet::new());
    for Account { service, name, source, sli, notes, .. } in accounts {
        // Writing to a `String` cannot fail.
        let _ = writeln!(text, "{service}/{name} ({sli}), from {source}");
        let mut repeated = Vec::new();
        for note in &notes.0 {
            if told.insert(note) {
                let _ = writeln!(text, "  - {}: {}", note.topic, note.message);
            } else if !repeated.contains(&note.topic) {
                repeated.push(note.topic);
            }
        }
        if !repeated.is_empty() {
            let _ = writeln!(text, "  - as above: {}", repeated.join(", "));
        }
        text.push('\n');
    }
    text
}

pub fn render_json(accounts: &[Account]) -> Value {
    let entry = |Account { service, name, source, file, sli, notes }: &Account| json!({"service": service, "name": name, "source": source, "file": file, "kind": sli, "notes": notes});
    accounts.iter().map(entry).collect()
}
