//! The commit that `--version` gives. A tiny package is built with the code that finds it.

use std::process::Command;

use regex::Regex;

use crate::support::{Run, Sandbox, repository};

const GIVEN: &str = "0123456789abcdef0123456789abcdef01234567";

fn package(sandbox: &Sandbox, folder: &str) {
    let script = r#"mod commit;
        fn main() { println!("cargo::rustc-env=FOUND={}", commit::find().unwrap().unwrap_or_default()) }"#;
    let write = |name: &str, text: &str| sandbox.write(&format!("{folder}/{name}"), text);
    write("Cargo.toml", "[package]\nname = 'tiny'\nedition = '2024'\n[workspace]\n");
    write("commit.rs", &std::fs::read_to_string(repository("build/commit.rs")).unwrap());
    write("build.rs", script);
    write("src/main.rs", r#"fn main() { print!(env!("FOUND")) }"#);
}

fn git(sandbox: &Sandbox, line: &str) -> String {
    let mut command = sandbox.command("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null");
    command.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(line.split(' '));
    Run::of(&mut command).succeeds().stdout.trim().into()
}

fn cargo_run(sandbox: &Sandbox, folder: &str) -> Command {
    let (mut command, folder) = (Command::new(env!("CARGO")), sandbox.path(folder));
    command.args(["run", "--offline", "--color", "never"]).env_remove("SLOCC_COMMIT");
    for variable in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        command.env(variable, folder.join("target"));
    }
    command.current_dir(folder);
    command
}

/// The build gives this commit, and another build does nothing.
#[track_caller]
fn assert_builds(command: &mut Command, commit: &str) {
    assert_eq!(Run::of(command).succeeds().stdout, commit);
    assert!(!Run::of(command).succeeds().stderr.contains("Compiling"));
}

#[test]
fn the_version_stays_the_second_word() {
    let version = regex::escape(env!("CARGO_PKG_VERSION"));
    let form = Regex::new(&format!(r"^slocc {version}( \([0-9a-fA-F]{{7,64}}\))?\n$")).unwrap();
    let said = Sandbox::default().run("--version").succeeds().stdout;
    assert!(form.is_match(&said) && said.contains(env!("BUILT_COMMIT")), "{said}");
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn it_follows_the_packages_own_repository() {
    let sandbox = Sandbox::default();
    package(&sandbox, ".");
    git(&sandbox, "init -q");
    git(&sandbox, "add .");
    let follows = |folder: &str, lines: &[&str]| {
        for line in lines {
            git(&sandbox, &format!("-C {folder} {line}"));
            let head = git(&sandbox, &format!("-C {folder} rev-parse HEAD"));
            assert_builds(&mut cargo_run(&sandbox, folder), &head);
        }
    };
    let commit = "commit --allow-empty -m next";
    follows(".", &[commit, commit, "pack-refs --all", commit, "checkout --detach HEAD~", commit]);
    git(&sandbox, "worktree add -b team/other other");
    follows("other", &[commit, "pack-refs --all", commit]);

    // Neither staging a file nor another worktree's commit is a reason to build again.
    git(&sandbox, "-C other add Cargo.lock");
    git(&sandbox, commit);
    assert!(!Run::of(&mut cargo_run(&sandbox, "other")).succeeds().stderr.contains("Compiling"));

    package(&sandbox, "vendored");
    assert_builds(cargo_run(&sandbox, "vendored").env("GIT_DIR", sandbox.path(".git")), "");
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn the_variable_comes_first_and_then_cargos_package() {
    let (sandbox, packed) = (Sandbox::default(), "f".repeat(40));
    package(&sandbox, ".");
    let info = serde_json::json!({"git": {"sha1": packed}, "path_in_vcs": ""});
    sandbox.write(".cargo_vcs_info.json", format!("{info:#}"));
    git(&sandbox, "init -q");
    git(&sandbox, "commit --allow-empty -m first");
    let mut command = cargo_run(&sandbox, ".");
    assert_builds(&mut command, &packed);
    assert_builds(command.env("SLOCC_COMMIT", GIVEN), GIVEN);
    Run::of(command.env("SLOCC_COMMIT", "main")).exits(101).says("set it to a commit's hash");
}
