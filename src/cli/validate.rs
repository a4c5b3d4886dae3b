//! Implements `slocc validate`, which checks the specs and writes nothing.

use schemars::JsonSchema;
use serde::Serialize;

use super::project::SpecArgs;
use super::project::findings::Results;
use super::project::gate::{GateArgs, StaleLock};
use super::project::result::ReviewedSpec;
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

/// What was found in the specs. The result has the same keys when the command fails.
#[derive(Default, Serialize, JsonSchema)]
pub struct ValidateResult {
    /// The specs that compiled. It is empty if the command stopped before it compared versions.
    services: Vec<ReviewedSpec>,
}

pub fn run(args: Args) -> Outcome {
    args.gate.format.report(|results| validate(&args, results))
}

fn validate(args: &Args, results: &mut Results<ValidateResult>) -> Result<(), Failure> {
    let project = args.specs.read(&args.target, &mut results.findings)?;
    let are_sound = results.status() == Status::Fine;
    let is_locked = args.gate.locked || args.gate.base.reference(&project).is_some();
    let stale = if is_locked { StaleLock::Refuse } else { StaleLock::Warn };
    let reviews = args.gate.base.enforce(&project, stale, &mut results.findings)?;
    results.json.services = reviews.iter().map(ReviewedSpec::of).collect();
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
