//! Turns a file's bytes into text. YAML may be saved in any Unicode encoding, with or without a
//! byte order mark, and the library follows the rules that the YAML standard gives for that.

use std::sync::Arc;

use oneyaml_syntax::{Decoded, decode_with_limit};

use crate::diagnostic::{Diagnostic, Place, Source, Span, codes};

/// The library leaves this in the text, but an editor does not count it as a column.
const MARK: &str = "\u{feff}";

/// Never fails: bytes that are not text become U+FFFD.
pub fn lossy_source(name: &str, bytes: &[u8]) -> Arc<Source> {
    source_of(name, &decode(bytes))
}

/// Refuses a file that is not Unicode text, at its first bad character.
pub fn source_from_bytes(name: &str, bytes: &[u8]) -> Result<Arc<Source>, Box<Diagnostic>> {
    let decoded = decode(bytes);
    let source = source_of(name, &decoded);
    let is_bad = |it| it == '\0' || it == char::REPLACEMENT_CHARACTER && !decoded.is_valid();
    let Some(start) = source.text.find(is_bad) else { return Ok(source) };
    let message = "this file is not UTF-8 or UTF-16 text";
    let error = Diagnostic::error(&codes::ENCODING, message, "save it with the UTF-8 encoding");
    Err(Box::new(error.at(Place { source, span: Span { start, end: start } })))
}

/// Replaces `edits`, which are spans of `source`, in the bytes that `source` was read from. The
/// encoding stays as it is. Gives nothing if the bytes hold another text.
pub fn edited(bytes: &[u8], source: &Source, mut edits: Vec<(Span, String)>) -> Option<Vec<u8>> {
    let decoded = decode(bytes);
    let mark =
        decoded.text().strip_suffix(&source.text).filter(|rest| ["", MARK].contains(rest))?;
    let mut text = source.text.clone();
    edits.sort_by_key(|(span, _)| std::cmp::Reverse(*span));
    for (span, replacement) in edits {
        text.replace_range(span.start..span.end, &replacement);
    }
    Some(decoded.encoder().encode(&[mark, &text].concat()))
}

fn decode(bytes: &[u8]) -> Decoded<'_> {
    // The library's own messages are not shown, so none are kept.
    decode_with_limit(bytes, 0)
}

fn source_of(name: &str, decoded: &Decoded<'_>) -> Arc<Source> {
    Source::new(name, decoded.text().strip_prefix(MARK).unwrap_or(decoded.text()))
}
