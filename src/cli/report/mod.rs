//! Implements `slocc report`, which judges request logs and load tests by a spec.

mod reading;
mod scoring;

use std::path::{Path, PathBuf};

use reading::ReadingArgs;
use scoring::ScoringArgs;

use super::html::HtmlArgs;
use super::project::SpecArgs;
use super::project::choice::ChoiceArgs;
use super::{Format, Outcome, Status, terminal, usage, values};
use crate::diagnostic::{Diagnostic, Problem};
use crate::host::{Failure, files, logs};
use crate::model::Spec;
use crate::requests::report::{Brief, Report};
use crate::requests::{self, Bands, Judge, Options};
use crate::units::{Duration, to_f64};

/// Judge a request log or a load test by a spec, and score it. The exit code is the gate
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    /// CSV, JSON Lines or a load-test tool's result, gzipped or not; `-` is standard input; may be repeated
    #[arg(long, value_name = "FILE", required = true)]
    requests: Vec<PathBuf>,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Fail the gate unless every SLO was judged
    #[arg(long)]
    strict: bool,
    /// Also give the figures for each value of these columns, or for bands of a length, as in `input_tokens:512,2048`
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// Count the rows that share this column's value as one request, timed from its first attempt
    #[arg(long, value_name = "COLUMN")]
    request_id: Option<String>,
    /// Fail the gate unless at least this share of the windows meets every SLO
    #[arg(long, value_name = "SHARE", value_parser = share_of_all)]
    min_windows: Option<f64>,
    /// How far apart windows are [default: the ScoreSpec's, or 1m; the window if that does not divide it]
    #[arg(long, value_name = "DURATION", value_parser = whole_seconds)]
    step: Option<Duration>,
    /// How long each window is [default: one step]
    #[arg(long, value_name = "DURATION", value_parser = whole_seconds)]
    window: Option<Duration>,
    /// Write SLIReport.json, ScoreReport.json and SLOReport.json here
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    html: HtmlArgs,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    reading: ReadingArgs,
    #[command(flatten)]
    scoring: ScoringArgs,
}

fn whole_seconds(text: &str) -> Result<Duration, Problem> {
    let length = Duration::parse(text)?;
    let is_whole = length > Duration::ZERO && length.is_multiple_of(Duration::seconds(1));
    is_whole
        .then_some(length)
        .ok_or_else(|| Problem::new("this is not whole seconds", "write `1s` or more"))
}

fn share_of_all(text: &str) -> Result<f64, Problem> {
    Some(to_f64(values::share(text)?))
        .filter(|share| *share <= 1.0)
        .ok_or_else(|| Problem::new("this is over 100%", "write a share such as `95%`"))
}

pub fn run(args: Args) -> Outcome {
    let project = args.specs.load(&args.choice.services())?;
    let (loaded, only) = args.choice.in_one_service(&project)?;
    let page = args.html.path(args.out.as_deref().unwrap_or(Path::new("")).join("report.html"))?;
    let Some(given) = args.scoring.given()? else { return Ok(Status::Trouble) };
    let (by, bands) = Bands::parse_all(&args.by).map_err(|it| usage(it.message, it.help))?;
    let (step, request_id) = (args.step_for(&loaded.spec), args.request_id.clone());
    let options = Options { only, by, bands, request_id, step, ..args.reading.options() };
    let judge = Judge::new(&loaded.spec, &options);
    let Some(judged) = args.reading.judge(&args.requests, judge)? else {
        return Ok(Status::Trouble);
    };
    let brief = Brief {
        fingerprint: &loaded.fingerprint,
        files: args.requests.iter().map(|path| logs::name_of(path)).collect(),
        by: &options.by,
        min_windows: args.min_windows,
        window: args.window,
        given: &given,
        is_strict: args.strict,
    };
    let (report, missing) = Report::new(&judged, brief);
    let warnings = judged.warnings.iter().cloned().chain(args.lengthened(&report));
    let warnings = warnings.chain(args.scoring.unused(&loaded.spec));
    let mut findings: Vec<_> = warnings
        .map(|problem| Diagnostic::warning(&requests::NOT_JUDGED, problem.message, problem.help))
        .collect();
    findings.extend(missing.iter().map(|problem| {
        Diagnostic::error(&requests::MISSING_MEASURE, &problem.message, &problem.help)
    }));
    terminal::show(&findings);
    // Even with a term missing, so that no earlier run's passing report is left in their place.
    args.write(&report, page)?;
    match args.format {
        Format::Json => terminal::print_json(&report)?,
        Format::Text => {
            let shows_windows = args.step.or(args.window).is_some() || args.min_windows.is_some();
            terminal::print(&report.text(shows_windows))?
        }
    }
    Ok(match report.gate.passed {
        _ if !missing.is_empty() => Status::Trouble,
        true => Status::Fine,
        false => Status::Findings,
    })
}

impl Args {
    /// `--window` alone is not stretched to fit a step that nobody asked for.
    fn step_for(&self, spec: &Spec) -> Option<Duration> {
        let usual = spec.score.as_ref().map(|score| score.aggregator.clone()).unwrap_or_default();
        self.step.or(self.window.filter(|window| !window.is_multiple_of(usual.step)))
    }

    /// Says so if the step or the window is not the one that was asked for.
    fn lengthened(&self, report: &Report) -> Option<Problem> {
        let (step, window) = (report.run.step_seconds, report.run.window_seconds);
        let differs =
            |asked: Option<Duration>, used| asked.is_some_and(|asked| asked.as_secs_f64() != used);
        (differs(self.step, step) || differs(self.window, window)).then(|| {
            Problem::new(
                format!(
                    "the step is {step} s and the window {window} s, which is longer than was asked"
                ),
                "a window is a whole number of steps, and a report has at most 1,500 steps",
            )
        })
    }

    fn write(&self, report: &Report, page: Option<PathBuf>) -> Result<(), Failure> {
        let in_folder =
            |folder: &PathBuf| report.files().map(|(name, text)| (folder.join(name), text));
        let mut outputs: Vec<(PathBuf, String)> = self.out.iter().flat_map(in_folder).collect();
        outputs.extend(page.map(|path| (path, report.html())));
        files::write_all(
            &outputs.iter().map(|(path, text)| (path.clone(), text.as_bytes())).collect::<Vec<_>>(),
        )?;
        outputs.iter().for_each(|(path, _)| terminal::note(&format!("Wrote {}", path.display())));
        Ok(())
    }
}
