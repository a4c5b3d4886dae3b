use serde_json::json;
use sha2::{Digest, Sha256};

use super::*;

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn stock_ssh_keygen_accepts_the_signature_of_every_kind_of_key() {
    let kinds: [&[&str]; 6] = [
        &["-t", "ed25519"],
        &["-t", "rsa", "-b", "2048"],
        &["-t", "ecdsa", "-b", "256"],
        &["-t", "ecdsa", "-b", "384"],
        &["-t", "ecdsa", "-b", "521"],
        // Only OpenSSH reads this format, so it does the signing.
        &["-t", "ecdsa", "-m", "PEM"],
    ];
    for kind in kinds {
        let sandbox = project();
        make_key(&sandbox, "other", &[kind, &["-N", ""]].concat());
        sandbox.slocc(&["audit", "--key", "other"]).succeeds().says("Wrote audit.tar.gz");
        sandbox.slocc(&["audit", "verify", "--signer", "other.pub"]).succeeds().says("is verified");

        tar(&sandbox, &["xzf", "audit.tar.gz"]);
        sandbox.write("signers", format!("release@example.com {}", sandbox.read("other.pub")));
        stock_verify(&sandbox, "audit", "signers")
            .succeeds()
            .says("Good \"slocc-audit\" signature");
        sandbox.write("audit/manifest.json", sandbox.read("audit/manifest.json") + " ");
        assert_ne!(stock_verify(&sandbox, "audit", "signers").code, 0);
    }
}

#[cfg(unix)]
#[test]
fn openssh_asks_for_a_passphrase() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = project();
    make_key(&sandbox, "locked", &["-t", "ed25519", "-a", "1", "-N", "open sesame"]);
    for (answer, code) in [("wrong", 2), ("open sesame", 0)] {
        let askpass = sandbox.write("askpass", format!("#!/bin/sh\necho '{answer}'\n"));
        std::fs::set_permissions(&askpass, std::fs::Permissions::from_mode(0o700)).unwrap();
        let mut audit = sandbox.slocc_command();
        audit.env_remove("SSH_AUTH_SOCK").env("SSH_ASKPASS_REQUIRE", "force");
        Run::of(audit.env("SSH_ASKPASS", askpass).args(["audit", "--key", "locked"])).exits(code);
        assert_eq!(sandbox.path("audit.tar.gz").exists(), code == 0);
    }
    verify(&sandbox, "audit.tar.gz", "locked.pub").succeeds();
}

#[test]
fn holds_the_spec_lock_outputs_and_reports_with_their_hashes() {
    let sandbox = project();
    let fingerprint = sandbox.slocc(&["fingerprint", "api.slo.yaml"]).stdout[..64].to_owned();
    sandbox.write("reports/SLOReport.json", json!({"fingerprint": fingerprint}).to_string());
    sandbox.write("sign-off é.txt", "Approved.");
    let reports = ["--reports", "reports", "--reports", "sign-off é.txt"];
    sandbox
        .slocc(&[&["audit", "--key", "key", "--out", "bundle"], &reports[..]].concat())
        .succeeds();

    let files = sandbox.files("bundle");
    for (name, text) in sandbox.files("generated") {
        assert_eq!(files[&format!("outputs/{name}")], text);
    }
    assert_eq!(files["specs/api.slo.yaml"], sandbox.read("api.slo.yaml"));
    assert_eq!(files["specs/api.slo.lock"], sandbox.read("api.slo.lock"));
    assert_eq!(files["reports/SLOReport.json"], sandbox.read("reports/SLOReport.json"));
    assert_eq!(files["reports/sign-off é.txt"], "Approved.");
    assert_eq!(sha256(&files["canonical/api.txt"]), fingerprint);

    let manifest: serde_json::Value = serde_json::from_str(&files["manifest.json"]).unwrap();
    let listed = files.iter().filter(|(path, _)| !path.starts_with("manifest.json"));
    let listed: Vec<_> =
        listed.map(|(path, text)| json!({"path": path, "sha256": sha256(text)})).collect();
    assert_eq!(manifest["files"], json!(listed));
    assert_eq!(manifest["format_version"], 1);
    assert_eq!(
        manifest["services"],
        json!([{"service": "api", "version": "1.0.0", "fingerprint": fingerprint}])
    );
    // The copy of the spec is not a second definition of the service.
    sandbox.slocc(&["validate"]).succeeds();
}

#[test]
fn specs_of_one_name_in_different_folders_are_both_kept() {
    let sandbox = Sandbox::default();
    make_key(&sandbox, "key", &["-t", "ed25519", "-N", ""]);
    sandbox.write("teams/a/main.slo.yaml", spec(SLOS));
    sandbox.write("teams/b/main.slo.yaml", spec(SLOS).replace("service: api", "service: web"));
    sandbox.slocc(&["audit", "--key", "key", "--out", "bundle"]).succeeds().says("missing-lock");
    let files = sandbox.files("bundle");
    assert!(files["specs/a/main.slo.yaml"].contains("service: api"));
    assert!(files["specs/b/main.slo.yaml"].contains("service: web"));
    assert!(files["outputs/rules/web.yaml"].contains("SLOBudgetBurn"));
}

#[test]
fn refuses_to_sign_what_does_not_match_the_spec() {
    let old_report = format!("service: api\nfingerprint: {}\n", "a".repeat(64));
    let changed_spec = spec(SLOS).replace("99.5%", "99%").replace("1.0.0", "1.1.0");
    for (path, text, named) in [
        ("generated/rules/api.yaml", "groups: []\n", "generated/rules/api.yaml"),
        ("reports/Plan.yaml", &old_report, "Plan.yaml was made from another spec"),
        ("api.slo.yaml", &changed_spec, "api.slo.lock"),
    ] {
        let sandbox = project();
        sandbox.write("reports/notes.txt", "Fine.");
        sandbox.write(path, text);
        let run = sandbox.slocc(&["audit", "--key", "key", "--reports", "reports"]);
        run.exits(1).says("stale-evidence").says(named);
        assert!(!sandbox.path("audit.tar.gz").exists());
    }
}

#[test]
fn never_bundles_a_private_key_or_overwrites_anything() {
    let sandbox = bundled();
    sandbox
        .slocc(&["audit", "--key", "key", "--reports", "."])
        .exits(2)
        .says("holds a private key");
    let before = sandbox.files("");
    for out in ["bundle", "generated", "api.slo.yaml"] {
        sandbox.slocc(&["audit", "--key", "key", "--out", out]).exits(2).says("already exists");
    }
    assert_eq!(sandbox.files(""), before);
}

#[test]
fn a_key_that_was_pasted_into_a_secret_still_signs() {
    let sandbox = project();
    sandbox
        .write("pasted", format!("\u{feff}{}", sandbox.read("key").trim().replace('\n', "\r\n")));
    sandbox.slocc(&["audit", "--key", "pasted", "--out", "a.tar"]).succeeds();
    verify(&sandbox, "a.tar", "key.pub").succeeds();
}

#[test]
fn real_reports_and_plans_are_bundled_until_the_spec_changes() {
    let sandbox = project();
    sandbox.write("log.csv", "ts_start,ts_end,status\n1,2,success\n2,3,success\n");
    sandbox.write("sweep.csv", "rate,error_rate\n5,0\n");
    sandbox.slocc(&["report", "--requests", "log.csv", "--out", "reports"]).succeeds();
    sandbox
        .slocc(&["plan", "--sweep", "sweep.csv", "--demand", "9", "--out", "reports"])
        .succeeds();
    let audit = |out| sandbox.slocc(&["audit", "--key", "key", "--reports", "reports", "-o", out]);
    audit("first").succeeds();
    assert_eq!(sandbox.files("first/reports"), sandbox.files("reports"));

    sandbox.write("api.slo.yaml", spec(SLOS).replace("99.5%", "99%").replace("1.0.0", "1.1.0"));
    sandbox.slocc(&["build"]).succeeds();
    let refusal = audit("second").exits(1);
    for report in ["SLIReport.json", "SLOReport.json", "Plan.yaml"] {
        assert!(refusal.stderr.contains(&format!("{report} was made from another spec")));
    }
}

#[test]
fn outputs_that_build_takes_as_current_are_not_stale() {
    // Their headers name the spec from the output folder, and a new build's from the repository.
    let sandbox = project();
    Run::of(sandbox.command("git").args(["init", "-q"])).succeeds();
    sandbox.slocc(&["build", "--check"]).succeeds();
    sandbox.slocc(&["audit", "--key", "key", "--out", "bundle"]).succeeds();
    assert_eq!(sandbox.files("bundle/outputs"), sandbox.files("generated"));
}

#[test]
fn a_bundle_has_the_bases_where_its_specs_find_them() {
    let sandbox = Sandbox::default();
    let example = crate::support::repository("examples/company/slos");
    sandbox.write("common/base.yaml", std::fs::read(example.join("base.yaml")).unwrap());
    let search = std::fs::read_to_string(example.join("search.slo.yaml")).unwrap();
    sandbox.write("teams/search.slo.yaml", search.replace("base.yaml", "../common/base.yaml"));
    sandbox.run("build").succeeds();
    make_key(&sandbox, "key", &["-t", "ed25519", "-N", ""]);
    sandbox.run("audit --key key --out bundle").succeeds();
    verify(&sandbox, "bundle", "key.pub").succeeds();
    let bundled = sandbox.run("fingerprint bundle/specs/teams/search.slo.yaml").succeeds();
    assert_eq!(bundled.stdout, sandbox.run("fingerprint").stdout);
}
