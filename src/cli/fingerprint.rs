//! Implements `slocc fingerprint`, which prints the hash of each spec's meaning.

use schemars::JsonSchema;
use serde::Serialize;

use super::project::SpecArgs;
use super::project::choice::{ServiceArgs, only_one};
use super::project::result::SpecEntry;
use super::terminal::{print, print_json};
use super::{Format, Outcome, Status};
use crate::version::canonical_text;

/// Print the hash of what each spec means
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    service: ServiceArgs,
    /// Print exactly the bytes that are hashed
    #[arg(long, conflicts_with = "format")]
    canonical: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// The fingerprint of each spec.
#[derive(Serialize, JsonSchema)]
pub struct FingerprintResult {
    /// There is one entry for each service that was chosen.
    services: Vec<SpecEntry>,
}

pub fn run(args: Args) -> Outcome {
    let project = args.specs.load(&args.service)?;
    let chosen = args.service.among(&project)?;
    match (&chosen[..], args.format) {
        _ if args.canonical => print(&canonical_text(&only_one(chosen)?.spec))?,
        (_, Format::Json) => {
            let services = chosen.iter().copied().map(SpecEntry::of).collect();
            print_json(&FingerprintResult { services })?;
        }
        ([only], Format::Text) => print(&format!("{}\n", only.fingerprint))?,
        (_, Format::Text) => print(
            &chosen
                .iter()
                .map(|loaded| format!("{}  {}\n", loaded.fingerprint, *loaded.spec.service))
                .collect::<String>(),
        )?,
    }
    Ok(Status::Fine)
}
