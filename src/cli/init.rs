//! Implements `slocc init`, which writes a first spec.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::metrics::read_scrapes;
use super::presets::{project_catalog, unknown};
use super::terminal::{print, print_json};
use super::{Format, Outcome, Status, usage};
use crate::emit::starter;
use crate::host::Failure;
use crate::host::files::create_new;
use crate::host::origin::{resolved, with_slashes};
use crate::spec::input::values;
use crate::spec::preset::Catalog;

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
    #[arg(long, value_name = "FILE")]
    metrics: Vec<PathBuf>,
    /// The team that answers for the SLOs
    #[arg(long, value_name = "TEAM", default_value = "my-team", value_parser = values::prose)]
    owner: String,
    /// The folder to write SERVICE.slo.yaml into
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// The starting spec that was written.
#[derive(Serialize, JsonSchema)]
pub struct InitResult {
    /// The service's name.
    service: String,
    /// The path of the spec's file, as the only item.
    written: Vec<String>,
}

pub fn run(args: Args) -> Outcome {
    let folder = args.out.clone().unwrap_or_default();
    let service = args.service.clone().unwrap_or_else(|| name_from(&folder));
    let (slos, next) = if args.preset.is_none() && args.metrics.is_empty() {
        (starter::PLACEHOLDERS.to_owned(), ". Put your metrics in it".to_owned())
    } else {
        for_server(&args, &project_catalog(None, &[Path::new(".").join(&folder)])?, &service)?
    };
    let path = folder.join(format!("{service}.slo.yaml"));
    create_new(&path, starter::render(&service, &args.owner, &slos).as_bytes())?;
    match args.format {
        Format::Text => {
            print(&format!("Wrote {}{next}, then run `slocc build`.\n", path.display()))?
        }
        Format::Json => print_json(&InitResult { service, written: vec![with_slashes(&path)] })?,
    }
    Ok(Status::Fine)
}

/// The SLOs, and what to tell the user about them.
fn for_server(args: &Args, catalog: &Catalog, service: &str) -> Result<(String, String), Failure> {
    let scrape = read_scrapes(&args.metrics)?;
    let single = args.preset.as_deref().filter(|name| name.contains('/'));
    let single = single
        .map(|name| catalog.find(name).map(|(applied, _)| applied))
        .transpose()
        .map_err(unknown)?;
    let server = match (&single, &args.preset) {
        (Some(single), _) => Some(&single.server),
        (None, Some(name)) => Some(catalog.server(name).map_err(unknown)?),
        (None, None) => catalog
            .servers()
            .find(|server| scrape.as_ref().is_some_and(|scrape| scrape.shows(server))),
    };
    if let Some(server) = server {
        if scrape
            .as_ref()
            .is_some_and(|scrape| !server.prefixes.is_empty() && !scrape.shows(server))
        {
            let help = "leave out `--preset`, and the server is recognised from the scrape";
            return Err(usage(format!("the scrape has no metric of {}", server.title), help));
        }
        let slos =
            starter::from_presets(server, single.as_ref().map(|one| one.preset()), scrape.as_ref());
        return Ok((
            slos,
            format!(" for {}. Set its targets, thresholds and runbook", server.title),
        ));
    }
    let slos = scrape.and_then(|scrape| starter::from_scrape(&scrape, service)).ok_or_else(|| {
        usage(
            "the scrape has no counter of requests by outcome, and no histogram of durations",
            "scrape again after some requests; for a server that exports neither, such as llama.cpp, scrape the proxy in front of it",
        )
    })?;
    Ok((slos, ". No preset knows this server, so check the metrics that were chosen".into()))
}

fn name_from(folder: &Path) -> String {
    let folder = resolved(&Path::new(".").join(folder));
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    values::name(&words.join("-")).unwrap_or_else(|_| "my-service".into())
}
