use serde_json::json;

use super::project::SpecArgs;
use super::project::findings::{FindingsFormat, Results};
use super::project::gate::{BaseArgs, StaleLock, services_json};
use super::terminal::counted;
use super::{Outcome, Status};
use crate::host::Failure;

/// Check specs and their versions and report every error, writing nothing
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    base: BaseArgs,
    /// Fail if a lock file is missing or does not match its spec; `--base` implies it
    #[arg(long)]
    locked: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: FindingsFormat,
    #[command(flatten)]
    target: super::target::TargetArgs,
    #[command(flatten)]
    metrics: super::metrics::MetricsArgs,
}

pub fn run(args: Args) -> Outcome {
    args.format.report(json!({"services": []}), |results| validate(&args, results))
}

fn validate(args: &Args, results: &mut Results) -> Result<(), Failure> {
    let project = args.specs.read(&args.target, &mut results.findings)?;
    let are_sound = results.status() == Status::Fine;
    let is_locked = args.locked || args.base.reference(&project).is_some();
    let stale = if is_locked { StaleLock::Refuse } else { StaleLock::Warn };
    let reviews = args.base.enforce(&project, stale, &mut results.findings)?;
    results.json["services"] = services_json(&reviews);
    if are_sound {
        results.findings.extend(args.metrics.findings(&project)?);
    }
    if results.status() == Status::Fine {
        let slos = project.specs.iter().map(|loaded| loaded.spec.slos.len()).sum();
        let (services, slos) = (counted(project.specs.len(), "service"), counted(slos, "SLO"));
        results.text = format!("Valid: {services} with {slos}.\n");
    }
    Ok(())
}
