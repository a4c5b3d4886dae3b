//! Implements `slocc build`, which compiles the specs and writes the generated files.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::project::findings;
use super::project::gate::{GateArgs, StaleLock, remove_superseded};
use super::project::result::ReviewedSpec;
use super::project::{Checked, SpecArgs};
use super::terminal::{counted, note};
use super::{Outcome, Status, editor};
use crate::emit::{self, Output};
use crate::host::Failure;
use crate::host::files::{Staged, Staging};
use crate::host::lock::Review;
use crate::host::origin::{Origins, with_slashes};
use crate::host::output::drift::Drift;
use crate::host::output::{Changes, Guard};
use crate::yaml::keyword::Keyword;

/// Compile specs to rules, dashboards, queries, documents and tests, and update their locks
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    /// The folder to write into [default: as in slocc.yaml, or generated]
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

/// What a build found and wrote. The result has the same keys when the command fails. After a
/// failure, and with `--check`, the lists of paths are empty.
#[derive(Default, Serialize, JsonSchema)]
pub struct BuildResult {
    /// The specs that compiled. It is empty if the command stopped before it compared versions.
    services: Vec<ReviewedSpec>,
    /// The paths of the generated files that are new or have changed.
    written: Vec<String>,
    /// The paths of the generated files that were removed, because no spec gives them any more.
    removed: Vec<String>,
    /// How many generated files were already up to date.
    unchanged: usize,
    /// The paths of the locks that were written.
    locks: Vec<String>,
    /// The paths of the schema files that were written for editors.
    schemas: Vec<String>,
}

type Results = findings::Results<BuildResult>;

pub fn run(args: Args) -> Outcome {
    args.gate.format.report(|results| build(&args, results))
}

/// `only`, or all outputs when that is empty.
pub fn chosen(only: &[Output]) -> Vec<Output> {
    let all = Output::ALL.iter().copied();
    all.filter(|output| only.is_empty() || only.contains(output)).collect()
}

/// One build's specs and outputs.
struct Job<'a> {
    project: &'a Checked,
    outputs: Vec<Output>,
    out: PathBuf,
}

fn build(args: &Args, results: &mut Results) -> Result<(), Failure> {
    let project = args.specs.read(&args.target, &mut results.findings)?;
    let are_sound = results.status() == Status::Fine;
    let stale = if args.gate.locked || args.check { StaleLock::Refuse } else { StaleLock::Rewrite };
    let reviews = args.gate.base.enforce(&project, stale, &mut results.findings)?;
    results.json.services = reviews.iter().map(ReviewedSpec::of).collect();
    // A check goes on past the gate, so that one run shows all that is out of date.
    if !are_sound || !args.check && results.status() != Status::Fine {
        return Ok(());
    }

    let out = args.out.clone().unwrap_or_else(|| project.settings.out());
    let job = Job { project: &project, outputs: chosen(&args.only), out };
    if args.check { job.check(results) } else { job.write(&reviews, results) }
}

impl Job<'_> {
    fn guard(&self) -> Guard {
        let waiting = format!("Waiting for another build of {}.", self.out.display());
        Guard::acquire(&self.out, || note(&waiting))
    }

    fn plan<T: Send>(
        &self,
        results: &mut Results,
        keep: impl Fn(&Path, &str) -> Result<T, Failure> + Sync,
    ) -> Result<Changes<T>, Failure> {
        let origins = Origins::new(&self.out);
        let files = self.project.specs.par_iter().flat_map_iter(|loaded| {
            emit::files(&self.outputs, self.project.service(loaded), &origins.name(&loaded.path))
        });
        let files = files.chain(emit::shared_files(&self.outputs, &self.project.settings.ruler));
        let mut changes = Changes::plan(&self.out, &self.outputs, files, keep)?;
        results.findings.append(&mut changes.conflicts);
        results.json.unchanged = changes.unchanged;
        Ok(changes)
    }

    fn check(&self, results: &mut Results) -> Result<(), Failure> {
        let _guard = self.guard();
        let changes = self.plan(results, Drift::of)?;
        let unchanged = counted(changes.unchanged, "file");
        let (findings, diff) = changes.drift()?;
        results.findings.extend(findings);
        results.text = match results.status() {
            Status::Fine => format!("Up to date: {unchanged} in {}.\n", self.out.display()),
            _ => diff,
        };
        Ok(())
    }

    fn write(&self, reviews: &[Review<'_>], results: &mut Results) -> Result<(), Failure> {
        let staging = Staging::default();
        staging.create_folder(&self.out)?;
        let guard = self.guard();
        guard.sweep(&self.out);
        let changes = self.plan(results, |path, text| staging.stage(path, text.as_bytes()))?;
        if results.status() != Status::Fine {
            return Ok(());
        }

        let updates = reviews.par_iter().filter_map(|at| at.update(*at.loaded.spec.version));
        let (locks, texts): (Vec<PathBuf>, Vec<String>) = updates.unzip();
        let more: Vec<_> = locks.iter().cloned().zip(texts.iter().map(String::as_bytes)).collect();
        let (written, staged): (Vec<PathBuf>, Vec<Staged>) = changes.write.into_iter().unzip();
        staging.commit(&changes.remove, staged, &more)?;
        remove_superseded(reviews)?;

        let names = |paths: &[PathBuf]| paths.iter().map(|path| with_slashes(path)).collect();
        results.json.written = names(&written);
        results.json.removed = names(&changes.remove);
        results.json.locks = names(&locks);
        results.text = format!(
            "Built {} in {}: {} written, {} unchanged, {} removed.\n",
            counted(self.project.specs.len(), "service"),
            self.out.display(),
            counted(written.len(), "file"),
            changes.unchanged,
            changes.remove.len()
        );
        results
            .text
            .extend(changes.remove.iter().map(|path| format!("Removed {}.\n", path.display())));
        match &locks[..] {
            [] => {}
            [only] => results.text += &format!("Updated {}; commit it.\n", only.display()),
            _ => results.text += &format!("Updated {} locks; commit them.\n", locks.len()),
        }
        let schemas = editor::refresh(&self.project.specs, !locks.is_empty());
        results.text += &schemas.as_text();
        results.json.schemas = schemas.0;
        Ok(())
    }
}
