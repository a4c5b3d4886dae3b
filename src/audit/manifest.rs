//! Defines a bundle's manifest, which is the signed list of its files. Every later release must
//! read this format.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::units::sha256_hex;

pub const FORMAT_VERSION: u64 = 1;

/// The signed list of what an audit bundle holds.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    /// The version of this format, which is 1.
    pub format_version: u64,
    /// When the bundle was made, in RFC 3339.
    pub created: String,
    /// The release of slocc that made it.
    pub slocc_version: String,
    /// The services whose specs it holds.
    pub services: Vec<ServiceEntry>,
    /// Every file of the bundle except the manifest and its signature.
    pub files: Vec<FileEntry>,
}

/// One service whose spec is in the bundle.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServiceEntry {
    /// The service's name.
    pub service: String,
    /// The spec's version.
    pub version: String,
    /// The SHA-256 of the spec's meaning, in hexadecimal.
    pub fingerprint: String,
}

/// One file of the bundle.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FileEntry {
    /// The file's path inside the bundle.
    pub path: String,
    /// The SHA-256 of its bytes, in hexadecimal.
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
