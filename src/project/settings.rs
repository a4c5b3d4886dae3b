//! Holds a project's settings, which are slocc.yaml with its defaults filled in. Flags may override
//! them, and they are no part of a fingerprint.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FileText, input};
use crate::check::lint::Linter;
use crate::diagnostic::{Diagnostic, Report, Source};
use crate::model::Spec;
use crate::spec::input::values::Text;
use crate::target::RulerSettings;
use crate::version::settings::VersionedSettings;
use crate::yaml::decode::OneOrMany;
use crate::yaml::record::Field;

#[derive(Clone, Default)]
pub struct Settings {
    /// `None` when there is no file.
    pub source: Option<Arc<Source>>,
    /// Where the file is, in the working tree or in a commit.
    pub file: Option<PathBuf>,
    pub ruler: RulerSettings,
    /// `--env`, which overrides the file's.
    pub chosen_environment: Option<String>,
    /// What the file's paths are relative to.
    folder: PathBuf,
    written: input::Settings,
}

impl Settings {
    /// `text` is that of the file at `path`.
    pub fn read(path: &Path, text: FileText) -> Result<Self, Vec<Diagnostic>> {
        let source = text.map_err(|failure| vec![*failure])?;
        let mut report = Report::new(source.clone());
        let written = input::Settings::read(&mut report);
        if report.error_count() > 0 {
            return Err(report.finish());
        }
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        Ok(Self {
            source: Some(source),
            file: Some(path.into()),
            chosen_environment: None,
            ruler: written.ruler(),
            folder,
            written,
        })
    }

    /// `given` or, when there are none, the project's paths. There is at least one.
    pub fn spec_paths(&self, given: &[PathBuf]) -> Vec<PathBuf> {
        let choices = [given.to_vec(), self.listed_paths()];
        choices.into_iter().find(|paths| !paths.is_empty()).unwrap_or_else(|| vec![".".into()])
    }

    /// `paths`, which may be none.
    pub fn listed_paths(&self) -> Vec<PathBuf> {
        self.paths_in(&self.written.paths)
    }

    pub fn environment(&self) -> Option<&str> {
        self.chosen_environment.as_deref().or(self.written.env.get().map(|name| name.0.as_str()))
    }

    pub fn versioned(&self) -> VersionedSettings {
        let environment = self.written.env.get().map(|name| name.0.clone());
        VersionedSettings { selector: self.ruler.selector.clone(), environment }
    }

    pub fn preset_paths(&self) -> Vec<PathBuf> {
        self.paths_in(&self.written.presets)
    }

    fn paths_in(&self, key: &Field<OneOrMany<Text>>) -> Vec<PathBuf> {
        key.get().iter().flat_map(|paths| &paths.0).map(|path| self.folder.join(&path.0)).collect()
    }

    pub fn out(&self) -> PathBuf {
        self.written.out.get().map_or("generated".into(), |out| self.folder.join(&out.0))
    }

    /// The git branch that changes are compared with.
    pub fn base(&self) -> Option<&str> {
        self.written.base.get().map(|base| base.0.as_str())
    }

    pub fn linter(&self) -> Linter<'_> {
        Linter(&self.written.lints)
    }

    pub(super) fn lint_findings(&self) -> Vec<Diagnostic> {
        self.findings(|report| self.linter().check_levels(report))
    }

    pub(super) fn interval_findings(&self, specs: &[&Spec]) -> Vec<Diagnostic> {
        self.findings(|report| {
            if let Some(intervals) = self.written.deploy.get().and_then(|it| it.intervals.get()) {
                intervals.warn(specs, &self.ruler.deployment, report);
            }
        })
    }

    fn findings(&self, check: impl FnOnce(&mut Report)) -> Vec<Diagnostic> {
        let Some(source) = &self.source else { return Vec::new() };
        let mut report = Report::new(source.clone());
        check(&mut report);
        report.finish()
    }
}
