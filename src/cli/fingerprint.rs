use serde_json::{Value, json};

use super::project::SpecArgs;
use super::project::choice::{ServiceArgs, only_one};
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

pub fn run(args: Args) -> Outcome {
    let project = args.specs.load()?;
    let chosen = args.service.among(&project)?;
    match (&chosen[..], args.format) {
        _ if args.canonical => print(&canonical_text(&only_one(chosen)?.spec))?,
        (_, Format::Json) => {
            let services = chosen.iter().map(|loaded| json!({"service": *loaded.spec.service, "file": loaded.spec.source.name, "version": loaded.spec.version.to_string(), "fingerprint": loaded.fingerprint}));
            print_json(&json!({"services": services.collect::<Value>()}))?;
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
