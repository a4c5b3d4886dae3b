//! Replays SLOs on a server's history. `backtest` shows the result, and `diff` compares two of
//! them.

use std::path::PathBuf;

use crate::cli::server::ServerArgs;
use crate::cli::server::period::PeriodArgs;
use crate::cli::server::progress::Progress;
use crate::cli::terminal::{self, counted};
use crate::diagnostic::{Diagnostic, quoted};
use crate::history::backtest::{Backtest, Replayed};
use crate::history::incidents::{self, Incident};
use crate::history::queries::Queries;
use crate::history::{Comparison, Period, codes, no_history};
use crate::host::prometheus::Client;
use crate::host::{Failure, files};
use crate::project::choice::{Chosen, all_of};
use crate::rules::Service;
use crate::units::Duration;

#[derive(clap::Args)]
pub struct EvidenceArgs {
    #[command(flatten)]
    period: PeriodArgs,
    /// Score the alerts against this CSV or YAML list, whose entries have `start` and `end`
    #[arg(long, value_name = "FILE", requires = "prometheus")]
    incidents: Option<PathBuf>,
    #[command(flatten)]
    pub(super) server: ServerArgs,
}

impl EvidenceArgs {
    /// Each measured SLO of `new` against its old self. Nothing without `--prometheus`.
    pub fn compare(
        &self,
        old: &[Service<'_>],
        new: &[Service<'_>],
    ) -> Result<Vec<Comparison>, Failure> {
        let Some(server) = self.server.connect()? else { return Ok(Vec::new()) };
        let chosen = all_of(new.iter().copied());
        let period = self.period(&chosen)?;
        let incidents = self.incidents(period)?;
        Ok(run(&server, &chosen, Some(old), period, incidents)?.1)
    }

    pub(super) fn period(&self, chosen: &Chosen<'_>) -> Result<Period, Failure> {
        self.period.resolve(chosen, Duration::ZERO)
    }

    /// Those that overlap `period`. One from outside it would count as missed.
    pub(super) fn incidents(&self, period: Period) -> Result<Option<Vec<Incident>>, Failure> {
        let Some(path) = &self.incidents else { return Ok(None) };
        let mut incidents = incidents::read(&path.display().to_string(), &files::read_bytes(path)?)
            .map_err(|mut errors| {
                let last = errors.pop().expect("a file is refused for a reason");
                errors.iter().for_each(|error| terminal::show(std::slice::from_ref(error)));
                Box::new(last)
            })?;
        let listed = incidents.len();
        incidents.retain(|it| it.period.to > period.from && it.period.from < period.to);
        if incidents.len() < listed {
            let outside = counted(listed - incidents.len(), "incident");
            terminal::note(&format!("Left out {outside} outside {period}."));
        }
        for incident in incidents.iter_mut().filter(|it| it.period.from < period.from) {
            incident.is_scored = false;
            let title = quoted(&incident.title);
            terminal::note(&format!("Did not score {title}, which began before the period."));
        }
        Ok(Some(incidents))
    }
}

/// For a misspelt name, which would otherwise drop an incident from the score unseen.
pub(super) fn unmatched(incidents: &[Incident], slos: &Chosen<'_>) -> Vec<Diagnostic> {
    let is_unmatched =
        |it: &&Incident| !slos.iter().any(|(service, slo)| it.concerns(service.spec, slo));
    let warning = |incident: &Incident| {
        let names = Vec::from_iter(incident.service.iter().chain(&incident.slo).cloned());
        let message = format!(
            "these specs have no {}, so this incident is left out",
            quoted(&names.join("/"))
        );
        Diagnostic::warning(&codes::INVALID_INCIDENT, message, "check its `service` and `slo`")
            .at(incident.place.clone())
    };
    incidents.iter().filter(is_unmatched).map(warning).collect()
}

/// With `old`, also compares each SLO with the one of its name there.
pub(super) fn run<'a>(
    client: &Client,
    chosen: &Chosen<'a>,
    old: Option<&[Service<'_>]>,
    period: Period,
    incidents: Option<Vec<Incident>>,
) -> Result<(Backtest<'a>, Vec<Comparison>), Failure> {
    let old_slos = all_of(old.unwrap_or_default().iter().copied());
    let (mut groups, mut comparisons, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    let copies = chosen
        .first()
        .map(|(service, _)| client.copy_labels(service.ruler, period))
        .transpose()?
        .unwrap_or_default();
    let progress = Progress::new(chosen.iter().filter(|(_, slo)| slo.sli.is_measured()).count());
    for (service, slo) in chosen {
        let Some(context) = service.context(slo) else {
            groups.push(Replayed::blank(*service, slo));
            continue;
        };
        progress.begin(&service.spec.service, &slo.name);
        let before = old_slos
            .iter()
            .find(|(old_service, old_slo)| {
                service.spec.names().any(|name| name == *old_service.spec.service)
                    && slo.names().any(|name| name == *old_slo.name)
            })
            .and_then(|(service, slo)| service.context(slo));
        let (after, before) = client.replay_both(
            (&context, before.as_ref()),
            |context| Queries::of(context, &copies),
            period,
            |done| progress.advance(done),
        )?;
        if old.is_some() {
            comparisons.push(Comparison::new(before.as_deref(), &after, incidents.as_deref()));
        }
        if !after.iter().any(Replayed::has_data) {
            warnings.push(no_history(&context, period));
        }
        groups.extend(after);
    }
    drop(progress);
    terminal::show(&warnings);
    Ok((Backtest { period, groups, incidents, base: None }, comparisons))
}
