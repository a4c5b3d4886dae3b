//! Runs the checks of `validate` that compare a spec with a scrape or with a live server.

use std::path::PathBuf;

use rayon::prelude::*;

use super::project::Checked;
use super::server::ServerArgs;
use super::terminal::note;
use super::usage;
use crate::check::metrics::health::{self, Health, Probe};
use crate::check::metrics::{self, Finding, Inventory, live};
use crate::diagnostic::{Diagnostic, Report};
use crate::host::Failure;
use crate::host::files::read_source;
use crate::host::prometheus::Client;
use crate::rules::SloContext;
use crate::units::table::Table;

#[derive(clap::Args)]
pub struct MetricsArgs {
    /// Check names, types, labels and buckets against a saved scrape; may be repeated
    #[arg(long, value_name = "FILE")]
    metrics: Vec<PathBuf>,
    /// Also report exclusions that have left their window, which depends on today's date
    #[arg(long)]
    expired: bool,
    #[command(flatten)]
    server: ServerArgs,
}

/// The scrapes as one.
pub fn read_scrapes(files: &[PathBuf]) -> Result<Option<Inventory>, Failure> {
    let is_url = |file: &PathBuf| file.starts_with("http:") || file.starts_with("https:");
    if files.iter().any(is_url) {
        let help = "save the scrape first, as in `curl -fsS URL -o scrape.txt`";
        return Err(usage("`--metrics` takes a file, not a URL", help));
    }
    let mut inventory = Inventory::default();
    files.iter().try_for_each(|file| inventory.add_scrape(&read_source(file)?))?;
    Ok((!files.is_empty()).then_some(inventory))
}

impl MetricsArgs {
    pub fn findings(&self, project: &Checked) -> Result<Vec<Diagnostic>, Failure> {
        let (scrape, server) = (read_scrapes(&self.metrics)?, self.server.connect()?);
        let now = self.expired.then(|| jiff::Timestamp::now().as_second());
        let contexts: Vec<SloContext<'_>> =
            project.specs.iter().flat_map(|loaded| project.service(loaded).measured()).collect();
        let of_scrape = |context: &SloContext<'_>| {
            scrape.as_ref().map_or_else(Vec::new, |scrape| metrics::check(context.slo, scrape))
        };
        let mut found: Vec<Vec<Finding>> = contexts.par_iter().map(of_scrape).collect();
        if let Some(server) = &server {
            found
                .iter_mut()
                .zip(ask(server, project, &contexts)?)
                .for_each(|(found, more)| found.extend(more));
        }

        let linter = project.settings.linter();
        let mut found = contexts.iter().zip(found).peekable();
        let mut diagnostics = Vec::new();
        for spec in project.specs.iter().map(|loaded| &loaded.spec) {
            let mut report = Report::across(spec.texts.clone());
            now.into_iter().for_each(|now| linter.run_dated(spec, now, &mut report));
            while let Some((context, findings)) =
                found.next_if(|(context, _)| std::ptr::eq(context.service.spec, spec))
            {
                for Finding { code, level, problem } in findings {
                    linter.report((spec, Some(context.slo)), (code, level), problem, &mut report);
                }
            }
            diagnostics.extend(report.finish());
        }
        Ok(diagnostics)
    }
}

/// The findings about each subject. What was measured is shown beside them.
fn ask(
    client: &Client,
    project: &Checked,
    contexts: &[SloContext<'_>],
) -> Result<Vec<Vec<Finding>>, Failure> {
    let slos = contexts.iter().map(|context| context.slo);
    let inventory = &live::inventory(client, slos, &project.settings.ruler.selector)?;
    let retention = health::retention(client);
    let probe = |context| Probe { client, inventory, retention, context }.run();
    let healths: Vec<Health> = contexts.par_iter().map(probe).collect::<Result<_, _>>()?;
    let mut table = Table::new(Health::COLUMNS);
    let mut found = Vec::new();
    for (context, health) in contexts.iter().zip(healths) {
        table.row(health.cells(format!("{}/{}", *context.service.spec.service, *context.slo.name)));
        found.push(
            metrics::check(context.slo, inventory).into_iter().chain(health.findings).collect(),
        );
    }
    note(&table.to_string());
    Ok(found)
}
