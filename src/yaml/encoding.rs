//! Text as editors and shells really save it.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::diagnostic::{Diagnostic, Place, Source, Span, codes};

/// The encoding of `bytes` and the length of their byte order mark.
pub fn detect(bytes: &[u8]) -> (&'static Encoding, usize) {
    // Without a mark, YAML tells UTF-16 by the zero byte of its first, ASCII, character.
    Encoding::for_bom(bytes).unwrap_or(match bytes {
        [0, 1..=255, ..] => (UTF_16BE, 0),
        [1..=255, 0, ..] => (UTF_16LE, 0),
        _ => (UTF_8, 0),
    })
}

/// Reads UTF-8 or UTF-16. Anything else is refused at its first bad character.
pub fn source_from_bytes(name: &str, bytes: &[u8]) -> Result<Arc<Source>, Box<Diagnostic>> {
    let (encoding, mark) = detect(bytes);
    let (text, malformed) = encoding.decode_without_bom_handling(&bytes[mark..]);
    let first_bad =
        if malformed { text.find(['\0', char::REPLACEMENT_CHARACTER]) } else { text.find('\0') };
    let source = Source::new(name, text);
    match first_bad {
        None => Ok(source),
        Some(start) => {
            let message = "this file is not UTF-8 or UTF-16 text";
            let error =
                Diagnostic::error(&codes::ENCODING, message, "save it with the UTF-8 encoding");
            Err(Box::new(error.at(Place { source, span: Span { start, end: start } })))
        }
    }
}
