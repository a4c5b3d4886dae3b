//! Checks the published schemas. The kinds and the commands come from the help, so a new one is
//! covered at once.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::flags::{json_commands, schema_kinds};
use crate::support::{Run, Sandbox, assert_committed, items, repository};

pub fn result_kind(command: &str) -> String {
    format!("{}-result", command.replace(' ', "-"))
}

fn schema(kind: &str) -> Run {
    Sandbox::default().slocc(&["schema", kind]).succeeds()
}

/// Visits each part of a schema that describes an object with fixed keys.
fn each_record(schema: &mut Value, visit: &mut impl FnMut(&mut Map<String, Value>)) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| each_record(item, visit)),
        Value::Object(object) => {
            object.values_mut().for_each(|inner| each_record(inner, visit));
            if object.contains_key("properties") {
                visit(object);
            }
        }
        _ => {}
    }
}

/// The published schema allows further keys. This copy refuses them, to find any that it omits.
fn strict_validator(kind: &str) -> jsonschema::Validator {
    let mut schema = schema(kind).json();
    each_record(&mut schema, &mut |record| {
        record.insert("additionalProperties".into(), false.into());
    });
    jsonschema::validator_for(&schema).unwrap()
}

#[track_caller]
pub fn assert_fits(kind: &str, result: &Value) {
    let validator = strict_validator(kind);
    let errors = validator.iter_errors(result).map(|it| format!("{}: {it}", it.instance_path()));
    let errors = Vec::from_iter(errors);
    assert!(errors.is_empty(), "{kind}: {errors:#?}");
}

#[test]
fn the_committed_schemas_are_those_that_slocc_prints() {
    let mut names = BTreeSet::new();
    for kind in schema_kinds() {
        let name = format!("{kind}.schema.json");
        assert_committed(&format!("schemas/{name}"), &schema(kind).stdout);
        names.insert(name);
    }
    let files = std::fs::read_dir(repository("schemas")).unwrap();
    let files = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    assert_eq!(BTreeSet::from_iter(files), names);
}

#[test]
fn each_schema_has_a_name_of_its_own_and_needs_no_other() {
    for kind in schema_kinds() {
        let schema = schema(kind).json();
        assert_eq!(schema["$id"], format!("urn:slocc:schema:{kind}"));
        // This resolves every `$ref`, and can fetch nothing.
        jsonschema::validator_for(&schema).expect(kind);
    }
}

#[test]
fn every_command_that_prints_json_has_a_schema() {
    let published = schema_kinds().iter().filter(|kind| kind.ends_with("-result")).cloned();
    let needed = json_commands().into_iter().map(result_kind);
    assert_eq!(BTreeSet::from_iter(published), BTreeSet::from_iter(needed));
}

#[test]
fn a_result_schema_requires_and_describes_its_keys_and_allows_more() {
    for command in json_commands() {
        // These two print the content of files, whose schemas do not describe every key.
        let is_described = !["report", "plan"].contains(&command);
        each_record(&mut schema(&result_kind(command)).json(), &mut |record| {
            assert!(!record.contains_key("additionalProperties"), "{command}: {record:?}");
            for (key, property) in record["properties"].as_object().unwrap() {
                let is_required = items(&record["required"]).iter().any(|name| name == key);
                // A report leaves out `intervals` where it has none.
                assert_eq!(is_required, key != "intervals", "{command}: {key}");
                let description = property["description"].as_str().unwrap_or_default();
                assert!(description.ends_with('.') || !is_described, "{command}: {key}");
            }
        });
    }
}

#[test]
fn a_key_that_the_schema_omits_is_noticed() {
    let mut result = crate::first_release().run("fingerprint --format json").json();
    result["services"][0]["later"] = true.into();
    assert!(jsonschema::is_valid(&schema("fingerprint-result").json(), &result));
    assert!(!strict_validator("fingerprint-result").is_valid(&result));
}
