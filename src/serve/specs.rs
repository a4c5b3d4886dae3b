//! Keeps the compiled specs current, and knows which are broken.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::{App, Origin};
use crate::diagnostic::{Diagnostic, counted};
use crate::project::choice::Choice;
use crate::project::{self, Project, Settings, Sources, compile};

/// The files are read again and compared, which also works for a mounted ConfigMap and over NFS.
const POLL: Duration = Duration::from_secs(1);

pub struct Specs {
    pub sources: Sources,
    /// The services without an error.
    pub project: Project,
    pub broken: Vec<Broken>,
    /// Changes with the text of any file.
    pub digest: u64,
}

/// A spec with an error. Its service and owner are `None` where they cannot be told.
#[derive(Serialize)]
pub struct Broken {
    /// `None` for an error that may touch every spec, such as one in the settings.
    pub file: Option<String>,
    pub service: Option<String>,
    pub owner: Option<String>,
    pub errors: Vec<String>,
}

pub fn describe(error: &Diagnostic) -> String {
    let place = error.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
    format!("{place}{}; {}", error.message, error.help)
}

fn digest(read: Result<(&Sources, &Settings), &[Diagnostic]>) -> u64 {
    let mut hasher = DefaultHasher::new();
    match read {
        Ok((sources, settings)) => {
            let settings = settings.source.clone().map(Ok);
            for text in sources.texts().chain(&settings) {
                text.as_ref()
                    .map(|it| (&it.name, &it.text))
                    .map_err(|it| &it.message)
                    .hash(&mut hasher);
            }
        }
        Err(errors) => errors.iter().for_each(|error| describe(error).hash(&mut hasher)),
    }
    hasher.finish()
}

impl Specs {
    pub fn compile(sources: Sources, settings: Settings) -> Self {
        let digest = digest(Ok((&sources, &settings)));
        let compiled = compile(sources.clone(), settings);
        let mut errors = [compiled.findings, compiled.ruler_findings].concat();
        errors.retain(Diagnostic::is_error);
        let mut project = compiled.project;
        let broken =
            if errors.is_empty() { Vec::new() } else { broken(&sources, &project, &errors) };
        let names = BTreeSet::from_iter(broken.iter().filter_map(|it| it.service.as_ref()));
        project.specs.retain(|loaded| !names.contains(&*loaded.spec.service));
        Self { sources, project, broken, digest }
    }

    /// The files could not be found, so the last specs go on, but none is known to be current.
    fn despite(&self, errors: &[Diagnostic]) -> Self {
        let mut specs = Self::compile(self.sources.clone(), self.project.settings.clone());
        specs.broken.insert(0, Broken::everywhere(errors.iter()));
        Self { digest: digest(Err(errors)), ..specs }
    }

    /// The broken specs that may hold some of what is chosen.
    pub fn broken_among(&self, choice: &Choice) -> Vec<&Broken> {
        let services = choice.needed_services();
        let is_loaded =
            |name: &String| self.project.specs.iter().any(|it| *it.spec.service == *name);
        let knows_all = !services.is_empty() && services.iter().all(is_loaded);
        let allows = |wanted: &[String], name: &Option<String>| {
            wanted.is_empty() || name.as_ref().is_none_or(|name| wanted.contains(name))
        };
        let concerns = |it: &&Broken| {
            it.file.is_none()
                || !knows_all && allows(&services, &it.service) && allows(&choice.owners, &it.owner)
        };
        self.broken.iter().filter(concerns).collect()
    }

    pub fn log(&self, origin: &dyn Origin) {
        let errors = BTreeSet::from_iter(self.broken.iter().flat_map(|it| &it.errors));
        errors.into_iter().for_each(|error| origin.log(&format!("error: {error}")));
        let services = counted(self.project.specs.len(), "service");
        origin.log(&match self.broken.len() {
            0 => format!("Loaded {services}."),
            broken => {
                format!("Loaded {services}, and left out {}.", counted(broken, "broken spec"))
            }
        });
    }
}

impl Broken {
    fn everywhere<'a>(errors: impl Iterator<Item = &'a Diagnostic>) -> Self {
        Self { file: None, service: None, owner: None, errors: errors.map(describe).collect() }
    }
}

fn broken(sources: &Sources, project: &Project, errors: &[Diagnostic]) -> Vec<Broken> {
    let is_in = |error: &Diagnostic, file: &str| {
        let places = error.place.iter().chain(error.related.iter().map(|it| &it.0));
        places.into_iter().any(|place| place.source.name == file)
    };
    let loaded = BTreeSet::from_iter(project.specs.iter().map(|it| it.spec.service.as_str()));
    let mut broken = Vec::new();
    for (path, text) in &sources.specs {
        let file = text.as_ref().map_or_else(|_| path.display().to_string(), |it| it.name.clone());
        let own = errors.iter().filter(|error| is_in(error, &file));
        let own = Vec::from_iter(own.chain(text.as_ref().err().map(|it| &**it)).map(describe));
        let mut identities = project::identities(text, Some(&sources.bases));
        identities.dedup();
        let is_lost = |(service, _): &(Option<String>, _)| {
            service.as_deref().is_none_or(|name| !loaded.contains(name))
        };
        // An error may stand against a spec that compiles, as when two have one name.
        if own.is_empty() || identities.iter().any(is_lost) {
            identities.retain(is_lost);
        } else if identities.is_empty() {
            identities.push((None, None));
        }
        if identities.iter().any(|it| it.0.is_some()) {
            identities.retain(|it| it.0.is_some());
        }
        // A mistake in a base is told only with the first spec that extends it.
        let errors = if own.is_empty() { vec![describe(&errors[0])] } else { own };
        broken.extend(identities.into_iter().map(|(service, owner)| Broken {
            file: Some(file.clone()),
            service,
            owner,
            errors: errors.clone(),
        }));
    }
    if broken.is_empty() {
        broken.push(Broken::everywhere(errors.iter()));
    }
    broken
}

pub(super) fn watch(app: Arc<App>) {
    let mut pause = POLL;
    loop {
        std::thread::sleep(pause);
        let (started, current) = (Instant::now(), app.specs());
        let read = app.origin.read();
        let seen = digest(read.as_ref().map(|it| (&it.0, &it.1)).map_err(Vec::as_slice));
        // Reading thousands of files should take only a small share of a core.
        pause = POLL.max(started.elapsed() * 20);
        if seen != current.digest {
            let specs = match read {
                Ok((sources, settings)) => Specs::compile(sources, settings),
                Err(errors) => current.despite(&errors),
            };
            specs.log(&*app.origin);
            app.specs.send_replace(Arc::new(specs));
        }
    }
}
