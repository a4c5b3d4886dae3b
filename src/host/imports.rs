//! Finds the files of other SLO tools, and saves the specs that they were converted to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::files::{create_new, read_source, write_all};
use super::origin::with_slashes;
use super::{Failure, unreadable};
use crate::diagnostic::{Diagnostic, codes};
use crate::interop::UNUSED_INPUT;
use crate::interop::export::MARK;
use crate::interop::import::{Input, may_hold_slos};

/// The schema that `init` and `import` write for editors. It names `slos`, but holds none.
pub const EDITOR_SCHEMA: &str = ".slocc.schema.json";

const DATA_ENDINGS: [&str; 3] = ["yaml", "yml", "json"];
/// Files from which SLO files are often generated.
const TEMPLATE_ENDINGS: [&str; 12] = [
    "cue",
    "erb",
    "gotmpl",
    "j2",
    "jinja",
    "jinja2",
    "jsonnet",
    "libsonnet",
    "template",
    "tftpl",
    "tmpl",
    "tpl",
];

/// The named files, and those under the named folders that look like SLOs. A file that cannot be
/// read is reported, so that the rest still import.
pub fn read(paths: &[PathBuf]) -> Result<(Vec<Input>, Vec<Diagnostic>), Failure> {
    let (mut inputs, mut diagnostics, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let mut is_new = |file: &Path| seen.insert(file.canonicalize().unwrap_or(file.to_owned()));
    let mut passed_over = Vec::new();
    for path in paths {
        let is_named = !path.metadata().map_err(|error| unreadable(path, error))?.is_dir();
        let files = if is_named { vec![path.clone()] } else { search(path, &mut passed_over)? };
        for file in files.iter().filter(|file| is_new(file)) {
            match read_source(file) {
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
    for (file, help) in passed_over {
        if is_new(&file) && read_source(&file).is_ok_and(|source| may_hold_slos(&source.text)) {
            let message = format!("{} may hold SLOs, but is not imported", with_slashes(&file));
            diagnostics.push(Diagnostic::warning(&UNUSED_INPUT, message, help));
        }
    }
    Ok((inputs, diagnostics))
}

/// The files to import from `folder`. Hidden files and templates go to `passed_over`, each with the
/// way to import it.
fn search(
    folder: &Path,
    passed_over: &mut Vec<(PathBuf, &'static str)>,
) -> Result<Vec<PathBuf>, Failure> {
    let is_searched = |entry: &DirEntry| {
        entry.depth() == 0
            || !matches!(entry.file_name().to_str(), Some(".git" | "node_modules" | EDITOR_SCHEMA))
    };
    let is_hidden = |path: &Path| {
        let mut names = path.strip_prefix(folder).unwrap_or(path).iter();
        names.any(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_searched) {
        let entry = match entry {
            Ok(entry) => entry,
            // A link that loops or leads nowhere hides no file.
            Err(error) if error.path().is_some_and(|it| is_hidden(it) || it.is_symlink()) => {
                continue;
            }
            Err(error) => return Err(unreadable(folder, error)),
        };
        let path = entry.path();
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let ends_in = |endings: &[&str]| endings.iter().any(|known| ending == *known);
        let file = path.strip_prefix(".").unwrap_or(path).to_owned();
        match (entry.file_type().is_file(), is_hidden(path)) {
            (true, false) if ends_in(&DATA_ENDINGS) => files.push(file),
            (true, true) if ends_in(&DATA_ENDINGS) => {
                passed_over.push((file, "it is hidden, so name it on the command line"));
            }
            (true, false) if ends_in(&TEMPLATE_ENDINGS) => {
                passed_over.push((file, "it is a template, so import what it generates"));
            }
            _ => {}
        }
    }
    Ok(files)
}

/// Never replaces a file.
pub fn save_spec(path: &Path, text: &str) -> Result<(), Failure> {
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
