//! Tunes a starting spec to its service's history. It compiles each draft and replays it as
//! `slocc backtest` would, so the evidence is that of the very spec that is written.

use std::path::PathBuf;

use super::Args;
use crate::cli::Stop;
use crate::cli::server::progress::Progress;
use crate::diagnostic::{Diagnostic, Source};
use crate::emit::starter::Tuning;
use crate::history::proposal::{self, Proposal};
use crate::history::queries::Queries;
use crate::history::{backtest, replay};
use crate::host::files::Disk;
use crate::host::prometheus::Client;
use crate::host::{Failure, settings};
use crate::project::choice::every_slo;
use crate::project::{Project, Sources, compile, search};
use crate::rules::SloContext;
use crate::units::Duration;

/// Sets each SLO's threshold, target and evidence in `tuning`. `draft` writes the spec from it.
pub fn tune(
    server: &Client,
    args: &Args,
    place: &[PathBuf],
    tuning: &mut Tuning,
    draft: impl Fn(&Tuning) -> Result<String, Failure>,
) -> Result<Vec<Proposal>, Stop> {
    let compiled = |tuning: &Tuning| project_of(draft(tuning)?, args, place);
    let project = compiled(tuning)?;
    let period = args.period.resolve(&every_slo(&project), Duration::ZERO)?;
    for context in measured(&project) {
        let Some(query) = proposal::bucket_query(&context, period.length()) else { continue };
        let buckets =
            server.query(query, Some(period.to))?.into_iter().map(|it| (it.labels, it.value));
        let tuned = tuning.slos.entry(context.slo.name.to_string()).or_default();
        tuned.threshold = proposal::threshold(context.slo, buckets);
    }

    let project = compiled(tuning)?;
    let copies = server.copy_labels(&project.settings.ruler, period)?;
    let (mut rates, progress) = (Vec::new(), Progress::new(measured(&project).count()));
    for context in measured(&project) {
        progress.begin(&context.service.spec.service, &context.slo.name);
        let fetched = period.starting_earlier(replay::memory(context.slo));
        let groups = server
            .raw_rates(&Queries::of(&context, &copies), fetched, |done| progress.advance(done))?;
        let tuned = tuning.slos.entry(context.slo.name.to_string()).or_default();
        tuned.target = proposal::target(context.slo, &backtest::replay(&context, &groups, period));
        rates.push(groups);
    }

    let project = compiled(tuning)?;
    let propose = |(context, groups): (SloContext<'_>, _)| {
        let proposal = Proposal::new(context.slo, &backtest::replay(&context, groups, period));
        tuning.slos.entry(proposal.name.clone()).or_default().evidence =
            Some(proposal.evidence.clone());
        proposal
    };
    Ok(measured(&project).zip(&rates).map(propose).collect())
}

fn measured(project: &Project) -> impl Iterator<Item = SloContext<'_>> {
    project.services().into_iter().flat_map(|service| service.measured())
}

/// The draft, with the settings and presets of the folder that it is for.
fn project_of(draft: String, args: &Args, place: &[PathBuf]) -> Result<Project, Stop> {
    let settings = settings::read(settings::locate(place)?.as_deref())?;
    let presets = search::read_presets(&Disk, &settings.preset_paths());
    let sources = Sources { presets, ..Sources::of_spec(Source::new("the new spec", draft)) };
    let mut compiled = compile(sources, settings);
    if compiled.project.specs.is_empty() {
        compiled.findings.retain(Diagnostic::is_error);
        return Err(compiled.findings.into());
    }
    args.engine.apply(&mut compiled.project);
    Ok(compiled.project)
}
