//! Implements `slocc simulate`, which shows what a made-up outage would cost and when it would
//! alert.

use super::project::SpecArgs;
use super::project::choice::ChoiceArgs;
use super::terminal::{print, print_json};
use super::{Format, Outcome, Status, values};
use crate::diagnostic::Problem;
use crate::history::simulate::{Outage, SimulateResult, Simulation};
use crate::units::{Decimal, Duration};

const LONGEST: Duration = Duration::days(366);

/// Show what an outage would fire and when, and the budget that it would spend; needs no server
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    /// Events a second, or with a unit: 100, 30/m, 10/h
    #[arg(long, value_name = "RATE", value_parser = values::rate)]
    rate: f64,
    /// The share of events that is bad: 10%, or 0.1
    #[arg(long, value_name = "SHARE", value_parser = failing)]
    failing: Decimal,
    /// How long the outage lasts, such as 30m
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    duration: Duration,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn failing(text: &str) -> Result<Decimal, Problem> {
    let problem = || Problem::new("more than all cannot fail", "write a percentage up to `100%`");
    Some(values::share(text)?).filter(|share| *share <= Decimal::ONE).ok_or_else(problem)
}

fn duration(text: &str) -> Result<Duration, Problem> {
    let length = values::duration(text)?.round_up_to(Duration::seconds(1));
    let problem = || Problem::new("it is too long", format!("the limit is {LONGEST}"));
    Some(length).filter(|length| *length <= LONGEST).ok_or_else(problem)
}

pub fn run(args: Args) -> Outcome {
    let project = args.specs.load(&args.choice.services())?;
    let slos = args.choice.among(&project)?.into_iter();
    let outage = Outage { rate: args.rate, failing: args.failing, duration: args.duration };
    let simulation = Simulation::new(slos, outage);
    match args.format {
        Format::Text => print(&simulation.text())?,
        Format::Json => print_json(&SimulateResult::of(&simulation))?,
    }
    Ok(Status::Fine)
}
