//! The signed list of a bundle's files. Every later release must read this format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::version::sha256_hex;

pub const FORMAT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u64,
    pub created: String,
    pub slocc_version: String,
    pub services: Vec<ServiceEntry>,
    pub files: Vec<FileEntry>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct ServiceEntry {
    pub service: String,
    pub version: String,
    pub fingerprint: String,
}

#[derive(Serialize, Deserialize)]
pub struct FileEntry {
    pub path: String,
    pub sha256: String,
}

impl Manifest {
    pub fn new(
        created: String,
        services: Vec<ServiceEntry>,
        files: &BTreeMap<String, Vec<u8>>,
    ) -> Self {
        let files = files
            .iter()
            .map(|(path, bytes)| FileEntry { path: path.clone(), sha256: sha256_hex(bytes) })
            .collect();
        let slocc_version = env!("CARGO_PKG_VERSION").into();
        Self { format_version: FORMAT_VERSION, created, slocc_version, services, files }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let text = serde_json::to_string_pretty(self).expect("strings and lists always serialise");
        (text + "\n").into_bytes()
    }

    /// The version is read first, since a later format may have other keys.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u64,
        }
        let invalid = |error| format!("its manifest is not a slocc manifest: {error}");
        match serde_json::from_slice::<Versioned>(bytes).map_err(invalid)?.format_version {
            FORMAT_VERSION => serde_json::from_slice(bytes).map_err(invalid),
            other => Err(format!(
                "it has format version {other}, and this slocc reads version {FORMAT_VERSION}"
            )),
        }
    }
}
