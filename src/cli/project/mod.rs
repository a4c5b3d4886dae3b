//! The arguments and loading that every command on specs shares.

pub mod choice;
pub mod findings;
pub mod gate;

use std::path::PathBuf;

use super::target::TargetArgs;
use super::{Status, terminal};
use crate::diagnostic::Diagnostic;
use crate::host::Failure;
use crate::host::git::Commit;
use crate::host::settings::{self, SettingsFile};
use crate::host::specs::{self, Loaded};
use crate::project::settings::label_clashes;
use crate::rules::Service;
use crate::target::RulerSettings;

#[derive(clap::Args)]
pub struct SpecArgs {
    /// Spec files, or folders to search for *.slo.yaml and *.slo.yml [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The project's settings [default: the nearest slocc.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// Specs without errors, and where their rules run.
#[derive(Default)]
pub struct Checked {
    /// Where the specs were looked for.
    pub paths: Vec<PathBuf>,
    pub specs: Vec<Loaded>,
    pub ruler: RulerSettings,
    pub settings: SettingsFile,
    /// `--config`.
    config: Option<PathBuf>,
}

impl Checked {
    /// Loads `paths`, which may be none, and adds what is found to `findings`.
    pub fn read(
        paths: Vec<PathBuf>,
        settings: SettingsFile,
        target: &TargetArgs,
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Failure> {
        let specs::Project { specs, diagnostics, .. } = specs::load(&paths, &settings)?;
        let ruler = ruler_for(&settings, target)?;
        findings.extend(diagnostics);
        findings.extend(
            specs.iter().flat_map(|loaded| label_clashes(&ruler.series_labels, &loaded.spec)),
        );
        let checked = Self { paths, specs, ruler, settings, config: None };
        let services = Vec::from_iter(checked.specs.iter().map(|loaded| checked.service(loaded)));
        findings.extend(crate::emit::limits::findings(&services));
        let specs = Vec::from_iter(services.iter().map(|service| service.spec));
        findings.extend(checked.settings.warnings(&specs, &checked.ruler.deployment));
        Ok(checked)
    }

    /// The same paths where `HEAD` branched from `reference`, with the settings of that time.
    pub fn at(&self, reference: &str, target: &TargetArgs) -> Result<Self, Failure> {
        self.in_commit(&Commit::base_of(&self.paths[0], reference)?, target)
    }

    pub fn in_commit(&self, commit: &Commit, target: &TargetArgs) -> Result<Self, Failure> {
        let services: Vec<&str> =
            self.specs.iter().map(|loaded| loaded.spec.service.as_str()).collect();
        let (project, settings) = commit.specs(&self.paths, &services, &self.settings)?;
        if let Some(error) = project.diagnostics.into_iter().next() {
            return Err(Box::new(error));
        }
        let ruler = ruler_for(&settings, target)?;
        Ok(Self { paths: self.paths.clone(), specs: project.specs, ruler, settings, config: None })
    }

    pub fn service<'a>(&'a self, loaded: &'a Loaded) -> Service<'a> {
        Service { spec: &loaded.spec, fingerprint: &loaded.fingerprint, ruler: &self.ruler }
    }
}

fn ruler_for(file: &SettingsFile, target: &TargetArgs) -> Result<RulerSettings, Failure> {
    Ok(RulerSettings {
        series_labels: file.settings.series_labels(),
        selector: file.settings.selector(),
        deployment: target.deployment(&file.settings)?,
    })
}

impl SpecArgs {
    /// Loads the specs and shows their findings. With any error, gives the status to exit with.
    pub fn load_for(&self, target: &TargetArgs) -> Result<Result<Checked, Status>, Failure> {
        let mut findings = Vec::new();
        let checked = self.read(target, &mut findings)?;
        // Advice on the spec is for `validate` and `build`; here it would bury the result.
        findings
            .retain(|found| found.is_error() || !crate::check::lint::CODES.contains(&found.code));
        terminal::show(&findings);
        Ok(match Status::of(&findings) {
            Status::Fine => Ok(checked),
            status => Err(status),
        })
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
    ) -> Result<Option<SettingsFile>, Failure> {
        let path =
            if self.config.is_some() { self.config.clone() } else { settings::locate(paths)? };
        let Some(path) = path else { return Ok(Some(SettingsFile::default())) };
        Ok(SettingsFile::read(&path).map_err(|errors| findings.extend(errors)).ok())
    }
}

/// The checked specs, or an early return from the command with the findings' status.
macro_rules! checked {
    ($args:expr) => {
        checked!($args, &$crate::cli::target::TargetArgs::default())
    };
    ($args:expr, $target:expr) => {
        match $args.load_for($target)? {
            Ok(checked) => checked,
            Err(status) => return Ok(status),
        }
    };
}
pub(super) use checked;
