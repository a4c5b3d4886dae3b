//! Implements `slocc import`, which converts other SLO tools' files to specs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::server::ServerArgs;
use super::terminal::{self, counted, print, print_json};
use super::{Format, Outcome, Status, editor};
use crate::check::metrics::live::Answers;
use crate::diagnostic::formats::{self, DiagnosticEntry};
use crate::diagnostic::{Diagnostic, codes};
use crate::host::files::read_source;
use crate::host::imports;
use crate::host::origin::with_slashes;
use crate::interop::import::Options;
use crate::interop::{Account, render_text};
use crate::project::import;
use crate::spec::input::values;
use crate::units::Duration;

/// Turn Sloth, Pyrra, OpenSLO and slo-generator files into specs, and report what will differ
#[derive(clap::Args)]
pub struct Args {
    /// Files, or folders to search for YAML and JSON files of those tools
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The folder to write SERVICE.slo.yaml into. No file is ever overwritten
    #[arg(long, short, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// The window of SLOs that give none: Sloth's --default-slo-period [default: 30d]
    #[arg(long, value_name = "DURATION", value_parser = Duration::parse)]
    default_window: Option<Duration>,
    /// The owner of services that have no `owner` or `team` label
    #[arg(long, value_name = "TEAM", value_parser = values::prose)]
    owner: Option<String>,
    /// Put every SLO into this one service
    #[arg(long, value_name = "NAME", value_parser = values::name)]
    as_service: Option<String>,
    /// Also record Sloth's series, so that dashboards built on them keep working
    #[arg(long)]
    sloth_series: bool,
    /// Accept MetricsQL queries. Their specs build only for VictoriaMetrics
    #[arg(long)]
    metricsql: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    server: ServerArgs,
}

/// The specs that were made from other tools' files.
#[derive(Serialize, JsonSchema)]
pub struct ImportResult {
    /// Whether there was no error, so that the exit code is 0. Some specs may be written either way.
    passed: bool,
    /// The paths of the specs that were written.
    written: Vec<String>,
    /// The paths of the schema files that were written for editors.
    schemas: Vec<String>,
    /// What became of each SLO in those specs.
    slos: Vec<Account>,
    /// Every error and warning, such as one for an SLO that could not be imported.
    diagnostics: Vec<DiagnosticEntry>,
}

pub fn run(args: Args) -> Outcome {
    let Args {
        paths,
        out,
        default_window: window,
        owner,
        as_service: service,
        sloth_series,
        metricsql,
        format,
        server,
    } = args;
    let (inputs, mut diagnostics) = imports::read(&paths)?;
    let connection = server.connect()?;
    let server = connection.as_deref().map(|client| client as &dyn Answers);
    let imported =
        import(&inputs, &Options { window, owner, service, sloth_series, metricsql, server });
    if let Some(failure) = imported.failure {
        return Err(failure.into());
    }
    diagnostics.extend(imported.diagnostics);
    let mut status = Status::of(&diagnostics);
    if imported.specs.is_empty() && status == Status::Fine {
        let help = "name the files or folders that hold your Sloth, Pyrra, OpenSLO or slo-generator objectives";
        diagnostics.push(Diagnostic::error(&codes::NO_SPEC, "there is no SLO to import", help));
        status = Status::Trouble;
    }

    let (mut accounts, mut files) = (Vec::new(), Vec::new());
    let schemas = editor::with_schema(&out, |comment| {
        let mut has_created = false;
        for mut spec in imported.specs {
            let path = out.join(format!("{}.slo.yaml", spec.service));
            if !is_saved(&path, &spec.text) {
                if let Err(failure) = imports::save_spec(&path, &format!("{comment}{}", spec.text))
                {
                    diagnostics.push(*failure);
                    status = Status::Trouble;
                    continue;
                }
                has_created = true;
            }
            let file = with_slashes(&path);
            spec.accounts.iter_mut().for_each(|account| account.file = Some(file.clone()));
            accounts.extend(spec.accounts);
            files.push(file);
        }
        Ok(has_created)
    })?;

    if format == Format::Json {
        print_json(&ImportResult {
            passed: status == Status::Fine,
            written: files,
            schemas: schemas.0,
            slos: accounts,
            diagnostics: diagnostics.iter().map(formats::json).collect(),
        })?;
    } else if !files.is_empty() {
        let distinct: HashSet<_> = accounts.iter().map(|it| (&it.service, &it.name)).collect();
        let (slos, specs) = (counted(distinct.len(), "SLO"), counted(files.len(), "spec"));
        let list: String = files.iter().map(|file| format!("  {file}\n")).collect();
        let (notes, schemas) = (render_text(&accounts), schemas.as_text());
        print(&format!("{notes}Imported {slos} into {specs}:\n{list}{schemas}"))?;
    }
    terminal::show(&diagnostics);
    Ok(status)
}

/// Whether an earlier import wrote this spec, whichever schema it named for editors.
fn is_saved(path: &Path, text: &str) -> bool {
    path.is_file() && read_source(path).is_ok_and(|old| editor::without_comment(&old.text) == text)
}
