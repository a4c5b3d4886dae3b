//! Ways round the gate, and everything that can be wrong with a lock or a base.

use std::os::unix::fs::PermissionsExt;

use crate::repo::{Repo, SPEC};
use crate::support::{Run, Sandbox, tool};

const NEEDS_BUMP: &str = "needs a minor bump, to 1.1.0";

fn changed() -> Repo {
    let repo = Repo::new();
    repo.edit("99.9%", "99.5%");
    repo
}

/// The lock that the spec would have as a new service.
fn forged_lock(repo: &Repo) -> String {
    let elsewhere = Sandbox::with_spec(repo.read("api.slo.yaml"));
    elsewhere.slocc(&["bump"]).succeeds();
    elsewhere.read("api.slo.lock")
}

#[test]
fn nothing_done_on_the_branch_gets_round_it() {
    let tricks: [fn(&Repo); 7] = [
        |repo| repo.remove("api.slo.lock"),
        |repo| drop(repo.write("api.slo.lock", forged_lock(repo))),
        |repo| repo.replace("api.slo.lock", "99.9%", "99.5%"),
        |repo| drop(repo.git("mv api.slo.yaml other.slo.yml")),
        |repo| {
            repo.write("moved/api.slo.yaml", repo.read("api.slo.yaml"));
            repo.remove("api.slo.yaml");
        },
        |repo| {
            repo.write("moved/api.slo.lock", forged_lock(repo));
            repo.git("mv api.slo.yaml moved/");
            repo.remove("api.slo.lock");
        },
        |repo| repo.edit("1.0.0", "1.0.9"),
    ];
    for trick in tricks {
        let repo = changed();
        trick(&repo);
        repo.commit();
        repo.run("validate --base main").exits(1).says(NEEDS_BUMP);
        repo.run("build --base main").exits(1).says(NEEDS_BUMP);
        repo.run("bump --base main").succeeds();
        repo.run("validate --base main").succeeds();
    }
}

#[test]
fn a_version_never_falls() {
    let repo = Repo::new();
    repo.edit("1.0.0", "0.9.0");
    repo.write("api.slo.lock", forged_lock(&repo));
    repo.commit();
    repo.run("validate --base main").exits(1).says("error[version-fell]").says("at least 1.0.0");
}

#[test]
fn history_cannot_be_dropped() {
    let repo = changed();
    repo.edit("1.0.0", "1.1.0");
    repo.write("api.slo.lock", forged_lock(&repo));
    repo.run("validate --base main").exits(1).says("does not continue the history that main has");
    repo.run("build --base main --locked").exits(1);
    repo.run("build --base main").succeeds();
    repo.run("validate --base main").succeeds();
}

#[test]
fn the_spec_stands_in_for_a_lock_that_the_base_has_lost() {
    let losses: [fn(&Repo); 2] = [
        |repo| repo.remove("api.slo.lock"),
        |repo| drop(repo.write("api.slo.lock", "<<<<<<< HEAD\n")),
    ];
    for lose in losses {
        let repo = Repo::new();
        lose(&repo);
        repo.commit();
        repo.edit("99.9%", "99.5%");
        repo.run("validate --base work").exits(1).says(NEEDS_BUMP);
    }
}

#[test]
fn a_namesake_in_another_folder_is_another_service() {
    let repo = Repo::new();
    repo.write("staging/api.slo.yaml", SPEC.replace("99.9%", "90%").replace("1.0.0", "0.1.0"));
    repo.run_in("staging", "build --base main").succeeds();
}

#[test]
fn without_a_remote_the_baseline_is_head() {
    let repo = changed();
    repo.remove("api.slo.lock");
    repo.run("validate").exits(1).says("since 1.0.0 (HEAD)");
}

#[test]
fn outside_git_the_baseline_is_the_lock_on_disk() {
    let folder = Repo(Sandbox::with_spec(SPEC));
    folder.run("validate").succeeds().says("api.slo.lock is missing");
    folder.run("validate --locked").exits(1);
    assert!(!folder.path("api.slo.lock").exists());
    folder.run("build").succeeds();
    folder.edit("99.9%", "99.5%");
    folder.run("build").exits(1).says("since 1.0.0 (the lock)");
    folder.run("validate --base main").exits(2).says("is not in a git repository");
    // Only the gate's commands mind.
    folder.run("fingerprint").succeeds();

    folder.replace("api.slo.lock", "99.9%", "99.5%");
    for command in ["build", "bump", "validate"] {
        folder.run(command).exits(1).says("error[lock-damaged]");
    }
}

#[test]
fn a_lock_from_a_newer_slocc_is_never_overwritten() {
    let repo = Repo::new();
    repo.write("api.slo.lock", r#"{"format_version": 2}"#);
    for command in ["validate", "build", "bump"] {
        repo.run(command).exits(1).says("is from a newer slocc").says("upgrade slocc");
    }
    assert_eq!(repo.read("api.slo.lock"), r#"{"format_version": 2}"#);
}

#[test]
fn no_damage_to_a_lock_is_missed_or_fatal() {
    let repo = Repo::new();
    let lock = repo.read("api.slo.lock");
    let damaged = [
        "",
        "[]",
        "null",
        &lock[..lock.len() / 2],
        &lock.replacen("1.0.0", "9.0.0", 1),
        &"[".repeat(9999),
    ];
    for text in damaged {
        repo.write("api.slo.lock", text);
        repo.run("validate --locked").exits(1).says("error[lock-damaged]");
        repo.run("build").succeeds();
        assert_eq!(repo.read("api.slo.lock"), lock);
    }
}

#[test]
fn a_reformatted_lock_still_holds() {
    let repo = Repo::new();
    let lock =
        format!("\u{feff}{}", repo.read("api.slo.lock").replace('\n', "\r\n").replace("  ", "\t"));
    repo.write("api.slo.lock", &lock);
    repo.commit();
    repo.run("build --locked").succeeds();
    assert_eq!(repo.read("api.slo.lock"), lock);
}

#[test]
fn each_trouble_with_the_base_has_its_message() {
    let repo = changed();
    repo.commit();
    repo.run("validate --base mian").exits(2).says("git does not know the ref `mian`");
    repo.run("validate --base=--all").exits(2).says("error[unknown-base]");

    let url = format!("file://{}", repo.path("").display());
    repo.git(&format!("clone -q --depth 1 --no-single-branch {url} shallow"));
    repo.run_in("shallow", "validate --base main").exits(2).says("did you mean `origin/main`?");
    for command in ["validate", "build", "bump", "diff"] {
        let run = repo.run_in("shallow", &format!("{command} --base origin/main"));
        run.exits(2).says("error[shallow-clone]").says("fetch-depth: 0");
    }
    repo.git("-C shallow fetch -q --unshallow");
    repo.run_in("shallow", "validate --base origin/main").exits(1).says(NEEDS_BUMP);

    repo.git("checkout -q --orphan unrelated");
    repo.git("commit -qm unrelated");
    repo.run("validate api.slo.yaml --base main").exits(2).says("no commit in common");
}

#[test]
fn without_git_installed_the_lock_on_disk_serves() {
    let repo = changed();
    let validate =
        |flags: &[&str]| Run::of(repo.slocc_command().env("PATH", "").arg("validate").args(flags));
    validate(&[]).exits(1).says("comparing with the locks on disk").says(NEEDS_BUMP);
    validate(&["--base", "main"]).exits(2).says("cannot run git");
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn one_git_process_reads_all_locks() {
    let calls = |services: usize, line_end: &str| {
        let repo = Repo::empty();
        for index in 0..services {
            let spec = SPEC.replace("service: api", &format!("service: s{index}"));
            repo.write(&format!("team {index}/spec.slo.yaml"), spec);
        }
        repo.run("bump").succeeds();
        repo.commit();
        for lock in (0..services).map(|index| format!("team {index}/s{index}.slo.lock")) {
            repo.write(&lock, repo.read(&lock).replace('\n', line_end));
        }
        let script =
            format!("#!/bin/sh\necho \"$1\" >>calls\nexec '{}' \"$@\"\n", tool("git").display());
        let wrapper = repo.write("bin/git", script);
        std::fs::set_permissions(wrapper, PermissionsExt::from_mode(0o755)).unwrap();
        let mut slocc = repo.slocc_command();
        Run::of(slocc.env("PATH", repo.path("bin")).args(["validate", "--base", "main"]))
            .succeeds();
        repo.read("calls")
    };
    // More locks than a pipe holds.
    let many = calls(150, "\r\n");
    assert_eq!(many, calls(1, "\r\n"));
    assert_eq!(many.matches("cat-file").count(), 1);
    assert!(!calls(3, "\n").contains("cat-file"), "the locks on disk are the commit's");
}
