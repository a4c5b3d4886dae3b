//! Reduces one group's history to the points that its plots draw.

use super::replay::{self, Firing};
use super::sums::Sums;
use super::{MINUTE, Period, minute_of};
use crate::html::{Mark, Plot, Scale, Tone};
use crate::model::budget::STEP;
use crate::model::{Severity, Slo};
use crate::units::{Duration, percent, to_f64};
use crate::yaml::keyword::Keyword;

const MOST_POINTS: u64 = 720;

/// What happened up to `time` since the point before.
struct Point {
    time: i64,
    budget_remaining: Option<f64>,
    peak_burn_rate: Option<f64>,
    /// Events and bad events per second.
    traffic: Option<(f64, f64)>,
}

pub struct Curves {
    period: Period,
    points: Vec<Point>,
}

/// A row of the time line: its name, tone, and spans with their tooltips.
pub type Lane = (&'static str, Tone, Vec<(Period, String)>);

/// The parts of `period` that each have a point.
pub(super) fn steps(period: Period) -> impl Iterator<Item = Period> {
    let step = Duration::seconds(period.length().as_secs() / MOST_POINTS).round_up_to(STEP);
    period.parts(step.max(STEP))
}

pub(super) fn peak_burn_rate(sums: &Sums<'_>, window: Duration, part: Period) -> Option<f64> {
    part.minutes().filter_map(|time| sums.burn_rate(window, time)).reduce(f64::max)
}

impl Curves {
    /// `remaining` gives the budget that is left at a time.
    pub fn new(sums: &Sums<'_>, period: Period, remaining: impl Fn(i64) -> Option<f64>) -> Self {
        let recent = replay::recent(sums.slo);
        let point = |part: Period| {
            let measured = (sums.rates.samples(part) as i64 * MINUTE) as f64;
            Point {
                time: part.to,
                budget_remaining: remaining(part.to),
                peak_burn_rate: peak_burn_rate(sums, recent, part),
                traffic: sums.during(part).map(|sum| (sum.events / measured, sum.bad / measured)),
            }
        };
        Self { period, points: steps(period).map(point).collect() }
    }

    /// Each point's time, and the budget that is left then.
    pub fn burn_down(&self) -> impl Iterator<Item = (i64, Option<f64>)> {
        self.points.iter().map(|point| (point.time, point.budget_remaining))
    }

    /// The burn-down in one line of text: a full block is the whole budget, and `!` is overspent.
    pub fn burn_down_text(&self) -> String {
        const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let block = |points: &[Point]| match points
            .iter()
            .filter_map(|point| point.budget_remaining)
            .reduce(f64::min)
        {
            None => '·',
            Some(left) if left < 0.0 => '!',
            Some(left) => BLOCKS[((left * 8.0) as usize).min(7)],
        };
        self.points.chunks(self.points.len().div_ceil(30).max(1)).map(block).collect()
    }

    pub(super) fn plot(&self, title: &str, y: Scale) -> Plot {
        Plot::new(title, Scale::Time, y).spanning(self.period.from as f64, self.period.to as f64)
    }

    fn line(&self, value: impl Fn(&Point) -> Option<f64>) -> impl Iterator<Item = (f64, f64)> {
        self.points.iter().map(move |point| (point.time as f64, value(point).unwrap_or(f64::NAN)))
    }

    /// Events and bad events per second.
    pub(super) fn traffic(&self) -> [Vec<(f64, f64)>; 2] {
        [
            self.line(|it| Some(it.traffic?.0)).collect(),
            self.line(|it| Some(it.traffic?.1)).collect(),
        ]
    }

    pub(super) fn budget_plot(&self, slo: &Slo) -> Plot {
        let mut budget = self
            .plot("Budget left", Scale::Percent)
            .series("", Tone::Plain, Mark::Area, self.line(|point| point.budget_remaining))
            .level(1.0, "", Tone::Muted)
            .level(0.0, "spent", Tone::Bad);
        for (below, _) in slo.budget.thresholds().filter(|(below, _)| !below.is_zero()) {
            let label = format!("policy at {}", percent(below));
            budget = budget.level(to_f64(below), &label, Tone::Warning);
        }
        budget
    }

    /// Burn-down, burn rate, the time line and traffic.
    pub fn plots(&self, slo: &Slo, lanes: Vec<Lane>) -> [Plot; 4] {
        let recent = replay::recent(slo);
        let mut burn = self
            .plot(&format!("Burn rate over {recent}"), Scale::Log("×"))
            .series("", Tone::Plain, Mark::Line, self.line(|point| point.peak_burn_rate))
            .level(1.0, "on budget", Tone::Muted);
        for (tier, _) in slo.alerts.active_tiers().filter(|(tier, _)| tier.long == recent) {
            let threshold = tier.threshold(slo.allowed());
            let label = format!("{} above {threshold}×", tier.severity.word());
            burn = burn.level(to_f64(threshold), &label, tone(tier.severity));
        }

        let mut time_line = self.plot("Time line", Scale::Percent);
        for (name, tone, spans) in lanes {
            let span = |(period, about): (Period, String)| {
                let (from, to) = (minute_of(period.from), minute_of(period.to));
                (period.from as f64, period.to as f64, tone, format!("{about}: {from} to {to}"))
            };
            time_line = time_line.lane(name, spans.into_iter().map(span));
        }

        let [events, bad] = self.traffic();
        let traffic = self
            .plot("Traffic per second", Scale::Number(""))
            .series("events", Tone::Plain, Mark::Area, events)
            .series("bad", Tone::Bad, Mark::Area, bad);
        [self.budget_plot(slo), burn, time_line, traffic]
    }
}

pub fn tone(severity: Severity) -> Tone {
    if severity == Severity::Page { Tone::Bad } else { Tone::Warning }
}

/// The lanes of pages, tickets and missing data.
pub fn alert_lanes(alerts: &[Firing], gaps: &[Period]) -> Vec<Lane> {
    let lane = |name, severity| {
        let alerts = alerts.iter().filter(|alert| alert.severity == severity);
        let about = |alert: &Firing| format!("Burn rate up to {:.1}×", alert.peak_burn_rate);
        (name, tone(severity), alerts.map(|alert| (alert.period, about(alert))).collect())
    };
    let gaps = gaps.iter().map(|gap| (*gap, "No data".to_owned())).collect();
    vec![
        lane("Pages", Severity::Page),
        lane("Tickets", Severity::Ticket),
        ("No data", Tone::Muted, gaps),
    ]
}
