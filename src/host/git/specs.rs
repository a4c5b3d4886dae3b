//! Specs as a commit has them. They are copied to a scratch folder with that commit's settings and
//! presets, so that they are read exactly as the work tree's are.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Commit, Entry};
use crate::diagnostic::{Diagnostic, Source};
use crate::host::files::folder_of;
use crate::host::origin::{as_typed, resolved};
use crate::host::settings::SettingsFile;
use crate::host::specs::{self, Project, is_spec_name};
use crate::host::{Failure, unwritable};

impl Commit {
    /// The specs under `paths`, and those of `services` that have since moved there from elsewhere.
    /// Each has the path that it would have in the work tree. `current` is today's settings.
    pub fn specs(
        &self,
        paths: &[PathBuf],
        services: &[&str],
        current: &SettingsFile,
    ) -> Result<(Project, SettingsFile), Failure> {
        let scratch =
            tempfile::tempdir().map_err(|error| unwritable(&std::env::temp_dir(), error))?;
        let copy = Copy { commit: self, folder: resolved(scratch.path()), files: self.files()? };
        let settings = copy.settings(current)?;
        let paths: Vec<PathBuf> = paths.iter().filter_map(|path| self.inside(path)).collect();
        let is_searched = |entry: &Entry| paths.iter().any(|path| is_found_from(path, entry));
        let is_gone = |entry: &Entry| {
            is_spec_name(entry.file_name()) && !self.root.join(&entry.path).exists()
        };

        let searched = copy.write(is_searched)?;
        let mut project = specs::load(&searched, &settings)?;
        let specs = &mut project.specs;
        // A lint that has become an error since then does not make the spec unreadable.
        let is_fatal = |error: &Diagnostic| {
            error.is_error() && !crate::check::lint::CODES.contains(&error.code)
        };
        let errors = project.diagnostics.into_iter().filter(is_fatal);
        project.diagnostics = errors.map(|error| *copy.relabelled(error)).collect();

        let mut missing: HashSet<&str> = services.iter().copied().collect();
        for loaded in &*specs {
            missing.remove(loaded.spec.service.as_str());
        }
        if !missing.is_empty() {
            let gone = copy.write(|entry| !is_searched(entry) && is_gone(entry))?;
            let moved = specs::load(&gone, &settings)?.specs.into_iter();
            specs.extend(moved.filter(|loaded| missing.remove(loaded.spec.service.as_str())));
        }
        for loaded in specs {
            loaded.spec.source = copy.source(&loaded.spec.source);
            loaded.path = as_typed(&self.root.join(copy.within(&loaded.path)));
        }
        Ok((project, settings))
    }

    /// `path` from the work tree's root.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        resolved(path).strip_prefix(&self.root).ok().map(Path::to_owned)
    }
}

/// What the search of a folder on disk would find.
fn is_found_from(path: &Path, entry: &Entry) -> bool {
    let is_skipped = |name: &std::ffi::OsStr| {
        name.as_encoded_bytes().starts_with(b".") || name == "node_modules"
    };
    entry.path == path
        || is_spec_name(entry.file_name())
            && entry.path.strip_prefix(path).is_ok_and(|rest| !rest.iter().any(is_skipped))
}

struct Copy<'a> {
    commit: &'a Commit,
    folder: PathBuf,
    files: Vec<Entry>,
}

impl Copy<'_> {
    /// Copies the wanted files, and returns the copies. A link to one of the others counts once.
    fn write(&self, is_wanted: impl Fn(&Entry) -> bool) -> Result<Vec<PathBuf>, Failure> {
        let mut entries: Vec<&Entry> = self.files.iter().filter(|entry| is_wanted(entry)).collect();
        entries.sort_by_key(|entry| entry.is_link);
        let contents = self.commit.read(&entries)?;
        let (mut seen, mut copies) = (HashSet::new(), Vec::new());
        for (entry, bytes) in entries.iter().zip(&contents) {
            let Some(bytes) = bytes else { continue };
            if seen.insert(bytes) || !entry.is_link {
                let path = self.folder.join(&entry.path);
                fs::create_dir_all(folder_of(&path))
                    .and_then(|()| fs::write(&path, bytes))
                    .map_err(|error| unwritable(&path, error))?;
                copies.push(path);
            }
        }
        Ok(copies)
    }

    /// The file that today's settings are in, as the commit has it, with its presets in place.
    fn settings(&self, current: &SettingsFile) -> Result<SettingsFile, Failure> {
        let Some(source) = &current.source else { return Ok(SettingsFile::default()) };
        let file = match self.commit.inside(Path::new(&source.name)) {
            Some(path) => self.write(|entry| entry.path == path)?.pop(),
            None => Some(source.name.clone().into()),
        };
        let Some(file) = file else { return Ok(SettingsFile::default()) };
        let settings =
            SettingsFile::read(&file).map_err(|mut errors| self.relabelled(errors.remove(0)))?;
        let presets = settings.paths_in(&settings.settings.presets);
        let presets: Vec<PathBuf> = presets.iter().map(|path| self.within(path)).collect();
        self.write(|entry| presets.iter().any(|path| entry.path.starts_with(path)))?;
        Ok(settings)
    }

    fn within(&self, path: &Path) -> PathBuf {
        let path = resolved(path);
        path.strip_prefix(&self.folder).unwrap_or(&path).to_owned()
    }

    fn source(&self, copy: &Source) -> Arc<Source> {
        Source::new(self.commit.label(&self.within(Path::new(&copy.name))), copy.text.as_str())
    }

    fn relabelled(&self, mut error: Diagnostic) -> Failure {
        let related = error.related.iter_mut().map(|(place, _)| place);
        for place in error.place.iter_mut().chain(related) {
            place.source = self.source(&place.source);
        }
        Box::new(error)
    }
}
