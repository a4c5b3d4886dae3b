//! Several teams in one repository.

use serde_json::{Value, json};

use crate::repo::{Repo, SPEC};
use crate::support::{Run, items, parse_yaml};

fn simulate(repo: &Repo, flags: &str) -> Run {
    repo.run(&format!("simulate --rate 10 --failing 100% --duration 10m --format json {flags}"))
}

fn chosen(repo: &Repo, flags: &str) -> Vec<String> {
    let name = |it: &Value| {
        format!("{}/{}", it["service"].as_str().unwrap(), it["name"].as_str().unwrap())
    };
    items(&simulate(repo, flags).succeeds().json()["slos"]).iter().map(name).collect()
}

#[test]
fn owner_and_label_choose_slos() {
    let repo = Repo::company();
    repo.replace(
        "slos/checkout.slo.yaml",
        "name: latency,",
        "name: latency, labels: {tier: silver},",
    );
    assert_eq!(chosen(&repo, "--owner data --owner platform").len(), 3);
    assert_eq!(chosen(&repo, "--label tier=silver"), ["checkout/latency"]);
    assert_eq!(chosen(&repo, "--label tier=silver --label tier=gold").len(), 2);
    let entry = &simulate(&repo, "--owner payments").json()["slos"][0];
    assert_eq!(
        json!([entry["owner"], entry["spec_labels"]]),
        json!(["payments", {"tier": "gold"}])
    );
    simulate(&repo, "--owner platfrom").exits(2).says("did you mean `platform`?");
    simulate(&repo, "--label tier=glod").exits(2).says("did you mean `tier=gold`?");
    simulate(&repo, "--owner data --label tier=gold").exits(2);
    simulate(&repo, "--owner payment").exits(2).says("did you mean `payments`?");
    simulate(&repo, "--owner data --service search").exits(2).says("none of those services");
}

#[test]
fn a_broken_spec_stops_only_those_who_may_need_it() {
    let repo = Repo::company();
    repo.replace("slos/exports.slo.yaml", "drop: true", "target: lots");
    for flags in
        ["--service checkout", "--owner payments", "--slo checkout/latency,checkout/availability"]
    {
        assert_eq!(chosen(&repo, flags).len(), 2, "{flags}");
    }
    for flags in ["--service exports", "--owner data", "--label tier=gold", "--service chekout"] {
        simulate(&repo, flags).exits(1).says("lots");
    }
    // This one has its owner from the base.
    repo.replace("slos/search.slo.yaml", "version:", "bogus: 1\nversion:");
    assert_eq!(chosen(&repo, "--owner payments").len(), 2);
    simulate(&repo, "--owner platform").exits(1).says("bogus");
    // Now nobody can tell whose it is.
    repo.write("slos/exports.slo.yaml", "service: [");
    assert_eq!(chosen(&repo, "--service checkout").len(), 2);
    simulate(&repo, "--service exports").exits(1).says("invalid YAML");
    simulate(&repo, "--owner payments").exits(1).says("invalid YAML");
}

#[test]
fn a_new_service_changes_neither_the_overview_nor_the_inhibition() {
    let repo = Repo::company();
    repo.write("slocc.yaml", "deploy: {shared_inhibition: true}");
    repo.run("build").succeeds();
    let overview = repo.files("generated/overview");
    repo.write("api.slo.yaml", SPEC);
    repo.run("build").succeeds().says("6 files written");
    assert!(overview.len() == 1 && overview == repo.files("generated/overview"));
    let rules =
        Vec::from_iter(repo.files("generated/alertmanager").values().map(|it| parse_yaml(it)));
    assert!(rules.len() == 4 && rules.iter().all(|it| *it == rules[0]));
    assert_eq!(items(&rules[0]["inhibit_rules"]).len(), 1);

    repo.run("build --dashboard-format configmap").succeeds();
    let files = repo.files("generated/overview");
    assert_eq!(Vec::from_iter(files.keys()), ["slocc-overview.yaml"]);
    assert_eq!(parse_yaml(&files["slocc-overview.yaml"])["metadata"]["name"], "slocc-overview");
}
