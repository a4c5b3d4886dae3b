//! Reading within a limit, and writing all or nothing.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Failure, unreadable, unwritable};
use crate::common::diagnostic::{Diagnostic, Source, Span, codes};
use crate::syntax::encoding::{detect, source_from_bytes};

const MAX_FILE_BYTES: u64 = 32 << 20;
/// A lock spells out what each SLO inherits.
const MAX_LOCK_BYTES: u64 = 128 << 20;
pub const STAGING_PREFIX: &str = ".slocc-staged-";

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    let is_lock = path.extension().is_some_and(|extension| extension == "lock");
    let most = if is_lock { MAX_LOCK_BYTES } else { MAX_FILE_BYTES };
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, error))?;
    if bytes.len() as u64 > most {
        let message = format!("{} is larger than {} MiB", path.display(), most >> 20);
        return Err(Box::new(Diagnostic::error(
            &codes::LIMIT,
            message,
            "split it into several files",
        )));
    }
    Ok(bytes)
}

pub fn read_source(path: &Path) -> Result<Arc<Source>, Failure> {
    source_from_bytes(&path.display().to_string(), &read_bytes(path)?)
}

/// The bytes of the file that `source` was read from, with these spans replaced by ASCII text. The
/// encoding, the byte order mark and the line ends stay as they are.
pub fn with_replacements(
    path: &Path,
    source: &Source,
    mut edits: Vec<(Span, String)>,
) -> Result<Vec<u8>, Failure> {
    let mut bytes = read_bytes(path)?;
    if source_from_bytes(&source.name, &bytes)?.text != source.text {
        return Err(unreadable(path, "it changed while slocc was running"));
    }
    let (encoding, mark) = detect(&bytes);
    let encode = |text: &str| -> Vec<u8> {
        match encoding.name() {
            "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into(),
        }
    };
    let mut text = source.text.clone();
    edits.sort_by_key(|(span, _)| std::cmp::Reverse(*span));
    for (span, replacement) in edits {
        text.replace_range(span.start..span.end, &replacement);
    }
    bytes.truncate(mark);
    bytes.extend(encode(&text));
    Ok(bytes)
}

/// Writes every file under another name first, so that a full disk or a read-only folder changes
/// nothing, and then renames each into place.
pub fn write_all(files: &[(PathBuf, &[u8])]) -> Result<(), Failure> {
    let mut created = Vec::new();
    let staged = files
        .iter()
        .try_for_each(|(path, _)| create_folders(folder_of(path), &mut created))
        .and_then(|()| {
            files
                .par_iter()
                .map(|(path, bytes)| stage(path, bytes).map_err(|error| unwritable(path, error)))
                .collect::<Result<Vec<_>, _>>()
        });
    let staged = staged
        .inspect_err(|_| created.iter().rev().for_each(|folder| drop(fs::remove_dir(folder))))?;
    staged.into_iter().zip(files).try_for_each(|(staged, (path, _))| {
        staged.persist(path).map_err(|error| unwritable(path, error.error))
    })
}

/// Writes a whole file that must not exist yet.
pub fn create_new(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    create_folders(folder_of(path), &mut Vec::new())?;
    let staged = stage(path, bytes).map_err(|error| unwritable(path, error))?;
    staged.persist_noclobber(path).map_err(|error| match error.error.kind() {
        std::io::ErrorKind::AlreadyExists => Box::new(Diagnostic::error(
            &codes::FOREIGN_FILE,
            format!("{} already exists", path.display()),
            "choose another name, or remove that file first",
        )),
        _ => unwritable(path, error.error),
    })
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn create_folders(folder: &Path, created: &mut Vec<PathBuf>) -> Result<(), Failure> {
    if !folder.is_dir() {
        let missing = folder
            .ancestors()
            .take_while(|ancestor| !ancestor.as_os_str().is_empty() && !ancestor.exists());
        created.extend(missing.map(Path::to_owned).collect::<Vec<_>>().into_iter().rev());
        fs::create_dir_all(folder).map_err(|error| unwritable(folder, error))?;
    }
    Ok(())
}

/// The copy keeps the old file's permissions, and is removed unless it is persisted.
fn stage(path: &Path, bytes: &[u8]) -> std::io::Result<tempfile::TempPath> {
    // `make_in` lets the umask decide a new file's permissions; the default would be private.
    let mut staged = tempfile::Builder::new()
        .prefix(STAGING_PREFIX)
        .make_in(folder_of(path), |name| fs::File::create_new(name))?;
    staged.write_all(bytes)?;
    if let Ok(old) = fs::metadata(path) {
        staged.as_file().set_permissions(old.permissions())?;
    }
    Ok(staged.into_temp_path())
}
