//! Brings an output folder in line with generated files, touching only what slocc wrote.

pub mod drift;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::files::{STAGING_PREFIX, write_all};
use super::origin::Origins;
use super::{Failure, specs, unreadable, unwritable};
use crate::common::diagnostic::{Diagnostic, codes};
use crate::emit::File;
use crate::emit::header::Header;

/// Far more than the longest header.
const HEADER_BYTES: u64 = 16 << 10;

/// Keeps a second build of the same folder waiting for as long as it lives.
pub struct Guard(#[expect(dead_code, reason = "dropping it unlocks")] Option<fs::File>);

impl Guard {
    /// Where folders cannot be locked, atomic renames still keep each file whole.
    pub fn acquire(out: &Path) -> Self {
        Self(fs::File::open(out).ok().filter(|folder| folder.lock().is_ok()))
    }
}

/// What a build would do. Paths include the output folder.
#[derive(Default)]
pub struct Changes {
    pub write: Vec<(PathBuf, String)>,
    pub remove: Vec<PathBuf>,
    pub unchanged: usize,
    /// Files in the way. With any, nothing may be applied.
    pub conflicts: Vec<Diagnostic>,
    /// What a killed build left behind.
    leftovers: Vec<PathBuf>,
}

impl Changes {
    /// `folders` are the parts of `out` that this build answers for.
    pub fn plan(out: &Path, folders: &[&str], files: Vec<File>) -> Result<Self, Failure> {
        let mut owners = Owners { origins: Origins::new(out), services: HashMap::new() };
        let wanted: HashSet<PathBuf> = files.iter().map(|file| out.join(&file.path)).collect();
        let built: HashSet<(String, String)> = files
            .iter()
            .filter_map(|file| Header::find(&file.text))
            .map(|header| (header.origin, header.service))
            .collect();
        let compared: Vec<_> = files
            .into_par_iter()
            .map(|file| compare(out.join(file.path), file.text, &owners.origins))
            .collect::<Result<_, _>>()?;

        let mut changes = Self::default();
        for (path, text, existing) in compared {
            let conflict = |message: String, help: &str| {
                Diagnostic::error(
                    &codes::FOREIGN_FILE,
                    format!("{} {message}", path.display()),
                    help,
                )
            };
            match existing {
                Existing::Same => changes.unchanged += 1,
                Existing::Foreign => changes.conflicts.push(conflict(
                    "was not written by slocc".into(),
                    "move it away, or choose another `--out`",
                )),
                Existing::HeaderMoved => changes.conflicts.push(conflict(
                    "was edited by hand, or was not written by slocc: its header is not as a build leaves it".into(),
                    "if it is an output, delete it and build again, and keep formatters and licence headers out of this folder; otherwise move it away",
                )),
                Existing::Generated(old)
                    if Header::find(&text)
                        .is_some_and(|new| !owners.origins.are_one(&old.origin, &new.origin))
                        && owners.defines(&old) == Some(true) =>
                {
                    let message = format!(
                        "belongs to {}, which also defines the service `{}`",
                        old.origin, old.service
                    );
                    changes.conflicts.push(Diagnostic {
                        code: &codes::DUPLICATE_SERVICE,
                        ..conflict(message, "rename one of the two services")
                    });
                }
                Existing::Nothing | Existing::Generated(_) => changes.write.push((path, text)),
            }
        }
        for path in folders
            .iter()
            .flat_map(|folder| list(&out.join(folder)))
            .filter(|path| !wanted.contains(path))
        {
            if path
                .file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(STAGING_PREFIX))
            {
                changes.leftovers.push(path);
            } else if let Some(header) = own_header(&path)
                // Another deployment target gives a service's files other names.
                && (built.contains(&(header.origin.clone(), header.service.clone())) || owners.defines(&header) == Some(false))
            {
                changes.remove.push(path);
            }
        }
        Ok(changes)
    }

    /// `also` is written with the outputs, all or nothing.
    pub fn apply(&self, also: &[(PathBuf, String)]) -> Result<(), Failure> {
        // Only space is at stake, so a leftover that cannot be removed is no failure.
        self.leftovers.iter().for_each(|path| drop(fs::remove_file(path)));
        write_all(
            &self
                .write
                .iter()
                .chain(also)
                .map(|(path, text)| (path.clone(), text.as_bytes()))
                .collect::<Vec<_>>(),
        )?;
        self.remove
            .iter()
            .try_for_each(|path| fs::remove_file(path).map_err(|error| unwritable(path, error)))
    }
}

enum Existing {
    Nothing,
    Same,
    Generated(Header),
    Foreign,
    /// An output with something put above its header, or someone's own file that quotes one.
    HeaderMoved,
}

fn compare(
    path: PathBuf,
    text: String,
    origins: &Origins,
) -> Result<(PathBuf, String, Existing), Failure> {
    let existing = match fs::read(&path) {
        Err(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                && !path.is_symlink() =>
        {
            Existing::Nothing
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory) => {
            Existing::Foreign
        }
        Err(error) => return Err(unreadable(&path, error)),
        Ok(bytes) => match String::from_utf8_lossy(&bytes) {
            old if is_current(&old, &text, origins) => {
                return Ok((path, String::new(), Existing::Same));
            }
            old => match Header::find(&old) {
                Some(header) => Existing::Generated(header),
                None if old.contains("Generated by slocc from ") => Existing::HeaderMoved,
                None => Existing::Foreign,
            },
        },
    };
    Ok((path, text, existing))
}

/// Git may have checked the file out with Windows line ends, and its header may name the same spec
/// from another root.
fn is_current(old: &str, new: &str, origins: &Origins) -> bool {
    if old == new {
        return true;
    }
    let mut old = old.replace("\r\n", "\n");
    if let Some((was, is)) = Header::find(&old).zip(Header::find(new))
        && was.origin != is.origin
        && origins.are_one(&was.origin, &is.origin)
    {
        old = old.replace(&was.to_string(), &Header { origin: is.origin, ..was }.to_string());
    }
    old == new
}

fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
        .map(|entry| entry.path())
        .collect();
    files.sort();
    files
}

/// A copy that someone saved under another name is theirs.
fn own_header(path: &Path) -> Option<Header> {
    let mut start = Vec::new();
    fs::File::open(path).ok()?.take(HEADER_BYTES).read_to_end(&mut start).ok()?;
    Header::find(&String::from_utf8_lossy(&start)).filter(|header| header.belongs_at(path))
}

struct Owners {
    origins: Origins,
    /// The services that each named spec defines, or `None` when that cannot be told.
    services: HashMap<String, Option<Vec<String>>>,
}

impl Owners {
    /// Whether the spec that `header` names still defines its service.
    fn defines(&mut self, header: &Header) -> Option<bool> {
        let services = self.services.entry(header.origin.clone()).or_insert_with(|| {
            let path = self.origins.locate(&header.origin)?;
            if !path.try_exists().ok()? {
                return Some(Vec::new());
            }
            let (contents, diagnostics) = specs::read_file(&path);
            (!diagnostics.iter().any(Diagnostic::is_error))
                .then(|| contents.services.into_iter().map(|(name, _)| name).collect())
        });
        services.as_ref().map(|services| services.contains(&header.service))
    }
}
