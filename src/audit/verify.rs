//! Checks that a bundle's files match its manifest, and that a trusted key signed the manifest.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::signature::{self, Fault};
use super::{MANIFEST, Manifest, SIGNATURE, ServiceEntry, Signers};
use crate::diagnostic::quoted;

/// What was found in a bundle.
#[derive(Default)]
pub struct Contents {
    pub manifest: Option<Vec<u8>>,
    pub signature: Option<Vec<u8>>,
    /// Every other entry with its SHA-256, which a link or a device lacks. An archive can repeat a path.
    pub entries: Vec<(String, Option<String>)>,
}

/// Whether a bundle is the one that a trusted key signed.
#[derive(Default, Serialize, JsonSchema)]
pub struct Verification {
    /// Whether the signature is trusted and no file was changed, added or removed.
    pub passed: bool,
    /// The signer's name in the `--signer` file. It is null when the signature is not trusted.
    pub signer: Option<String>,
    /// The key that signed, as `ssh-keygen -l` prints it. It is null without a valid signature.
    pub key_fingerprint: Option<String>,
    /// Why the signature is not trusted, or null if it is.
    pub signature_problem: Option<String>,
    /// When the bundle was made, in RFC 3339. It is null when the signature is not trusted.
    pub created: Option<String>,
    /// The services that the manifest lists. It is empty when the signature is not trusted.
    pub services: Vec<ServiceEntry>,
    /// How many files the manifest lists.
    pub file_count: usize,
    /// The paths whose content is not what was signed.
    pub changed: Vec<String>,
    /// The paths that the bundle holds and the manifest does not list.
    pub added: Vec<String>,
    /// The paths that are missing from the bundle.
    pub removed: Vec<String>,
}

/// Fails only for a trusted manifest that this release cannot read.
pub fn verify(
    contents: &Contents,
    signers: &Signers,
    now: Timestamp,
) -> Result<Verification, String> {
    let mut verification = Verification::default();
    verification.signature_problem = verification.check_signature(contents, signers, now).err();
    let is_trusted = verification.signature_problem.is_none();
    match contents.manifest.as_deref().map(Manifest::parse) {
        Some(Ok(manifest)) => {
            verification.check_files(&manifest, contents);
            // An untrusted manifest still helps to find a change, but its claims are not repeated.
            if is_trusted {
                (verification.created, verification.services) =
                    (Some(manifest.created), manifest.services);
            }
        }
        Some(Err(problem)) if is_trusted => return Err(problem),
        _ => {}
    }
    verification.passed = is_trusted && verification.differences().next().is_none();
    Ok(verification)
}

impl Verification {
    /// What happened, and to which path.
    pub fn differences(&self) -> impl Iterator<Item = (&'static str, &String)> {
        [("changed", &self.changed), ("added", &self.added), ("removed", &self.removed)]
            .into_iter()
            .flat_map(|(kind, paths)| paths.iter().map(move |path| (kind, path)))
    }

    fn check_signature(
        &mut self,
        contents: &Contents,
        signers: &Signers,
        now: Timestamp,
    ) -> Result<(), String> {
        let parts = [(MANIFEST, &contents.manifest), (SIGNATURE, &contents.signature)];
        let [(_, Some(manifest)), (_, Some(signature))] = parts else {
            let missing = parts.iter().filter(|(_, bytes)| bytes.is_none());
            self.removed.extend(missing.map(|(name, _)| (*name).to_owned()));
            return Err("the bundle has no signed manifest".into());
        };
        let key = signature::signing_key(signature, manifest).map_err(|fault| match fault {
            Fault::Malformed => {
                self.changed.push(SIGNATURE.into());
                format!("{SIGNATURE} is not an SSH signature")
            }
            Fault::OtherPurpose(namespace) => {
                format!("the signature was made for {}, not for an audit", quoted(&namespace))
            }
            Fault::OtherMessage => {
                self.changed.push(MANIFEST.into());
                format!("the signature does not match {MANIFEST}")
            }
        })?;
        let fingerprint = self.key_fingerprint.insert(signature::fingerprint(&key));
        let name = signers
            .name_of(&key, now)
            .map_err(|refusal| format!("it is signed by the key {fingerprint}, which {refusal}"))?;
        self.signer = Some(name.into());
        Ok(())
    }

    fn check_files(&mut self, manifest: &Manifest, contents: &Contents) {
        let mut awaited: BTreeMap<&String, &String> =
            manifest.files.iter().map(|file| (&file.path, &file.sha256)).collect();
        self.file_count = awaited.len();
        for (path, found) in &contents.entries {
            match awaited.remove(path) {
                Some(hash) if found.as_ref() == Some(hash) => {}
                Some(_) => self.changed.push(path.clone()),
                None => self.added.push(path.clone()),
            }
        }
        self.removed.extend(awaited.into_keys().cloned());
        self.changed.sort();
        self.added.sort();
    }
}
