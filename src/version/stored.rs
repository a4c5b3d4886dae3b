//! Holds the canonical form that a lock stores. It is parsed only when the spec has changed.

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use serde_json::value::RawValue;

use super::CanonicalSpec;
use crate::units::sha256_hex;

type Reader = Box<dyn FnOnce() -> CanonicalSpec + Send>;

#[derive(Clone, Debug)]
pub struct Stored(Arc<LazyLock<CanonicalSpec, Reader>>);

impl Stored {
    /// `None` unless the two are laid-out copies of the text that `fingerprint` is the hash of.
    /// That must be a spec's own fingerprint, so that the text is known to be canonical.
    pub fn matching(spec: &RawValue, score: &RawValue, fingerprint: &str) -> Option<Self> {
        let mut text = Vec::with_capacity(spec.get().len() / 2);
        push_compact(&mut text, spec);
        let split = text.len();
        push_compact(&mut text, score);
        (sha256_hex(&text) == fingerprint).then(|| {
            Self(Arc::new(LazyLock::new(Box::new(move || {
                let [spec, score] = [&text[..split], &text[split..]]
                    .map(|part| serde_json::from_slice(part).unwrap_or_default());
                CanonicalSpec { spec, score }
            }))))
        })
    }
}

impl From<CanonicalSpec> for Stored {
    fn from(canonical: CanonicalSpec) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(move || canonical))))
    }
}

impl Deref for Stored {
    type Target = CanonicalSpec;

    fn deref(&self) -> &CanonicalSpec {
        &self.0
    }
}

impl PartialEq for Stored {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

/// The JSON without the white space between its tokens.
fn push_compact(out: &mut Vec<u8>, json: &RawValue) {
    let (mut is_in_string, mut is_escaped) = (false, false);
    for byte in json.get().bytes() {
        if is_in_string || byte > b' ' {
            out.push(byte);
            is_in_string ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hashed_text_matches() {
        let canonical = CanonicalSpec {
            spec: serde_json::json!({"a": [" x \" y \\", "\\\" "], "b": {}}),
            score: serde_json::json!({}),
        };
        let read = |text: String| {
            let [spec, score] =
                [text, "{ }".into()].map(|text| RawValue::from_string(text).unwrap());
            Stored::matching(&spec, &score, &canonical.fingerprint())
        };
        let laid_out = format!("{:#}", canonical.spec).replace('\n', "\r\n");
        assert_eq!(*read(laid_out.clone()).unwrap(), canonical);
        assert!(read(laid_out.replace(" y ", " y  ")).is_none());
    }
}
