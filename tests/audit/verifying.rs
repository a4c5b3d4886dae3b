use std::fs;

use serde_json::json;

use super::*;

fn sign_manifest(sandbox: &Sandbox, key: &str, namespace: &str) {
    fs::remove_file(sandbox.path("bundle/manifest.json.sig")).unwrap();
    let arguments = ["-Y", "sign", "-n", namespace, "-f", key, "bundle/manifest.json"];
    Run::of(sandbox.command(tool("ssh-keygen")).args(arguments)).succeeds();
}

/// Never make this bundle again: it stands for those that users have kept.
#[test]
fn a_bundle_of_format_version_1_still_verifies() {
    let path = |name: &str| support::repository("tests/audit").join(name).display().to_string();
    let verdict =
        verify(&Sandbox::default(), &path("v1.tar.gz"), &path("v1.pub")).succeeds().json();
    assert_eq!(verdict["signer"], "release@example.com");
    assert_eq!(verdict["services"][0]["service"], "api");
    assert_eq!(verdict["file_count"], 9);
}

#[test]
fn names_every_file_that_was_changed_added_or_removed() {
    let sandbox = bundled();
    sandbox.write("bundle/specs/api.slo.yaml", spec(SLOS).replace("99.5", "90.5"));
    sandbox.write("bundle/reports/.extra", "");
    fs::remove_file(sandbox.path("bundle/outputs/rules/api.yaml")).unwrap();
    tar(&sandbox, &["czf", "outside.tgz", "bundle"]);
    tar(&sandbox, &["cf", "inside.tar", "-C", "bundle", "."]);
    for bundle in ["bundle", "outside.tgz", "inside.tar"] {
        let verdict = verify(&sandbox, bundle, "key.pub").exits(1).json();
        assert_eq!(verdict["passed"], false);
        assert_eq!(verdict["changed"], json!(["specs/api.slo.yaml"]));
        assert_eq!(verdict["added"], json!(["reports/.extra"]));
        assert_eq!(verdict["removed"], json!(["outputs/rules/api.yaml"]));
    }
    let text = sandbox.slocc(&["audit", "verify", "bundle", "--signer", "key.pub"]).exits(1);
    text.says("changed  specs/api.slo.yaml").says("added    reports/.extra").says("NOT verified");
}

#[test]
fn a_file_appended_to_an_archive_is_added_even_under_a_signed_name() {
    let sandbox = bundled();
    tar(&sandbox, &["cf", "a.tar", "bundle"]);
    verify(&sandbox, "a.tar", "key.pub").succeeds();
    sandbox.write("bundle/specs/api.slo.yaml", "another");
    tar(&sandbox, &["rf", "a.tar", "bundle/specs/api.slo.yaml", "key.pub"]);
    let verdict = verify(&sandbox, "a.tar", "key.pub").exits(1).json();
    assert_eq!(verdict["added"], json!(["../key.pub", "specs/api.slo.yaml"]));
}

#[cfg(unix)]
#[test]
fn a_link_is_not_the_file_that_it_points_to() {
    let sandbox = bundled();
    let copy = sandbox.path("bundle/specs/api.slo.yaml");
    fs::remove_file(&copy).unwrap();
    std::os::unix::fs::symlink(sandbox.path("api.slo.yaml"), copy).unwrap();
    let verdict = verify(&sandbox, "bundle", "key.pub").exits(1).json();
    assert_eq!(verdict["changed"], json!(["specs/api.slo.yaml"]));
}

#[test]
fn an_edited_manifest_needs_a_new_signature_by_a_trusted_key_for_this_purpose() {
    let sandbox = bundled();
    let manifest = sandbox.read("bundle/manifest.json");
    sandbox.write("bundle/manifest.json", manifest.replace("1.0.0", "2.0.0"));
    let verdict = verify(&sandbox, "bundle", "key.pub").exits(1).json();
    assert_eq!(
        (&verdict["changed"], &verdict["services"]),
        (&json!(["manifest.json"]), &json!([]))
    );

    make_key(&sandbox, "stranger", &["-t", "ed25519", "-N", ""]);
    sign_manifest(&sandbox, "stranger", "slocc-audit");
    verify(&sandbox, "bundle", "key.pub").exits(1).says("is not a trusted signer");
    sign_manifest(&sandbox, "key", "git");
    verify(&sandbox, "bundle", "key.pub").exits(1).says("made for `git`");
    sign_manifest(&sandbox, "key", "slocc-audit");
    verify(&sandbox, "bundle", "key.pub").succeeds();

    fs::remove_file(sandbox.path("bundle/manifest.json.sig")).unwrap();
    let verdict = verify(&sandbox, "bundle", "key.pub").exits(1).json();
    assert_eq!(verdict["removed"], json!(["manifest.json.sig"]));
}

#[test]
fn allowed_signers_mean_what_they_mean_to_openssh() {
    let sandbox = bundled();
    for (options, is_trusted) in [
        ("", true),
        ("namespaces=\"git,slocc-*\"", true),
        ("namespaces=\"git\"", false),
        ("namespaces=\"*,!slocc-audit\"", false),
        ("valid-after=\"20000101\",valid-before=\"299901011200Z\"", true),
        ("valid-before=\"20000101\"", false),
        ("valid-after=\"29990101000000\"", false),
        ("cert-authority", false),
    ] {
        let key = sandbox.read("key.pub");
        sandbox.write("signers", format!("# Releases\n\nrelease@example.com {options} {key}"));
        assert_eq!(stock_verify(&sandbox, "bundle", "signers").code == 0, is_trusted, "{options}");
        verify(&sandbox, "bundle", "signers").exits(i32::from(!is_trusted));
    }
}

#[test]
fn the_signer_is_a_public_key_from_outside_the_bundle() {
    let sandbox = bundled();
    sandbox.slocc(&["audit", "verify", "bundle"]).exits(2).says("--signer");
    verify(&sandbox, "bundle", "key").exits(2).says("is a private key");
    verify(&sandbox, "bundle", "api.slo.yaml").exits(2).says("api.slo.yaml:1");
    sandbox.write("bundle/key.pub", sandbox.read("key.pub"));
    verify(&sandbox, "bundle", "bundle/key.pub").exits(2).says("is inside the bundle");
}

#[test]
fn says_why_it_cannot_read_a_bundle() {
    let sandbox = bundled();
    verify(&sandbox, "generated", "key.pub").exits(2).says("no manifest.json");
    verify(&sandbox, "api.slo.yaml", "key.pub").exits(2).says("as an audit bundle");
    sandbox.slocc(&["audit", "--key", "key"]).succeeds();
    let archive = fs::read(sandbox.path("audit.tar.gz")).unwrap();
    sandbox.write("cut.tar.gz", &archive[..archive.len() - 4]);
    verify(&sandbox, "cut.tar.gz", "key.pub").exits(2).says("as an audit bundle");

    sandbox.write("bundle/manifest.json", r#"{"format_version": 2}"#);
    sign_manifest(&sandbox, "key", "slocc-audit");
    verify(&sandbox, "bundle", "key.pub").exits(2).says("format version 2").says("upgrade slocc");
}
