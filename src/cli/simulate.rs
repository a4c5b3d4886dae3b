use super::project::{SpecArgs, checked};
use super::server::choice::ChoiceArgs;
use super::server::positive_duration;
use super::terminal::{print, print_json};
use super::{Format, Outcome, Status};
use crate::common::units::{Decimal, Duration, parse_decimal, parse_percent, to_f64};
use crate::measure::history::simulate::{Outage, Simulation};

const LONGEST: Duration = Duration::days(366);

/// Show what an outage would fire and when, and the budget that it would spend; needs no server
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    /// Events a second, or with a unit: 100, 30/m, 10/h
    #[arg(long, value_name = "RATE", value_parser = rate)]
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

fn rate(text: &str) -> Result<f64, String> {
    let (count, unit) = text.split_once('/').unwrap_or((text, "s"));
    let count = parse_decimal(count.trim()).map_err(|problem| problem.to_string())?;
    let per = Duration::parse(&format!("1{}", unit.trim())).ok();
    match per.filter(|_| unit.trim().starts_with(char::is_alphabetic)) {
        None => Err("write a number, or one with `/s`, `/m`, `/h` or `/d`".into()),
        Some(_) if count <= Decimal::ZERO => Err("it must be above 0".into()),
        Some(per) => Ok(to_f64(count) / per.as_secs_f64()),
    }
}

fn failing(text: &str) -> Result<Decimal, String> {
    match parse_percent(text).unwrap_or_else(|| parse_decimal(text)) {
        Ok(share) if (Decimal::ZERO..=Decimal::ONE).contains(&share) => Ok(share),
        Ok(_) => Err("write a percentage up to `100%`, or a fraction from 0 to 1".into()),
        Err(problem) => Err(problem.to_string()),
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    let duration = positive_duration(text)?.round_up_to(Duration::seconds(1));
    if duration > LONGEST { Err(format!("the limit is {LONGEST}")) } else { Ok(duration) }
}

pub fn run(args: Args) -> Outcome {
    let project = checked!(args.specs);
    let slos = args.choice.among(&project)?.into_iter().map(|(service, slo)| (service.spec, slo));
    let outage = Outage { rate: args.rate, failing: args.failing, duration: args.duration };
    let simulation = Simulation::new(slos, outage);
    match args.format {
        Format::Text => print(&simulation.text())?,
        Format::Json => print_json(&simulation.json())?,
    }
    Ok(Status::Fine)
}
