use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::project::findings::Results;
use super::project::gate::{GateArgs, StaleLock, services_json};
use super::project::{Checked, SpecArgs};
use super::terminal::counted;
use super::{Outcome, Status};
use crate::emit::{self, File, Output};
use crate::host::Failure;
use crate::host::origin::{Origins, with_slashes};
use crate::host::output::{Changes, Guard};

/// Compile specs to rules, dashboards, queries, documents and tests, and update their locks
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    /// The folder to write into [default: generated]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write only these outputs
    #[arg(long, value_name = "OUTPUTS", value_delimiter = ',')]
    only: Vec<Output>,
    /// Write nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    target: super::target::TargetArgs,
}

pub fn run(args: Args) -> Outcome {
    let nothing =
        json!({"services": [], "written": [], "removed": [], "unchanged": 0, "locks": []});
    args.gate.format.report(nothing, |results| build(&args, results))
}

/// `only`, or all outputs when that is empty.
pub fn chosen(only: &[Output]) -> Vec<Output> {
    let all = Output::value_variants().iter().copied();
    all.filter(|output| only.is_empty() || only.contains(output)).collect()
}

fn generate(project: &Checked, outputs: &[Output], out: &Path) -> Vec<File> {
    let origins = Origins::new(out);
    let files = project.specs.par_iter().flat_map(|loaded| {
        let (service, origin) = (project.service(loaded), origins.name(&loaded.path));
        outputs.par_iter().flat_map_iter(move |output| emit::files(*output, service, &origin))
    });
    files.collect()
}

fn build(args: &Args, results: &mut Results) -> Result<(), Failure> {
    let project = args.specs.read(&args.target, &mut results.findings)?;
    let are_sound = results.status() == Status::Fine;
    let stale = if args.gate.locked || args.check { StaleLock::Refuse } else { StaleLock::Rewrite };
    let reviews = args.gate.base.enforce(&project, stale, &mut results.findings)?;
    results.json["services"] = services_json(&reviews);
    // A check goes on past the gate, so that one run shows all that is out of date.
    if !are_sound || !args.check && results.status() != Status::Fine {
        return Ok(());
    }

    let out = args.out.clone().unwrap_or_else(|| project.settings.out());
    let outputs = chosen(&args.only);
    let files = generate(&project, &outputs, &out);
    let _guard = Guard::acquire(&out);
    let folders: Vec<&str> = outputs.iter().map(|output| output.folder()).collect();
    let mut changes = Changes::plan(&out, &folders, files)?;
    results.findings.append(&mut changes.conflicts);
    results.json["unchanged"] = json!(changes.unchanged);
    if args.check {
        let (findings, diff) = changes.drift()?;
        results.findings.extend(findings);
        results.text = match results.status() {
            Status::Fine => format!(
                "Up to date: {} in {}.\n",
                counted(changes.unchanged, "file"),
                out.display()
            ),
            _ => diff,
        };
        return Ok(());
    }
    if results.status() != Status::Fine {
        return Ok(());
    }

    let locks: Vec<(PathBuf, String)> = reviews
        .par_iter()
        .filter_map(|review| review.update(*review.loaded.spec.version))
        .collect();
    changes.apply(&locks)?;
    let names = |files: &[(PathBuf, String)]| -> Value {
        files.iter().map(|(path, _)| with_slashes(path)).collect()
    };
    results.json["written"] = names(&changes.write);
    results.json["removed"] = changes.remove.iter().map(|path| with_slashes(path)).collect();
    results.json["locks"] = names(&locks);
    results.text = format!(
        "Built {} in {}: {} written, {} unchanged, {} removed.\n",
        counted(project.specs.len(), "service"),
        out.display(),
        counted(changes.write.len(), "file"),
        changes.unchanged,
        changes.remove.len()
    );
    match &locks[..] {
        [] => {}
        [(only, _)] => results.text += &format!("Updated {}; commit it.\n", only.display()),
        _ => results.text += &format!("Updated {} locks; commit them.\n", locks.len()),
    }
    Ok(())
}
