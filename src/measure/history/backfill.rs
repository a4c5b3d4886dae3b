//! The series that hold an SLO's history, as OpenMetrics.

use std::io::{Result, Write};

use super::rates::{Groups, Rates};
use super::sums::Sums;
use super::{MINUTE, Period, TILE};
use crate::common::budget::{BASE_WINDOW, Counts};
use crate::rules::{Count, Subject};
use crate::spec::Labels;

/// How every history starts.
pub const OPENING: &str = "# TYPE slo:";

type Samples = Vec<(i64, Counts)>;

/// `slos` must also have the base window before `period`, for the first tile. Gives the number of
/// samples.
pub fn write(
    out: &mut impl Write,
    slos: &[(Subject<'_>, Groups)],
    period: Period,
) -> Result<usize> {
    let mut written = 0;
    // The format wants all the series of one metric together.
    for (count, is_tile) in
        Count::BOTH.into_iter().flat_map(|count| [(count, false), (count, true)])
    {
        let name = if is_tile { count.tile() } else { count.rate() };
        writeln!(out, "# TYPE {name} gauge")?;
        for (subject, groups) in slos {
            for (labels, rates) in groups {
                let series = series_name(subject, name, labels);
                let samples =
                    if is_tile { tiles(subject, rates, period) } else { steps(rates, period) };
                written += samples.len();
                for (time, counts) in samples {
                    let value = if count == Count::Events { counts.events } else { counts.bad };
                    writeln!(out, "{series} {value} {time}")?;
                }
            }
        }
    }
    writeln!(out, "# EOF")?;
    Ok(written)
}

fn series_name(subject: &Subject<'_>, name: &str, group: &Labels) -> String {
    let mut labels = group.clone();
    let identity = subject.recorded(name).matchers.into_iter();
    labels.extend(identity.map(|matcher| (matcher.label, matcher.value)));
    let escaped = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let pairs = labels.iter().map(|(label, value)| format!("{label}=\"{}\"", escaped(value)));
    format!("{name}{{{}}}", Vec::from_iter(pairs).join(","))
}

/// The format cannot mark a series as ended, so a zero keeps its last rate from counting five times.
fn steps(rates: &Rates, period: Period) -> Samples {
    let rate = |time: i64| rates.at(time).or(rates.at(time - MINUTE).map(|_| Counts::default()));
    period.minutes().filter_map(|time| Some((time, rate(time)?))).collect()
}

/// The rules read a tile only every five minutes. The last before a gap is written a second early,
/// or Prometheus 2 would read it again five minutes later.
fn tiles(subject: &Subject<'_>, rates: &Rates, period: Period) -> Samples {
    let sums = Sums::without_exclusions(subject.slo, rates);
    let tile =
        |time: i64| sums.during(Period::ending(time, BASE_WINDOW)).filter(|_| time <= period.to);
    let times = period.minutes().filter(|time| time % TILE == 0);
    times
        .filter_map(|time| Some((time - i64::from(tile(time + TILE).is_none()), tile(time)?)))
        .collect()
}
