//! Implements `slocc export`, which writes the specs as OpenSLO.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::project::SpecArgs;
use super::terminal::{counted, note, print, print_json};
use super::{Format, Outcome, Status};
use crate::host::imports::save_exports;
use crate::host::origin::with_slashes;
use crate::interop::export::export;
use crate::interop::{Account, render_text};

/// Write specs as OpenSLO v1, and report what is lost
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    /// The folder to write SERVICE.openslo.yaml into [default: print the documents]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// The specs as OpenSLO v1.
#[derive(Serialize, JsonSchema)]
pub struct ExportResult {
    /// The paths of the files that were written. It is empty without `--out`.
    written: Vec<String>,
    /// What became of each SLO.
    slos: Vec<Account>,
    /// The OpenSLO documents as one YAML text. It is null with `--out`.
    openslo: Option<String>,
}

pub fn run(args: Args) -> Outcome {
    let project = args.specs.load(&Default::default())?;

    let (mut accounts, mut texts, mut paths) = (Vec::new(), Vec::new(), Vec::new());
    for mut exported in export(&project.services()) {
        let path =
            args.out.as_ref().map(|out| out.join(format!("{}.openslo.yaml", exported.service)));
        let file = path.as_ref().map(|path| with_slashes(path));
        exported.accounts.iter_mut().for_each(|account| account.file.clone_from(&file));
        accounts.extend(exported.accounts);
        texts.push(exported.text);
        paths.extend(path);
    }
    let files: Vec<_> = paths.iter().cloned().zip(texts.iter().map(String::as_bytes)).collect();
    save_exports(&files)?;

    let documents = args.out.is_none().then(|| texts.join("---\n"));
    let files: Vec<String> = paths.iter().map(|path| with_slashes(path)).collect();
    match (args.format, documents) {
        (Format::Json, documents) => {
            print_json(&ExportResult { written: files, slos: accounts, openslo: documents })?;
        }
        (Format::Text, Some(documents)) => {
            print(&documents)?;
            note(render_text(&accounts).trim_end());
        }
        (Format::Text, None) => {
            let list: String = files.iter().map(|file| format!("  {file}\n")).collect();
            let services = counted(files.len(), "service");
            print(&format!("{}Exported {services}:\n{list}", render_text(&accounts)))?;
        }
    }
    Ok(Status::Fine)
}
