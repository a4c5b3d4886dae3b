//! Implements `slocc presets`, which lists the ready-made SLIs or shows one of them.

mod result;
mod view;

use std::path::{Path, PathBuf};

pub use result::PresetsResult;
use result::ServerEntry;

use super::terminal::{print, print_json};
use super::{Format, Outcome, Status};
use crate::diagnostic::{Diagnostic, Problem};
use crate::host::files::Disk;
use crate::host::{Failure, settings};
use crate::model::preset::Server;
use crate::project::{catalog, search};
use crate::spec::preset::{Catalog, UNKNOWN_PRESET};

/// List and explain the SLIs of known servers
#[derive(clap::Args)]
pub struct Args {
    /// A server (vllm), a preset (vllm/ttft), or a preset file to check [default: list all]
    name: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The project's settings, which may list its own presets [default: the nearest slocc.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    let file = args.name.as_ref().filter(|name| search::is_yaml(name));
    let catalog = match file {
        Some(file) => catalog(search::read_presets(&Disk, &[file.into()])),
        None => project_catalog(args.config.as_deref(), &[]),
    }?;
    let whole = |server: &Server| ServerEntry::of(server, &server.presets);
    let (text, servers): (String, Vec<ServerEntry>) = match args.name.as_deref() {
        Some(_) if file.is_some() => (
            catalog.own.iter().map(|own| own.server.explain()).collect(),
            catalog.own.iter().map(|own| whole(&own.server)).collect(),
        ),
        Some(name) if name.contains('/') => {
            let (found, _) = catalog.find(name).map_err(unknown)?;
            (
                found.server.explain_preset(found.preset()),
                vec![ServerEntry::of(&found.server, [found.preset()])],
            )
        }
        Some(name) => {
            let server = catalog.server(name).map_err(unknown)?;
            (server.explain(), vec![whole(server)])
        }
        None => {
            let servers = || catalog.servers().map(|server| &**server);
            let hint = "`slocc presets NAME` explains a server or a preset.";
            (format!("{}\n{hint}\n", view::list(servers())), servers().map(whole).collect())
        }
    };
    match args.format {
        Format::Json => print_json(&PresetsResult { servers })?,
        _ => print(&text)?,
    }
    Ok(Status::Fine)
}

/// The presets of the project that governs `paths`.
pub fn project_catalog(
    config: Option<&Path>,
    paths: &[PathBuf],
) -> Result<Catalog, Vec<Diagnostic>> {
    let file = match config {
        Some(file) => Some(file.to_owned()),
        None => settings::locate(paths).map_err(|failure| vec![*failure])?,
    };
    catalog(search::read_presets(&Disk, &settings::read(file.as_deref())?.preset_paths()))
}

pub fn unknown(problem: Problem) -> Failure {
    Box::new(Diagnostic::error(&UNKNOWN_PRESET, problem.message, problem.help))
}
