//! Declares the flags that say how a file of requests is read.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::{terminal, usage, values};
use crate::diagnostic::{Diagnostic, Problem};
use crate::host::{Failure, logs};
use crate::requests::read::DateOrder;
use crate::requests::{self, Clock, Judge, Judged, Mapping, Options, assignment};
use crate::units::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the requests")]
pub struct ReadingArgs {
    /// The value of a column that the file lacks; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// The column that stands for a name, and its unit, as in `ttft=first_byte:ms` or `ttft:ms`; may be repeated
    #[arg(long, value_name = "NAME=COLUMN[:UNIT]", value_parser = Mapping::parse)]
    column: Vec<Mapping>,
    /// Map a monotonic clock t to the wall time ALPHA + BETA × t; ALPHA is a date or Unix seconds
    #[arg(long, value_name = "ALPHA[,BETA]", value_parser = Clock::parse)]
    clock: Option<Clock>,
    /// How to read 01/02/2027
    #[arg(long, value_enum, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// How long the run took [default: from the first start to the last end]
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    duration: Option<Duration>,
    /// Report malformed rows and go on without them
    #[arg(long)]
    skip_malformed: bool,
}

impl ReadingArgs {
    pub fn options(&self) -> Options {
        Options {
            constants: self.set.clone(),
            mappings: self.column.clone(),
            clock: self.clock,
            date_order: self.dates,
            skips_malformed: self.skip_malformed,
            ..Options::default()
        }
    }

    /// `None` once malformed rows have been shown as errors.
    pub fn judge<'a>(
        &self,
        files: &[PathBuf],
        mut judge: Judge<'a, '_>,
    ) -> Result<Option<Judged<'a>>, Failure> {
        for (index, path) in files.iter().enumerate() {
            let name = logs::name_of(path);
            if files[..index].contains(path) {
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

            let finding = if self.skip_malformed { Diagnostic::warning } else { Diagnostic::error };
            let mut findings = Vec::new();
            for fault in judge.faults.drain(..) {
                let Problem { message, help } = fault.into();
                let or_skip = if self.skip_malformed {
                    ""
                } else {
                    "; `--skip-malformed` leaves such rows out"
                };
                let message = format!("{name}, {message}");
                findings.push(finding(&requests::MALFORMED_ROW, message, help + or_skip));
            }
            findings.extend(read.err().map(|Problem { message, help }| {
                Diagnostic::error(&requests::REQUEST_LOG, format!("{name}: {message}"), help)
            }));
            terminal::show(&findings);
            if findings.iter().any(Diagnostic::is_error) {
                return Ok(None);
            }
        }
        let mut judged = judge.finish();
        judged.stated_duration =
            self.duration.map(Duration::as_secs_f64).or(judged.stated_duration);
        Ok(Some(judged))
    }
}
