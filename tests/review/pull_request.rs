//! Whole pull requests, played in a scratch repository.

use serde_json::{Value, json};

use crate::repo::Repo;

/// Each version in the lock, with its lines.
pub fn history(repo: &Repo) -> Value {
    let lock: Value = serde_json::from_str(&repo.read("api.slo.lock")).unwrap();
    let releases = lock["history"].as_array().unwrap().iter();
    releases.map(|release| json!([release["version"], release["changes"]])).collect()
}

/// As after `git clone`, so that no command needs `--base`.
fn publish_main(repo: &Repo) {
    repo.git("update-ref refs/remotes/origin/main main");
    repo.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main");
}

fn merge_into_main(repo: &Repo, branch: &str) {
    repo.run("validate --base main").succeeds();
    repo.git("switch -q main");
    repo.git(&format!("merge -q --no-ff -m merge {branch}"));
    publish_main(repo);
    repo.run("validate --locked").succeeds();
}

#[test]
fn from_an_edit_to_its_revert() {
    let repo = Repo::new();
    publish_main(&repo);
    let rules = repo.read("generated/rules/api.yaml");

    repo.edit("99.9%", "99.5%");
    for command in ["validate", "build"] {
        repo.run(command)
            .exits(1)
            .says("`api` has changed since 1.0.0 (origin/main) and needs a minor bump, to 1.1.0")
            .says("minor: availability: target 99.9% -> 99.5%")
            .says("api.slo.yaml:3:10")
            .says("run `slocc bump api.slo.yaml`");
    }
    assert_eq!(repo.read("generated/rules/api.yaml"), rules);
    assert_eq!(repo.git("status --porcelain"), " M api.slo.yaml\n");

    repo.run("bump").succeeds().says("api 1.0.0 -> 1.1.0");
    repo.run("validate --locked").succeeds();
    repo.commit();

    repo.edit("500ms", "1s");
    repo.run("validate").succeeds().says("warning[lock-stale]");
    repo.run("validate --locked").exits(1).says("error[lock-stale]");
    repo.run("build").succeeds().says("Updated api.slo.lock");
    repo.run("bump").succeeds().says("No version needs raising");
    repo.commit();
    let lines =
        ["minor: availability: target 99.9% -> 99.5%", "minor: latency: threshold 500ms -> 1s"];
    assert_eq!(history(&repo), json!([["1.0.0", []], ["1.1.0", lines]]));

    repo.run("diff")
        .succeeds()
        .says("api 1.0.0 -> 1.1.0")
        .says("the budget is 5 times larger")
        .says("This needs a minor bump, and has it.")
        .says("The history of latency mixes two definitions");
    merge_into_main(&repo, "work");
    repo.run("diff").succeeds().says("No change since origin/main");

    repo.git("switch -qc undo");
    repo.git("revert --no-edit -m 1 HEAD");
    repo.run("validate").exits(1).says("fell from 1.1.0 (origin/main) to 1.0.0");
    repo.run("bump").succeeds().says("api 1.0.0 -> 1.2.0");
    repo.commit();
    merge_into_main(&repo, "undo");
    let back =
        ["minor: availability: target 99.5% -> 99.9%", "minor: latency: threshold 1s -> 500ms"];
    assert_eq!(history(&repo), json!([["1.0.0", []], ["1.1.0", lines], ["1.2.0", back]]));
}

#[test]
fn two_branches_that_both_bumped() {
    for (command, conclude) in
        [("merge", "commit -qm merge"), ("rebase", "-c core.editor=true rebase --continue")]
    {
        let repo = Repo::new();
        publish_main(&repo);
        for (branch, old, new) in [("one", "99.9%", "99.5%"), ("two", "500ms", "1s")] {
            repo.git(&format!("switch -qc {branch} main"));
            repo.edit(old, new);
            repo.run("bump").succeeds().says("1.0.0 -> 1.1.0");
            repo.commit();
        }
        repo.git("switch -q one");
        merge_into_main(&repo, "one");

        // Git merges the specs cleanly, version and all. Only the lock stops it.
        repo.git("switch -q two");
        repo.try_git(&format!("{command} main")).exits(1);
        assert_eq!(repo.git("diff --name-only --diff-filter=U"), "api.slo.lock\n");
        repo.run("build").exits(1).says("holds merge-conflict markers").says("to 1.2.0");

        repo.run("bump").succeeds().says("api 1.1.0 -> 1.2.0");
        repo.git("add -A");
        repo.git(conclude);
        merge_into_main(&repo, "two");
        let expected = json!([
            ["1.0.0", []],
            ["1.1.0", ["minor: availability: target 99.9% -> 99.5%"]],
            ["1.2.0", ["minor: latency: threshold 500ms -> 1s"]],
        ]);
        assert_eq!(history(&repo), expected);
    }
}

#[test]
fn a_branch_is_not_blamed_for_what_main_did_since() {
    let repo = Repo::new();
    repo.git("switch -q main");
    repo.edit("99.9%", "99%");
    repo.run("bump").succeeds();
    repo.commit();
    repo.git("switch -q work");
    repo.run("validate --base main").succeeds();
    repo.run("diff --base main").succeeds().says("No change");
}

#[test]
fn a_new_service_needs_no_bump_while_it_is_drafted() {
    let repo = Repo::new();
    repo.write("new.slo.yaml", repo.read("api.slo.yaml").replace("service: api", "service: new"));
    repo.run("build --base main").succeeds();
    repo.commit();
    repo.replace("new.slo.yaml", "99.9%", "90%");
    repo.run("build --base main").succeeds();
    repo.run("validate --base main").succeeds();
}
