//! Finds and compiles the specs that a command is given, and shows what is wrong with them.

pub mod choice;
pub mod findings;
pub mod gate;
pub mod result;

use std::ops::Deref;
use std::path::PathBuf;

use choice::ServiceArgs;

use super::target::TargetArgs;
use super::{Stop, terminal};
use crate::check::lint;
use crate::diagnostic::{Diagnostic, quoted, suggest};
use crate::host::files::Disk;
use crate::host::git::{Commit, Reach};
use crate::host::{Failure, settings};
use crate::project::{Project, Settings, Sources, compile};
use crate::spec::compose::UNKNOWN_ENVIRONMENT;

#[derive(clap::Args)]
pub struct SpecArgs {
    /// Spec files, or folders to search for *.slo.yaml and *.slo.yml [default: as in slocc.yaml, or .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The project's settings [default: the nearest slocc.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Apply what the specs say under this name in `environments` [default: as in slocc.yaml]
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
}

/// A project, and the arguments that it was found by.
#[derive(Default)]
pub struct Checked {
    pub project: Project,
    /// Where the specs were looked for.
    pub paths: Vec<PathBuf>,
    /// Whether the command was given no PATH.
    pub is_whole: bool,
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
    pub fn reach(&self) -> Reach<'_> {
        Reach { paths: &self.paths, is_whole: self.is_whole, project: &self.project }
    }

    /// The same run where `HEAD` branched from `reference`, with the settings of that time.
    pub fn at(&self, reference: &str, target: &TargetArgs) -> Result<Project, Failure> {
        self.in_commit(&Commit::base_of(&self.paths[0], reference)?, target)
    }

    pub fn in_commit(&self, commit: &Commit, target: &TargetArgs) -> Result<Project, Failure> {
        let (mut project, errors) = commit.project(self.reach())?;
        if let Some(error) = errors.into_iter().next() {
            return Err(Box::new(error));
        }
        target.apply(&mut project.settings.ruler.deployment)?;
        Ok(project)
    }

    /// Fails if no spec defines the chosen environment, among these or in the rest of the project.
    pub fn check_environment(&self) -> Result<(), Failure> {
        let chosen = self.settings.environment();
        let Some(name) = chosen.filter(|name| !self.environments.contains(*name)) else {
            return Ok(());
        };
        let mut known = self.environments.clone();
        for paths in [&self.paths, &self.settings.spec_paths(&[])] {
            let sources = Sources::find(&Disk, paths, &self.settings).unwrap_or_default();
            known.append(&mut compile(sources, Settings::default()).project.environments);
        }
        if known.contains(name) {
            return Ok(());
        }
        let help = match known.is_empty() {
            true => "add it under `environments` in a spec or a base, or choose none".into(),
            false => suggest(name, &Vec::from_iter(known.iter().map(String::as_str))),
        };
        let message = format!("no spec defines the environment {}", quoted(name));
        Err(Box::new(Diagnostic::error(&UNKNOWN_ENVIRONMENT, message, help)))
    }
}

impl SpecArgs {
    /// For a command that deploys nothing.
    pub fn load(&self, wanted: &ServiceArgs) -> Result<Checked, Stop> {
        self.load_for(&TargetArgs::default(), wanted)
    }

    /// Compiles the specs that may be `wanted` and shows their warnings. Any error stops the command.
    pub fn load_for(&self, target: &TargetArgs, wanted: &ServiceArgs) -> Result<Checked, Stop> {
        let mut findings = Vec::new();
        let checked = self.read_only(wanted, target, &mut findings)?;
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
        self.read_only(&ServiceArgs::default(), target, findings)
    }

    fn read_only(
        &self,
        wanted: &ServiceArgs,
        target: &TargetArgs,
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Checked, Failure> {
        let Some(settings) = self.settings(&self.paths, findings)? else {
            return Ok(Checked::default());
        };
        let paths = settings.spec_paths(&self.paths);
        let checked = self.compile(paths, settings, wanted, target, findings)?;
        // A broken spec may be the one that defines it.
        if !findings.iter().any(Diagnostic::is_error) {
            checked.check_environment()?;
        }
        Ok(checked)
    }

    /// Compiles the specs under `paths`, which may be none, and adds what is found to `findings`.
    pub fn compile(
        &self,
        paths: Vec<PathBuf>,
        mut settings: Settings,
        wanted: &ServiceArgs,
        target: &TargetArgs,
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Checked, Failure> {
        let mut sources = Sources::find(&Disk, &paths, &settings)?;
        wanted.narrow(&mut sources);
        target.apply(&mut settings.ruler.deployment)?;
        let compiled = compile(sources, settings);
        findings.extend(compiled.findings.into_iter().chain(compiled.ruler_findings));
        if self.config.is_none() {
            findings.extend(settings::ignored(&paths, &compiled.project));
        }
        let (is_whole, config) = (self.paths.is_empty(), self.config.clone());
        Ok(Checked { project: compiled.project, paths, is_whole, config })
    }

    /// `None` when the file has errors, which are added to `findings`.
    pub fn settings(
        &self,
        paths: &[PathBuf],
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Option<Settings>, Failure> {
        let path =
            if self.config.is_some() { self.config.clone() } else { settings::locate(paths)? };
        let mut settings =
            settings::read(path.as_deref()).map_err(|errors| findings.extend(errors)).ok();
        settings.iter_mut().for_each(|it| it.chosen_environment.clone_from(&self.env));
        Ok(settings)
    }
}
