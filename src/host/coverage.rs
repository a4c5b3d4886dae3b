//! Finds the services that the baseline's settings covered and today's run does not read. Their
//! alerts would otherwise go without a word.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Failure;
use super::git::{Commit, Entry, Reach};
use super::origin::resolved;
use crate::diagnostic::Diagnostic;
use crate::project::search::is_spec_name;
use crate::project::{Loaded, Settings};
use crate::version::lock::file_name;

crate::diagnostic::codes::codes! {
    SPEC_NOT_READ "spec-not-read" "The service's rules and alerts would go, and nobody decided that."
"A service that the baseline had still has its lock, but its spec is no longer read. Usually the file has lost its `.slo.yaml` ending, or has left `paths`.

```sh
git mv api.slo.yaml api.yaml
```

Put the spec back. If the service has a new name, add `renamed_from` to its spec. To remove the service, delete its lock too. In a run with a PATH, this is only a warning.";
    SERVICE_REMOVED "service-removed" "Nobody is alerted for the service once this is deployed."
"A service's spec and lock were both deleted since the baseline. That is allowed, and this warning makes sure that a reviewer sees it.

```sh
git rm api.slo.yaml api.slo.lock
```

If the service was renamed, add `renamed_from` to its new spec, which keeps its history.";
}

/// Whether the baseline's settings, which `covered` these places, reached `path`, and today's do not.
pub fn is_left_behind(path: &Path, covered: &[PathBuf], today: &Settings) -> bool {
    let is_reached = |place: &PathBuf| path.starts_with(resolved(place));
    covered.iter().any(is_reached) && !today.spec_paths(&[]).iter().any(is_reached)
}

/// A finding for each service of `commit` that no spec of today's run defines or claims.
pub fn lost_services(commit: &Commit, today: Reach<'_>) -> Result<Vec<Diagnostic>, Failure> {
    let specs = today.project.specs.iter();
    let claimed: HashSet<&str> = specs.flat_map(|loaded| loaded.spec.names()).collect();
    let places = Vec::from_iter(today.paths.iter().filter_map(|path| commit.inside(path)));
    let is_reached =
        |entry: &Entry| today.is_whole || places.iter().any(|it| entry.path.starts_with(it));
    let may_be_lost = |entry: &Entry| match entry.file_name().strip_suffix(".slo.lock") {
        Some(service) => !claimed.contains(service) && is_reached(entry),
        None => {
            today.is_whole
                && is_spec_name(entry.file_name())
                && !commit.root.join(&entry.path).exists()
        }
    };
    // Compiling the baseline takes as long again as the run, and is seldom needed.
    if !commit.files()?.iter().any(may_be_lost) {
        return Ok(Vec::new());
    }
    let (old, _) = commit.project(today)?;
    let lost = old.specs.iter().filter(|old| !claimed.contains(old.spec.service.as_str()));
    let findings = lost.map(|old| finding(old, commit, today));
    Ok(match today.is_whole {
        true => findings.collect(),
        // The spec may have moved to a folder that another run reads.
        false => findings.filter(Diagnostic::is_error).map(Diagnostic::into_warning).collect(),
    })
}

fn finding(old: &Loaded, commit: &Commit, today: Reach<'_>) -> Diagnostic {
    let (service, lock) = (old.spec.service.as_str(), file_name(&old.spec.service));
    let reached = today.paths.iter().flat_map(WalkDir::new).flatten();
    let mut moved = reached.map(walkdir::DirEntry::into_path).filter(|path| path.ends_with(&lock));
    let is_own = |path: &PathBuf| {
        !path.with_file_name("").ancestors().any(|it| it.join(crate::audit::SIGNATURE).exists())
    };
    let in_place = Some(old.path.with_file_name(&lock)).filter(|path| path.exists());
    match in_place.or_else(|| moved.find(is_own)) {
        Some(lock) => Diagnostic::error(
            &SPEC_NOT_READ,
            format!(
                "the spec of `{service}` is no longer read, but its lock {} remains",
                lock.display()
            ),
            format!(
                "{} had it at {}: put it back in reach under a name that ends in `.slo.yaml`, add `renamed_from: {service}` to its new spec, or delete the lock to remove the service",
                commit.name,
                old.path.display()
            ),
        ),
        None => Diagnostic::warning(
            &SERVICE_REMOVED,
            format!(
                "the service `{service}` is removed since {}, so its rules and alerts go away",
                commit.name
            ),
            format!(
                "if it has moved, add its folder to `paths`; if it has a new name, add `renamed_from: {service}` to its spec"
            ),
        ),
    }
}
