//! Parses the command line and runs a command. Each command has a file with its arguments and a
//! `run` function.

mod audit;
mod backfill;
mod backtest;
mod build;
mod bump;
mod choices;
mod compare;
mod completions;
mod diff;
mod editor;
mod explain;
mod export;
mod fingerprint;
mod html;
mod import;
mod init;
mod man;
mod metrics;
mod plan;
mod presets;
mod project;
mod report;
mod schema;
mod serve;
mod server;
mod simulate;
pub mod snippet;
mod status;
mod target;
mod terminal;
mod validate;
mod values;
mod waiver;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};

use crate::diagnostic::{Diagnostic, codes};
use crate::host::Failure;

/// Expression trees are walked by recursion, within stated limits that need more than the default.
pub const STACK_BYTES: usize = 32 << 20;

/// Compiles versioned SLO specs to Prometheus rules, alerts, queries and Grafana dashboards.
#[derive(Parser)]
#[command(
    name = "slocc",
    version = env!("BUILT_VERSION"),
    after_help = "Exit codes: 0 fine; 1 findings, or a gate failed; 2 wrong usage, or something could not be read or reached."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Validate(validate::Args),
    Build(build::Args),
    Fingerprint(fingerprint::Args),
    Diff(diff::Args),
    Bump(bump::Args),
    Explain(explain::Args),
    Presets(presets::Args),
    Import(import::Args),
    Export(export::Args),
    Status(status::Args),
    Serve(serve::Args),
    Backtest(backtest::Args),
    Backfill(backfill::Args),
    Simulate(simulate::Args),
    Report(report::Args),
    Compare(compare::Args),
    Plan(plan::Args),
    Audit(audit::Args),
    Schema(schema::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Init(args) => init::run(args),
            Self::Validate(args) => validate::run(args),
            Self::Build(args) => build::run(args),
            Self::Fingerprint(args) => fingerprint::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Bump(args) => bump::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Presets(args) => presets::run(args),
            Self::Import(args) => import::run(args),
            Self::Export(args) => export::run(args),
            Self::Status(args) => status::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Backtest(args) => backtest::run(args),
            Self::Backfill(args) => backfill::run(args),
            Self::Simulate(args) => simulate::run(args),
            Self::Report(args) => report::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Plan(args) => plan::run(args),
            Self::Audit(args) => audit::run(args),
            Self::Schema(args) => schema::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine = 0,
    Findings = 1,
    Trouble = 2,
}

impl Status {
    fn of_gate(passed: bool) -> Self {
        if passed { Self::Fine } else { Self::Findings }
    }

    fn of(diagnostics: &[Diagnostic]) -> Self {
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        errors
            .map(
                |error| {
                    if *error.code == codes::UNREADABLE { Self::Trouble } else { Self::Findings }
                },
            )
            .max()
            .unwrap_or(Self::Fine)
    }
}

/// Why a command ended early. Either is shown to the user.
enum Stop {
    /// It could not do its work at all, and exits with [`Status::Trouble`].
    Failure(Failure),
    /// Its input has errors.
    Findings(Vec<Diagnostic>),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failure(failure)
    }
}

impl From<Diagnostic> for Stop {
    fn from(failure: Diagnostic) -> Self {
        Self::Failure(Box::new(failure))
    }
}

impl From<Vec<Diagnostic>> for Stop {
    fn from(findings: Vec<Diagnostic>) -> Self {
        Self::Findings(findings)
    }
}

type Outcome = Result<Status, Stop>;

fn usage(message: impl Into<String>, help: impl Into<String>) -> Failure {
    Box::new(Diagnostic::error(&codes::USAGE, message, help))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

/// Runs the `slocc` command line, whose first argument is the program's name, and returns its exit code.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let command = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command,
        Err(error) => {
            // Nobody is listening if this fails.
            let _ = error.print();
            return ExitCode::from(
                if error.use_stderr() { Status::Trouble } else { Status::Fine } as u8
            );
        }
    };
    let outcome = match rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build() {
        Ok(pool) => pool.install(|| command.run()),
        Err(_) => command.run(),
    };
    let status = match outcome {
        Ok(status) => status,
        Err(Stop::Failure(failure)) => {
            terminal::show(&[*failure]);
            Status::Trouble
        }
        Err(Stop::Findings(findings)) => {
            terminal::show(&findings);
            Status::of(&findings)
        }
    };
    ExitCode::from(status as u8)
}
