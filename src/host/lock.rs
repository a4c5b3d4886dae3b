//! Finds each spec's lock, and the baseline that the version gate compares the spec with.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Failure;
use super::files::{folder_of, read_bytes, read_source};
use super::git::{Commit, Entry, object_id, work_tree};
use super::origin::{as_typed, resolved};
use crate::diagnostic::{Diagnostic, Report, codes};
use crate::model::Version;
use crate::project::search::is_spec_name;
use crate::project::{Loaded, Settings};
use crate::version::gate::{self, Assessment, Baseline};
use crate::version::lock::{Lock, file_name};
use crate::yaml::encoding::source_from_bytes;
use crate::yaml::tree;

/// `<service>.slo.lock`, beside the spec itself if that is reached through a link.
pub fn path_of(loaded: &Loaded) -> PathBuf {
    let spec = if loaded.path.is_symlink() {
        as_typed(&resolved(&loaded.path))
    } else {
        loaded.path.clone()
    };
    spec.with_file_name(file_name(&loaded.spec.service))
}

pub fn read(loaded: &Loaded) -> Result<Option<Lock>, Failure> {
    OnDisk::of(loaded).lock
}

fn parse(name: &str, bytes: &[u8], loaded: &Loaded) -> Result<Lock, Failure> {
    match Lock::read_if_current(bytes, &loaded.fingerprint) {
        Some(lock) => Ok(lock),
        None => Lock::read(&source_from_bytes(name, bytes)?, &loaded.spec.service),
    }
}

/// A spec and the lock beside it.
struct OnDisk<'a> {
    loaded: &'a Loaded,
    /// The lock's place, resolved.
    place: PathBuf,
    lock: Result<Option<Lock>, Failure>,
    object_id: String,
}

impl<'a> OnDisk<'a> {
    fn of(loaded: &'a Loaded) -> Self {
        let path = path_of(loaded);
        let (lock, object_id) = match read_bytes(&path) {
            Ok(bytes) => {
                (parse(&path.display().to_string(), &bytes, loaded).map(Some), object_id(&bytes))
            }
            Err(_) if path.try_exists().is_ok_and(|exists| !exists) => (Ok(None), String::new()),
            Err(failure) => (Err(failure), String::new()),
        };
        let place = resolved(folder_of(&path)).join(file_name(&loaded.spec.service));
        Self { loaded, place, lock, object_id }
    }

    /// The lock, if `entry` is the same file, which spares reading it from git.
    fn as_in(&self, entry: &Entry) -> Option<Lock> {
        self.lock.as_ref().ok()?.as_ref().filter(|_| entry.is_object(&self.object_id)).cloned()
    }
}

/// One spec, its baseline and the lock on disk.
pub struct Review<'a> {
    pub loaded: &'a Loaded,
    pub assessment: Assessment<'a>,
    pub on_disk: Result<Option<Lock>, Failure>,
    /// Otherwise the lock on disk is the only record of the past.
    pub is_in_git: bool,
}

impl Review<'_> {
    /// What is wrong with a lock that must not be written over.
    pub fn obstacle(&self) -> Option<&Diagnostic> {
        let error = self.on_disk.as_ref().err()?;
        let is_lasting = [&gate::LOCK_TOO_NEW, &codes::UNREADABLE].contains(&error.code);
        (is_lasting || !self.is_in_git).then_some(error)
    }

    /// The lock to write for the spec at `version`, unless the one on disk will do.
    pub fn update(&self, version: Version) -> Option<(PathBuf, String)> {
        match &self.on_disk {
            Ok(Some(lock)) if self.assessment.fault_of(lock, version).is_none() => None,
            _ => Some((path_of(self.loaded), self.assessment.lock_at(version).text())),
        }
    }
}

/// Where baselines are looked for.
pub struct Search<'a> {
    /// `--base`.
    pub base: Option<&'a str>,
    pub paths: &'a [PathBuf],
    pub settings: &'a Settings,
    /// Where no lock was ever committed, take what `diff` takes: the commit's spec or, before the
    /// first commit, the lock on disk.
    pub takes_any_record: bool,
}

impl Search<'_> {
    /// A spec that is read from a pipe has no place for a lock, and is left out.
    pub fn review<'a>(
        &self,
        specs: &'a [Loaded],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Review<'a>>, Failure> {
        let files = specs.par_iter().filter(|loaded| loaded.path.is_file());
        let mut repositories: BTreeMap<Option<PathBuf>, Vec<OnDisk<'a>>> = BTreeMap::new();
        let mut roots: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
        for spec in files.map(OnDisk::of).collect::<Vec<_>>() {
            let root = roots
                .entry(folder_of(&spec.place).to_owned())
                .or_insert_with_key(|folder| work_tree(folder));
            repositories.entry(root.clone()).or_default().push(spec);
        }
        let mut reviews = Vec::new();
        for (root, specs) in repositories {
            let from_git = self.git_baselines(root.as_deref(), &specs, warnings)?;
            let is_in_git = from_git.is_some();
            let baselines = from_git.unwrap_or_else(|| specs.iter().map(|_| None).collect());
            reviews.par_extend(specs.into_par_iter().zip(baselines).map(|(spec, baseline)| {
                let OnDisk { loaded, lock: on_disk, .. } = spec;
                let baseline = match &on_disk {
                    Ok(Some(lock)) if !is_in_git => Some(Baseline {
                        lock: lock.clone(),
                        name: "the lock".into(),
                        has_history: true,
                    }),
                    _ => baseline,
                };
                let assessment = Assessment::new(&loaded.spec, &loaded.fingerprint, baseline);
                Review { loaded, assessment, on_disk, is_in_git }
            }));
        }
        Ok(reviews)
    }

    /// One for each of `specs`, or `None` where git cannot say.
    fn git_baselines(
        &self,
        root: Option<&Path>,
        specs: &[OnDisk<'_>],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Option<Vec<Option<Baseline>>>, Failure> {
        let commit = match (self.base, root) {
            (Some(reference), _) => Ok(Some(Commit::base_of(&specs[0].loaded.path, reference)?)),
            (None, Some(root)) => Commit::default_base(root, warnings),
            (None, None) => return Ok(None),
        };
        match commit {
            Ok(Some(commit)) => self.baselines_in(&commit, specs).map(Some),
            Ok(None) if self.takes_any_record => Ok(None),
            Ok(None) => Ok(Some(specs.iter().map(|_| None).collect())),
            // A container often has the checkout but no git, or another user's checkout.
            Err(failure) => {
                let message = format!("{}; comparing with the locks on disk", failure.message);
                warnings.push(Diagnostic { message, ..failure.into_warning() });
                Ok(None)
            }
        }
    }

    fn baselines_in(
        &self,
        commit: &Commit,
        specs: &[OnDisk<'_>],
    ) -> Result<Vec<Option<Baseline>>, Failure> {
        let files = commit.files()?;
        let mut locks: HashMap<&str, Vec<&Entry>> = HashMap::new();
        for entry in files.iter().filter(|entry| entry.file_name().ends_with(".slo.lock")) {
            locks.entry(entry.file_name()).or_default().push(entry);
        }
        let (mut found, mut owners, mut entries) = (Vec::new(), Vec::new(), Vec::new());
        for (index, spec) in specs.iter().enumerate() {
            let named = locks.get(file_name(&spec.loaded.spec.service).as_str());
            for entry in own_locks(commit, spec, named.map_or(&[], Vec::as_slice)) {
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
            (
                index,
                parse(&commit.label(&entry.path), &bytes.unwrap_or_default(), specs[index].loaded),
            )
        };
        let contents = commit.read(&entries)?;
        found.par_extend(owners.into_par_iter().zip(&entries).zip(contents).map(read));

        let baseline =
            |lock, has_history| Baseline { lock, name: commit.name.clone(), has_history };
        let mut baselines: Vec<Option<Baseline>> = specs.iter().map(|_| None).collect();
        let mut needs_specs = self.base.is_some() || self.takes_any_record;
        for (index, lock) in found {
            match lock {
                Ok(lock) => {
                    if baselines[index].as_ref().is_none_or(|old| old.lock.version < lock.version) {
                        baselines[index] = Some(baseline(lock, true));
                    }
                }
                Err(error) if *error.code == gate::LOCK_TOO_NEW => return Err(error),
                Err(_) => needs_specs = true,
            }
        }
        // The commit's spec stands in for a lock that is lost, so losing one opens no gap.
        if needs_specs && baselines.iter().any(Option::is_none) {
            let services: Vec<&str> =
                specs.iter().map(|spec| spec.loaded.spec.service.as_str()).collect();
            let (old, _) = commit.project(self.paths, &services, self.settings)?;
            let old: HashMap<&str, &Loaded> =
                old.specs.iter().map(|loaded| (loaded.spec.service.as_str(), loaded)).collect();
            for (slot, service) in
                baselines.iter_mut().zip(services).filter(|(slot, _)| slot.is_none())
            {
                *slot = old.get(service).map(|loaded| baseline(Lock::first(&loaded.spec), false));
            }
        }
        Ok(baselines)
    }
}

/// Of the commit's locks with the service's name: the one in the spec's folder or, if the spec has
/// moved, those whose folders no longer define the service. The others are namesakes.
fn own_locks<'a>(commit: &Commit, spec: &OnDisk<'_>, named: &[&'a Entry]) -> Vec<&'a Entry> {
    let place = spec.place.strip_prefix(&commit.root).ok();
    if let Some(beside) = named.iter().find(|entry| place == Some(&entry.path)) {
        return vec![beside];
    }
    let is_left = |entry: &&Entry| {
        !defines(folder_of(&commit.root.join(&entry.path)), &spec.loaded.spec.service)
    };
    named.iter().copied().filter(is_left).collect()
}

fn defines(folder: &Path, service: &str) -> bool {
    let names_service = |path: &PathBuf| {
        let documents = read_source(path).map(|source| tree::parse(&mut Report::new(source)));
        let mut documents = documents.into_iter().flatten();
        documents.any(|node| node.get("service").and_then(tree::Node::text) == Some(service))
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let specs = entries.filter(|entry| is_spec_name(&entry.file_name().to_string_lossy()));
    specs.map(|entry| entry.path()).any(|path| !path.is_symlink() && names_service(&path))
}
