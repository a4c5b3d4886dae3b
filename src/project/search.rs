//! Decides which files of a folder are specs, and which are presets.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::FileText;
use super::files::{Entry, Files, Kind};
use crate::audit::SIGNATURE;
use crate::diagnostic::{Diagnostic, Failure, codes};

pub fn is_spec_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(".slo.yaml") || name.ends_with(".slo.yml")
}

pub fn is_yaml(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(".yaml") || name.ends_with(".yml")
}

/// An unpacked audit bundle holds copies of specs, which are not the project's own.
pub fn is_bundle(files: &dyn Files, folder: &Path) -> bool {
    files.kind(&folder.join(SIGNATURE)).is_ok()
}

/// The named files, and the specs under the named folders. A file that is reached twice counts once.
pub fn specs(files: &dyn Files, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut found = Vec::new();
    for path in paths {
        let real = files.real_path(path);
        if files.kind(path)? != Kind::Folder {
            found.push(Found { is_link: files.is_link(path), path: path.clone(), real });
            continue;
        }
        let mut walk = Walk { files, found: Vec::new(), open: Vec::new(), linked: HashSet::new() };
        walk.folder(path, real)?;
        if walk.found.is_empty() {
            let message =
                format!("there is no `*.slo.yaml` or `*.slo.yml` file under {}", path.display());
            let help = "name the spec's file, or write one with `slocc init`";
            return Err(Box::new(Diagnostic::error(&codes::NO_SPEC, message, help)));
        }
        found.append(&mut walk.found);
    }
    found.sort();
    let mut seen = HashSet::new();
    Ok(found
        .into_iter()
        .filter_map(|found| seen.insert(found.real).then_some(found.path))
        .collect())
}

/// A real file sorts before a link to it, so that headers do not depend on their names.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    is_link: bool,
    path: PathBuf,
    real: PathBuf,
}

struct Walk<'a> {
    files: &'a dyn Files,
    found: Vec<Found>,
    /// The real paths of the folders that the walk is inside. A link to one of them is a loop.
    open: Vec<PathBuf>,
    /// Links that fan out to one folder would otherwise be walked once for every route.
    linked: HashSet<PathBuf>,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, real_folder: PathBuf) -> Result<(), Failure> {
        let mut entries = self.files.list(folder)?;
        entries.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        self.open.push(real_folder.clone());
        entries.into_iter().try_for_each(|entry| self.entry(entry, &real_folder))?;
        self.open.pop();
        Ok(())
    }

    fn entry(&mut self, Entry { path, kind }: Entry, real_folder: &Path) -> Result<(), Failure> {
        let name = path.file_name().unwrap_or_default();
        if name.as_encoded_bytes().starts_with(b".") || name == "node_modules" {
            return Ok(());
        }
        let (is_link, is_spec) = (kind.is_none(), is_spec_name(&name.to_string_lossy()));
        let real = || if is_link { self.files.real_path(&path) } else { real_folder.join(name) };
        match kind.map_or_else(|| self.files.kind(&path), Ok) {
            Ok(Kind::File) if is_spec => {
                let typed = path.strip_prefix(".").unwrap_or(&path).to_owned();
                self.found.push(Found { is_link, path: typed, real: real() });
            }
            Ok(Kind::Folder) if !is_bundle(self.files, &path) => {
                let real = real();
                if !is_link || (!self.open.contains(&real) && self.linked.insert(real.clone())) {
                    self.folder(&path, real)?;
                }
            }
            // A link that leads nowhere hides no spec, unless it is named like one.
            Err(failure) if is_spec => return Err(failure),
            Ok(_) | Err(_) => {}
        }
        Ok(())
    }
}

/// Reads the named preset files, and those directly in the named folders.
pub fn read_presets(files: &dyn Files, paths: &[PathBuf]) -> Vec<FileText> {
    let read = || {
        let mut found = Vec::new();
        for path in paths {
            found.extend(presets_at(files, path)?);
        }
        let mut seen = HashSet::new();
        found.retain(|path| seen.insert(files.real_path(path)));
        files.read(&found)
    };
    read().unwrap_or_else(|failure| vec![Err(failure)])
}

fn presets_at(files: &dyn Files, path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if files.kind(path)? != Kind::Folder {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::from_iter(files.list(path)?.into_iter().map(|entry| entry.path));
    found.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        is_yaml(&name) && !name.starts_with('.') && !is_spec_name(&name)
    });
    found.sort();
    Ok(found)
}
