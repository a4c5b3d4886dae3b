//! Checks that locks and reports belong to the specs that they are bundled with, so that a mismatch
//! is never signed.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::ServiceEntry;
use crate::yaml::encoding::source_from_bytes;

pub fn holds_private_key(bytes: &[u8]) -> bool {
    static ARMOUR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?m)^-----BEGIN [A-Z ]*PRIVATE KEY-----").expect("a valid pattern")
    });
    ARMOUR.is_match(bytes)
}

pub fn is_lock_of(bytes: &[u8], service: &ServiceEntry) -> bool {
    let source = source_from_bytes("lock", bytes).ok();
    let lock = source.and_then(|source| serde_json::from_str::<ServiceEntry>(&source.text).ok());
    lock.as_ref() == Some(service)
}

/// The fingerprint by which a JSON or YAML report shows that it was made from other specs than
/// these. A file that names no fingerprint is anyone's attachment, and is not stale.
pub fn stale_report(name: &str, bytes: &[u8], services: &[ServiceEntry]) -> Option<String> {
    let source = source_from_bytes(name, bytes).ok()?;
    let report: Value = match name.rsplit('.').next()?.to_ascii_lowercase().as_str() {
        "yaml" | "yml" => serde_saphyr::from_str(&source.text).ok()?,
        _ => serde_json::from_str(&source.text).ok()?,
    };
    let mut claims = Vec::new();
    gather_claims(&report, &mut claims);
    let is_current = |claim: &&Claim| services.iter().any(|ours| ours.fingerprint == claim.1);
    let is_ours = |claim: &&Claim| services.iter().any(|ours| Some(&*ours.service) == claim.0);
    // A report on many services may well cover some that are not in this bundle.
    let covers_ours = claims.iter().any(|claim| is_current(&claim));
    let stale = claims.iter().find(|claim| !is_current(claim) && (is_ours(claim) || !covers_ours));
    stale.map(|(_, fingerprint)| (*fingerprint).to_owned())
}

/// A service's name, where one is given, and a fingerprint.
type Claim<'a> = (Option<&'a str>, &'a str);

fn gather_claims<'a>(value: &'a Value, claims: &mut Vec<Claim<'a>>) {
    if let Some(fingerprint) = value["fingerprint"].as_str().filter(|text| text.len() == 64) {
        claims.push((value["service"].as_str(), fingerprint));
    }
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather_claims(item, claims)),
        Value::Object(entries) => entries.values().for_each(|item| gather_claims(item, claims)),
        _ => {}
    }
}
