//! Implements `slocc backfill`, which computes the recorded series for a past period and writes
//! them as OpenMetrics.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::project::SpecArgs;
use super::project::choice::ChoiceArgs;
use super::server::period::PeriodArgs;
use super::server::progress::Progress;
use super::server::{EngineArgs, ServerArgs};
use super::terminal::{counted, note, print_json, show};
use super::{Format, Outcome, Status, usage};
use crate::diagnostic::Diagnostic;
use crate::history::backfill::{self, History};
use crate::history::queries::Queries;
use crate::history::{Period, codes, no_history};
use crate::host::clock::{now, whole_minute};
use crate::host::files::check_replaceable;
use crate::host::origin::with_slashes;
use crate::host::stream::deliver;
use crate::host::unwritable;
use crate::units::Duration;
use crate::units::time::format_instant;

/// What Prometheus may still hold only in memory.
const HEAD: Duration = Duration::hours(3);

/// Write the history of the recorded series as OpenMetrics, so that a new SLO starts with a full window
#[derive(clap::Args)]
#[command(after_help = "Without --to, the history ends three hours ago. Make blocks of it with:
  promtool tsdb create-blocks-from openmetrics --max-block-duration=24h FILE DIR")]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    choice: ChoiceArgs,
    #[command(flatten)]
    period: PeriodArgs,
    /// Where to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// How to print the result; `json` needs `--out`
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    server: ServerArgs,
}

/// The history that was written as OpenMetrics.
#[derive(Serialize, JsonSchema)]
pub struct BackfillResult {
    /// The start of the history, in RFC 3339.
    from: String,
    /// The end of the history, in RFC 3339.
    to: String,
    /// The path of the file, as the only item. It is empty when no SLO has history.
    written: Vec<String>,
    /// How many samples the file holds.
    samples: usize,
    /// The SLOs that have history in the period.
    slos: Vec<BackfilledSlo>,
}

/// An SLO whose history is in the file.
#[derive(Serialize, JsonSchema)]
struct BackfilledSlo {
    /// The service's name.
    service: String,
    /// The SLO's name.
    name: String,
}

pub fn run(args: Args) -> Outcome {
    let server = args.server.require()?;
    let file = args.out.as_deref().filter(|path| *path != Path::new("-"));
    if args.format == Format::Json && file.is_none() {
        let message = "the JSON and the history cannot share standard output";
        return Err(usage(message, "add `--out FILE`").into());
    }
    file.map(|path| check_replaceable(path, backfill::OPENING, "backfill")).transpose()?;
    let mut project = args.specs.load(&args.choice.services())?;
    args.engine.apply(&mut project.project);
    let chosen = args.choice.among(&project)?;
    let period = args.period.resolve(&chosen, HEAD)?;
    let mut contexts =
        Vec::from_iter(chosen.iter().filter_map(|(service, slo)| service.context(slo)));
    for composite in contexts.extract_if(.., |context| context.slo.sli.composite().is_some()) {
        let name = format!("{}/{}", *composite.service.spec.service, *composite.slo.name);
        note(&format!(
            "{name} has no history of its own. It reads its members', so backfill those."
        ));
    }

    let (mut slos, mut warnings) = (Vec::new(), Vec::new());
    let copies = server.copy_labels(&project.settings.ruler, period)?;
    let progress = Progress::new(contexts.len());
    for context in contexts {
        progress.begin(&context.service.spec.service, &context.slo.name);
        // Otherwise the history and the ruler's own samples would overlap at one end, and not meet
        // at the other.
        let lead = server.ruler_lead(&context, &[period.to, period.from, whole_minute(now())])?;
        let queries = Queries::of(&context, &copies).earlier(lead.unwrap_or_default());
        let fetched = period.starting_earlier(backfill::LEAD_IN);
        let groups = server.raw_rates(&queries, fetched, |done| progress.advance(done))?;
        match groups.values().any(|rates| rates.samples(period) > 0) {
            true => {
                slos.push(History { context, groups, meets_ruler: lead == Some(Duration::ZERO) })
            }
            false => warnings.push(no_history(&context, period)),
        }
    }
    drop(progress);
    if period.to > Period::ending(now(), HEAD).from {
        let message = format!("the history ends less than {HEAD} ago");
        let help = format!(
            "wait until {HEAD} after its end before you give the blocks to a running server"
        );
        warnings.push(Diagnostic::warning(&codes::RECENT_BACKFILL, message, help));
    }
    show(&warnings);
    let write = |mut out: &mut dyn Write| backfill::write(&mut out, &slos, period);
    let samples = match (!slos.is_empty()).then(|| deliver(file, write)).transpose() {
        Ok(samples) => samples,
        Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(Status::Fine),
        Err(error) => {
            return Err(unwritable(file.unwrap_or(Path::new("standard output")), error).into());
        }
    };
    match (args.format, samples) {
        (Format::Json, _) => print_json(&BackfillResult {
            from: format_instant(period.from),
            to: format_instant(period.to),
            written: Vec::from_iter(samples.and(file).map(with_slashes)),
            samples: samples.unwrap_or(0),
            slos: Vec::from_iter(slos.iter().map(|History { context, .. }| BackfilledSlo {
                service: context.service.spec.service.to_string(),
                name: context.slo.name.to_string(),
            })),
        })?,
        (Format::Text, None) => note("No SLO has history, so nothing was written."),
        (Format::Text, Some(samples)) => note(&format!(
            "Wrote {} of {}, {period}. Make blocks of them with:\n  promtool tsdb create-blocks-from openmetrics --max-block-duration=24h {} blocks",
            counted(samples, "sample"),
            counted(slos.len(), "SLO"),
            file.unwrap_or(Path::new("FILE")).display(),
        )),
    }
    Ok(Status::of_gate(samples.is_some()))
}
