//! The version gate requires that a spec whose meaning changed has a version that says so, and a
//! lock that agrees.

use super::changes::{self, Change, needed_bump};
use super::lock::Lock;
use super::{Bump, CanonicalSpec};
use crate::diagnostic::{Diagnostic, Place};
use crate::model::{Spec, Version};
use crate::yaml::keyword::Keyword;

crate::diagnostic::codes::codes! {
    BUMP_NEEDED "bump-needed" "Two different promises would ship under one version, and nobody could tell which a figure refers to."
"The spec means something else than at the baseline, and its version did not rise enough.

```diff
 version: 1.2.0
 slos:
   - name: availability
-    target: 99.9%
+    target: 99.5%
```

Run `slocc bump`, and commit the spec with its lock. One bump serves a whole pull request. `slocc diff` shows what the change does.";
    VERSION_FELL "version-fell" "A version that has already shipped would come back, perhaps with another meaning."
"The version is lower than at the baseline, which is usual after `git revert`.

```diff
-version: 1.3.0
+version: 1.2.0
```

Run `slocc bump`. Going back to an old definition is a change too, so it gets a new version.";
    LOCK_STALE "lock-stale" "The next change would be measured from the wrong state, so one version could ship with two meanings."
"`<service>.slo.lock` is missing, is for another version or fingerprint than the spec, or has lost part of the baseline's history. It happens when a spec is edited again after its bump:

```sh
slocc bump && $EDITOR api.slo.yaml && slocc validate --locked
```

Run `slocc build` or `slocc bump`, and commit the lock. This is a warning in `validate`, and an error with `--locked`, `--base` or `build --check`.";
    LOCK_CONFLICT "lock-conflict" "Two branches gave the service a new version, and their merge is neither of the two."
"The lock holds git's conflict markers, because both sides of a merge changed the spec.

```text
  <<<<<<< HEAD
    \"version\": \"1.3.0\",
```

Do not merge a lock by hand. Resolve the spec, then run `slocc bump`: it raises the version past the base branch's and writes the lock again. `slocc build` then rewrites any generated files that conflict.";
    LOCK_TOO_NEW "lock-too-new" "Rewriting it could drop what the newer slocc keeps there."
"The lock was written by a later slocc, in a format that this one does not know.

```json
{\"format_version\": 2}
```

Upgrade slocc, and pin one release for developers, hooks and CI.";
    LOCK_DAMAGED "lock-damaged" "A lock that cannot be trusted cannot tell what changed."
"The lock is not valid, or its parts disagree, as after an edit by hand or a search and replace.

```sh
sed -i 's/99.9%/99.5%/' api.slo.yaml api.slo.lock
```

In a git repository the baseline is read from git, so `slocc build` writes the lock again. Elsewhere, restore the file; deleting it starts the history afresh.";
}

/// An error is not the place for hundreds of lines; `slocc diff` has them all.
const MOST_LISTED: usize = 40;

/// What a spec is compared with.
pub struct Baseline {
    pub lock: Lock,
    /// `main`, or `the lock`.
    pub name: String,
    /// False where the lock was made from the spec of a commit that has none.
    pub has_history: bool,
    /// What has changed for this service in the settings, which no lock holds.
    pub settings_changes: Vec<Change>,
}

pub struct Assessment<'a> {
    pub spec: &'a Spec,
    fingerprint: &'a str,
    /// `None` for a new service.
    pub baseline: Option<Baseline>,
    pub changes: Vec<Change>,
}

impl<'a> Assessment<'a> {
    pub fn new(spec: &'a Spec, fingerprint: &'a str, baseline: Option<Baseline>) -> Self {
        let changed = baseline.as_ref().filter(|baseline| baseline.lock.fingerprint != fingerprint);
        let changes =
            changed.map(|old| changes::between(&old.lock.canonical, &CanonicalSpec::of(spec)));
        let of_settings = baseline.iter().flat_map(|old| old.settings_changes.iter().cloned());
        let changes = changes.into_iter().flatten().chain(of_settings).collect();
        Self { spec, fingerprint, baseline, changes }
    }

    pub fn needed_bump(&self) -> Option<Bump> {
        needed_bump(&self.changes)
    }

    /// The spec's own version, or the baseline's raised by `bump` if that is higher.
    pub fn version_after(&self, bump: Option<Bump>) -> Version {
        let raised = self.baseline.as_ref().map(|baseline| baseline.lock.version.raised(bump));
        raised.map_or(*self.spec.version, |raised| raised.max(*self.spec.version))
    }

    /// Why the version will not do. `command` is the one that puts it right.
    pub fn objection(&self, command: &str) -> Option<Diagnostic> {
        let baseline = self.baseline.as_ref()?;
        let (old, new, least) =
            (baseline.lock.version, *self.spec.version, self.version_after(self.needed_bump()));
        if least == new {
            return None;
        }
        let (service, since) = (&self.spec.service.value, &baseline.name);
        let (code, mut message) = match self.needed_bump() {
            Some(bump) if new >= old => (
                &BUMP_NEEDED,
                format!(
                    "`{service}` has changed since {old} ({since}) and needs a {} bump, to {least}",
                    bump.word()
                ),
            ),
            _ => (
                &VERSION_FELL,
                format!(
                    "the version of `{service}` fell from {old} ({since}) to {new}; it must be at least {least}"
                ),
            ),
        };
        let mut changes: Vec<&Change> = self.changes.iter().collect();
        changes.sort_by_key(|change| std::cmp::Reverse(change.bump));
        for change in changes.iter().take(MOST_LISTED) {
            message += &format!("\n  {}", change.line());
        }
        if changes.len() > MOST_LISTED {
            message += &format!("\n  and {} more; see `slocc diff`", changes.len() - MOST_LISTED);
        }
        let help = format!("run `{command}`, and commit the spec with its lock");
        Some(Diagnostic::error(code, message, help).at(self.place()))
    }

    pub fn place(&self) -> Place {
        self.spec.texts.place(self.spec.version.span)
    }

    /// How `lock` falls short of being the spec's lock at `version`.
    pub fn fault_of(&self, lock: &Lock, version: Version) -> Option<String> {
        let baseline = self.baseline.as_ref().filter(|baseline| baseline.has_history);
        if lock.version != version {
            Some(format!("is for version {}, not {version}", lock.version))
        } else if lock.fingerprint != self.fingerprint {
            Some("does not match the spec, which has changed since it was written".into())
        } else {
            let lost = baseline.filter(|old| !lock.history.starts_with(&old.lock.history))?;
            Some(format!("does not continue the history that {} has", lost.name))
        }
    }

    /// Versions between the baseline and this one never shipped, so their changes are told as one.
    pub fn lock_at(&self, version: Version) -> Lock {
        match &self.baseline {
            Some(old) if old.lock.version == version && self.changes.is_empty() => old.lock.clone(),
            old => {
                let earlier = old.as_ref().map_or(&[][..], |old| &old.lock.history);
                Lock::new(version, CanonicalSpec::of(self.spec), earlier, &self.changes)
            }
        }
    }
}
