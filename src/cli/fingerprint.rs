use serde_json::{Value, json};

use super::project::{SpecArgs, checked};
use super::terminal::{print, print_json};
use super::{Format, Outcome, Status};
use crate::common::diagnostic::{Diagnostic, codes, quoted, suggest};
use crate::version::canonical_text;

/// Print the hash of what each spec means
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    /// Only this service
    #[arg(long, value_name = "NAME")]
    service: Option<String>,
    /// Print exactly the bytes that are hashed
    #[arg(long, conflicts_with = "format")]
    canonical: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Outcome {
    let project = checked!(args.specs);
    let names: Vec<&str> =
        project.specs.iter().map(|loaded| loaded.spec.service.as_str()).collect();
    let chosen: Vec<_> = project
        .specs
        .iter()
        .filter(|loaded| args.service.as_ref().is_none_or(|name| *name == *loaded.spec.service))
        .collect();
    match (&chosen[..], args.format) {
        ([], _) => {
            let name = args.service.unwrap_or_default();
            return Err(Box::new(Diagnostic::error(
                &codes::NO_SPEC,
                format!("there is no service {}", quoted(&name)),
                suggest(&name, &names),
            )));
        }
        ([only], _) if args.canonical => print(&canonical_text(&only.spec))?,
        _ if args.canonical => {
            return Err(Box::new(Diagnostic::error(
                &codes::USAGE,
                "`--canonical` prints one service, and there are several",
                "choose one with `--service`",
            )));
        }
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
