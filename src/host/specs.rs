//! Finding and loading spec files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::files::read_source;
use super::settings::SettingsFile;
use super::{Failure, presets, unreadable};
use crate::check::lint::Linter;
use crate::diagnostic::{Diagnostic, Report, Span, codes};
use crate::model::Spec;
use crate::spec::preset::{Catalog, UNKNOWN_PRESET};
use crate::spec::{self, Contents};
use crate::version::fingerprint;

/// A spec that has no error.
pub struct Loaded {
    pub path: PathBuf,
    pub spec: Spec,
    pub fingerprint: String,
}

pub struct Project {
    /// In the order of their paths.
    pub specs: Vec<Loaded>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn load(paths: &[PathBuf], settings: &SettingsFile) -> Result<Project, Failure> {
    let catalog = match presets::catalog(settings) {
        Ok(catalog) => catalog,
        Err(diagnostics) => return Ok(Project { specs: Vec::new(), diagnostics }),
    };
    let linter = Linter(&settings.settings.lints);
    let files = discover(paths)?;
    let read: Vec<(Contents, Vec<Diagnostic>)> =
        files.par_iter().map(|path| read_checked(path, &catalog, Some(linter))).collect();
    let duplicates =
        spec::duplicate_services(read.iter().flat_map(|(contents, _)| &contents.services));
    let (mut specs, mut diagnostics) = (Vec::new(), Vec::new());
    if let Some(source) = &settings.source {
        let mut report = Report::new(source.clone());
        linter.check_levels(&mut report);
        diagnostics.extend(report.finish());
    }
    for (path, (contents, found)) in files.iter().zip(read) {
        specs.extend(contents.specs.into_iter().map(|spec| (path.clone(), spec)));
        diagnostics.extend(found);
    }
    diagnostics.extend(duplicates);
    let specs = specs
        .into_par_iter()
        .map(|(path, spec)| Loaded { path, fingerprint: fingerprint(&spec), spec })
        .collect();
    Ok(Project { specs, diagnostics })
}

/// For the services that a file names, which does not depend on its project's presets.
pub fn read_file(path: &Path) -> (Contents, Vec<Diagnostic>) {
    let (contents, mut found) = read_checked(path, &Catalog::default(), None);
    found.retain(|found| *found.code != UNKNOWN_PRESET);
    (contents, found)
}

fn read_checked(
    path: &Path,
    catalog: &Catalog,
    linter: Option<Linter<'_>>,
) -> (Contents, Vec<Diagnostic>) {
    let mut report = match read_source(path) {
        Ok(source) => Report::new(source),
        Err(failure) => return (Contents::default(), vec![*failure]),
    };
    let contents = spec::read_with(&mut report, catalog);
    if contents.specs.is_empty() && report.error_count() == 0 {
        report.error(
            &codes::NO_SPEC,
            Span::default(),
            "this file holds no spec",
            "write one with `slocc init`, or remove the file",
        );
    }
    if let Some(linter) = linter {
        contents.specs.iter().for_each(|spec| linter.run(spec, &mut report));
    }
    (contents, report.finish())
}

pub fn is_spec_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(".slo.yaml") || name.ends_with(".slo.yml")
}

/// Named files, and the spec files under named folders. A file that is reached twice counts once.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        if !path.metadata().map_err(|error| unreadable(path, error))?.is_dir() {
            files.push(path.clone());
            continue;
        }
        let found = search(path)?;
        if found.is_empty() {
            let message =
                format!("there is no `*.slo.yaml` or `*.slo.yml` file under {}", path.display());
            return Err(Box::new(Diagnostic::error(
                &codes::NO_SPEC,
                message,
                "name the spec's file, or write one with `slocc init`",
            )));
        }
        files.extend(found);
    }
    // A real file before a link to it, so that headers do not depend on which sorts first.
    let examine = |path: PathBuf| {
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        (path.is_symlink(), path, real)
    };
    let mut files: Vec<_> = files.into_par_iter().map(examine).collect();
    files.sort();
    let mut seen = HashSet::new();
    Ok(files.into_iter().filter_map(|(_, path, real)| seen.insert(real).then_some(path)).collect())
}

fn search(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let mut visited = HashSet::new();
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        // An unpacked audit bundle holds copies of specs.
        let is_bundle =
            || entry.file_type().is_dir() && entry.path().join(crate::audit::SIGNATURE).exists();
        let is_skipped =
            entry.depth() > 0 && (name.starts_with('.') || name == "node_modules" || is_bundle());
        // Links that fan out to one folder would otherwise be walked once for every route.
        !is_skipped
            && (!entry.path_is_symlink()
                || !entry.file_type().is_dir()
                || visited.insert(entry.path().canonicalize().ok()))
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted)
    {
        match entry {
            Ok(entry)
                if entry.file_type().is_file()
                    && is_spec_name(&entry.file_name().to_string_lossy()) =>
            {
                files.push(entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned());
            }
            Ok(_) => {}
            Err(error) => {
                // A looping or dangling link hides no spec, unless it is named like one.
                let path = error.path().unwrap_or(folder);
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if !path.is_symlink() || (is_spec_name(&name) && !name.starts_with('.')) {
                    return Err(unreadable(
                        path,
                        error.io_error().map_or_else(|| error.to_string(), ToString::to_string),
                    ));
                }
            }
        }
    }
    Ok(files)
}
