//! Defines how the JSON results of several commands show a spec and a change to it.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::host::lock::Review;
use crate::project::Loaded;
use crate::version::Bump;
use crate::version::changes::Change;

/// One service's spec.
#[derive(Serialize, JsonSchema)]
pub struct SpecEntry {
    /// The service's name.
    service: String,
    /// The path of the spec's file.
    file: String,
    /// The spec's version.
    version: String,
    /// The SHA-256 of the spec's meaning, in hexadecimal.
    fingerprint: String,
}

impl SpecEntry {
    pub fn of(loaded: &Loaded) -> Self {
        Self {
            service: loaded.spec.service.to_string(),
            file: loaded.spec.texts.main.name.clone(),
            version: loaded.spec.version.to_string(),
            fingerprint: loaded.fingerprint.clone(),
        }
    }
}

/// One service's spec, compared with the last record of it in a lock or in git.
#[derive(Serialize, JsonSchema)]
pub struct ReviewedSpec {
    #[serde(flatten)]
    spec: SpecEntry,
    /// The version that the spec was compared with. It is null when there is no earlier record.
    old_version: Option<String>,
    /// The least bump that the changes since `old_version` need. It is null without a change.
    bump: Option<Bump>,
}

impl ReviewedSpec {
    pub fn of(review: &Review<'_>) -> Self {
        let assessment = &review.assessment;
        Self {
            spec: SpecEntry::of(review.loaded),
            old_version: assessment.baseline.as_ref().map(|old| old.lock.version.to_string()),
            bump: assessment.needed_bump(),
        }
    }
}

/// One change to the meaning of a spec.
#[derive(Serialize, JsonSchema)]
pub struct ChangeEntry {
    /// The SLO that changed. It is null for the service's own keys and for its score.
    slo: Option<String>,
    /// The environment that the change is limited to. It is null for a change to the plain spec.
    environment: Option<String>,
    /// The key's path, such as `sli.latency.threshold`. It is empty for a whole SLO.
    key: String,
    /// The value before, in the spec's canonical form. It is null if it was absent or the default.
    old: Value,
    /// The value after, in the spec's canonical form. It is null if it is absent or the default.
    new: Value,
    /// The least bump that this change needs.
    bump: Bump,
    /// The change in words. The wording may change between releases.
    summary: String,
    /// Whether events are now counted differently from those that are already recorded.
    mixes_history: bool,
}

impl ChangeEntry {
    pub fn of(change: &Change) -> Self {
        Self {
            slo: change.slo.clone(),
            environment: change.environment.clone(),
            key: change.field.clone(),
            old: change.before.clone(),
            new: change.after.clone(),
            bump: change.bump,
            summary: change.summary.clone(),
            mixes_history: change.mixes_history,
        }
    }
}
