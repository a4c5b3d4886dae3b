//! Finding slocc.yaml.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Failure;
use super::files::{folder_of, read_source};
use super::origin::{as_typed, resolved};
use crate::diagnostic::{Diagnostic, Report, Source, codes};
use crate::model::Spec;
use crate::project::settings::Settings;
use crate::spec::input::values::Text;
use crate::target::Deployment;
use crate::yaml::decode::OneOrMany;
use crate::yaml::record::Field;

pub const FILE_NAMES: [&str; 2] = ["slocc.yaml", "slocc.yml"];

#[derive(Default)]
pub struct SettingsFile {
    /// What its paths are relative to.
    pub folder: PathBuf,
    /// What the spans in `settings` point into. `None` when there is no file.
    pub source: Option<Arc<Source>>,
    pub settings: Settings,
}

impl SettingsFile {
    /// The settings that govern `paths`, or the defaults.
    pub fn find(paths: &[PathBuf]) -> Result<Self, Vec<Diagnostic>> {
        let file = locate(paths).map_err(|failure| vec![*failure])?;
        file.map_or_else(|| Ok(Self::default()), |file| Self::read(&file))
    }

    pub fn read(path: &Path) -> Result<Self, Vec<Diagnostic>> {
        let source = read_source(path).map_err(|failure| vec![*failure])?;
        let mut report = Report::new(source.clone());
        let settings = Settings::read(&mut report);
        if report.error_count() > 0 {
            return Err(report.finish());
        }
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        Ok(Self { folder, source: Some(source), settings })
    }

    /// What is doubtful in the settings for these services.
    pub fn warnings(&self, specs: &[&Spec], deployment: &Deployment) -> Vec<Diagnostic> {
        let intervals = self.settings.deploy.get().and_then(|deploy| deploy.intervals.get());
        let Some((intervals, source)) = intervals.zip(self.source.clone()) else {
            return Vec::new();
        };
        let mut report = Report::new(source);
        intervals.warn(specs, deployment, &mut report);
        report.finish()
    }

    /// The paths that a key lists, from the working directory.
    pub fn paths_in(&self, key: &Field<OneOrMany<Text>>) -> Vec<PathBuf> {
        key.get().iter().flat_map(|paths| &paths.0).map(|path| self.folder.join(&path.0)).collect()
    }

    /// `given` or, when there are none, the project's paths. There is at least one.
    pub fn spec_paths(&self, given: &[PathBuf]) -> Vec<PathBuf> {
        let choices = [given.to_vec(), self.paths_in(&self.settings.paths)];
        choices.into_iter().find(|paths| !paths.is_empty()).unwrap_or_else(|| vec![".".into()])
    }

    pub fn out(&self) -> PathBuf {
        self.settings.out.get().map_or("generated".into(), |out| self.folder.join(&out.0))
    }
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
