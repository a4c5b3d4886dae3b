//! Collects the notes of an import or an export, which say what is lost or will behave differently.

use std::collections::HashSet;
use std::fmt::Write;

use schemars::JsonSchema;
use serde::Serialize;

/// One thing that is lost or will behave differently.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
struct Note {
    /// A stable word for scripts to match on, such as `alerts` or `query`.
    topic: &'static str,
    /// What differs. The wording may change between releases.
    message: String,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Notes(Vec<Note>);

impl Notes {
    pub fn add(&mut self, topic: &'static str, message: impl Into<String>) {
        let note = Note { topic, message: message.into() };
        if !self.0.contains(&note) {
            self.0.push(note);
        }
    }
}

/// What became of one SLO.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Account {
    /// The service's name.
    pub service: String,
    /// The SLO's name.
    pub name: String,
    /// Where it was read, as `file:line:column`.
    pub source: String,
    /// The file that holds it now. It is null for `export` without `--out`.
    pub file: Option<String>,
    /// The kind of SLI as a spec names it, such as `events` or `latency`.
    #[serde(rename = "kind")]
    pub sli: &'static str,
    /// What is lost or will behave differently.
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
