use serde_json::json;

use crate::pull_request::history;
use crate::repo::{Repo, SPEC};
use crate::support::Sandbox;

#[test]
fn each_spec_rises_by_the_least_that_it_needs() {
    let repo = Repo::empty();
    let service = |name: &str| {
        SPEC.replace("service: api", &format!("service: {name}")).replace("1.0.0", "1.9.9")
    };
    let file = |edits: [(&str, &str); 4]| {
        let documents = ["a", "b", "c", "d"].map(service).into_iter().zip(edits);
        documents.map(|(spec, (old, new))| spec.replace(old, new)).collect::<Vec<_>>().join("---\n")
    };
    repo.write("all.slo.yaml", file([("", ""); 4]));
    repo.run("bump").succeeds();
    repo.commit();
    let edited = file([
        ("platform", "core"),
        ("500ms", "1s"),
        ("name: latency", "name: speed"),
        ("95%", "0.95"),
    ]);
    repo.write("all.slo.yaml", &edited);

    let result = repo.run("bump --format json").succeeds().json();
    assert_eq!(result["locks"], json!(["a.slo.lock", "b.slo.lock", "c.slo.lock"]));
    assert_eq!(result["services"][2]["changes"][0]["summary"], "SLO renamed to speed");
    let versions = ["1.9.10", "1.10.0", "2.0.0"];
    let expected = versions.iter().fold(edited, |text, new| text.replacen("1.9.9", new, 1));
    assert_eq!(repo.read("all.slo.yaml"), expected);
    repo.run("validate --locked").succeeds();
}

#[test]
fn only_the_digits_change_whatever_the_encoding() {
    let spec = SPEC
        .replace("version: 1.0.0", "# 1.0.0 für 日本\nversion:   '1.0.0'")
        .replace('\n', "\r\n");
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.trim_end().into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let folder = Repo(Sandbox::with_spec(encode(&spec)));
        folder.run("bump").succeeds();
        let edited = spec.replace("99.9%", "99%");
        folder.write("api.slo.yaml", encode(&edited));
        folder.run("bump").succeeds();
        let written = std::fs::read(folder.path("api.slo.yaml")).unwrap();
        assert_eq!(written, encode(&edited.replace("'1.0.0'", "'1.1.0'")));
    }
}

#[test]
fn a_level_may_be_higher_than_needed_but_not_lower() {
    let repo = Repo::new();
    repo.run("bump major").succeeds().says("No version needs raising");
    repo.edit("99.9%", "99%");
    repo.run("bump --level patch").exits(1).says("a patch bump is not enough");
    assert_eq!(repo.git("status --porcelain"), " M api.slo.yaml\n");
    repo.run("bump").succeeds().says("1.0.0 -> 1.1.0");
    repo.run("bump major api.slo.yaml").succeeds().says("1.1.0 -> 2.0.0");
    repo.run("bump --level major").succeeds().says("No version needs raising");
    let line = "minor: availability: target 99.9% -> 99%";
    assert_eq!(history(&repo), json!([["1.0.0", []], ["2.0.0", [line]]]));
}

#[test]
fn an_error_in_one_spec_leaves_all_as_they_are() {
    let repo = Repo::new();
    repo.edit("99.9%", "99%");
    repo.write("broken.slo.yaml", "service: [");
    repo.run("bump").exits(1).says("yaml-syntax");
    assert!(repo.read("api.slo.yaml").contains("version: 1.0.0"));
}

#[test]
fn a_baseline_that_a_lint_refuses_is_still_compared() {
    let repo = Repo::empty();
    let ratio = "{ratio: {good: 'sum(rate(r[{{window}}]))', total: 'sum(rate(r[{{window}}]))'}}";
    let events = r#"{events: {metric: requests_total, bad: code=~"5.."}}"#;
    repo.write("api.slo.yaml", SPEC.replace(events, ratio));
    repo.commit();
    repo.run("validate").exits(1).says("same-query").says("api.slo.yaml:9:");

    repo.git("switch -qc work");
    repo.edit("rate(r[", r#"rate(r{code="200"}["#);
    let result = repo.run("diff --base main --format json").succeeds().json();
    assert_eq!(result["services"][0]["least_version"], "1.1.0");
    repo.run("bump --base main").succeeds().says("1.1.0");
    assert!(repo.read("api.slo.yaml").contains("version: 1.1.0"));
}

#[test]
fn a_linked_spec_stays_a_link() {
    let repo = Repo::new();
    std::fs::create_dir(repo.path("links")).unwrap();
    std::os::unix::fs::symlink("../api.slo.yaml", repo.path("links/api.slo.yaml")).unwrap();
    repo.commit();
    repo.edit("99.9%", "99%");
    repo.run("bump links").succeeds().says("Updated api.slo.lock");
    assert!(repo.path("links/api.slo.yaml").is_symlink());
    repo.run("diff").succeeds().says("api 1.0.0 -> 1.1.0");
}

#[test]
fn it_does_what_diff_asks_where_no_lock_was_committed() {
    for is_committed in [false, true] {
        let repo = Repo::empty();
        repo.write("api.slo.yaml", SPEC);
        if is_committed {
            repo.commit();
        }
        repo.run("build").succeeds();
        repo.edit("99.9%", "99%");
        repo.run("diff").succeeds().says("to 1.1.0: run slocc bump");
        repo.run("bump Minor").succeeds().says("api 1.0.0 -> 1.1.0");
        repo.run("bump").succeeds().says("No version needs raising");
        repo.run("validate --locked").succeeds();
    }
}
