//! Defines the JSON result of `slocc diff`, and fills it from a comparison.

use schemars::JsonSchema;
use serde::Serialize;

use super::comparison::{Comparison, DiffStatus, FileDiff, ServiceDiff, status};
use crate::cli::project::result::ChangeEntry;
use crate::history::Evidence;
use crate::host::origin::with_slashes;
use crate::project::Loaded;
use crate::version::Bump;

/// What has changed between two states of the specs.
#[derive(Serialize, JsonSchema)]
pub struct DiffResult {
    /// What the old state is: a git reference, a path, or `the locks`.
    base: String,
    /// The services whose meaning, version or generated files differ.
    services: Vec<ChangedService>,
    /// The generated files that differ.
    files: Vec<ChangedFile>,
}

/// One service that differs.
#[derive(Serialize, JsonSchema)]
struct ChangedService {
    /// The service's name.
    service: String,
    /// Whether the service is only in the new state, only in the old one, or in both.
    status: DiffStatus,
    /// The spec's old version. It is null for a service that was added.
    old_version: Option<String>,
    /// The spec's new version. It is null for a service that was removed.
    version: Option<String>,
    /// The SHA-256 of the spec's old meaning. It is null for a service that was added.
    old_fingerprint: Option<String>,
    /// The SHA-256 of the spec's new meaning. It is null for a service that was removed.
    fingerprint: Option<String>,
    /// The least bump that the changes need. It is null when `changes` is empty.
    bump: Option<Bump>,
    /// The lowest version that the new spec may have. It is null for a service that was added or removed.
    least_version: Option<String>,
    /// It is false when `version` is lower than `least_version`.
    version_ok: bool,
    /// Whether some SLO's window will hold events that were counted by two definitions.
    mixes_history: bool,
    /// The changes to the spec's meaning. It is empty for a service that was added or removed.
    changes: Vec<ExplainedChange>,
    /// What each changed SLO would have done on past data. It is empty without `--prometheus`.
    evidence: Vec<Evidence>,
}

/// One change to the meaning of a spec, with what follows from it.
#[derive(Serialize, JsonSchema)]
struct ExplainedChange {
    #[serde(flatten)]
    change: ChangeEntry,
    /// What the change does to the error budget and the alerts, in words.
    effects: Vec<String>,
}

/// One generated file that differs.
#[derive(Serialize, JsonSchema)]
struct ChangedFile {
    /// The file's path inside the output folder.
    path: String,
    /// Whether the file is only in the new state, only in the old one, or in both.
    status: DiffStatus,
    /// The difference, as a unified diff.
    diff: String,
}

impl DiffResult {
    pub(super) fn of(comparison: &Comparison<'_>) -> Self {
        let file = |file: &FileDiff| ChangedFile {
            path: with_slashes(&file.path),
            status: file.status,
            diff: file.diff.clone(),
        };
        Self {
            base: comparison.base.into(),
            services: comparison.services.iter().map(ChangedService::of).collect(),
            files: comparison.files().map(file).collect(),
        }
    }
}

impl ChangedService {
    fn of(service: &ServiceDiff<'_>) -> Self {
        let version = |loaded: &Loaded| loaded.spec.version.to_string();
        let changes = service.changes.iter().map(|(change, effects)| ExplainedChange {
            change: ChangeEntry::of(change),
            effects: effects.clone(),
        });
        Self {
            service: service.name.into(),
            status: status(&service.old, &service.new),
            old_version: service.old.map(version),
            version: service.new.map(version),
            old_fingerprint: service.old.map(|old| old.fingerprint.clone()),
            fingerprint: service.new.map(|new| new.fingerprint.clone()),
            bump: service.bump,
            least_version: service.least_version().map(|version| version.to_string()),
            version_ok: service.is_version_enough(),
            mixes_history: !service.mixed().is_empty(),
            changes: changes.collect(),
            evidence: service.evidence.iter().map(Evidence::of).collect(),
        }
    }
}
