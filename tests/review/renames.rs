//! `renamed_from` and a spec's own `series_labels`, as the gate sees them. tests/history counts
//! across a rename.

use serde_json::{Value, json};

use crate::repo::{Repo, SPEC};
use crate::support::{groups, items};

fn rename(repo: &Repo) {
    repo.remove("api.slo.yaml");
    repo.write("shop.slo.yaml", SPEC.replace("service: api", "service: shop\nrenamed_from: api"));
}

#[test]
fn a_renamed_service_needs_a_major_bump_and_keeps_its_lock_history() {
    for is_in_git in [true, false] {
        let repo = Repo::new();
        if !is_in_git {
            std::fs::remove_dir_all(repo.path(".git")).unwrap();
        }
        rename(&repo);
        repo.run("validate").exits(1).says("needs a major bump, to 2.0.0");
        repo.run("diff --only alertmanager")
            .succeeds()
            .says("major: service renamed from api: its window keeps its history");
        repo.run("bump").succeeds().says("shop 1.0.0 -> 2.0.0").says("Removed api.slo.lock");
        repo.run("build --locked").succeeds();
        assert!(!is_in_git || !repo.path("generated/rules/api.yaml").exists());
        let lock: Value = serde_json::from_str(&repo.read("shop.slo.lock")).unwrap();
        let history =
            items(&lock["history"]).iter().map(|it| json!([it["version"], it["changes"]]));
        assert_eq!(
            Value::from_iter(history),
            json!([["1.0.0", []], ["2.0.0", ["major: service renamed from api"]]])
        );
    }
}

#[test]
fn a_rename_hides_no_other_change() {
    let repo = Repo::new();
    repo.edit(
        "name: availability\n    target: 99.9%",
        "name: up\n    renamed_from: availability\n    target: 99%",
    );
    repo.run("diff --only alertmanager")
        .succeeds()
        .says("major: availability: SLO renamed to up: its window keeps its history")
        .says("minor: up: target 99.9% -> 99%: the budget is 10 times larger");
}

#[test]
fn an_earlier_name_that_is_still_in_use_is_refused() {
    let repo = Repo::new();
    repo.write("shop.slo.yaml", SPEC.replace("service: api", "service: shop\nrenamed_from: api"));
    repo.run("validate").exits(1).says("the name `api` is still in use");
    repo.run("build shop.slo.yaml").succeeds();
    assert!(repo.path("api.slo.lock").exists());
    repo.remove("shop.slo.yaml");
    repo.edit("name: latency", "name: latency\n    renamed_from: availability");
    repo.run("validate").exits(1).says("the name `availability` is still in use");
}

#[test]
fn series_labels_go_on_everything_and_need_a_major_bump() {
    let repo = Repo::new();
    repo.edit("owner:", "series_labels: {namespace: shop}\nowner:");
    repo.run("diff --only rules")
        .says("major: series_labels.namespace set to shop: new series start");
    repo.run("bump").succeeds().says("-> 2.0.0");
    repo.run("build").succeeds();
    for rule in groups(&repo).iter().flat_map(|group| items(&group["rules"])) {
        let expr = rule["expr"].as_str().unwrap();
        assert_eq!(rule["labels"]["namespace"], "shop");
        assert_eq!(
            expr.matches("slo_service=").count(),
            expr.matches("namespace=\"shop\"").count()
        );
    }
    repo.write("slocc.yaml", "series_labels: {namespace: other}");
    repo.run("validate").exits(1).says("different values");
    repo.remove("slocc.yaml");
    repo.edit("target: 95%", "target: 95%\n    by: namespace");
    repo.run("validate").exits(1).says("would overwrite the label `namespace`");
}

#[test]
fn rewording_an_action_is_a_patch() {
    let repo = Repo::new();
    repo.edit("owner:", "budget: {policy: [{below: 0%, action: Stop.}]}\nowner:");
    repo.run("bump").succeeds();
    repo.commit();
    repo.edit("Stop.", "Ship only fixes.");
    repo.run("bump").succeeds().says("1.1.0 -> 1.1.1");
    repo.edit("fixes.", "fixes., block: true");
    repo.run("bump").succeeds().says("1.1.1 -> 1.2.0");
}
