//! Finds the baseline that the version gate compares each spec with: its lock in a commit, or
//! outside git the lock on disk.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Failure;
use super::coverage::is_left_behind;
use super::files::folder_of;
use super::git::{Commit, EarlierSettings, Entry, Reach, work_tree};
use super::lock::{self, OnDisk, Review, defines};
use crate::diagnostic::Diagnostic;
use crate::project::Loaded;
use crate::version::gate::{self, Assessment, Baseline};
use crate::version::lock::{Lock, file_name};

/// Where baselines are looked for.
pub struct Search<'a> {
    /// `--base`.
    pub base: Option<&'a str>,
    pub today: Reach<'a>,
    /// Where no lock was ever committed, take what `diff` takes: the commit's spec or, before the
    /// first commit, the lock on disk.
    pub takes_any_record: bool,
}

pub struct Found<'a> {
    pub reviews: Vec<Review<'a>>,
    /// One for each repository that the specs are in.
    pub commits: Vec<Commit>,
}

/// A spec's index, and one of its locks as it was read.
type IndexedLock = (usize, Result<Lock, Failure>);

/// Where the past of one repository's specs is recorded.
enum Past {
    Commit(Commit),
    /// The repository has no commit yet, so every service is new.
    Nothing,
    LocksOnDisk,
}

impl<'a> Search<'a> {
    /// A spec that is read from a pipe has no place for a lock, and is left out.
    pub fn review(&self, warnings: &mut Vec<Diagnostic>) -> Result<Found<'a>, Failure> {
        let files = self.today.project.specs.par_iter().filter(|loaded| loaded.path.is_file());
        let mut repositories: BTreeMap<Option<PathBuf>, Vec<OnDisk<'a>>> = BTreeMap::new();
        let mut roots: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
        for spec in files.map(OnDisk::of).collect::<Vec<_>>() {
            let root = roots
                .entry(folder_of(&spec.place).to_owned())
                .or_insert_with_key(|folder| work_tree(folder));
            repositories.entry(root.clone()).or_default().push(spec);
        }
        let mut found = Found { reviews: Vec::new(), commits: Vec::new() };
        for (root, specs) in repositories {
            let past = self.past(root.as_deref(), &specs[0].loaded.path, warnings)?;
            let baselines = match &past {
                Past::Commit(commit) => self.baselines_in(commit, &specs)?,
                Past::Nothing => specs.iter().map(|_| None).collect(),
                Past::LocksOnDisk => {
                    specs.iter().map(baseline_on_disk).collect::<Result<_, _>>()?
                }
            };
            let is_in_git = !matches!(past, Past::LocksOnDisk);
            found.reviews.par_extend(specs.into_par_iter().zip(baselines).map(
                |(spec, baseline)| {
                    let OnDisk { loaded, lock: on_disk, .. } = spec;
                    let assessment = Assessment::new(&loaded.spec, &loaded.fingerprint, baseline);
                    Review { loaded, assessment, on_disk, is_in_git }
                },
            ));
            if let Past::Commit(commit) = past {
                found.commits.push(commit);
            }
        }
        Ok(found)
    }

    fn past(
        &self,
        root: Option<&Path>,
        spec: &Path,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Past, Failure> {
        let commit = match (self.base, root) {
            (Some(reference), _) => Ok(Some(Commit::base_of(spec, reference)?)),
            (None, Some(root)) => Commit::default_base(root, warnings),
            (None, None) => return Ok(Past::LocksOnDisk),
        };
        Ok(match commit {
            Ok(Some(commit)) => Past::Commit(commit),
            Ok(None) if self.takes_any_record => Past::LocksOnDisk,
            Ok(None) => Past::Nothing,
            // A container often has the checkout but no git, or another user's checkout.
            Err(failure) => {
                let message = format!("{}; comparing with the locks on disk", failure.message);
                warnings.push(Diagnostic { message, ..failure.into_warning() });
                Past::LocksOnDisk
            }
        })
    }

    /// One for each of `specs`.
    fn baselines_in(
        &self,
        commit: &Commit,
        specs: &[OnDisk<'_>],
    ) -> Result<Vec<Option<Baseline>>, Failure> {
        let (today, near) = (&self.today.project.settings, &self.today.paths[0]);
        // Settings that could not be read then had built nothing, and must not block their repair.
        let earlier = match commit.has_same_settings(today, near)? {
            true => None,
            false => commit.settings(today, near).ok(),
        };
        let baseline = |index: usize, lock, has_history| {
            let changes = earlier.as_ref().map(|it| it.changes(today, &specs[index].loaded.spec));
            let (name, settings_changes) = (commit.name.clone(), changes.unwrap_or_default());
            Baseline { lock, name, has_history, settings_changes }
        };
        let mut baselines: Vec<Option<Baseline>> = specs.iter().map(|_| None).collect();
        let mut needs_specs = self.base.is_some() || self.takes_any_record;
        for (index, lock) in self.locks_in(commit, specs, earlier.as_ref())? {
            match lock {
                Ok(lock) => {
                    if baselines[index].as_ref().is_none_or(|old| old.lock.version < lock.version) {
                        baselines[index] = Some(baseline(index, lock, true));
                    }
                }
                Err(error) if *error.code == gate::LOCK_TOO_NEW => return Err(error),
                Err(_) => needs_specs = true,
            }
        }
        // The commit's spec stands in for a lock that is lost, so losing one opens no gap.
        if needs_specs && baselines.iter().any(Option::is_none) {
            let (old, _) = commit.project(self.today)?;
            let old: HashMap<&str, &Loaded> =
                old.specs.iter().map(|loaded| (loaded.spec.service.as_str(), loaded)).collect();
            for (index, slot) in baselines.iter_mut().enumerate().filter(|(_, slot)| slot.is_none())
            {
                let loaded = specs[index].loaded.spec.names().find_map(|name| old.get(name));
                *slot = loaded.map(|loaded| baseline(index, Lock::first(&loaded.spec), false));
            }
        }
        Ok(baselines)
    }

    /// The commit's locks that belong to `specs`.
    fn locks_in(
        &self,
        commit: &Commit,
        specs: &[OnDisk<'_>],
        earlier: Option<&EarlierSettings>,
    ) -> Result<Vec<IndexedLock>, Failure> {
        let mut locks: HashMap<&str, Vec<&Entry>> = HashMap::new();
        for entry in commit.files()?.iter().filter(|it| it.file_name().ends_with(".slo.lock")) {
            locks.entry(entry.file_name()).or_default().push(entry);
        }
        // A lock elsewhere is a namesake's only while the project of that folder defines the service.
        let has_moved = |entry: &Entry, service: &str| {
            let (path, today) = (commit.root.join(&entry.path), &self.today.project.settings);
            !defines(folder_of(&path), service)
                || earlier.is_some_and(|earlier| is_left_behind(&path, &earlier.covered, today))
        };
        let own_locks = |spec: &OnDisk<'_>, service: &str| {
            let named = locks.get(file_name(service).as_str())?.iter().copied();
            let place = spec.place.strip_prefix(&commit.root).ok();
            let own = match named.clone().find(|entry| place == Some(&entry.path)) {
                Some(beside) => vec![beside],
                None => named.filter(|entry| has_moved(entry, service)).collect(),
            };
            (!own.is_empty()).then_some(own)
        };
        let (mut found, mut owners, mut entries) = (Vec::new(), Vec::new(), Vec::new());
        for (index, spec) in specs.iter().enumerate() {
            for entry in spec
                .loaded
                .spec
                .names()
                .find_map(|name| own_locks(spec, name))
                .into_iter()
                .flatten()
            {
                match spec.as_in(entry) {
                    Some(lock) => found.push((index, Ok(lock))),
                    None => {
                        owners.push(index);
                        entries.push(entry);
                    }
                }
            }
        }
        let read = |((index, entry), bytes): ((usize, &&Entry), Option<Vec<u8>>)| {
            let name = commit.label(&entry.path);
            (index, lock::parse(&name, &bytes.unwrap_or_default(), specs[index].loaded))
        };
        let contents = commit.read(&entries)?;
        found.par_extend(owners.into_par_iter().zip(&entries).zip(contents).map(read));
        Ok(found)
    }
}

fn baseline_on_disk(spec: &OnDisk<'_>) -> Result<Option<Baseline>, Failure> {
    let lock = match &spec.lock {
        Ok(None) => lock::earlier(spec.loaded)?,
        own => own.clone().ok().flatten(),
    };
    let name = "the lock".to_owned();
    Ok(lock.map(|lock| Baseline { lock, name, has_history: true, settings_changes: Vec::new() }))
}
