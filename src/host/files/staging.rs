//! Writes a set of files all or not at all. Each file is first written under another name, and
//! renamed into place once all are written. So a full disk, a read-only folder or a kill changes
//! nothing.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::folder_of;
use crate::diagnostic::{Diagnostic, codes};
use crate::host::{Failure, unwritable};
use crate::units::sha256_hex;

/// Hidden, and with no extension that a ruler's glob would load.
pub const STAGING_PREFIX: &str = ".slocc-staged-";

/// Dropped before [`Self::commit`], it removes the folders that it made.
#[derive(Default)]
pub struct Staging {
    created: Mutex<Vec<PathBuf>>,
}

/// A file that waits beside its place. It is removed unless it is committed.
pub struct Staged {
    path: PathBuf,
    copy: tempfile::TempPath,
}

impl Staging {
    pub fn create_folder(&self, folder: &Path) -> Result<(), Failure> {
        let mut created = self.created.lock().unwrap_or_else(PoisonError::into_inner);
        let missing = folder
            .ancestors()
            .take_while(|ancestor| !ancestor.as_os_str().is_empty() && !ancestor.exists());
        created.extend(missing.map(Path::to_owned).collect::<Vec<_>>().into_iter().rev());
        fs::create_dir_all(folder).map_err(|error| unwritable(folder, error))
    }

    /// The copy keeps the old file's permissions.
    pub fn stage(&self, path: &Path, bytes: &[u8]) -> Result<Staged, Failure> {
        let folder = folder_of(path);
        if !folder.is_dir() {
            self.create_folder(folder)?;
        }
        let write = || {
            // `make_in` lets the umask decide a new file's permissions; the default would be private.
            let (mut file, copy) = tempfile::Builder::new()
                .prefix(&prefix_for(path))
                .make_in(folder, |name| fs::File::create_new(name))?
                .into_parts();
            file.write_all(bytes)?;
            if let Ok(old) = fs::metadata(path) {
                file.set_permissions(old.permissions())?;
            }
            Ok(Staged { path: path.to_owned(), copy })
        };
        write().map_err(|error: std::io::Error| unwritable(path, error))
    }

    /// Removes `obsolete`, and puts `staged` and `more` in place.
    pub fn commit(
        mut self,
        obsolete: &[PathBuf],
        staged: Vec<Staged>,
        more: &[(PathBuf, &[u8])],
    ) -> Result<(), Failure> {
        let copies = more.par_iter().map(|(path, bytes)| self.stage(path, bytes));
        let copies: Vec<Staged> = copies.collect::<Result<_, _>>()?;
        // First, since where letter case is ignored an old name may stand for a new file.
        for path in obsolete {
            fs::remove_file(path).map_err(|error| unwritable(path, error))?;
        }
        self.created = Mutex::default();
        staged.into_iter().try_for_each(Staged::persist)?;
        for (copy, (path, bytes)) in copies.into_iter().zip(more) {
            // A process that wrote the same file meanwhile has swept this copy away.
            let is_there = || fs::read(path).is_ok_and(|there| there == *bytes);
            copy.persist().or_else(|failure| if is_there() { Ok(()) } else { Err(failure) })?;
        }
        sweep_copies_of(more.iter().map(|(path, _)| path.as_path()));
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let created = self.created.get_mut().unwrap_or_else(PoisonError::into_inner);
        created.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

impl Staged {
    fn persist(self) -> Result<(), Failure> {
        self.copy.persist(&self.path).map_err(|error| unwritable(&self.path, error.error))
    }
}

pub fn write_all(files: &[(PathBuf, &[u8])]) -> Result<(), Failure> {
    Staging::default().commit(&[], Vec::new(), files)
}

/// Writes a whole file that must not exist yet.
pub fn create_new(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let staging = Staging::default();
    let staged = staging.stage(path, bytes)?;
    staged.copy.persist_noclobber(path).map_err(|error| match error.error.kind() {
        ErrorKind::AlreadyExists => Box::new(Diagnostic::error(
            &codes::FOREIGN_FILE,
            format!("{} already exists", path.display()),
            "choose another name, or remove that file first",
        )),
        _ => unwritable(path, error.error),
    })
}

/// Tells whose copy a staged file is. The name itself could make the copy's too long.
fn prefix_for(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    format!("{STAGING_PREFIX}{}-", &sha256_hex(name)[..12])
}

/// Removes what killed runs left of these files. Only space is at stake, so nothing fails.
fn sweep_copies_of<'a>(paths: impl Iterator<Item = &'a Path> + Clone) {
    let prefixes: HashSet<PathBuf> =
        paths.clone().map(|path| folder_of(path).join(prefix_for(path))).collect();
    for folder in paths.map(folder_of).collect::<BTreeSet<_>>() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let prefix = name.to_str().and_then(|name| Some(&name[..=name.rfind('-')?]));
            if prefix.is_some_and(|prefix| prefixes.contains(&folder.join(prefix))) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
