use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::html::HtmlArgs;
use super::project::choice::ChoiceArgs;
use super::project::{SpecArgs, checked};
use super::{Format, Outcome, Status, terminal, usage, values};
use crate::common::diagnostic::{Code, Diagnostic, Level, Problem, codes};
use crate::common::units::Duration;
use crate::host::{Failure, files, logs};
use crate::measure::requests::read::DateOrder;
use crate::measure::requests::report::{Brief, Report, to_json};
use crate::measure::requests::score::Given;
use crate::measure::requests::{self, Clock, Judge, Judged, Mapping, Options, assignment};
use crate::spec::{Measure, Resource, Spec};

const READING: &str = "Reading the requests";
const SCORING: &str = "Scoring";

/// Judge a request log or a load test by a spec, and score it. The exit code is the gate
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    /// CSV, JSON Lines or a `vllm bench serve` result, gzipped or not; `-` is standard input; may be repeated
    #[arg(long, value_name = "FILE", required = true)]
    requests: Vec<PathBuf>,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Fail the gate unless every SLO was judged
    #[arg(long)]
    strict: bool,
    /// Also give the figures for each value of these columns
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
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

    /// The value of a column that the file lacks; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, help_heading = READING)]
    set: Vec<(String, String)>,
    /// The column that stands for a name, and its unit, as in `ttft=first_byte:ms` or `ttft:ms`; may be repeated
    #[arg(long, value_name = "NAME=COLUMN[:UNIT]", value_parser = Mapping::parse, help_heading = READING)]
    column: Vec<Mapping>,
    /// Map a monotonic clock t to the wall time ALPHA + BETA × t; ALPHA is a date or Unix seconds
    #[arg(long, value_name = "ALPHA[,BETA]", value_parser = Clock::parse, help_heading = READING)]
    clock: Option<Clock>,
    /// How to read 01/02/2027
    #[arg(long, value_enum, value_name = "ORDER", help_heading = READING)]
    dates: Option<DateOrder>,
    /// How long the run took [default: from the first start to the last end]
    #[arg(long, value_name = "DURATION", value_parser = values::duration, help_heading = READING)]
    duration: Option<Duration>,
    /// Report malformed rows and go on without them
    #[arg(long, help_heading = READING)]
    skip_malformed: bool,

    /// Something measured elsewhere: accuracy, calibration, consistency, cost, or a total such as gpu_hour; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, help_heading = SCORING)]
    measure: Vec<(String, String)>,
    /// The same names and values as YAML or JSON
    #[arg(long, value_name = "FILE", help_heading = SCORING)]
    measures: Option<PathBuf>,
    /// Charge this many GPUs for the whole run
    #[arg(long, value_name = "N", value_parser = values::not_negative, help_heading = SCORING)]
    gpus: Option<f64>,
}

fn whole_seconds(text: &str) -> Result<Duration, Problem> {
    let length = Duration::parse(text)?;
    let is_whole = length > Duration::ZERO && length.is_multiple_of(Duration::seconds(1));
    is_whole
        .then_some(length)
        .ok_or_else(|| Problem::new("this is not whole seconds", "write `1s` or more"))
}

fn error(code: &'static Code, problem: Problem) -> Diagnostic {
    Diagnostic::error(code, problem.message, problem.help)
}

fn warning(code: &'static Code, problem: Problem) -> Diagnostic {
    Diagnostic { level: Level::Warning, ..error(code, problem) }
}

pub fn run(args: Args) -> Outcome {
    let project = checked!(args.specs);
    let (loaded, only) = args.choice.in_one_service(&project)?;
    let page = args.html.path(args.out.as_deref().unwrap_or(Path::new("")).join("report.html"))?;
    let Some(given) = args.given()? else { return Ok(Status::Trouble) };
    let options = Options {
        constants: args.set.clone(),
        mappings: args.column.clone(),
        only,
        by: args.by.clone(),
        step: args.step_for(&loaded.spec),
        clock: args.clock,
        date_order: args.dates,
        skips_malformed: args.skip_malformed,
    };
    let Some(mut judged) = args.judge(Judge::new(&loaded.spec, &options))? else {
        return Ok(Status::Trouble);
    };
    judged.stated_duration = args.duration.map(Duration::as_secs_f64).or(judged.stated_duration);
    let brief = Brief {
        fingerprint: &loaded.fingerprint,
        files: args.requests.iter().map(|path| logs::name_of(path)).collect(),
        by: &args.by,
        window: args.window,
        given: &given,
        is_strict: args.strict,
    };
    let (report, missing) = Report::new(&judged, brief);
    let warnings = judged.warnings.iter().cloned().chain(args.lengthened(&report));
    let warnings = warnings.chain(args.unused(&loaded.spec));
    let mut findings: Vec<_> =
        warnings.map(|problem| warning(&requests::NOT_JUDGED, problem)).collect();
    findings
        .extend(missing.iter().map(|problem| error(&requests::MISSING_MEASURE, problem.clone())));
    terminal::show(&findings);
    // Even with a term missing, so that no earlier run's passing report is left in their place.
    args.write(&report, page)?;
    terminal::print(&match args.format {
        Format::Json => to_json(&report),
        Format::Text => report.text(args.step.or(args.window).is_some()),
    })?;
    Ok(match report.gate.passed {
        _ if !missing.is_empty() => Status::Trouble,
        true => Status::Fine,
        false => Status::Findings,
    })
}

impl Args {
    /// `None` once the file's errors have been shown.
    fn given(&self) -> Result<Option<Given>, Failure> {
        let mut given = Given { gpus: self.gpus, ..Given::default() };
        if let Some(path) = &self.measures {
            let findings = logs::read_measures(path, &mut given)?;
            terminal::show(&findings);
            if findings.iter().any(Diagnostic::is_error) {
                return Ok(None);
            }
        }
        for (name, value) in &self.measure {
            given.set(name, value).map_err(|problem| error(&codes::USAGE, problem))?;
        }
        Ok(Some(given))
    }

    /// `None` once malformed rows have been shown as errors.
    fn judge<'a>(&self, mut judge: Judge<'a, '_>) -> Result<Option<Judged<'a>>, Failure> {
        for (index, path) in self.requests.iter().enumerate() {
            let name = logs::name_of(path);
            if self.requests[..index].contains(path) {
                return Err(usage(
                    format!("{name} is given twice"),
                    "its requests would count twice",
                ));
            }
            let (reader, length) = logs::open(path)?;
            let progress = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
            let style = ProgressStyle::with_template("Reading requests: {bytes} {wide_bar}");
            progress.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            let read = judge.read(progress.wrap_read(reader));
            progress.finish_and_clear();

            let finding = if self.skip_malformed { warning } else { error };
            let mut findings = Vec::new();
            for fault in judge.faults.drain(..) {
                let Problem { message, help } = fault.into();
                let or_skip = if self.skip_malformed {
                    ""
                } else {
                    "; `--skip-malformed` leaves such rows out"
                };
                let problem = Problem::new(format!("{name}, {message}"), help + or_skip);
                findings.push(finding(&requests::MALFORMED_ROW, problem));
            }
            findings.extend(read.err().map(|Problem { message, help }| {
                Diagnostic::error(&requests::REQUEST_LOG, format!("{name}: {message}"), help)
            }));
            terminal::show(&findings);
            if findings.iter().any(Diagnostic::is_error) {
                return Ok(None);
            }
        }
        Ok(Some(judge.finish()))
    }

    /// `--window` alone is not stretched to fit a step that nobody asked for.
    fn step_for(&self, spec: &Spec) -> Option<Duration> {
        let usual = spec.score.as_ref().map(|score| score.aggregator.clone()).unwrap_or_default();
        self.step.or(self.window.filter(|window| !window.is_multiple_of(usual.step)))
    }

    /// Flags that the spec has no use for. A file of measures may serve several specs.
    fn unused(&self, spec: &Spec) -> Vec<Problem> {
        let model = spec.score.as_ref().and_then(|score| score.cost.as_ref());
        let is_priced = |resource| model.is_some_and(|model| model.prices.contains_key(&resource));
        let is_used = |name: &str| {
            let mut one = Given::default();
            let is_term = |measure: &Measure| {
                spec.score.as_ref().is_some_and(|score| score.terms.contains_key(measure))
                    || (*measure == Measure::Cost && model.is_some())
            };
            one.set(name, "0").is_ok()
                && one.measures.keys().all(is_term)
                && one.usage.keys().all(|resource| is_priced(*resource))
        };
        let measures = self.measure.iter().filter(|(name, _)| !is_used(name));
        (measures.map(|(name, _)| format!("--measure {name}")))
            .chain(self.gpus.filter(|_| !is_priced(Resource::Gpu)).map(|_| "--gpus".into()))
            .map(|flag| {
                Problem::new(
                    format!("`{flag}` changes nothing: the spec has no such score term or price"),
                    "add one under `score`, or remove the flag",
                )
            })
            .collect()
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
