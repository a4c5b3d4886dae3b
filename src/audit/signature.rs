//! Makes and checks signatures in OpenSSH's `SSHSIG` format.

use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use super::NAMESPACE;

/// `None` for a key that only OpenSSH can use: one with a passphrase, in an agent or on a token.
pub fn sign(key: &str, message: &[u8]) -> Option<String> {
    let key = PrivateKey::from_openssh(unix_lines(key)).ok().filter(|key| !key.is_encrypted())?;
    key.sign(NAMESPACE, HashAlg::Sha512, message).ok()?.to_pem(LineEnding::LF).ok()
}

pub enum Fault {
    Malformed,
    OtherPurpose(String),
    OtherMessage,
}

/// The key that made `signature` of `message`. Whether it deserves trust is another question.
pub fn signing_key(signature: &[u8], message: &[u8]) -> Result<PublicKey, Fault> {
    let signature = SshSig::from_pem(unix_lines(&String::from_utf8_lossy(signature)))
        .map_err(|_| Fault::Malformed)?;
    if signature.namespace() != NAMESPACE {
        return Err(Fault::OtherPurpose(signature.namespace().into()));
    }
    let key = PublicKey::from(signature.public_key().clone());
    key.verify(NAMESPACE, message, &signature).map_err(|_| Fault::OtherMessage)?;
    Ok(key)
}

/// As `ssh-keygen -l` prints it.
pub fn fingerprint(key: &PublicKey) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}

/// Keys that were pasted into a CI secret gain or lose white space at the ends of their lines.
fn unix_lines(text: &str) -> String {
    text.trim().lines().flat_map(|line| [line.trim(), "\n"]).collect()
}
