//! Declares the flags that choose services and SLOs.

use crate::cli::usage;
use crate::diagnostic::one_of;
use crate::host::Failure;
use crate::project::choice::{Choice, Chosen};
use crate::project::{Loaded, Project, Sources};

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
    fn choice(&self) -> Choice {
        Choice { services: self.service.clone(), owners: self.owner.clone(), ..Choice::default() }
    }

    pub fn narrow(&self, sources: &mut Sources) {
        sources.narrow(&self.service, &self.owner);
    }

    pub fn among<'a>(&self, project: &'a Project) -> Result<Vec<&'a Loaded>, Failure> {
        self.choice().specs(project)
    }
}

impl ChoiceArgs {
    fn choice(&self) -> Choice {
        Choice { slos: self.slo.clone(), labels: self.label.clone(), ..self.service.choice() }
    }

    /// The services whose specs must be read, where the flags settle that.
    pub fn services(&self) -> ServiceArgs {
        ServiceArgs { service: self.choice().needed_services(), ..self.service.clone() }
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
        self.choice().among(project)
    }
}
