//! An audit bundle proves what was promised and measured for a release. It holds files, a manifest
//! of their hashes, and an SSH signature of that manifest.

mod evidence;
mod manifest;
pub mod signature;
mod signers;
mod text;
mod verify;

pub use evidence::{holds_private_key, is_lock_of, stale_report};
pub use manifest::{Manifest, ServiceEntry};
pub use signers::Signers;
pub use verify::{Contents, Verification, verify};

pub const MANIFEST: &str = "manifest.json";
pub const SIGNATURE: &str = "manifest.json.sig";
/// Keeps a signature made for another purpose, such as a commit, from passing as an audit's.
pub const NAMESPACE: &str = "slocc-audit";

crate::diagnostic::codes::codes! {
    STALE_EVIDENCE "stale-evidence" "The signature would vouch for a file that belongs to another version of the spec."
"`slocc audit` found a lock, a generated file or a report that does not match the spec. This happens
when a target is changed after the last `slocc build`, or when a rule file is edited by hand.

Run `slocc build`, make the reports again, and give `audit` the target flags that `build` had.";
    MISSING_LOCK "missing-lock" "The bundle would not show which versions came before this one."
"There is no `<service>.slo.lock` beside the spec, so the bundle has none. `slocc build` writes it.";
    SSH_KEY "ssh-key" "Without a usable key, nobody can tell who made a bundle."
"`--key` takes what `ssh-keygen -Y sign -f` takes. `--signer` takes a public key or an allowed
signers file, kept outside the bundle:

```sh
ssh-keygen -t ed25519 -N '' -f audit-key
slocc audit --key audit-key
slocc audit verify audit.tar.gz --signer audit-key.pub
```";
}
