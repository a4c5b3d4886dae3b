//! Reads files up to a size limit, and writes sets of files all or not at all.

mod disk;
mod staging;

use std::fs;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub use disk::Disk;
pub use staging::{STAGING_PREFIX, Staged, Staging, create_new, write_all};

use super::{Failure, unreadable};
use crate::diagnostic::{Diagnostic, Source, Span, codes};
use crate::yaml::encoding::{edited, source_from_bytes};

const MAX_FILE_BYTES: u64 = 32 << 20;
/// A lock spells out what each SLO inherits.
const MAX_LOCK_BYTES: u64 = 128 << 20;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    let is_lock = path.extension().is_some_and(|extension| extension == "lock");
    let most = if is_lock { MAX_LOCK_BYTES } else { MAX_FILE_BYTES };
    // Room for a usual file spares a dozen reads.
    let mut bytes = Vec::with_capacity(8 << 10);
    fs::File::open(path)
        .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, error))?;
    check_size(path, &bytes, most)?;
    Ok(bytes)
}

fn check_size(path: &Path, bytes: &[u8], most: u64) -> Result<(), Failure> {
    if bytes.len() as u64 <= most {
        return Ok(());
    }
    let message = format!("{} is larger than {} MiB", path.display(), most >> 20);
    Err(Box::new(Diagnostic::error(&codes::LIMIT, message, "split it into several files")))
}

/// For text that does not come from the disk, such as a file of a commit.
pub fn source_within_limit(name: &str, bytes: &[u8]) -> Result<Arc<Source>, Failure> {
    check_size(Path::new(name), bytes, MAX_FILE_BYTES)?;
    source_from_bytes(name, bytes)
}

pub fn read_source(path: &Path) -> Result<Arc<Source>, Failure> {
    source_from_bytes(&path.display().to_string(), &read_bytes(path)?)
}

/// The bytes of the file that `source` was read from, with these spans replaced. The
/// encoding, the byte order mark and the line ends stay as they are.
pub fn with_replacements(
    path: &Path,
    source: &Source,
    edits: Vec<(Span, String)>,
) -> Result<Vec<u8>, Failure> {
    edited(&read_bytes(path)?, source, edits)
        .ok_or_else(|| unreadable(path, "it changed while slocc was running"))
}

/// Refuses a file that holds anything but what `command` wrote, which starts with `opening`.
pub fn check_replaceable(path: &Path, opening: &str, command: &str) -> Result<(), Failure> {
    let mut start = Vec::new();
    let mut is_ours = || {
        let read = |file: fs::File| file.take(opening.len() as u64).read_to_end(&mut start);
        fs::File::open(path).and_then(read).is_ok()
            && (start.is_empty() || start == opening.as_bytes())
    };
    if !path.is_file() || is_ours() {
        return Ok(());
    }
    Err(Box::new(Diagnostic::error(
        &codes::FOREIGN_FILE,
        format!("{} was not written by `slocc {command}`", path.display()),
        "move it away, or choose another `--out`",
    )))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
