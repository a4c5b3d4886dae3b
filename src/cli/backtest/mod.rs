//! Implements `slocc backtest`, which shows the budget and the alerts that a past period would have
//! given.

mod evidence;

pub use evidence::EvidenceArgs;

use super::html::HtmlArgs;
use super::project::SpecArgs;
use super::project::choice::ChoiceArgs;
use super::server::EngineArgs;
use super::target::TargetArgs;
use super::terminal::{print, print_json, show};
use super::{Format, Outcome, Status};
use crate::history::backtest::{BacktestResult, Replayed};
use crate::host::files;
use crate::project::Project;
use crate::project::choice::every_slo;

/// Replay SLOs on a server's raw history: their figures, and when they would have alerted
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Also replay the specs of this git reference, and compare
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    #[command(flatten)]
    html: HtmlArgs,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    evidence: EvidenceArgs,
}

pub fn run(args: Args) -> Outcome {
    let server = args.evidence.server.require()?;
    let page = args.html.path("backtest.html")?;
    let mut project = args.specs.load(&args.choice.services())?;
    args.engine.apply(&mut project.project);
    let chosen = args.choice.among(&project)?;
    let period = args.evidence.period(&chosen)?;
    let incidents = args.evidence.incidents(period)?;
    show(&evidence::unmatched(incidents.as_deref().unwrap_or_default(), &every_slo(&project)));
    let mut old =
        args.base.as_deref().map(|base| project.at(base, &TargetArgs::default())).transpose()?;
    old.iter_mut().for_each(|old| args.engine.apply(old));
    let old = old.as_ref().map(Project::services);

    let (mut backtest, comparisons) =
        evidence::run(&server, &chosen, old.as_deref(), period, incidents)?;
    backtest.base = args.base.map(|reference| (reference, comparisons));
    match args.format {
        Format::Text => print(&backtest.text())?,
        Format::Json => print_json(&BacktestResult::of(&backtest))?,
    }
    if let Some(path) = page {
        files::write_all(&[(path, backtest.html().as_bytes())])?;
    }
    Ok(if backtest.groups.iter().any(Replayed::has_data) { Status::Fine } else { Status::Findings })
}
