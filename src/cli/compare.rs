//! Implements `slocc compare`, which judges a candidate's report against a baseline's.

use std::path::{Path, PathBuf};

use super::{Format, Outcome, Status, terminal, values};
use crate::diagnostic::{Diagnostic, Problem, codes};
use crate::host::{Failure, logs};
use crate::requests::compare::{Allowance, Limits, Side, compare};
use crate::requests::report::Rollback;
use crate::units::to_f64;

/// Set two reports side by side: a baseline and a canary, or a load test and a backtest
#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 pass; 1 fail, or too few events to tell; 2 a report could not be read."
)]
pub struct Args {
    /// A folder from `report --out`, one of its JSON files, or the JSON of `report` or `backtest`
    baseline: PathBuf,
    /// The same for what is being judged
    candidate: PathBuf,
    /// The share of its error budget that the candidate may use [default: the ScoreSpec's, or 100%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_budget_used: Option<f64>,
    /// The candidate's highest p99 / p50 [default: the ScoreSpec's]
    #[arg(long, value_name = "N", value_parser = values::not_negative)]
    max_tail_amplification: Option<f64>,
    /// How much slower its p50, p95 and p99 may be, as a share or a time
    #[arg(long, value_name = "SHARE|DURATION", value_parser = Allowance::parse, default_value = "20%")]
    latency_allowance: Allowance,
    /// Without percentiles, how far a latency SLO's share of bad events may rise [default: its error budget]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    late_share_allowance: Option<f64>,
    /// Take this many events to be enough [default: what each limit needs]
    #[arg(long, value_name = "N")]
    min_events: Option<u64>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn share(text: &str) -> Result<f64, Problem> {
    values::share(text).map(to_f64)
}

fn read(path: &Path) -> Result<Side, Failure> {
    let (path, text) = logs::read_report(path)?;
    Side::parse(&text).map_err(|Problem { message, help }| {
        Box::new(Diagnostic::error(
            &codes::UNREADABLE,
            format!("{}: {message}", logs::name_of(&path)),
            help,
        ))
    })
}

pub fn run(args: Args) -> Outcome {
    let limits = Limits {
        rollback: Rollback {
            budget_used: args.max_budget_used,
            tail_amplification: args.max_tail_amplification,
        },
        latency: args.latency_allowance,
        late_share: args.late_share_allowance,
        min_events: args.min_events,
    };
    let comparison = compare(&read(&args.baseline)?, &read(&args.candidate)?, &limits);
    match args.format {
        Format::Json => terminal::print_json(&comparison)?,
        Format::Text => terminal::print(&comparison.text())?,
    }
    Ok(Status::of_gate(comparison.passed))
}
