//! Writes findings for other programs to read: as JSON, as SARIF, and as GitHub's workflow
//! commands.

mod json;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

pub use json::{DiagnosticEntry, json};

use super::{Code, Diagnostic, Place};

const NOT_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// Lines and columns from 1, in characters. The end is exclusive.
struct Region {
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

impl Region {
    fn of(place: &Place) -> Self {
        let (line, column) = place.source.position(place.span.start);
        let (end_line, end_column) = place.source.position(place.span.end.max(place.span.start));
        Self { line, column, end_line, end_column }
    }
}

/// `file_name` turns a source's name into its path in the repository.
pub fn github(diagnostics: &[Diagnostic], file_name: impl Fn(&str) -> String) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let command = |diagnostic: &Diagnostic| {
        let mut properties = String::new();
        if let Some(place) = &diagnostic.place {
            let file = data(&file_name(&place.source.name)).replace(':', "%3A").replace(',', "%2C");
            let Region { line, column, end_line, end_column } = Region::of(place);
            properties = format!("file={file},line={line},endLine={end_line},");
            // GitHub drops an annotation that has columns and spans lines.
            if line == end_line {
                properties += &format!("col={column},endColumn={end_column},");
            }
        }
        let Diagnostic { code, level, message, help, .. } = diagnostic;
        let text = data(&format!("{message}\nhelp: {help}\nwhy: {}", code.harm));
        format!("::{} {properties}title=slocc {}::{text}\n", level.word(), code.name)
    };
    diagnostics.iter().map(command).collect()
}

pub fn sarif(diagnostics: &[Diagnostic], file_name: impl Fn(&str) -> String) -> Value {
    let location = |place: &Place| {
        let Region { line, column, end_line, end_column } = Region::of(place);
        let uri = utf8_percent_encode(&file_name(&place.source.name), NOT_IN_URI).to_string();
        json!({"physicalLocation": {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column},
        }})
    };
    let message = |diagnostic: &Diagnostic| {
        // SARIF reads `[text](target)` in a message as a link.
        let text = format!("{}\nhelp: {}", diagnostic.message, diagnostic.help);
        json!({"text": text.replace("](", "\\](")})
    };
    let mut codes: Vec<&Code> = diagnostics.iter().map(|diagnostic| diagnostic.code).collect();
    codes.sort_by_key(|code| code.name);
    codes.dedup();
    let rules = codes.iter().map(|code| {
        json!({
            "id": code.name,
            "shortDescription": {"text": code.name.replace('-', " ")},
            "fullDescription": {"text": code.harm},
            "help": {"text": code.page.trim(), "markdown": code.page.trim()},
        })
    });
    let results = diagnostics.iter().filter_map(|diagnostic| {
        let related = diagnostic.related.iter().enumerate().map(|(id, (place, note))| {
            let mut related = location(place);
            (related["id"], related["message"]) = (json!(id), json!({"text": note}));
            related
        });
        Some(json!({
            "ruleId": diagnostic.code.name,
            "level": diagnostic.level.word(),
            "message": message(diagnostic),
            "locations": [location(diagnostic.place.as_ref()?)],
            "relatedLocations": related.collect::<Value>(),
        }))
    });
    // Code scanning refuses a whole file over one result without a location.
    let placeless = || diagnostics.iter().filter(|diagnostic| diagnostic.place.is_none());
    let notifications = placeless().map(|diagnostic| {
        json!({
            "associatedRule": {"id": diagnostic.code.name},
            "level": diagnostic.level.word(),
            "message": message(diagnostic),
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "slocc",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": !placeless().any(Diagnostic::is_error),
                "toolExecutionNotifications": notifications.collect::<Value>(),
            }],
            "results": results.collect::<Value>(),
        }],
    })
}
