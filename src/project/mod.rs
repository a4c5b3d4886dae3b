//! A project is a team's specs, presets and settings. `Sources::find` collects their text from any
//! [`Files`], and [`compile`] checks it. Every command that works on specs starts here.

pub mod amend;
mod bases;
pub mod choice;
mod compile;
pub mod files;
pub mod input;
mod members;
mod presets;
pub mod search;
mod settings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

pub use compile::{Compiled, compile, services_in};
pub use files::Files;
pub use presets::catalog;
pub use settings::Settings;

use crate::diagnostic::{Diagnostic, Failure, Report, Source};
use crate::interop::import::{self, Imported};
use crate::model::Spec;
use crate::rules::Service;
use crate::spec::compose::{Bases, compose};
use crate::yaml::tree;

/// A file's text, or why it could not be read.
pub type FileText = Result<Arc<Source>, Failure>;

/// The text of a project. A file that cannot be read is reported with the other findings.
#[derive(Clone, Default)]
pub struct Sources {
    pub presets: Vec<FileText>,
    pub specs: Vec<(PathBuf, FileText)>,
    /// Other specs of the project, in which the members of composites are looked for.
    pub neighbours: Vec<(PathBuf, FileText)>,
    pub bases: Bases,
}

impl Sources {
    /// The specs under `paths`, their bases, and the presets that `settings` lists.
    pub fn find(
        files: &dyn Files,
        paths: &[PathBuf],
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let paths = search::specs(files, paths)?;
        let specs = Vec::from_iter(paths.iter().cloned().zip(files.read(&paths)?));
        let presets = search::read_presets(files, &settings.preset_paths());
        let mut sources =
            Self { presets, bases: bases::read(files, &specs)?, specs, neighbours: Vec::new() };
        if sources.may_have_composite() {
            sources.add_neighbours(files, settings)?;
        }
        Ok(sources)
    }

    /// Leaves out the specs of other services and other owners, so that their mistakes stop nobody
    /// else. An empty list allows any. A file stays whenever it may hold what is wanted.
    pub fn narrow(&mut self, services: &[String], owners: &[String]) {
        if services.is_empty() && owners.is_empty() {
            return;
        }
        let bases = (!owners.is_empty()).then_some(&self.bases);
        let read = |(_, text): &(PathBuf, FileText)| identities(text, bases);
        let identities = Vec::from_iter(self.specs.iter().map(read));
        // With a misspelt owner everything is read, so that the error can list the real ones.
        let is_real = |name| identities.iter().flatten().any(|it| it.1.as_ref() == Some(name));
        let owners = if owners.iter().all(is_real) { owners } else { &[] };
        let is_defined = |name| identities.iter().flatten().any(|it| it.0.as_ref() == Some(name));
        let knows_all = !services.is_empty() && services.iter().all(is_defined);
        let is_wanted = |(service, owner): &(Option<String>, Option<String>)| {
            let is_owned = owner.as_ref().is_none_or(|it| owners.is_empty() || owners.contains(it));
            match service {
                Some(service) if knows_all => services.contains(service),
                _ => !knows_all && is_owned,
            }
        };
        let mut keeps = identities.iter().map(|documents| documents.iter().any(is_wanted));
        let others = self.specs.extract_if(.., |_| keeps.next() != Some(true));
        self.neighbours.splice(..0, others);
    }

    /// Every file that was read, in an order that depends only on the files.
    pub fn texts(&self) -> impl Iterator<Item = &FileText> {
        let specs = self.specs.iter().chain(&self.neighbours).map(|(_, text)| text);
        let bases = BTreeMap::from_iter(&self.bases.0).into_values();
        self.presets.iter().chain(specs).chain(bases)
    }

    /// One spec that is on no disk.
    pub fn of_spec(source: Arc<Source>) -> Self {
        Self { specs: vec![(PathBuf::from(&source.name), Ok(source))], ..Self::default() }
    }
}

/// The service and the owner of each document, where they can be told without checking it.
/// Finding the owner means merging the bases, so it is skipped when `bases` is `None`.
pub fn identities(text: &FileText, bases: Option<&Bases>) -> Vec<(Option<String>, Option<String>)> {
    let Ok(source) = text else { return vec![(None, None)] };
    let mut report = Report::new(source.clone());
    let identity = |document: tree::Node| {
        let value = |node: &tree::Node, key| Some(node.get(key)?.text()?.trim().to_owned());
        let composed =
            bases.and_then(|it| compose(&document, it, &mut Report::new(source.clone())));
        let fixed = composed.filter(|it| !it.varies_by_environment("owner"));
        (value(&document, "service"), fixed.and_then(|it| value(&it.document, "owner")))
    };
    let found = Vec::from_iter(tree::parse(&mut report).into_iter().map(identity));
    found.into_iter().chain((report.error_count() > 0).then_some((None, None))).collect()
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
    /// The environments that the specs define.
    pub environments: BTreeSet<String>,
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
