//! The files that users keep.

use serde_json::Value;

use crate::flags::schema_kinds;
use crate::support::Sandbox;
use crate::{Listing, first_release};

/// Adds the keys and the fixed values at `place`, and all below them.
fn list(place: &str, schema: &Value, root: &Value, listing: &mut Listing) {
    if let Some(pointer) = schema["$ref"].as_str() {
        list(place, root.pointer(&pointer[1..]).unwrap(), root, listing);
    }
    let all = |key: &str| schema[key].as_array().into_iter().flatten();
    for choice in ["anyOf", "oneOf", "allOf"].into_iter().flat_map(all) {
        list(place, choice, root, listing);
    }
    for word in all("enum").chain(schema.get("const")).filter(|word| word.is_string()) {
        listing.add(place, [word.to_string()]);
    }
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        listing.add(place, [key]);
        list(&format!("{place}.{key}"), inner, root, listing);
    }
    for (key, step) in [("items", "[]"), ("additionalProperties", ".*")] {
        schema.get(key).inspect(|inner| list(&format!("{place}{step}"), inner, root, listing));
    }
}

#[test]
fn no_key_of_a_file_disappears() {
    let mut listing = Listing::default();
    for kind in schema_kinds().iter().filter(|kind| !kind.ends_with("-result")) {
        let schema = Sandbox::default().slocc(&["schema", kind]).succeeds().json();
        list(kind, &schema, &schema, &mut listing);
    }
    listing.assert_keeps("files.txt");
}

/// Never make these two files again: they stand for those in users' repositories.
#[test]
fn a_spec_and_a_lock_of_the_first_release_still_agree() {
    let sandbox = first_release();
    let (spec, lock) = (sandbox.read("api.slo.yaml"), sandbox.read("api.slo.lock"));
    assert_eq!(
        sandbox.run("fingerprint").succeeds().stdout.trim(),
        "08c2a865ea63dd8ee6d45aa004e80b00433800f93f32f11c210ad132862765bf"
    );
    sandbox.run("build --locked --only rules").succeeds();
    assert_eq!(sandbox.read("api.slo.lock"), lock);

    sandbox.write("api.slo.yaml", spec.replace("target: 99.5%", "target: 99.4%"));
    sandbox.run("validate").exits(1).says("target 99.5% -> 99.4%");
    sandbox.run("bump").succeeds().says("1.1.0 -> 1.2.0");
    let history = |text: &str| {
        serde_json::from_str::<Value>(text).unwrap()["history"].as_array().unwrap().clone()
    };
    assert_eq!(history(&sandbox.read("api.slo.lock"))[..2], history(&lock));
}
