//! Which SLOs a command is about.

use crate::cli::project::Checked;
use crate::common::diagnostic::{Diagnostic, codes, quoted, suggest};
use crate::host::Failure;
use crate::rules::Service;
use crate::spec::Slo;

pub type Chosen<'a> = Vec<(Service<'a>, &'a Slo)>;

#[derive(clap::Args)]
pub struct ChoiceArgs {
    /// Only this service
    #[arg(long, value_name = "NAME")]
    service: Option<String>,
    /// Only this SLO, as NAME or SERVICE/NAME; may be repeated
    #[arg(long, value_name = "NAME")]
    slo: Vec<String>,
}

pub fn all_of<'a>(services: impl IntoIterator<Item = Service<'a>>) -> Chosen<'a> {
    services
        .into_iter()
        .flat_map(|service| service.spec.slos.iter().map(move |slo| (service, slo)))
        .collect()
}

pub fn every_slo(project: &Checked) -> Chosen<'_> {
    all_of(project.specs.iter().map(|loaded| project.service(loaded)))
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
    let help = suggest(name, &Vec::from_iter(known.iter().map(String::as_str)));
    Box::new(Diagnostic::error(&codes::USAGE, format!("there is no {kind} {}", quoted(name)), help))
}

impl ChoiceArgs {
    pub fn among<'a>(&self, project: &'a Checked) -> Result<Chosen<'a>, Failure> {
        let mut slos = every_slo(project);
        if let Some(name) = &self.service {
            slos.retain(|(service, _)| *service.spec.service == *name);
            if slos.is_empty() {
                let known = project.specs.iter().map(|loaded| loaded.spec.service.to_string());
                return Err(unknown("service", name, known.collect()));
            }
        }
        self.slo.iter().try_for_each(|name| named(&slos, name).map(drop))?;
        slos.retain(|(service, slo)| {
            self.slo.is_empty() || self.slo.iter().any(|name| slo.is_named(service.spec, name))
        });
        Ok(slos)
    }
}
