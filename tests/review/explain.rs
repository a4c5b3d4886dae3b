use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Sandbox, assert_committed, repository};

fn codes() -> Vec<Value> {
    let listing = Sandbox::default().slocc(&["explain", "--format", "json"]).succeeds().json();
    listing["codes"].as_array().unwrap().clone()
}

#[test]
fn the_docs_are_the_pages_that_explain_prints() {
    let folder = Sandbox::default();
    let manual = folder.slocc(&["explain", "--all"]).succeeds().stdout;
    let page =
        folder.slocc(&["explain", "error[bump-needed]:"]).succeeds().says("slocc bump").stdout;
    assert!(manual.contains(&page));
    folder.slocc(&["explain", "bump-neded"]).exits(2).says("did you mean `bump-needed`?");
    for code in codes() {
        let name = code["code"].as_str().unwrap();
        folder.slocc(&["explain", name]).succeeds().says(&format!("## {name}\n"));
    }
    assert_committed("docs/diagnostics.md", &manual);
}

#[test]
fn every_declared_code_is_listed_once() {
    let declaration =
        r##"(?m)(?:^\s*[A-Z][A-Z_0-9]+|\bname:)\s+"([A-Za-z0-9_-]+)"(?:\s+r?#*"|,\s+harm:)"##;
    let declaration = regex::Regex::new(declaration).unwrap();
    let sources = walkdir::WalkDir::new(repository("src")).into_iter().flatten();
    let mut declared = Vec::new();
    for text in sources.filter_map(|file| std::fs::read_to_string(file.path()).ok()) {
        declared.extend(declaration.captures_iter(&text).map(|found| found[1].to_owned()));
    }
    declared.sort();
    let listed: Vec<String> =
        codes().iter().map(|code| code["code"].as_str().unwrap().into()).collect();
    assert_eq!(listed, declared, "add the area's CODES to src/cli/explain/registry.rs");
    assert_eq!(listed.iter().collect::<BTreeSet<_>>().len(), listed.len(), "a name is used twice");
}
