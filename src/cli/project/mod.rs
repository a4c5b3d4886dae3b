//! Finds and compiles the specs that a command is given, and shows what is wrong with them.

pub mod choice;
pub mod findings;
pub mod gate;
pub mod result;

use std::ops::Deref;
use std::path::PathBuf;

use super::target::TargetArgs;
use super::{Stop, terminal};
use crate::check::lint;
use crate::diagnostic::Diagnostic;
use crate::host::files::Disk;
use crate::host::git::Commit;
use crate::host::{Failure, settings};
use crate::project::{Project, Settings, Sources, compile};

#[derive(clap::Args)]
pub struct SpecArgs {
    /// Spec files, or folders to search for *.slo.yaml and *.slo.yml [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The project's settings [default: the nearest slocc.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// A project, and the arguments that it was found by.
#[derive(Default)]
pub struct Checked {
    pub project: Project,
    /// Where the specs were looked for.
    pub paths: Vec<PathBuf>,
    /// `--config`.
    config: Option<PathBuf>,
}

impl Deref for Checked {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Checked {
    /// Compiles the specs under `paths`, which may be none, and adds what is found to `findings`.
    pub fn read(
        paths: Vec<PathBuf>,
        mut settings: Settings,
        target: &TargetArgs,
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Failure> {
        let sources = Sources::find(&Disk, &paths, &settings)?;
        target.apply(&mut settings.ruler.deployment)?;
        let compiled = compile(sources, settings);
        findings.extend(compiled.findings.into_iter().chain(compiled.ruler_findings));
        Ok(Self { project: compiled.project, paths, config: None })
    }

    /// The same paths where `HEAD` branched from `reference`, with the settings of that time.
    pub fn at(&self, reference: &str, target: &TargetArgs) -> Result<Project, Failure> {
        self.in_commit(&Commit::base_of(&self.paths[0], reference)?, target)
    }

    pub fn in_commit(&self, commit: &Commit, target: &TargetArgs) -> Result<Project, Failure> {
        let services = Vec::from_iter(self.specs.iter().map(|loaded| loaded.spec.service.as_str()));
        let (mut project, errors) = commit.project(&self.paths, &services, &self.settings)?;
        if let Some(error) = errors.into_iter().next() {
            return Err(Box::new(error));
        }
        target.apply(&mut project.settings.ruler.deployment)?;
        Ok(project)
    }
}

impl SpecArgs {
    /// For a command that deploys nothing.
    pub fn load(&self) -> Result<Checked, Stop> {
        self.load_for(&TargetArgs::default())
    }

    /// Compiles the specs and shows their warnings. Any error stops the command.
    pub fn load_for(&self, target: &TargetArgs) -> Result<Checked, Stop> {
        let mut findings = Vec::new();
        let checked = self.read(target, &mut findings)?;
        // Advice on the spec is for `validate` and `build`; here it would bury the result.
        findings.retain(|found| found.is_error() || !lint::CODES.contains(&found.code));
        if findings.iter().any(Diagnostic::is_error) {
            return Err(Stop::Findings(findings));
        }
        terminal::show(&findings);
        Ok(checked)
    }

    /// The specs that have no error. What is found is added to `findings`.
    pub fn read(
        &self,
        target: &TargetArgs,
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Checked, Failure> {
        let Some(settings) = self.settings(&self.paths, findings)? else {
            return Ok(Checked::default());
        };
        let checked = Checked::read(settings.spec_paths(&self.paths), settings, target, findings)?;
        Ok(Checked { config: self.config.clone(), ..checked })
    }

    /// `None` when the file has errors, which are added to `findings`.
    pub fn settings(
        &self,
        paths: &[PathBuf],
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Option<Settings>, Failure> {
        let path =
            if self.config.is_some() { self.config.clone() } else { settings::locate(paths)? };
        Ok(settings::read(path.as_deref()).map_err(|errors| findings.extend(errors)).ok())
    }
}
