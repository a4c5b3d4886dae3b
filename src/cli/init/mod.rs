//! Implements `slocc init`, which writes a first spec.

mod history;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::metrics::read_scrapes;
use super::presets::{project_catalog, unknown};
use super::server::period::PeriodArgs;
use super::server::{EngineArgs, ServerArgs};
use super::terminal::{note, print, print_json};
use super::{Format, Outcome, Status, editor, usage};
use crate::check::metrics::{Inventory, discovery};
use crate::diagnostic::Problem;
use crate::emit::starter::{self, Started, Tuning};
use crate::history::proposal::Proposal;
use crate::host::files::create_new;
use crate::host::origin::{resolved, with_slashes};
use crate::host::{Failure, settings};
use crate::model::preset::Server;
use crate::promql::{MatchOp, Matcher, join_matchers};
use crate::spec::input::values;
use crate::spec::preset::Catalog;
use crate::units::display::single_line;

/// Write a starting spec, never over an existing file
#[derive(clap::Args)]
pub struct Args {
    /// The service's name [default: the folder's name]
    #[arg(value_parser = values::name)]
    service: Option<String>,
    /// The server (vllm) or the one preset (vllm/ttft) to start from; `slocc presets` lists them
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// A saved scrape, from which to recognise the server and take its buckets; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with = "prometheus")]
    metrics: Vec<PathBuf>,
    /// The matchers of the service's series, such as job="api" [default with --prometheus: found by its name]
    #[arg(long = "match", value_name = "SELECTOR", value_parser = selector)]
    scope: Option<Scope>,
    /// The team that answers for the SLOs
    #[arg(long, value_name = "TEAM", default_value = "my-team", value_parser = values::prose)]
    owner: String,
    /// The folder to write SERVICE.slo.yaml into
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    period: PeriodArgs,
    #[command(flatten)]
    server: ServerArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

#[derive(Clone)]
struct Scope(Vec<Matcher>);

fn selector(text: &str) -> Result<Scope, Problem> {
    values::matchers(text).map(Scope)
}

/// The starting spec that was written.
#[derive(Serialize, JsonSchema)]
pub struct InitResult {
    /// The service's name.
    service: String,
    /// The path of the spec's file, as the only item.
    written: Vec<String>,
    /// The paths of the schema files that were written for editors.
    schemas: Vec<String>,
    /// The matchers that pick out the service's series. It is null if the scope is left open.
    scope: Option<String>,
    /// What each SLO would have given on the service's history. It is empty without `--prometheus`.
    slos: Vec<Proposal>,
    /// What the real metrics lack for the spec's presets, and the other known servers that they show.
    warnings: Vec<String>,
}

pub fn run(args: Args) -> Outcome {
    let folder = args.out.clone().unwrap_or_default();
    let mut tuning = Tuning {
        scope: args.scope.clone().map(|it| it.0).unwrap_or_default(),
        ..Tuning::default()
    };
    let service = args
        .service
        .clone()
        .or_else(|| name_in(&tuning.scope))
        .unwrap_or_else(|| name_from(&folder));
    let (path, place) =
        (folder.join(format!("{service}.slo.yaml")), [Path::new(".").join(&folder)]);
    let server = args.server.connect()?;
    let is_known = args.preset.is_some() || !args.metrics.is_empty() || server.is_some();
    let catalog = is_known.then(|| project_catalog(None, &place)).transpose()?;
    let mut scrape = read_scrapes(&args.metrics)?;
    if let Some((server, catalog)) = server.as_ref().zip(catalog.as_ref()) {
        if tuning.scope.is_empty() {
            tuning.scope = discovery::scope_of(&**server, &service)?;
        }
        let groups = catalog.servers().flat_map(|server| &server.by).map(String::as_str);
        let needs = catalog.servers().flat_map(|server| &server.presets).flat_map(|it| &it.needs);
        let needed = needs.flat_map(|need| &need.series).map(|matcher| matcher.label.as_str());
        let labels = BTreeSet::from_iter(groups.chain(needed).chain(starter::OUTCOME_LABELS));
        scrape = Some(discovery::inventory(&**server, &tuning.scope, &Vec::from_iter(labels))?);
    }
    let draft = |tuning: &Tuning| {
        let (Started { slos, warnings }, next) = match &catalog {
            Some(catalog) => for_server(&args, catalog, &service, scrape.as_ref(), tuning)?,
            None => (
                Started { slos: starter::placeholders(tuning), warnings: Vec::new() },
                ". Put your metrics in it".to_owned(),
            ),
        };
        Ok::<_, Failure>((starter::render(&service, &args.owner, &slos), next, warnings))
    };
    let slos = match &server {
        Some(server) => history::tune(server, &args, &place, &mut tuning, |it| Ok(draft(it)?.0))?,
        None => Vec::new(),
    };
    let (text, next, warnings) = draft(&tuning)?;
    let schemas = editor::with_schema(&folder, |comment| {
        create_new(&path, format!("{comment}{text}").as_bytes()).map(|()| true)
    })?;

    let scope = Some(join_matchers(&tuning.scope)).filter(|scope| !scope.is_empty());
    match args.format {
        Format::Text => {
            let evidence =
                String::from_iter(slos.iter().map(|it| format!("{}: {}\n", it.name, it.evidence)));
            let scoped =
                scope.as_ref().map(|it| format!("Its scope is {it}.\n")).unwrap_or_default();
            print(&format!(
                "Wrote {}{next}, then run `slocc build`.\n{scoped}{evidence}{}",
                path.display(),
                schemas.as_text()
            ))?
        }
        Format::Json => print_json(&InitResult {
            service,
            written: vec![with_slashes(&path)],
            schemas: schemas.0,
            scope,
            slos,
            warnings: warnings.clone(),
        })?,
    }
    warnings.iter().for_each(|warning| note(&single_line(warning)));
    if tuning.scope.is_empty() {
        note(
            "The spec's scope is open, so it counts every service that exports these metrics. Narrow `scope` to yours.",
        );
    }
    if is_out_of_reach(&path) {
        note(
            "The spec is outside `paths` in slocc.yaml, so `slocc build` will not read it. Move it, or add it to `paths`.",
        );
    }
    Ok(Status::Fine)
}

/// Settings with a mistake are left for the next command to report.
fn is_out_of_reach(spec: &Path) -> bool {
    let file = settings::locate(&[]).unwrap_or_default();
    let listed = settings::read(file.as_deref()).map(|it| it.listed_paths()).unwrap_or_default();
    !listed.is_empty() && !listed.iter().any(|path| resolved(spec).starts_with(resolved(path)))
}

/// The SLOs, and what to tell the user about them.
fn for_server(
    args: &Args,
    catalog: &Catalog,
    service: &str,
    scrape: Option<&Inventory>,
    tuning: &Tuning,
) -> Result<(Started, String), Failure> {
    let single = args.preset.as_deref().filter(|name| name.contains('/'));
    let single = single
        .map(|name| catalog.find(name).map(|(applied, _)| applied))
        .transpose()
        .map_err(unknown)?;
    let server = match (&single, &args.preset) {
        (Some(single), _) => Some(&single.server),
        (None, Some(name)) => Some(catalog.server(name).map_err(unknown)?),
        (None, None) => {
            catalog.servers().find(|server| scrape.is_some_and(|scrape| scrape.shows(server)))
        }
    };
    let source = match args.metrics.is_empty() {
        true => format!("the scope {{{}}}", join_matchers(&tuning.scope)),
        false => "the scrape".to_owned(),
    };
    if let Some(server) = server {
        if scrape.is_some_and(|scrape| !server.prefixes.is_empty() && !scrape.shows(server)) {
            let help = "leave out `--preset`, and the server is recognised from its metrics";
            return Err(usage(format!("{source} has no metric of {}", server.title), help));
        }
        let mut started =
            starter::from_presets(server, single.as_ref().map(|one| one.preset()), scrape, tuning);
        if let Some(scrape) = scrape.filter(|_| args.preset.is_none()) {
            started.warnings.extend(others(catalog, server, scrape));
        }
        return Ok((
            started,
            format!(" for {}. Set its targets, thresholds and runbook", server.title),
        ));
    }
    let slos = scrape.and_then(|scrape| starter::from_scrape(scrape, service, tuning)).ok_or_else(|| {
        usage(
            format!("{source} has no counter of requests by outcome, and no histogram of durations"),
            "try again after some requests; for a server that exports neither, such as llama.cpp, scrape the proxy in front of it",
        )
    })?;
    Ok((
        Started { slos, warnings: Vec::new() },
        ". No preset knows this server, so check the metrics that were chosen".into(),
    ))
}

/// A sentence for each known server that `scrape` shows besides the `chosen` one.
fn others(catalog: &Catalog, chosen: &Server, scrape: &Inventory) -> Vec<String> {
    let others = catalog.servers().filter(|it| it.name != chosen.name && scrape.shows(it));
    Vec::from_iter(others.map(|other| {
        format!(
            "There are also metrics of {}. `--preset {}` starts from those.",
            other.title, *other.name
        )
    }))
}

/// The value that the scope pins, as in `job="checkout"`.
fn name_in(scope: &[Matcher]) -> Option<String> {
    let pinned = scope.iter().filter(|matcher| matcher.op == MatchOp::Equal);
    let named = pinned.filter(|matcher| discovery::NAMING_LABELS.contains(&matcher.label.as_str()));
    named.filter_map(|matcher| values::name(matcher.value.rsplit('/').next()?).ok()).next()
}

fn name_from(folder: &Path) -> String {
    let folder = resolved(&Path::new(".").join(folder));
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    values::name(&words.join("-")).unwrap_or_else(|_| "my-service".into())
}
