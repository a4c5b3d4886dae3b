//! A project is a team's specs, presets and settings. `Sources::find` collects their text from any
//! [`Files`], and [`compile`] checks it. Every command that works on specs starts here.

mod compile;
pub mod files;
pub mod input;
mod presets;
pub mod search;
mod settings;

use std::path::PathBuf;
use std::sync::Arc;

pub use compile::{Compiled, compile, services_in};
pub use files::Files;
pub use presets::catalog;
pub use settings::Settings;

use crate::diagnostic::{Diagnostic, Failure, Source};
use crate::interop::import::{self, Imported};
use crate::model::Spec;
use crate::rules::Service;

/// A file's text, or why it could not be read.
pub type FileText = Result<Arc<Source>, Failure>;

/// The text of a project. A file that cannot be read is reported with the other findings.
#[derive(Default)]
pub struct Sources {
    pub presets: Vec<FileText>,
    pub specs: Vec<(PathBuf, FileText)>,
}

impl Sources {
    /// The specs under `paths`, and the presets that `settings` lists.
    pub fn find(
        files: &dyn Files,
        paths: &[PathBuf],
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let paths = search::specs(files, paths)?;
        let specs = files.read(&paths)?;
        let presets = search::read_presets(files, &settings.preset_paths());
        Ok(Self { presets, specs: paths.into_iter().zip(specs).collect() })
    }

    /// One spec that is on no disk.
    pub fn of_spec(source: Arc<Source>) -> Self {
        Self { presets: Vec::new(), specs: vec![(PathBuf::from(&source.name), Ok(source))] }
    }
}

/// A spec that has no error.
pub struct Loaded {
    pub path: PathBuf,
    pub spec: Spec,
    pub fingerprint: String,
}

#[derive(Default)]
pub struct Project {
    /// In the order of their paths.
    pub specs: Vec<Loaded>,
    pub settings: Settings,
}

impl Project {
    /// What the later stages take: one spec, with its fingerprint and its ruler.
    pub fn service<'a>(&'a self, loaded: &'a Loaded) -> Service<'a> {
        Service {
            spec: &loaded.spec,
            fingerprint: &loaded.fingerprint,
            ruler: &self.settings.ruler,
        }
    }

    pub fn services(&self) -> Vec<Service<'_>> {
        self.specs.iter().map(|loaded| self.service(loaded)).collect()
    }
}

/// Converts other tools' files, and keeps only the specs that compile.
pub fn import(inputs: &[import::Input], options: &import::Options) -> Imported {
    import::import(inputs, options, |source| -> (Option<Spec>, Vec<Diagnostic>) {
        let mut compiled = compile(Sources::of_spec(source), Settings::default());
        (compiled.project.specs.pop().map(|loaded| loaded.spec), compiled.findings)
    })
}
