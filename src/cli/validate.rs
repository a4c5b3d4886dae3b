use super::project::{SpecArgs, checked};
use super::terminal::{counted, print};
use super::{Outcome, Status};

/// Check specs and report every error, writing nothing
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    target: super::target::TargetArgs,
    #[command(flatten)]
    reality: super::reality::RealityArgs,
}

pub fn run(args: Args) -> Outcome {
    let project = checked!(args.specs, &args.target);
    let findings = args.reality.findings(&project)?;
    super::terminal::show(&findings);
    if Status::of(&findings) != Status::Fine {
        return Ok(Status::of(&findings));
    }
    let slos = project.specs.iter().map(|loaded| loaded.spec.slos.len()).sum();
    print(&format!(
        "Valid: {} with {}.\n",
        counted(project.specs.len(), "service"),
        counted(slos, "SLO")
    ))?;
    Ok(Status::Fine)
}
