//! Defines a finding as the JSON results of `validate`, `build` and `import` list it.

use schemars::JsonSchema;
use serde::Serialize;

use super::Region;
use crate::diagnostic::{Diagnostic, Level, Place};

/// An error or a warning.
#[derive(Serialize, JsonSchema)]
pub struct DiagnosticEntry {
    /// The code never changes, and `slocc explain CODE` explains it.
    code: &'static str,
    /// An error fails the command, and a warning does not.
    level: EntryLevel,
    /// What is wrong. The wording may change between releases.
    message: String,
    /// How to correct it.
    help: String,
    /// What would go wrong if it were left as it is.
    why: &'static str,
    /// Other places that help to understand it.
    related: Vec<RelatedPlace>,
    #[serde(flatten)]
    location: Location,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum EntryLevel {
    Warning,
    Error,
}

/// A second place that a finding points to.
#[derive(Serialize, JsonSchema)]
struct RelatedPlace {
    /// What this place has to do with the finding.
    message: String,
    #[serde(flatten)]
    location: Location,
}

#[derive(Default, Serialize, JsonSchema)]
struct Location {
    /// The file's path. It is null, as are the lines and columns, for a finding without a place.
    file: Option<String>,
    /// The first line, counted from 1.
    line: Option<usize>,
    /// The first column, counted from 1 in characters.
    column: Option<usize>,
    /// The last line.
    end_line: Option<usize>,
    /// The column after the last character.
    end_column: Option<usize>,
}

impl Location {
    fn of(place: &Place) -> Self {
        let region = Region::of(place);
        Self {
            file: Some(place.source.name.clone()),
            line: Some(region.line),
            column: Some(region.column),
            end_line: Some(region.end_line),
            end_column: Some(region.end_column),
        }
    }
}

pub fn json(diagnostic: &Diagnostic) -> DiagnosticEntry {
    let related = |(place, note): &(Place, String)| RelatedPlace {
        message: note.clone(),
        location: Location::of(place),
    };
    DiagnosticEntry {
        code: diagnostic.code.name,
        level: match diagnostic.level {
            Level::Warning => EntryLevel::Warning,
            Level::Error => EntryLevel::Error,
        },
        message: diagnostic.message.clone(),
        help: diagnostic.help.clone(),
        why: diagnostic.code.harm,
        related: diagnostic.related.iter().map(related).collect(),
        location: diagnostic.place.as_ref().map(Location::of).unwrap_or_default(),
    }
}
