use super::project::{SpecArgs, checked};
use super::terminal::{counted, print};
use super::{Outcome, Status};

/// Check specs and report every error, writing nothing
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
}

pub fn run(args: Args) -> Outcome {
    let project = checked!(args.specs);
    let slos = project.specs.iter().map(|loaded| loaded.spec.slos.len()).sum();
    print(&format!(
        "Valid: {} with {}.\n",
        counted(project.specs.len(), "service"),
        counted(slos, "SLO")
    ))?;
    Ok(Status::Fine)
}
