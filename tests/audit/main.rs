//! `slocc audit` and `slocc audit verify`, held against stock OpenSSH and tar.

#[path = "../support/mod.rs"]
pub mod support;

mod bundling;
mod verifying;

use support::{Run, Sandbox, spec, tool};

const SLOS: &str = "
slos:
  - name: success
    target: 99.5%
    sli: {events: {metric: requests_total, good: status=\"success\"}}";

/// A built project with the key pair `key` and `key.pub`.
fn project() -> Sandbox {
    let sandbox = Sandbox::with_spec(spec(SLOS));
    sandbox.slocc(&["build"]).succeeds();
    make_key(&sandbox, "key", &["-t", "ed25519", "-N", ""]);
    sandbox
}

/// A project with a bundle in the folder `bundle`.
fn bundled() -> Sandbox {
    let sandbox = project();
    sandbox.slocc(&["audit", "--key", "key", "--out", "bundle"]).succeeds();
    sandbox
}

fn make_key(sandbox: &Sandbox, name: &str, options: &[&str]) {
    let mut keygen = sandbox.command(tool("ssh-keygen"));
    Run::of(keygen.args(["-q", "-C", "release@example.com", "-f", name]).args(options)).succeeds();
}

fn tar(sandbox: &Sandbox, arguments: &[&str]) {
    Run::of(sandbox.command(tool("tar")).args(arguments)).succeeds();
}

fn verify(sandbox: &Sandbox, bundle: &str, signer: &str) -> Run {
    sandbox.slocc(&["audit", "verify", bundle, "--signer", signer, "--format", "json"])
}

/// The command that the docs give to an auditor without slocc.
fn stock_verify(sandbox: &Sandbox, folder: &str, signers: &str) -> Run {
    let manifest = std::fs::File::open(sandbox.path(&format!("{folder}/manifest.json"))).unwrap();
    Run::of(
        sandbox
            .command(tool("ssh-keygen"))
            .args(["-Y", "verify", "-n", "slocc-audit", "-I", "release@example.com", "-f", signers])
            .args(["-s", &format!("{folder}/manifest.json.sig")])
            .stdin(manifest),
    )
}
