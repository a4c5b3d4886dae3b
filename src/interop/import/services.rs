//! This module gathers drafts into one spec for each service. It compiles each result, and keeps
//! none that has an error.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;
use serde_json::{Map, Value};

use super::draft::{Draft, prose};
use super::layout::{Heading, PLACEHOLDER_OWNER, render};
use super::{Compile, Options};
use crate::check::lint;
use crate::diagnostic::{Diagnostic, Place, Source, quoted};
use crate::interop::{Account, NOT_IMPORTED, Notes};
use crate::model::{Slo, Spec};
use crate::yaml::keyword::Keyword;

pub struct ImportedSpec {
    pub service: String,
    pub text: String,
    pub accounts: Vec<Account>,
}

/// A draft that makes a valid spec on its own.
struct Checked {
    draft: Draft,
    keys: Map<String, Value>,
    owner: Option<String>,
    sli: &'static str,
}

pub fn assemble(
    drafts: Vec<Draft>,
    options: &Options,
    compile: Compile,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<ImportedSpec> {
    let checked: Vec<_> =
        drafts.into_par_iter().map(|draft| check(draft, options, compile)).collect();
    // Names that differ only in letter case would be one file on some systems.
    let mut services: BTreeMap<String, Vec<Checked>> = BTreeMap::new();
    for slo in checked {
        match slo {
            Ok(slo) => services.entry(slo.draft.service.to_lowercase()).or_default().push(slo),
            Err(errors) => diagnostics.extend(errors),
        }
    }
    let specs: Vec<_> =
        services.into_par_iter().map(|(_, slos)| service(slos, options, compile)).collect();
    specs
        .into_iter()
        .filter_map(|spec| spec.map_err(|errors| diagnostics.extend(errors)).ok())
        .collect()
}

/// Compiles generated text. Returns the spec and its warnings, or else its errors, which point at
/// the original SLO at `place`.
fn read_back(
    text: &str,
    place: &Place,
    compile: Compile,
) -> Result<(Spec, Vec<Diagnostic>), Vec<Diagnostic>> {
    let (spec, mut found) = compile(Source::new("imported", text));
    // Leave lint warnings to `validate`, but write no spec that has a lint error.
    found.retain(|found| found.is_error() || !lint::CODES.contains(&found.code));
    if let Some(spec) = spec.filter(|_| !found.iter().any(Diagnostic::is_error)) {
        return Ok((spec, found));
    }
    let refusal = |error: Diagnostic| {
        let message = format!("this would not be a valid spec: {}", error.message);
        Diagnostic::error(&NOT_IMPORTED, message, error.help).at(place.clone())
    };
    Err(found.into_iter().filter(Diagnostic::is_error).map(refusal).collect())
}

fn check(
    mut draft: Draft,
    options: &Options,
    compile: Compile,
) -> Result<Checked, Vec<Diagnostic>> {
    if let Some(service) = &options.service {
        draft.service.clone_from(service);
    }
    let (owner, keys) = (draft.owner().as_deref().map(prose), draft.keys());
    let heading =
        Heading { service: &draft.service, owner: owner.as_deref(), ..Heading::default() };
    let text = render(&heading, vec![(draft.name.clone(), keys.clone())]);
    let (spec, warnings) = read_back(&text, &draft.place, compile)?;
    for warning in warnings {
        draft.notes.add("spec", format!("In the new spec, {}: {}.", warning.message, warning.help));
    }
    note_capped_tiers(&spec.slos[0], &mut draft.notes);
    Ok(Checked { draft, keys, owner, sli: spec.slos[0].sli.kind() })
}

fn note_capped_tiers(slo: &Slo, notes: &mut Notes) {
    for (tier, _) in slo.alerts.active_tiers() {
        let threshold = tier.threshold(slo.allowed());
        if threshold != tier.burn_rate {
            let message = format!(
                "At this target a burn rate of {} takes a near-total outage or cannot happen, so the {} over {} fires at {threshold}.",
                tier.burn_rate,
                tier.severity.word(),
                tier.long
            );
            notes.add("tiers", message);
        }
    }
}

fn service(
    mut slos: Vec<Checked>,
    options: &Options,
    compile: Compile,
) -> Result<ImportedSpec, Vec<Diagnostic>> {
    let service = slos[0].draft.service.clone();
    let owner = slos.iter().find_map(|slo| slo.owner.clone()).or(options.owner.clone());
    for Checked { draft, owner: own, .. } in &mut slos {
        match (&owner, own) {
            (None, _) => draft.notes.add("owner", format!("No `owner` or `team` label names an owner, so the spec has the placeholder `{PLACEHOLDER_OWNER}`. Replace it, or pass `--owner`.")),
            (Some(owner), Some(own)) if owner != own => draft.notes.add("owner", format!("A service has one owner, {}. This SLO's labels still say {}.", quoted(owner), quoted(own))),
            _ => {}
        }
        if draft.service != service {
            let message = format!("The service `{}` is merged into `{service}`.", draft.service);
            draft.notes.add("name", message);
        }
    }
    let entries = distinct(&mut slos);
    let description = slos.iter().find_map(|slo| slo.draft.service_description.as_deref());
    let heading = Heading {
        service: &service,
        owner: owner.as_deref(),
        description: description.map(prose),
        sloth_series: options.sloth_series,
        sources: slos.iter().map(|slo| slo.draft.place.source.name.as_str()).collect(),
    };
    let text = render(&heading, entries);
    read_back(&text, &slos[0].draft.place, compile)?;
    let account = |Checked { draft, sli, .. }| Account {
        service: service.clone(),
        name: draft.name,
        source: draft.place.to_string(),
        file: None,
        sli,
        notes: draft.notes,
    };
    let accounts = slos.into_iter().map(account).collect();
    Ok(ImportedSpec { service, text, accounts })
}

/// Each SLO's name and keys. An exact repeat is written once, and a different SLO with the same
/// name gets a number.
fn distinct(slos: &mut [Checked]) -> Vec<(String, Map<String, Value>)> {
    let mut taken: BTreeSet<String> = slos.iter().map(|slo| slo.draft.name.clone()).collect();
    let mut entries: Vec<(String, Map<String, Value>)> = Vec::new();
    let mut namesakes: HashMap<String, Vec<(usize, Place)>> = HashMap::new();
    for Checked { draft, keys, .. } in slos {
        let earlier = namesakes.entry(draft.name.clone()).or_default();
        if let Some((index, place)) = earlier.iter().find(|(index, _)| entries[*index].1 == *keys) {
            draft.name.clone_from(&entries[*index].0);
            draft
                .notes
                .add("duplicate", format!("It repeats the SLO at {place}, so it is written once."));
            continue;
        }
        if let Some((_, place)) = earlier.first() {
            let mut numbered =
                (earlier.len() + 1..).map(|number| format!("{}-{number}", draft.name));
            draft.name = numbered.find(|name| !taken.contains(name)).unwrap_or_default();
            taken.insert(draft.name.clone());
            let message = format!(
                "A different SLO at {place} has the same name, so this one is `{}`.",
                draft.name
            );
            draft.notes.add("duplicate", message);
        }
        earlier.push((entries.len(), draft.place.clone()));
        entries.push((draft.name.clone(), keys.clone()));
    }
    entries
}
