use std::path::PathBuf;

use clap::ValueEnum;
use rayon::prelude::*;

use super::project::{SpecArgs, checked};
use super::terminal::{self, counted, print};
use super::{Outcome, Status};
use crate::emit::{self, Output};
use crate::host::origin::Origins;
use crate::host::output::{Changes, Guard};

/// Compile specs to rules, dashboards, queries and documents
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    target: super::target::TargetArgs,
    /// The folder to write into [default: generated]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write only these outputs
    #[arg(long, value_name = "OUTPUTS", value_delimiter = ',')]
    only: Vec<Output>,
}

pub fn run(args: Args) -> Outcome {
    let project = checked!(args.specs, &args.target);
    let outputs: Vec<Output> = Output::value_variants()
        .iter()
        .copied()
        .filter(|output| args.only.is_empty() || args.only.contains(output))
        .collect();
    let out = args.out.unwrap_or_else(|| project.settings.out());
    let origins = Origins::new(&out);
    let files = project.specs.par_iter().flat_map(|loaded| {
        let (service, origin) = (project.service(loaded), origins.name(&loaded.path));
        outputs.par_iter().flat_map_iter(move |output| emit::files(*output, service, &origin))
    });
    let files = files.collect();

    let _guard = Guard::acquire(&out);
    let changes = Changes::plan(
        &out,
        &outputs.iter().map(|output| output.folder()).collect::<Vec<_>>(),
        files,
    )?;
    if !changes.conflicts.is_empty() {
        terminal::show(&changes.conflicts);
        return Ok(Status::Findings);
    }
    changes.apply()?;
    let (services, written) =
        (counted(project.specs.len(), "service"), counted(changes.write.len(), "file"));
    print(&format!(
        "Built {services} in {}: {written} written, {} unchanged, {} removed.\n",
        out.display(),
        changes.unchanged,
        changes.remove.len()
    ))?;
    Ok(Status::Fine)
}
