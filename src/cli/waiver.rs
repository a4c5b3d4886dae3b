//! Declares the flags that let chosen SLOs or groups pass the gate of `slocc status`.

use regex::Regex;

use super::usage;
use crate::diagnostic::quoted;
use crate::history::status::Standing;
use crate::host::Failure;
use crate::model::{Slo, Spec};
use crate::project::choice::{Chosen, named};
use crate::promql::{Matcher, parse_matchers};

#[derive(clap::Args)]
pub struct WaiverArgs {
    /// Let this SLO pass the gate, as NAME or SERVICE/NAME, or some groups, as NAME{MATCHERS}; may be repeated
    #[arg(long, value_name = "SLO", requires = "reason")]
    waive: Vec<String>,
    /// Why it is waived; shown in the result
    #[arg(long, value_name = "TEXT", requires = "waive")]
    reason: Option<String>,
}

pub struct Waiver<'a> {
    spec: &'a Spec,
    slo: &'a Slo,
    groups: Vec<Matcher>,
    reason: String,
}

impl WaiverArgs {
    /// `split_by` is `--by`.
    pub fn among<'a>(
        &self,
        chosen: &Chosen<'a>,
        split_by: &[String],
    ) -> Result<Vec<Waiver<'a>>, Failure> {
        let Some(reason) = &self.reason else { return Ok(Vec::new()) };
        if reason.trim().is_empty() {
            return Err(usage("`--reason` is empty", "say why the release must go ahead"));
        }
        let waiver = |text: &str| {
            let (name, matchers) = text.split_at(text.find('{').unwrap_or(text.len()));
            let [(service, slo)] = named(chosen, name.trim())?[..] else {
                let message = format!("several services have an SLO {}", quoted(name));
                return Err(usage(message, "write it as SERVICE/NAME"));
            };
            let groups = parse_matchers(matchers).map_err(|problem| {
                usage(format!("`--waive`: {}", problem.message), problem.help)
            })?;
            let is_known = |label: &String| {
                slo.group_labels().contains(&label.as_str()) || split_by.contains(label)
            };
            match groups.iter().find(|matcher| !is_known(&matcher.label)) {
                Some(matcher) => Err(usage(
                    format!("{} has no groups by {}", quoted(name), quoted(&matcher.label)),
                    "name a group as `status` shows it",
                )),
                None => Ok(Waiver { spec: service.spec, slo, groups, reason: reason.clone() }),
            }
        };
        // Commas part the SLOs, except between braces.
        let one =
            Regex::new(r#"(?:[^,{]|\{(?:[^}"]|"(?:[^"\\]|\\.)*")*\}?)+"#).expect("it is valid");
        self.waive
            .iter()
            .flat_map(|list| one.find_iter(list))
            .map(|it| waiver(it.as_str()))
            .collect()
    }
}

impl Waiver<'_> {
    pub fn apply(&self, group: &mut Standing<'_>) {
        let holds = |matcher: &Matcher| {
            let value = group.figures.labels.get(&matcher.label).map_or("", String::as_str);
            matcher.value_test().is_some_and(|test| test.matches(value))
        };
        if group.is_of(self.spec, self.slo) && self.groups.iter().all(holds) {
            group.waiver = Some(self.reason.clone());
            group.is_singled_out = !self.groups.is_empty();
        }
    }
}
