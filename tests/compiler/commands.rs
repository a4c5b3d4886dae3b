//! `init`, `fingerprint`, `schema`, `completions` and `man`.

use std::fs;
use std::process::Stdio;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{Engine, Sandbox, assert_committed, parse_yaml, repository};

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn init_writes_a_spec_that_builds_and_never_overwrites() {
    let sandbox = Sandbox::default();
    sandbox.slocc(&["init", "1.10", "--owner", "no: #team"]).succeeds();
    assert_eq!(sandbox.slocc(&["build"]).succeeds().stderr, "");
    Engine::Prometheus2.check_rules(&sandbox, "generated/rules/1.10.yaml");
    assert!(sandbox.read("generated/rules/1.10.yaml").contains("no: #team"));

    sandbox.write("1.10.slo.yaml", "mine");
    sandbox.slocc(&["init", "1.10"]).exits(2).says("already exists");
    assert_eq!(sandbox.read("1.10.slo.yaml"), "mine");
    sandbox.slocc(&["init", "../escape"]).exits(2);
}

#[test]
fn the_fingerprint_is_the_hash_of_the_canonical_form_which_reads_back() {
    for example in ["chat-api", "flexinfer", "http-api"] {
        let sandbox = Sandbox::with_spec(
            fs::read(repository(&format!("examples/{example}.slo.yaml"))).unwrap(),
        );
        let fingerprint = sandbox.slocc(&["fingerprint"]).succeeds().stdout;
        let canonical = sandbox.slocc(&["fingerprint", "--canonical"]).succeeds().stdout;
        assert_eq!(
            Sha256::digest(&canonical).iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
            fingerprint.trim()
        );

        let parts: Vec<Value> = serde_json::Deserializer::from_str(&canonical)
            .into_iter()
            .map(Result::unwrap)
            .collect();
        let [mut spec, score] = parts.try_into().unwrap();
        spec["version"] = "9.0.0".into();
        if score != serde_json::json!({}) {
            spec["score"] = score;
        }
        assert_eq!(
            Sandbox::with_spec(spec.to_string()).slocc(&["fingerprint"]).succeeds().stdout,
            fingerprint
        );
    }
}

/// The examples and the scenarios' specs.
fn known_good_specs() -> Vec<String> {
    let folders = ["examples", "tests/cases"].map(|root| walkdir::WalkDir::new(repository(root)));
    let files = folders.into_iter().flatten().flatten();
    let specs = files.filter(|file| file.file_name().to_string_lossy().ends_with(".slo.yaml"));
    specs.map(|file| fs::read_to_string(file.path()).unwrap()).collect()
}

#[test]
fn the_schema_is_fresh_and_agrees_with_the_compiler() {
    let run = Sandbox::default().slocc(&["schema"]).succeeds();
    assert_committed("schemas/spec.schema.json", &run.stdout);
    let validator = jsonschema::validator_for(&run.json()).unwrap();
    let base = fs::read_to_string(repository("examples/company/slos/base.yaml")).unwrap();
    let specs = known_good_specs();
    assert!(specs.len() >= 33, "only {} specs were found", specs.len());
    for text in specs {
        let sandbox = Sandbox::with_spec(&text);
        sandbox.write("base.yaml", &base);
        sandbox.slocc(&["validate"]).succeeds();
        validator.validate(&parse_yaml(&text)).unwrap_or_else(|error| panic!("{error}\n{text}"));
        // A spec may leave these keys to its base.
        let mistakes: &[_] = match text.contains("extends:") {
            true => &[("extends:", "extend:"), ("service:", "x-service:")],
            false => &[("target:", "traget:"), ("owner:", "x-owner:"), ("sli:", "slis:")],
        };
        for (key, mistake) in mistakes {
            assert!(!validator.is_valid(&parse_yaml(&text.replace(key, mistake))), "{mistake}");
        }
    }
}

#[test]
fn every_key_has_a_description_and_is_in_the_manual() {
    let schema = Sandbox::default().slocc(&["schema"]).json();
    let pages = fs::read_dir(repository("docs"))
        .unwrap()
        .flatten()
        .filter_map(|page| fs::read_to_string(page.path()).ok());
    let manual: String = pages.collect();
    let objects = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    for (key, property) in
        objects.flat_map(|object| object["properties"].as_object().into_iter().flatten())
    {
        assert!(property["description"].as_str().is_some_and(|text| text.ends_with('.')), "{key}");
        assert!(
            manual.contains(&format!("`{key}`")) || manual.contains(&format!("{key}:")),
            "docs/ does not mention `{key}`"
        );
    }
}

#[test]
fn lint_warnings_belong_to_validate() {
    let sandbox = Sandbox::with_spec(crate::one_slo(&format!("target: 99%\n{}", crate::SUCCESS)));
    sandbox.slocc(&["validate"]).succeeds().says("missing-runbook");
    assert_eq!(sandbox.slocc(&["fingerprint"]).succeeds().stderr, "");
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Sandbox::default().slocc(&["completions", shell]).succeeds().says("fingerprint");
    }
}

#[test]
fn a_closed_pipe_is_not_a_failure() {
    for arguments in [&["schema"][..], &["completions", "bash"], &["man"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Sandbox::default()
            .slocc_command()
            .current_dir("/")
            .args(arguments)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn several_services_can_be_chosen() {
    let sandbox = Sandbox::default();
    ["a", "b", "c"].into_iter().for_each(|name| drop(sandbox.slocc(&["init", name]).succeeds()));
    let result = sandbox.run("fingerprint --service a,c --format json").succeeds().json();
    let services = result["services"].as_array().unwrap();
    assert_eq!(Vec::from_iter(services.iter().map(|entry| &entry["service"])), ["a", "c"]);
    sandbox.run("fingerprint --service a --service d").exits(2).says("no service `d`");
}
