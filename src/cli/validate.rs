use serde_json::json;

use super::project::SpecArgs;
use super::project::findings::Results;
use super::project::gate::{GateArgs, StaleLock, services_json};
use super::terminal::counted;
use super::{Outcome, Status};
use crate::host::Failure;

/// Check specs and their versions and report every error, writing nothing
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    target: super::target::TargetArgs,
    #[command(flatten)]
    metrics: super::metrics::MetricsArgs,
}

pub fn run(args: Args) -> Outcome {
    args.gate.format.report(json!({"services": []}), |results| validate(&args, results))
}

fn validate(args: &Args, results: &mut Results) -> Result<(), Failure> {
    let project = args.specs.read(&args.target, &mut results.findings)?;
    let are_sound = results.status() == Status::Fine;
    let is_locked = args.gate.locked || args.gate.base.reference(&project).is_some();
    let stale = if is_locked { StaleLock::Refuse } else { StaleLock::Warn };
    let reviews = args.gate.base.enforce(&project, stale, &mut results.findings)?;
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
