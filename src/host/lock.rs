//! Finds and reads the lock beside each spec, and decides whether it must be written again.

use std::path::{Path, PathBuf};

use super::Failure;
use super::files::{folder_of, read_bytes, read_source};
use super::git::{Entry, object_id};
use super::origin::{as_typed, resolved};
use crate::diagnostic::{Diagnostic, Report, codes};
use crate::model::Version;
use crate::project::Loaded;
use crate::project::search::is_spec_name;
use crate::version::gate::{self, Assessment};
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
    Ok(OnDisk::of(loaded).lock?.or(earlier(loaded)?))
}

/// The lock that is beside the spec under an earlier name of its service.
pub fn earlier(loaded: &Loaded) -> Result<Option<Lock>, Failure> {
    let read = |path: PathBuf| parse(&path.display().to_string(), &read_bytes(&path)?, loaded);
    earlier_paths(loaded).next().map(read).transpose()
}

fn earlier_paths(loaded: &Loaded) -> impl Iterator<Item = PathBuf> {
    loaded.spec.renamed_from.iter().filter_map(|name| {
        let path = path_of(loaded).with_file_name(file_name(name));
        (path.is_file() && !defines(folder_of(&path), name)).then_some(path)
    })
}

/// Whether a spec in `folder` defines the service.
pub fn defines(folder: &Path, service: &str) -> bool {
    let names_service = |path: &PathBuf| {
        let documents = read_source(path).map(|source| tree::parse(&mut Report::new(source)));
        let mut documents = documents.into_iter().flatten();
        documents.any(|node| node.get("service").and_then(tree::Node::text) == Some(service))
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let specs = entries.filter(|entry| is_spec_name(&entry.file_name().to_string_lossy()));
    specs.map(|entry| entry.path()).any(|path| !path.is_symlink() && names_service(&path))
}

pub(super) fn parse(name: &str, bytes: &[u8], loaded: &Loaded) -> Result<Lock, Failure> {
    match Lock::read_if_current(bytes, &loaded.fingerprint) {
        Some(lock) => Ok(lock),
        None => Lock::read(&source_from_bytes(name, bytes)?, &Vec::from_iter(loaded.spec.names())),
    }
}

/// A spec and the lock beside it.
pub(super) struct OnDisk<'a> {
    pub loaded: &'a Loaded,
    /// The lock's place, resolved.
    pub place: PathBuf,
    pub lock: Result<Option<Lock>, Failure>,
    object_id: String,
}

impl<'a> OnDisk<'a> {
    pub fn of(loaded: &'a Loaded) -> Self {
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
    pub fn as_in(&self, entry: &Entry) -> Option<Lock> {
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

    /// The locks under earlier names whose history the new lock carries on. They can then go.
    pub fn superseded(&self) -> impl Iterator<Item = PathBuf> {
        let baseline = self.assessment.baseline.as_ref().filter(|old| old.has_history);
        earlier_paths(self.loaded).filter(move |path| {
            let name = baseline.and_then(|old| old.lock.canonical.spec["service"].as_str());
            name.is_some_and(|name| path.ends_with(file_name(name)))
        })
    }

    /// The lock to write for the spec at `version`, unless the one on disk will do.
    pub fn update(&self, version: Version) -> Option<(PathBuf, String)> {
        match &self.on_disk {
            Ok(Some(lock)) if self.assessment.fault_of(lock, version).is_none() => None,
            _ => Some((path_of(self.loaded), self.assessment.lock_at(version).text())),
        }
    }
}
