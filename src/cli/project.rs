//! The arguments and loading that every command on specs shares.

use std::path::PathBuf;

use super::target::TargetArgs;
use super::{Status, terminal};
use crate::host::Failure;
use crate::host::settings::SettingsFile;
use crate::host::specs::{self, Loaded};
use crate::rules::{Service, Store};

#[derive(clap::Args)]
pub struct SpecArgs {
    /// Spec files, or folders to search for *.slo.yaml and *.slo.yml [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// Specs without errors, and where their rules run.
pub struct Checked {
    pub specs: Vec<Loaded>,
    pub store: Store,
    pub settings: SettingsFile,
}

impl Checked {
    pub fn service<'a>(&'a self, loaded: &'a Loaded) -> Service<'a> {
        Service { spec: &loaded.spec, fingerprint: &loaded.fingerprint, store: &self.store }
    }
}

impl SpecArgs {
    /// Loads the specs and shows their findings. With any error, gives the status to exit with.
    pub fn load(&self) -> Result<Result<Checked, Status>, Failure> {
        self.load_for(&TargetArgs::default())
    }

    pub fn load_for(&self, target: &TargetArgs) -> Result<Result<Checked, Status>, Failure> {
        let (here, settings) = ([PathBuf::from(".")], SettingsFile::default());
        let mut project =
            specs::load(if self.paths.is_empty() { &here } else { &self.paths }, &settings)?;
        let store =
            Store { deployment: target.deployment(&settings.settings)?, ..Store::default() };
        let checked = Checked { specs: project.specs, store, settings };
        project.diagnostics.extend(crate::deploy::findings(
            &checked.specs.iter().map(|loaded| checked.service(loaded)).collect::<Vec<_>>(),
        ));
        terminal::show(&project.diagnostics);
        Ok(match Status::of(&project.diagnostics) {
            Status::Fine => Ok(checked),
            status => Err(status),
        })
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
