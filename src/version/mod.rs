//! What a spec means, as bytes that can be hashed.

mod canonical;

use sha2::{Digest, Sha256};

use crate::spec::Spec;

/// The canonical SLOSpec followed by the canonical ScoreSpec: exactly what is hashed.
pub fn canonical_text(spec: &Spec) -> String {
    format!("{}{}", canonical::slo_spec(spec), canonical::score_spec(spec.score.as_ref()))
}

/// 64 hex digits.
pub fn fingerprint(spec: &Spec) -> String {
    sha256_hex(canonical_text(spec).as_bytes())
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
