//! This module finds the members of composite SLOs, once all the specs of a project have been read.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::in_environment;
use crate::diagnostic::codes::codes;
use crate::diagnostic::{Problem, Report, codes, nearest};
use crate::model::{Member, Method, Slo, Spec};

codes! {
    INVALID_MEMBER "invalid-member" "The composite would have no data, or would count something twice."
"A composite names an SLO that the project lacks or that has no rules, rests on itself, or reaches one SLO twice. `pooled` also cannot add time slices to requests.

```yaml
sli:
  composite:
    method: serial
    of: [cart/availability, payments/availability]
```

Write each member as `service/slo`, or as `slo` for one of the same service. slocc looks for other services in the specs that it was given, beside them, and under the project's `paths`.";
}

/// Of one composite, with those of the composites among them.
pub const MAX_MEMBERS: usize = 20;

/// The specs in which members are looked for.
pub struct Known<'a> {
    specs: HashMap<&'a str, &'a Spec>,
    /// The services whose spec has errors.
    pub broken: HashSet<&'a str>,
}

impl<'a> Known<'a> {
    /// Of several specs of one service, the first counts.
    pub fn of(all: impl Iterator<Item = &'a Spec>) -> Self {
        let mut specs = HashMap::new();
        for spec in all {
            specs.entry(spec.service.as_str()).or_insert(spec);
        }
        Self { specs, broken: HashSet::new() }
    }
}

pub fn has_composite(spec: &Spec) -> bool {
    views(spec).flat_map(|spec| &spec.slos).any(|slo| slo.sli.composite().is_some())
}

/// The services that the spec's composites name, in any environment.
pub fn member_services(spec: &Spec) -> impl Iterator<Item = &str> {
    let composites = views(spec).flat_map(|spec| &spec.slos).filter_map(|slo| slo.sli.composite());
    composites.flat_map(|it| &it.members).map(|member| member.service.as_str())
}

fn views(spec: &Spec) -> impl Iterator<Item = &Spec> {
    let named = spec.environments.iter().flat_map(|all| all.named.values());
    [spec.view(None)].into_iter().chain(named.map(|spec| &spec.value))
}

/// The spec's SLOs in `environment`, with their members. Its other environments are only checked.
pub fn linked(
    spec: &Spec,
    environment: Option<&str>,
    known: &Known<'_>,
    report: &mut Report,
) -> Vec<Slo> {
    let link_in = |environment, report: &mut Report| {
        let linker = Linker { known, environment };
        Vec::from_iter(spec.view(environment).slos.iter().map(|slo| linker.link(spec, slo, report)))
    };
    let slos = link_in(environment, report);
    for (name, view) in spec.environments.iter().flat_map(|all| &all.named) {
        if report.error_count() == 0 {
            report.set_context(Some(in_environment(name, view.span)));
            link_in(Some(name), report);
            report.set_context(None);
        }
    }
    slos
}

struct Linker<'a> {
    known: &'a Known<'a>,
    environment: Option<&'a str>,
}

/// The SLOs that have been reached from one composite.
struct Walk {
    /// From that composite down to the current member.
    path: Vec<String>,
    reached: HashSet<String>,
}

impl Linker<'_> {
    fn link(&self, spec: &Spec, slo: &Slo, report: &mut Report) -> Slo {
        let mut slo = slo.clone();
        let own = format!("{}/{}", *spec.service, *slo.name);
        let Some(composite) = slo.sli.value.composite_mut() else { return slo };
        let mut walk = Walk { path: vec![own], reached: HashSet::new() };
        for member in &mut composite.members {
            walk.path.truncate(1);
            if let Err(problem) = self.link_member(member, &mut walk) {
                let code =
                    if walk.reached.len() > MAX_MEMBERS { &codes::LIMIT } else { &INVALID_MEMBER };
                report.error(code, member.span, problem.message, problem.help);
            }
        }
        let counts_slices = Vec::from_iter(slo.leaves().iter().map(|it| it.sli.slice().is_some()));
        let is_pooled = slo.sli.composite().is_some_and(|it| it.method == Method::Pooled);
        if is_pooled && counts_slices.contains(&true) && counts_slices.contains(&false) {
            let message = "`pooled` would add time slices to requests";
            report.error(&INVALID_MEMBER, slo.sli.span, message, "use `serial` or `weighted`");
        }
        slo
    }

    fn link_member(&self, member: &mut Member, walk: &mut Walk) -> Result<(), Problem> {
        let name = member.to_string();
        let is_cycle = walk.path.contains(&name);
        walk.path.push(name.clone());
        if is_cycle {
            let message = format!("composites rest on each other: {}", walk.path.join(" -> "));
            return Err(Problem::new(message, "remove one of these members"));
        }
        if !walk.reached.insert(name.clone()) {
            let message = format!("`{name}` would count twice, since another member includes it");
            return Err(Problem::new(message, "list each step of the journey once"));
        }
        if walk.reached.len() > MAX_MEMBERS {
            let message = format!("this composite rests on more than {MAX_MEMBERS} SLOs");
            return Err(Problem::new(message, "keep the steps that users would miss"));
        }
        let (spec, slo) = self.find(member)?;
        let mut slo = slo.clone();
        if let Some(composite) = slo.sli.value.composite_mut() {
            composite.members.iter_mut().try_for_each(|member| self.link_member(member, walk))?;
        }
        walk.path.pop();
        member.linked = Some(Arc::new(spec.with_only(slo)));
        Ok(())
    }

    fn find(&self, member: &Member) -> Result<(&Spec, &Slo), Problem> {
        let Some(spec) = self.known.specs.get(member.service.as_str()) else {
            return Err(self.no_service(&member.service));
        };
        let spec = spec.view(self.environment);
        let Ok(index) = spec.slos.binary_search_by(|slo| slo.name.cmp(&member.name)) else {
            let renamed = spec.slos.iter().find(|slo| slo.names().any(|name| name == member.name));
            let names = spec.slos.iter().map(|slo| slo.name.as_str());
            let help = match renamed.map(|slo| slo.name.as_str()).or(nearest(&member.name, names)) {
                Some(name) => format!("did you mean `{}/{name}`?", member.service),
                None => "name an SLO as `service/slo`, or as `slo` for one of this service".into(),
            };
            return Err(Problem::new(format!("there is no SLO `{member}`"), help));
        };
        let slo = &spec.slos[index];
        if !slo.sli.is_measured() {
            let message = format!("`{member}` has no rules, so there is nothing to read from it");
            return Err(Problem::new(message, "measure it from metrics, or leave it out"));
        }
        Ok((spec, slo))
    }

    fn no_service(&self, service: &str) -> Problem {
        if self.known.broken.contains(service) {
            let message = format!("the spec of the service `{service}` has errors");
            return Problem::new(message, "correct those first; `slocc validate` lists them");
        }
        let mut specs = Vec::from_iter(self.known.specs.values());
        specs.sort_by_key(|spec| &spec.service.value);
        let renamed = specs.iter().find(|spec| spec.names().any(|name| name == service));
        let names = specs.iter().map(|spec| spec.service.as_str());
        let help = match renamed.map(|spec| spec.service.as_str()).or(nearest(service, names)) {
            Some(name) => format!(
                "did you mean the service `{name}`? If not, check that its spec is valid YAML"
            ),
            None => {
                "check its name, and that its spec is valid YAML and is under `paths` in slocc.yaml"
                    .into()
            }
        };
        Problem::new(format!("the project has no service `{service}`"), help)
    }
}
