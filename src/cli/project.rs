//! The arguments and loading that every command on specs shares.

use std::path::PathBuf;

use super::{Status, terminal};
use crate::host::Failure;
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
}

impl Checked {
    pub fn service<'a>(&'a self, loaded: &'a Loaded) -> Service<'a> {
        Service { spec: &loaded.spec, fingerprint: &loaded.fingerprint, store: &self.store }
    }
}

impl SpecArgs {
    /// Loads the specs and shows their findings. With any error, gives the status to exit with.
    pub fn load(&self) -> Result<Result<Checked, Status>, Failure> {
        let here = [PathBuf::from(".")];
        let project = specs::load(if self.paths.is_empty() { &here } else { &self.paths })?;
        terminal::show(&project.diagnostics);
        Ok(match Status::of(&project.diagnostics) {
            Status::Fine => Ok(Checked { specs: project.specs, store: Store::default() }),
            status => Err(status),
        })
    }
}

/// The checked specs, or an early return from the command with the findings' status.
macro_rules! checked {
    ($args:expr) => {
        match $args.load()? {
            Ok(checked) => checked,
            Err(status) => return Ok(status),
        }
    };
}
pub(super) use checked;
