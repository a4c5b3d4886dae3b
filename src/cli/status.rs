//! Implements `slocc status`, which shows where each SLO stands and gates a release on it.

use jiff::civil::{Date, ISOWeekDate, Weekday};

use super::html::HtmlArgs;
use super::project::SpecArgs;
use super::project::choice::{ChoiceArgs, Chosen, named};
use super::server::ServerArgs;
use super::server::period::{instant, now, up_to_now, whole_minute};
use super::server::progress::Progress;
use super::terminal::{note, print, print_json, show};
use super::{Format, Outcome, Status, usage};
use crate::diagnostic::quoted;
use crate::history::Period;
use crate::history::status::{self, Calendar, Span, Standing, StatusResult};
use crate::host::prometheus::StatusReader;
use crate::host::{Failure, files};
use crate::spec::input::values::label_name;
use crate::units::time::{DAY, parse_instant};

/// Show where each SLO stands; exit 1 at a blocking policy step or without data, to gate a deploy
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Give each value of this label of the store its own row, as in `--by cluster`; may be repeated
    #[arg(long, value_name = "LABEL", value_delimiter = ',', value_parser = label_name)]
    by: Vec<String>,
    /// Let this SLO pass the gate, as NAME or SERVICE/NAME; may be repeated
    #[arg(long, value_name = "SLO", value_delimiter = ',', requires = "reason")]
    waive: Vec<String>,
    /// Why it is waived; shown in the result
    #[arg(long, value_name = "TEXT", requires = "waive")]
    reason: Option<String>,
    /// A calendar month in UTC, with the SLA's credit, in place of the rolling window
    #[arg(long, value_name = "YYYY-MM", value_parser = month)]
    month: Option<Period>,
    /// An ISO week, from Monday in UTC, in place of the rolling window
    #[arg(long, value_name = "YYYY-Www", value_parser = week, conflicts_with = "month")]
    week: Option<Period>,
    /// As of this time [default: now]
    #[arg(long, value_name = "TIME", value_parser = instant)]
    at: Option<i64>,
    #[command(flatten)]
    html: HtmlArgs,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    server: ServerArgs,
}

fn month(text: &str) -> Result<Period, &'static str> {
    let first_day = format!("{text}-01");
    let period = || {
        let days = first_day.parse::<Date>().ok()?.days_in_month();
        let from = parse_instant(&first_day).ok()?;
        Some(Period { from, to: from + i64::from(days) * DAY })
    };
    period().ok_or("write a year and a month, such as `2026-11`")
}

fn week(text: &str) -> Result<Period, &'static str> {
    let period = || {
        let (year, week) = text.split_once("-W").or(text.split_once("-w"))?;
        let monday = ISOWeekDate::new(year.parse().ok()?, week.parse().ok()?, Weekday::Monday);
        let from = parse_instant(&monday.ok()?.date().to_string()).ok()?;
        Some(Period { from, to: from + 7 * DAY })
    };
    period().ok_or("write a year and its ISO week, such as `2026-W45`")
}

pub fn run(args: Args) -> Outcome {
    let server = args.server.require()?;
    let page = args.html.path("status.html")?;
    let project = args.specs.load(&args.choice.services())?;
    let chosen = args.choice.among(&project)?;
    let waived = args.waived(&chosen)?;
    let at = args.at.map(|at| up_to_now("--at", at));
    let time = whole_minute(at.unwrap_or_else(now));
    let month = args.month.map(|month| (Calendar::Month, month));
    let span = match month.or(args.week.map(|week| (Calendar::Week, week))) {
        Some((calendar, period)) if period.from >= time => {
            let word = calendar.word();
            let help = format!("check the year of `--{word}`");
            return Err(usage(format!("that {word} has not begun"), &help).into());
        }
        Some((calendar, period)) => Span::Calendar(calendar, period, time),
        None => Span::Window(time),
    };

    let mut reader = StatusReader::new(&server, at, &args.by);
    let (mut groups, progress) = (Vec::new(), Progress::new(chosen.len()));
    for (service, slo) in &chosen {
        progress.begin(&service.spec.service, &slo.name);
        groups.extend(match service.context(slo) {
            Some(context) => reader.standings(&context, span, page.is_some())?,
            None => vec![Standing::blank(*service, slo)],
        });
        progress.advance(1.0);
    }
    drop(progress);
    show(&reader.warnings);
    let is_absent =
        |label: &&String| groups.iter().all(|it| !it.figures.labels.contains_key(*label));
    for label in args.by.iter().filter(is_absent) {
        note(&format!("No recorded series has the label `{label}`, so `--by` splits nothing."));
    }
    for group in &mut groups {
        if waived.iter().any(|(service, slo)| group.is_of(service.spec, slo)) {
            group.waiver.clone_from(&args.reason);
        }
    }

    let status = status::Status { span, groups };
    match args.format {
        Format::Text => print(&status.text())?,
        Format::Json => print_json(&StatusResult::of(&status))?,
    }
    if let Some(path) = page {
        files::write_all(&[(path, status.html().as_bytes())])?;
    }
    Ok(Status::of_gate(status.passes()))
}

impl Args {
    fn waived<'a>(&self, chosen: &Chosen<'a>) -> Result<Chosen<'a>, Failure> {
        if self.reason.as_ref().is_some_and(|reason| reason.trim().is_empty()) {
            return Err(usage("`--reason` is empty", "say why the release must go ahead"));
        }
        let one = |name: &String| match named(chosen, name)?[..] {
            [only] => Ok(only),
            _ => Err(usage(
                format!("several services have an SLO {}", quoted(name)),
                "write it as SERVICE/NAME",
            )),
        };
        self.waive.iter().map(one).collect()
    }
}
