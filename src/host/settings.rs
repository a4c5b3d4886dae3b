//! Finds the slocc.yaml that governs a set of paths.

use std::path::{Path, PathBuf};

use super::Failure;
use super::files::{folder_of, read_source};
use super::origin::{as_typed, resolved};
use crate::diagnostic::{Diagnostic, codes};
use crate::project::Settings;

pub const FILE_NAMES: [&str; 2] = ["slocc.yaml", "slocc.yml"];

/// The settings in the file at `path`, or the defaults.
pub fn read(path: Option<&Path>) -> Result<Settings, Vec<Diagnostic>> {
    path.map_or_else(|| Ok(Settings::default()), |path| Settings::read(path, read_source(path)))
}

/// The file that governs `paths`, or else the working directory's.
pub fn locate(paths: &[PathBuf]) -> Result<Option<PathBuf>, Failure> {
    let here = nearest(Path::new("."));
    // A folder per environment, each with its own settings, may share specs from further up.
    let is_overridden =
        |file: &PathBuf| here.as_ref().is_some_and(|here| here.starts_with(folder_of(file)));
    let mut files: Vec<PathBuf> = paths
        .iter()
        .filter_map(|path| nearest(path).filter(|file| !is_overridden(file)).or(here.clone()))
        .collect();
    files.sort();
    files.dedup();
    if let [first, second, ..] = &files[..] {
        let [first, second] = [first, second].map(|file| as_typed(file));
        return Err(Box::new(Diagnostic::error(
            &codes::USAGE,
            format!("both {} and {} apply here", first.display(), second.display()),
            "run slocc once for each project, or choose one with `--config`",
        )));
    }
    Ok(files.pop().or(here).map(|file| as_typed(&file)))
}

/// The search goes no higher than the git work tree.
fn nearest(path: &Path) -> Option<PathBuf> {
    for folder in resolved(path).ancestors() {
        let file = FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file());
        if file.is_some() || folder.join(".git").exists() {
            return file;
        }
    }
    None
}
