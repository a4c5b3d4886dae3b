//! Builds the JSON Schemas of a spec and of a base. A key that a base may supply is required only
//! of a spec that extends nothing.

use serde_json::{Map, Value, json};

use super::Spec;
use crate::spec::compose::{OWN_KEYS, SAME_EVERYWHERE};
use crate::yaml::record::json_schema_of;

pub fn spec_schema() -> String {
    let whole = whole();
    let mut schema = partial(&whole);
    schema["required"] = json!(["apiVersion", "service", "version"]);
    schema["if"] = json!({"required": ["extends"]});
    schema["else"] = requirements(&whole, &whole);
    format!("{schema:#}\n")
}

pub fn base_schema() -> String {
    let mut schema = partial(&whole());
    schema["title"] = "Base".into();
    schema["description"] = "A part of a spec, which other specs extend.".into();
    schema["properties"] = without(&schema["properties"], &OWN_KEYS);
    format!("{schema:#}\n")
}

fn whole() -> Value {
    serde_json::from_str(&json_schema_of::<Spec>()).expect("a schema is JSON")
}

/// The schema in which no key is required, except for an SLO's name.
fn partial(whole: &Value) -> Value {
    let mut schema = without(whole, &["required"]);
    for definition in schema["definitions"].as_object_mut().into_iter().flat_map(Map::values_mut) {
        *definition = without(definition, &["required"]);
    }
    schema["definitions"]["Slo"]["required"] = json!(["name"]);
    schema["properties"]["environments"]["additionalProperties"] = json!({
        "type": "object",
        "properties": without(&schema["properties"], &[&OWN_KEYS[..], &SAME_EVERYWHERE].concat()),
        "patternProperties": {"^x-": true},
        "additionalProperties": false,
    });
    schema
}

/// Nothing of `schema` but the keys that it requires, at every depth.
fn requirements(schema: &Value, root: &Value) -> Value {
    if let Some(target) = schema["$ref"].as_str().and_then(|to| root.pointer(&to[1..])) {
        return requirements(target, root);
    }
    let is_set = |value: &Value| ![json!(null), json!({}), json!([])].contains(value);
    // `required` holds for anything that is no mapping, so every choice can be required at once.
    let choices = schema["anyOf"].as_array().into_iter().flatten();
    let choices = choices.map(|choice| requirements(choice, root)).filter(is_set);
    let keys = schema["properties"].as_object().into_iter().flatten();
    let keys = keys.map(|(key, inner)| (key.clone(), requirements(inner, root)));
    let parts = [
        ("required", schema["required"].clone()),
        ("properties", keys.filter(|(_, inner)| is_set(inner)).collect()),
        ("items", schema.get("items").map(|items| requirements(items, root)).unwrap_or_default()),
        ("allOf", choices.collect()),
    ];
    parts.into_iter().filter(|(_, part)| is_set(part)).collect()
}

fn without(mapping: &Value, keys: &[&str]) -> Value {
    let members = mapping.as_object().into_iter().flatten();
    members.filter(|(key, _)| !keys.contains(&key.as_str())).map(|(k, v)| (k, v.clone())).collect()
}
