//! Finds the files of other SLO tools, and saves the specs that they were converted to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::files::{create_new, read_bytes, read_source, write_all};
use super::{Failure, unreadable};
use crate::diagnostic::{Diagnostic, codes};
use crate::interop::export::MARK;
use crate::interop::import::{Input, may_hold_slos};

/// The named files, and those under the named folders that look like SLOs. A file that cannot be
/// read is reported, so that the rest still import.
pub fn read(paths: &[PathBuf]) -> Result<(Vec<Input>, Vec<Diagnostic>), Failure> {
    let (mut inputs, mut diagnostics, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for path in paths {
        let is_named = !path.metadata().map_err(|error| unreadable(path, error))?.is_dir();
        let files = if is_named { vec![path.clone()] } else { search(path)? };
        for file in files {
            if !seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                continue;
            }
            match read_source(&file) {
                Ok(source) if is_named || may_hold_slos(&source.text) => {
                    inputs.push(Input { source, is_named });
                }
                Ok(_) => {}
                Err(failure) => {
                    let text = failure.place.as_ref().map(|place| place.source.text.as_str());
                    if is_named || text.is_none_or(may_hold_slos) {
                        diagnostics.push(*failure);
                    }
                }
            }
        }
    }
    Ok((inputs, diagnostics))
}

fn search(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let is_visible = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(|error| unreadable(folder, error))?;
        let path = entry.path();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if ["yaml", "yml", "json"].iter().any(|known| extension == *known) && path.is_file() {
            files.push(path.strip_prefix(".").unwrap_or(path).to_owned());
        }
    }
    Ok(files)
}

/// Never replaces a file. One that already has this text is left as it is.
pub fn save_spec(path: &Path, text: &str) -> Result<(), Failure> {
    if path.is_file() && read_bytes(path)? == text.as_bytes() {
        return Ok(());
    }
    create_new(path, text.as_bytes()).map_err(|mut failure| {
        if *failure.code == codes::FOREIGN_FILE {
            failure.help = "a spec is never overwritten: import into another folder, and copy over what you need".into();
        }
        failure
    })
}

/// Writes all files or none, and replaces only earlier exports.
pub fn save_exports(files: &[(PathBuf, &[u8])]) -> Result<(), Failure> {
    for (path, _) in files.iter().filter(|(path, _)| path.symlink_metadata().is_ok()) {
        if !read_source(path).is_ok_and(|old| old.text.starts_with(MARK)) {
            let message = format!("{} exists and is not an export", path.display());
            let help = "choose another folder, or remove that file first";
            return Err(Box::new(Diagnostic::error(&codes::FOREIGN_FILE, message, help)));
        }
    }
    write_all(files)
}
