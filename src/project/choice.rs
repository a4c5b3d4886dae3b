//! Chooses some of a project's services and SLOs, by name, owner or label.

use std::collections::BTreeSet;

use super::{Loaded, Project};
use crate::diagnostic::{Diagnostic, Failure, codes, quoted, suggest};
use crate::model::Slo;
use crate::rules::Service;

pub type Chosen<'a> = Vec<(Service<'a>, &'a Slo)>;

/// An empty list allows any.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub services: Vec<String>,
    pub owners: Vec<String>,
    /// As `NAME` or `SERVICE/NAME`.
    pub slos: Vec<String>,
    pub labels: Vec<(String, String)>,
}

fn usage(message: impl Into<String>, help: impl Into<String>) -> Failure {
    Box::new(Diagnostic::error(&codes::USAGE, message, help))
}

pub fn all_of<'a>(services: impl IntoIterator<Item = Service<'a>>) -> Chosen<'a> {
    services
        .into_iter()
        .flat_map(|service| service.spec.slos.iter().map(move |slo| (service, slo)))
        .collect()
}

pub fn every_slo(project: &Project) -> Chosen<'_> {
    all_of(project.services())
}

/// Those of `slos` with this name. There is at least one.
pub fn named<'a>(slos: &Chosen<'a>, name: &str) -> Result<Chosen<'a>, Failure> {
    let found: Chosen<'a> =
        slos.iter().filter(|(service, slo)| slo.is_named(service.spec, name)).copied().collect();
    if found.is_empty() {
        let spell = |(service, slo): &(Service<'_>, &Slo)| match name.contains('/') {
            true => format!("{}/{}", *service.spec.service, *slo.name),
            false => slo.name.to_string(),
        };
        return Err(unknown("SLO", name, slos.iter().map(spell).collect()));
    }
    Ok(found)
}

fn unknown(kind: &str, name: &str, known: Vec<String>) -> Failure {
    let help = match known.is_empty() {
        true => "check the spelling, and what the specs say".into(),
        false => suggest(name, &Vec::from_iter(known.iter().map(String::as_str))),
    };
    usage(format!("there is no {kind} {}", quoted(name)), help)
}

impl Choice {
    pub fn specs<'a>(&self, project: &'a Project) -> Result<Vec<&'a Loaded>, Failure> {
        let known = Vec::from_iter(project.specs.iter().map(|it| it.spec.service.to_string()));
        if let Some(name) = self.services.iter().find(|name| !known.contains(name)) {
            return Err(unknown("service", name, known));
        }
        let owners = BTreeSet::from_iter(project.specs.iter().map(|it| it.spec.owner.clone()));
        // With `--service`, the other services and their owners were not read.
        let mut wanted = self.owners.iter().filter(|_| self.services.is_empty());
        if let Some(owner) = wanted.find(|owner| !owners.contains(*owner)) {
            return Err(unknown("service with the owner", owner, owners.into_iter().collect()));
        }
        let allows = |wanted: &[String], name| wanted.is_empty() || wanted.contains(name);
        let is_chosen = |it: &&'a Loaded| {
            allows(&self.services, &*it.spec.service) && allows(&self.owners, &it.spec.owner)
        };
        let chosen = Vec::from_iter(project.specs.iter().filter(is_chosen));
        if chosen.is_empty() {
            return Err(usage(
                "none of those services has that owner",
                "leave out the service or the owner",
            ));
        }
        Ok(chosen)
    }

    /// The services whose specs must be read. It is empty if any may be.
    pub fn needed_services(&self) -> Vec<String> {
        let named = self.slos.iter().map(|slo| Some(slo.split_once('/')?.0.to_owned()));
        let named = named.collect::<Option<_>>().filter(|_| self.services.is_empty());
        named.unwrap_or_else(|| self.services.clone())
    }

    fn has_labels(&self, slo: &Slo) -> bool {
        let is_met = |name: &String| {
            self.labels
                .iter()
                .any(|(other, value)| other == name && slo.labels.get(name) == Some(value))
        };
        self.labels.iter().all(|(name, _)| is_met(name))
    }

    pub fn among<'a>(&self, project: &'a Project) -> Result<Chosen<'a>, Failure> {
        let specs = self.specs(project)?;
        let mut slos = all_of(specs.into_iter().map(|loaded| project.service(loaded)));
        self.slos.iter().try_for_each(|name| named(&slos, name).map(drop))?;
        slos.retain(|(service, slo)| {
            self.slos.is_empty() || self.slos.iter().any(|name| slo.is_named(service.spec, name))
        });
        let labels = slos.iter().flat_map(|(_, slo)| &slo.labels);
        let known = BTreeSet::from_iter(labels.map(|(name, value)| format!("{name}={value}")));
        slos.retain(|(_, slo)| self.has_labels(slo));
        // A gate that chose nothing would pass for ever.
        if slos.is_empty() {
            let wanted =
                Vec::from_iter(self.labels.iter().map(|(name, value)| format!("{name}={value}")));
            return Err(unknown(
                "SLO with the labels",
                &wanted.join(", "),
                known.into_iter().collect(),
            ));
        }
        Ok(slos)
    }
}
