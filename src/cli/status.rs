//! Implements `slocc status`, which shows where each SLO stands and gates a release on it.

use jiff::civil::Date;

use super::html::HtmlArgs;
use super::project::SpecArgs;
use super::project::choice::ChoiceArgs;
use super::server::ServerArgs;
use super::server::period::up_to_now;
use super::server::progress::Progress;
use super::terminal::{note, print, print_json, show};
use super::waiver::WaiverArgs;
use super::{Outcome, Status, usage};
use crate::history::status::dated::{month, quarter, week};
use crate::history::status::{self, Span, Standing, StatusResult};
use crate::host::clock::{instant, now, whole_minute};
use crate::host::prometheus::StatusReader;
use crate::host::{Failure, files};
use crate::model::Calendar;
use crate::project::choice::Chosen;
use crate::spec::input::values::label_name;
use crate::yaml::keyword::Keyword;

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
    #[command(flatten)]
    waivers: WaiverArgs,
    /// A month in each SLO's zone, in place of its window
    #[arg(long, value_name = "YYYY-MM", value_parser = month, group = "period")]
    month: Option<Date>,
    /// An ISO week, from Monday in each SLO's zone, in place of its window
    #[arg(long, value_name = "YYYY-Www", value_parser = week, group = "period")]
    week: Option<Date>,
    /// A quarter in each SLO's zone, in place of its window
    #[arg(long, value_name = "YYYY-Qn", value_parser = quarter, group = "period")]
    quarter: Option<Date>,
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

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// A report by owner, on a week, month or quarter
    #[value(alias = "md")]
    Markdown,
    /// That report, with one row for each SLO and group
    Csv,
}

pub fn run(args: Args) -> Outcome {
    let server = args.server.require()?;
    let page = args.html.path("status.html")?;
    let project = args.specs.load(&args.choice.services())?;
    let chosen = args.choice.among(&project)?;
    let waivers = args.waivers.among(&chosen, &args.by)?;
    let at = args.at.map(|at| up_to_now("--at", at));
    let span = args.span(whole_minute(at.unwrap_or_else(now)), &chosen)?;
    let with_review = page.is_some() || args.wants_report();

    let mut reader = StatusReader::new(&server, at, &args.by);
    let (mut groups, progress) = (Vec::new(), Progress::new(chosen.len()));
    for (service, slo) in &chosen {
        progress.begin(&service.spec.service, &slo.name);
        groups.extend(match service.context(slo) {
            Some(context) => reader.standings(&context, span, with_review)?,
            None => vec![Standing::blank(*service, slo, span)],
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
        waivers.iter().for_each(|waiver| waiver.apply(group));
    }

    let mut status = status::Status { span, groups };
    if page.is_some() {
        reader.plot(&mut status)?;
    }
    match args.format {
        Format::Text => print(&status.text())?,
        Format::Json => print_json(&StatusResult::of(&status))?,
        Format::Markdown => print(&status.markdown(&[]))?,
        Format::Csv => print(&status.csv(&[]))?,
    }
    if let Some(path) = page {
        files::write_all(&[(path, status.html().as_bytes())])?;
    }
    Ok(Status::of_gate(status.passes()))
}

impl Args {
    fn wants_report(&self) -> bool {
        matches!(self.format, Format::Markdown | Format::Csv)
    }

    fn span(&self, now: i64, chosen: &Chosen<'_>) -> Result<Span, Failure> {
        let flags = [
            (Calendar::Week, self.week),
            (Calendar::Month, self.month),
            (Calendar::Quarter, self.quarter),
        ];
        let dated = flags.into_iter().find_map(|(calendar, first)| Some((calendar, first?)));
        let span = Span { now, dated };
        match span.calendar().map(Keyword::word) {
            None if self.wants_report() => Err(usage(
                "this format is a report on a period",
                "add `--week`, `--month` or `--quarter`",
            )),
            Some(word) if !chosen.iter().any(|(_, slo)| span.has_begun(slo)) => Err(usage(
                format!("that {word} has not begun"),
                format!("check the year of `--{word}`"),
            )),
            _ => Ok(span),
        }
    }
}
