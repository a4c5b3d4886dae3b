//! Writes the SHA-256 of some bytes, from which fingerprints and stable names are made.

use sha2::{Digest, Sha256};

pub fn sha256_hex(bytes: &[u8]) -> String {
    base16ct::lower::encode_string(&Sha256::digest(bytes))
}
