//! Signs with a key file, through OpenSSH when the key needs a passphrase, an agent or a token.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::audit::{MANIFEST, NAMESPACE, SIGNATURE, SSH_KEY, signature};
use crate::diagnostic::Diagnostic;
use crate::host::Failure;
use crate::host::files::read_source;

/// The signature, and the fingerprint of the key that made it.
pub fn sign(key: &Path, message: &[u8]) -> Result<(String, String), Failure> {
    let refuse = |reason: &str| {
        Box::new(Diagnostic::error(
            &SSH_KEY,
            format!("cannot sign with {}: {reason}", key.display()),
            "give a private SSH key, or a public one whose private half is in ssh-agent",
        ))
    };
    let signed = match signature::sign(&read_source(key)?.text, message) {
        Some(signed) => signed,
        None => ssh_keygen(key, message).map_err(|error| {
            refuse(&format!("it is no plain OpenSSH private key, and ssh-keygen failed: {error}"))
        })?,
    };
    let signer = signature::signing_key(signed.as_bytes(), message)
        .map_err(|_| refuse("`slocc audit verify` cannot check signatures of this kind"))?;
    Ok((signed, signature::fingerprint(&signer)))
}

/// Its prompts and complaints go straight to the user.
fn ssh_keygen(key: &Path, message: &[u8]) -> io::Result<String> {
    // A file leaves standard input free for the passphrase.
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(MANIFEST);
    fs::write(&path, message)?;
    let status = Command::new("ssh-keygen")
        .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"])
        .args([key, &path])
        .stdout(io::stderr())
        .status()?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    fs::read_to_string(folder.path().join(SIGNATURE))
}
