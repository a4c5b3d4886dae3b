//! `build --check`.

use crate::repo::Repo;

/// Runs the check, which must leave every file as it is.
#[track_caller]
fn check(repo: &Repo) -> crate::support::Run {
    let before = repo.files("");
    let run = repo.run("build --check");
    assert!(repo.files("") == before, "the check wrote something");
    run
}

#[test]
fn an_edit_by_hand_is_shown_where_it_is() {
    let repo = Repo::new();
    check(&repo).succeeds().says("Up to date");
    let rules = "generated/rules/api.yaml";
    let line = repo.read(rules).lines().position(|line| line.contains("> 14.4")).unwrap() + 1;
    repo.replace(rules, "> 14.4", "> 20");
    let run = check(&repo).exits(1).says("was edited by hand").says(&format!("{rules}:{line}:1"));
    assert!(run.stdout.lines().any(|line| line.starts_with('-') && line.contains("> 20")));
    repo.run("build --check --only docs").succeeds();
    repo.run("build").succeeds().says("1 file written");
    check(&repo).succeeds();
}

#[test]
fn stale_missing_and_leftover_files_fail_it() {
    let repo = Repo::new();
    repo.edit("99.9%", "99%");
    check(&repo).exits(1).says("bump-needed").says("its spec has changed");
    repo.run("bump").succeeds();
    check(&repo).exits(1).says("rules/api.yaml is stale: it is from version 1.0.0, not 1.1.0");
    repo.run("build").succeeds();

    repo.remove("generated/docs/api.md");
    repo.remove("api.slo.lock");
    check(&repo).exits(1).says("docs/api.md is missing").says("error[lock-stale]");

    repo.edit("service: api", "service: web");
    check(&repo).exits(1).says("rules/api.yaml is stale: nothing generates it any more");
}

#[test]
fn outputs_are_still_ours_after_git_init() {
    let folder = Repo(crate::support::Sandbox::with_spec(crate::repo::SPEC));
    folder.run("build").succeeds();
    folder.git("init -q");
    check(&folder).succeeds();
    folder.edit("99.9%", "99%");
    folder.run("build").succeeds().says("6 files written");
}

#[test]
fn a_copy_without_git_is_still_up_to_date() {
    for has_settings in [false, true] {
        let repo = Repo::empty();
        repo.write("ops/api.slo.yaml", crate::repo::SPEC);
        repo.write("ops/web.slo.yaml", crate::repo::SPEC.replace("service: api", "service: web"));
        if has_settings {
            repo.write("ops/slocc.yaml", "out: generated\n");
        }
        repo.run_in("ops", "build").succeeds();
        std::fs::remove_dir_all(repo.path(".git")).unwrap();
        repo.run_in("ops", "build --check").succeeds();
        repo.run_in("ops", "build api.slo.yaml")
            .succeeds()
            .says("0 files written")
            .says("0 removed");
        repo.replace("ops/generated/rules/api.yaml", "> 14.4", "> 20");
        repo.run_in("ops", "build --check").exits(1).says("rules/api.yaml");
    }
}

#[test]
fn a_line_above_the_header_is_named_as_an_edit() {
    let repo = Repo::new();
    let rules = "generated/rules/api.yaml";
    let edited = format!("---\n{}", repo.read(rules));
    repo.write(rules, &edited);
    check(&repo).exits(1).says("was edited by hand").says("delete it and build again");
    repo.run("build").exits(1);
    assert_eq!(repo.read(rules), edited);
}
