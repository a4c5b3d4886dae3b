//! Declares the flags that choose services and SLOs, and applies them.

use std::collections::BTreeSet;

use crate::cli::usage;
use crate::diagnostic::{one_of, quoted, suggest};
use crate::host::Failure;
use crate::model::Slo;
use crate::project::{Loaded, Project, Sources};
use crate::rules::Service;

pub type Chosen<'a> = Vec<(Service<'a>, &'a Slo)>;

#[derive(Clone, Default, clap::Args)]
pub struct ServiceArgs {
    /// Only this service; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    service: Vec<String>,
    /// Only the services of this owner; may be repeated
    #[arg(long, value_name = "TEAM")]
    owner: Vec<String>,
}

#[derive(clap::Args)]
pub struct ChoiceArgs {
    #[command(flatten)]
    service: ServiceArgs,
    /// Only this SLO, as NAME or SERVICE/NAME; may be repeated
    #[arg(long, value_name = "SLO", value_delimiter = ',')]
    slo: Vec<String>,
    /// Only the SLOs with this value in `labels`; may be repeated, and each name must then match
    #[arg(long, value_name = "NAME=VALUE", value_parser = label)]
    label: Vec<(String, String)>,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as in `tier=gold`")?;
    Ok((name.trim().into(), value.trim().into()))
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

/// For work that is about one service.
pub fn only_one(specs: Vec<&Loaded>) -> Result<&Loaded, Failure> {
    if let [only] = specs[..] {
        return Ok(only);
    }
    let names = specs.iter().map(|loaded| loaded.spec.service.as_str()).take(30);
    Err(usage(
        format!("this is for one service, and the specs define {}", specs.len()),
        format!("name one spec, or choose {} with `--service`", one_of(names)),
    ))
}

impl ServiceArgs {
    pub fn narrow(&self, sources: &mut Sources) {
        sources.narrow(&self.service, &self.owner);
    }

    pub fn among<'a>(&self, project: &'a Project) -> Result<Vec<&'a Loaded>, Failure> {
        let known = Vec::from_iter(project.specs.iter().map(|it| it.spec.service.to_string()));
        if let Some(name) = self.service.iter().find(|name| !known.contains(name)) {
            return Err(unknown("service", name, known));
        }
        let owners = BTreeSet::from_iter(project.specs.iter().map(|it| it.spec.owner.clone()));
        // With `--service`, the other services and their owners were not read.
        let mut wanted = self.owner.iter().filter(|_| self.service.is_empty());
        if let Some(owner) = wanted.find(|owner| !owners.contains(*owner)) {
            return Err(unknown("service with the owner", owner, owners.into_iter().collect()));
        }
        let allows = |wanted: &[String], name| wanted.is_empty() || wanted.contains(name);
        let is_chosen = |it: &&'a Loaded| {
            allows(&self.service, &*it.spec.service) && allows(&self.owner, &it.spec.owner)
        };
        let chosen = Vec::from_iter(project.specs.iter().filter(is_chosen));
        if chosen.is_empty() {
            return Err(usage(
                "none of those services has that owner",
                "leave out `--service` or `--owner`",
            ));
        }
        Ok(chosen)
    }
}

impl ChoiceArgs {
    /// The services whose specs must be read, where the flags settle that.
    pub fn services(&self) -> ServiceArgs {
        let named = self.slo.iter().map(|slo| Some(slo.split_once('/')?.0.to_owned()));
        match named.collect::<Option<Vec<String>>>().filter(|_| self.service.service.is_empty()) {
            Some(service) => ServiceArgs { service, ..self.service.clone() },
            None => self.service.clone(),
        }
    }

    fn has_labels(&self, slo: &Slo) -> bool {
        let is_met = |name: &String| {
            self.label
                .iter()
                .any(|(other, value)| other == name && slo.labels.get(name) == Some(value))
        };
        self.label.iter().all(|(name, _)| is_met(name))
    }

    /// The one service that is chosen, and the SLOs that `--slo` names, if it names any.
    pub fn in_one_service<'a>(
        &self,
        project: &'a Project,
    ) -> Result<(&'a Loaded, Vec<String>), Failure> {
        let slos = self.among(project)?;
        let is_chosen = |loaded: &&Loaded| {
            slos.iter().any(|(service, _)| std::ptr::eq(service.spec, &loaded.spec))
        };
        let loaded = only_one(project.specs.iter().filter(is_chosen).collect())?;
        let names = slos.iter().filter(|_| !self.slo.is_empty() || !self.label.is_empty());
        Ok((loaded, names.map(|(_, slo)| slo.name.to_string()).collect()))
    }

    pub fn among<'a>(&self, project: &'a Project) -> Result<Chosen<'a>, Failure> {
        let specs = self.service.among(project)?;
        let mut slos = all_of(specs.into_iter().map(|loaded| project.service(loaded)));
        self.slo.iter().try_for_each(|name| named(&slos, name).map(drop))?;
        slos.retain(|(service, slo)| {
            self.slo.is_empty() || self.slo.iter().any(|name| slo.is_named(service.spec, name))
        });
        let labels = slos.iter().flat_map(|(_, slo)| &slo.labels);
        let known = BTreeSet::from_iter(labels.map(|(name, value)| format!("{name}={value}")));
        slos.retain(|(_, slo)| self.has_labels(slo));
        // A gate that chose nothing would pass for ever.
        if slos.is_empty() {
            let wanted =
                Vec::from_iter(self.label.iter().map(|(name, value)| format!("{name}={value}")));
            return Err(unknown(
                "SLO with the labels",
                &wanted.join(", "),
                known.into_iter().collect(),
            ));
        }
        Ok(slos)
    }
}
