//! Declares the flags that choose a period of history, and works that period out.

use crate::cli::terminal::note;
use crate::cli::{usage, values};
use crate::history::Period;
use crate::host::Failure;
use crate::host::clock::{instant, now, whole_minute};
use crate::model::Window;
use crate::project::choice::Chosen;
use crate::units::Duration;
use crate::units::time::format_instant;

const LONGEST: Duration = Duration::days(2 * 366);

#[derive(clap::Args)]
pub struct PeriodArgs {
    /// How much history, such as 30d [default: the longest window]
    #[arg(long, value_name = "DURATION", value_parser = values::duration, conflicts_with = "from", requires = "prometheus")]
    since: Option<Duration>,
    /// Where the history starts: RFC 3339, a date in UTC, or Unix seconds
    #[arg(long, value_name = "TIME", value_parser = instant, requires = "prometheus")]
    from: Option<i64>,
    /// Where the history ends
    #[arg(long, value_name = "TIME", value_parser = instant, requires = "prometheus")]
    to: Option<i64>,
}

/// The future would show as missing data, and push what has happened out of the window.
pub fn up_to_now(flag: &str, time: i64) -> i64 {
    let now = now();
    if whole_minute(time) > now {
        note(&format!("`{flag}` is in the future, so it is taken as now."));
    }
    time.min(now)
}

impl PeriodArgs {
    /// Without `--to`, it stops `margin` short of now.
    pub fn resolve(&self, slos: &Chosen<'_>, margin: Duration) -> Result<Period, Failure> {
        let window = slos
            .iter()
            .map(|(_, slo)| slo.window.length())
            .max()
            .unwrap_or(Window::DEFAULT.length());
        let to = self.to.map_or(Period::ending(now(), margin).from, |to| up_to_now("--to", to));
        let from = self.from.unwrap_or(Period::ending(to, self.since.unwrap_or(window)).from);
        let period = Period { from: whole_minute(from), to: whole_minute(to) };
        if period.to <= period.from {
            let [from, to] = [period.from, period.to].map(format_instant);
            let help = "make it start at least a minute before it ends, or give `--to`";
            return Err(usage(format!("the period from {from} to {to} is empty"), help));
        }
        if period.length() > LONGEST {
            let message = format!("the period is longer than {LONGEST}");
            return Err(usage(message, "check the year, or ask for it in parts"));
        }
        Ok(period)
    }
}
