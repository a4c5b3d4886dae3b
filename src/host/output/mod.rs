//! Brings an output folder in line with generated files, touching only what slocc wrote.

pub mod drift;
mod existing;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

pub use existing::is_current;
use existing::{Existing, Owners, compare, list, own_header};
use rayon::prelude::*;

use super::Failure;
use super::files::STAGING_PREFIX;
use super::origin::Origins;
use crate::diagnostic::{Diagnostic, codes};
use crate::emit::header::Header;
use crate::emit::{File, Output};
use crate::yaml::keyword::Keyword;

/// Keeps a second build of the same folder waiting for as long as it lives.
pub struct Guard(Option<fs::File>);

impl Guard {
    /// Where folders cannot be locked, atomic renames still keep each file whole.
    pub fn acquire(out: &Path, on_wait: impl FnOnce()) -> Self {
        let lock = |folder: &fs::File| match folder.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                on_wait();
                folder.lock().is_ok()
            }
            result => result.is_ok(),
        };
        Self(fs::File::open(out).ok().filter(lock))
    }

    /// Removes what a killed build left. Only space is at stake, so nothing fails.
    pub fn sweep(&self, out: &Path) {
        // Without the lock, they may belong to a build that is still running.
        let age = if self.0.is_some() { 0 } else { 3600 };
        let is_left = |path: &PathBuf| {
            let written = || path.metadata().and_then(|facts| facts.modified());
            is_staged(path)
                && written().is_ok_and(|at| at.elapsed().unwrap_or_default().as_secs() >= age)
        };
        let folders = Output::ALL.iter().map(|output| out.join(output.folder()));
        let files = folders.flat_map(|folder| list(&folder));
        files.filter(is_left).for_each(|path| drop(fs::remove_file(path)));
    }
}

/// What a build would do. Paths include the output folder.
pub struct Changes<T> {
    /// Each with what was kept of its text.
    pub write: Vec<(PathBuf, T)>,
    pub remove: Vec<PathBuf>,
    pub unchanged: usize,
    /// Files in the way. With any, nothing may be applied.
    pub conflicts: Vec<Diagnostic>,
}

struct Compared<T> {
    path: PathBuf,
    header: Option<Header>,
    existing: Existing,
    kept: Option<T>,
}

impl<T: Send> Changes<T> {
    /// `outputs` are the parts of `out` that this build answers for. `keep` gets each file that is
    /// to be written as soon as it is generated, so that the texts are never in memory together.
    pub fn plan(
        out: &Path,
        outputs: &[Output],
        files: impl ParallelIterator<Item = File>,
        keep: impl Fn(&Path, &str) -> Result<T, Failure> + Sync,
    ) -> Result<Self, Failure> {
        let origins = Origins::new(out);
        let judge = |File { path, text }: File| {
            let path = out.join(path);
            let existing = compare(&path, &text, &origins)?;
            let is_written = matches!(existing, Existing::Nothing | Existing::Generated(_));
            let kept = is_written.then(|| keep(&path, &text)).transpose()?;
            Ok(Compared { path, header: Header::find(&text), existing, kept })
        };
        let compared: Vec<Compared<T>> = files.map(judge).collect::<Result<_, Failure>>()?;

        let mut owners = Owners::new(&origins);
        let mut changes =
            Self { write: Vec::new(), remove: Vec::new(), unchanged: 0, conflicts: Vec::new() };
        let listed = outputs.iter().flat_map(|output| list(&out.join(output.folder())));
        changes.judge_others(listed.filter(|path| !is_staged(path)), &compared, &mut owners);
        for file in compared {
            match (conflict(&file, &origins, &mut owners), file.kept) {
                (Some(conflict), _) => changes.conflicts.push(conflict),
                (None, Some(kept)) => changes.write.push((file.path, kept)),
                (None, None) => changes.unchanged += 1,
            }
        }
        Ok(changes)
    }

    /// Of the `listed` files, deals with those that this build does not generate.
    fn judge_others(
        &mut self,
        listed: impl Iterator<Item = PathBuf>,
        generated: &[Compared<T>],
        owners: &mut Owners<'_>,
    ) {
        let folded = |path: &Path| path.as_os_str().to_ascii_lowercase();
        let wanted: HashMap<_, _> =
            generated.iter().map(|file| (folded(&file.path), file)).collect();
        let headers = generated.iter().filter_map(|file| file.header.as_ref());
        let built: HashSet<_> = headers.map(|header| (&header.origin, &header.service)).collect();
        for path in listed {
            let namesake = wanted.get(&folded(&path));
            // Where letter case is ignored, the file may be listed under an older spelling.
            if namesake.is_some_and(|file| file.path == path || is_spelled_anew(file, &path)) {
                continue;
            }
            if let Some(header) = own_header(&path)
                // Another deployment target gives a service's files other names.
                && (built.contains(&(&header.origin, &header.service)) || owners.defines(&header) == Some(false))
            {
                self.remove.push(path);
            } else if let Some(file) = namesake {
                self.conflicts.push(Diagnostic::error(
                    &codes::FOREIGN_FILE,
                    format!(
                        "{} differs from {} only in letter case, so they are one file on macOS and Windows",
                        file.path.display(),
                        path.display()
                    ),
                    "rename one of the two services, or move the other file away",
                ));
            }
        }
    }
}

fn is_staged(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGING_PREFIX))
}

/// Whether the file listed as `path` is the service's own, and not a namesake's.
fn is_spelled_anew<T>(file: &Compared<T>, path: &Path) -> bool {
    let is_ours = |old: &Header| file.header.as_ref().is_some_and(|new| new.service == old.service);
    let exists = !matches!(file.existing, Existing::Nothing);
    exists && existing::header(path).as_ref().is_some_and(is_ours)
}

fn conflict<T>(
    file: &Compared<T>,
    origins: &Origins,
    owners: &mut Owners<'_>,
) -> Option<Diagnostic> {
    let error = |code, message: &str, help: &str| {
        Some(Diagnostic::error(code, format!("{} {message}", file.path.display()), help))
    };
    match &file.existing {
        Existing::Foreign => error(
            &codes::FOREIGN_FILE,
            "was not written by slocc",
            "move it away, or choose another `--out`",
        ),
        Existing::HeaderMoved => error(
            &codes::FOREIGN_FILE,
            "was edited by hand, or was not written by slocc: its header is not as a build leaves it",
            "if it is an output, delete it and build again, and keep formatters and licence headers out of this folder; otherwise move it away",
        ),
        Existing::Generated(old)
            if file
                .header
                .as_ref()
                .is_some_and(|new| !origins.are_one(&old.origin, &new.origin))
                && owners.defines(old) == Some(true) =>
        {
            error(
                &codes::DUPLICATE_SERVICE,
                &format!(
                    "belongs to {}, which also defines the service `{}`",
                    old.origin, old.service
                ),
                "rename one of the two services",
            )
        }
        _ => None,
    }
}
