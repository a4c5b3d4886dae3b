//! Works out what one group of an SLO did in a range of time, as figures and plots.

mod marks;
pub mod panels;

pub use marks::{Marks, releases_query};

use super::backtest::gaps;
use super::batch::Batch;
use super::budgeted::BudgetedTimes;
use super::plots::{Curves, alert_lanes, peak_burn_rate, steps, tone};
use super::rates::Rates;
use super::replay::{self, Firing};
use super::sums::Sums;
use super::{Period, seconds};
use crate::html::{Mark, Plot, Scale, Tone};
use crate::model::budget::{Counts, Tier};
use crate::model::{Labels, names};
use crate::promql::{Dialect, Matcher};
use crate::rules::{Count, SloContext};
use crate::units::to_f64;
use crate::yaml::keyword::Keyword;

/// Past so many times its threshold a burn rate is plotted by powers of ten, or the threshold would
/// be lost in the axis.
const LINEAR_UP_TO: f64 = 10.0;

/// One group, and the range that it is asked about.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub context: &'a SloContext<'a>,
    /// `--by`.
    pub split_by: &'a [String],
    pub group: &'a Labels,
    pub period: Period,
}

impl Question<'_> {
    pub fn batch(self) -> Batch {
        let split_by = self.split_by.iter().map(String::as_str);
        Batch::only(self.group, &Vec::from_iter(self.context.by.iter().copied().chain(split_by)))
    }

    /// The range, from the start of the window in which it begins.
    fn with_first_window(self) -> Period {
        Period { from: Period::window(self.context.slo, self.period.from).from, ..self.period }
    }

    /// The time in which a series must have a sample to count.
    pub fn judged(self) -> Period {
        let (slo, period) = (self.context.slo, self.period);
        match slo.sli.slice() {
            // This time also decides which cluster is the worst, which `status` takes from one window.
            Some(_) => {
                Period { from: period.from.min(Period::window(slo, period.to).from), ..period }
            }
            None => self.with_first_window(),
        }
    }

    /// The time whose base series the budget and the alerts depend on.
    pub fn needed(self, now: i64) -> Period {
        let shift = self.context.leaves().iter().map(SloContext::tile_shift).max();
        let alerts = self.period.starting_earlier(replay::memory(self.context.slo));
        Period {
            from: alerts.from.min(self.with_first_window().from),
            to: (self.period.to + seconds(shift.unwrap_or_default())).min(now),
        }
    }

    /// The group's recorded series of this name.
    fn series(self, name: &str) -> String {
        let group =
            Vec::from_iter(self.group.iter().map(|(name, value)| Matcher::equal(name, value)));
        self.context.ever_recorded(name).with(&group).instant().pretty(Dialect::Prometheus)
    }
}

pub struct Course<'a> {
    question: Question<'a>,
    sums: Sums<'a>,
    curves: Curves,
    /// When today's alerts hold on this history.
    pub alerts: Vec<Firing>,
    pub gaps: Vec<Period>,
}

impl<'a> Course<'a> {
    /// `rates` are of [`Question::needed`].
    pub fn new(question: Question<'a>, rates: &'a Rates) -> Self {
        let (sums, period) = (Sums::new(question.context, rates), question.period);
        let (lived, budgeted) =
            (question.with_first_window(), BudgetedTimes::new(sums.slo, period));
        Self {
            question,
            curves: Curves::new(&sums, period, |time| sums.burn_down(lived, time, &budgeted)),
            alerts: replay::alerts(&sums, period),
            gaps: gaps(&sums, period),
            sums,
        }
    }

    pub fn counts(&self) -> Option<Counts> {
        self.sums.during(self.question.period)
    }

    /// The share of the range that has data.
    pub fn coverage(&self) -> f64 {
        self.sums.coverage(self.question.period, self.question.period)
    }

    /// The part of the range that is in its last window, and the share of that budget that it spent.
    pub fn spent(&self) -> (Period, Option<f64>) {
        let (slo, period) = (self.sums.slo, self.question.period);
        let (part, window) = (self.sums.window_part(period).0, Period::window(slo, period.to));
        let counts = self.sums.share_of(part, Period { to: period.to, ..window });
        let left = slo.budget_remaining(counts, slo.budgeted_time(window.from..window.to));
        (part, self.sums.during(part).and(left).map(|left| 1.0 - left))
    }

    pub fn left_at_end(&self) -> Option<f64> {
        self.curves.burn_down().last()?.1
    }

    pub fn budget_plot(&self) -> Plot {
        let plot = self.curves.budget_plot(self.sums.slo).id("burn-down");
        let plot = self.with_sources(plot, &[names::BUDGET_REMAINING]);
        match self.sums.slo.window.calendar().filter(|_| self.sums.slo.sli.slice().is_none()) {
            Some(calendar) => plot.note(&format!(
                "The budget is of each {}'s events so far, so it grows with good traffic.",
                calendar.word()
            )),
            None => plot,
        }
    }

    pub fn alerts_plot(&self) -> Plot {
        let plot = self.curves.plot("Burn alerts and gaps", Scale::Percent).id("time-line");
        let plot = alert_lanes(&self.alerts, &self.gaps).into_iter().fold(
            plot,
            |plot, (name, tone, spans)| {
                let span =
                    |(it, about): (Period, String)| (it.from as f64, it.to as f64, tone, about);
                plot.lane(name, spans.into_iter().map(span))
            },
        );
        self.with_sources(plot, &["ALERTS"])
    }

    /// Bad events are too few to be seen beside all events, so each has a plot of its own.
    pub fn traffic_plots(&self) -> [Plot; 2] {
        let sli = &self.sums.slo.sli;
        let is_rare = sli.slice().is_some() || sli.is_sampled();
        let (unit, length) = if is_rare { ("hour", 3600.0) } else { ("second", 1.0) };
        let mut lines = self.curves.traffic().into_iter();
        [
            (Count::Events, "All", "events", Tone::Plain),
            (Count::Bad, "Bad", "bad-events", Tone::Bad),
        ]
        .map(|(count, kind, id, tone)| {
            let points = lines.next().into_iter().flatten().map(|(x, y)| (x, y * length));
            self.curves
                .plot(&format!("{kind} {} per {unit}", sli.noun()), Scale::Number(""))
                .id(id)
                .series("", tone, Mark::Area, points)
                .query("Per second", &self.question.series(count.rate()))
        })
    }

    /// An SLO without alerts still has its tiers shown.
    pub fn tier_plots(&self) -> Vec<Plot> {
        let alerts = &self.sums.slo.alerts;
        let has_alerts = alerts.active_tiers().next().is_some();
        let tiers =
            alerts.tiers.iter().filter(|it| !has_alerts || alerts.burn(it.severity).is_some());
        let plot = |(index, tier): (usize, &Tier)| {
            let action = if has_alerts { tier.severity.word() } else { "no alert" };
            self.tier_plot(tier, action).id(&format!("tier-{}", index + 1))
        };
        tiers.enumerate().map(plot).collect()
    }

    fn tier_plot(&self, tier: &Tier, action: &str) -> Plot {
        let peaks = |window| {
            let peak = move |part| peak_burn_rate(&self.sums, window, part).unwrap_or(f64::NAN);
            steps(self.question.period).map(move |part| (part.to as f64, peak(part)))
        };
        let (threshold, tone) = (tier.threshold(self.sums.slo.allowed()), tone(tier.severity));
        let [long, short] = [tier.long, tier.short].map(|window| Vec::from_iter(peaks(window)));
        let is_dwarfed =
            long.iter().chain(&short).any(|it| it.1 > LINEAR_UP_TO * to_f64(threshold));
        let scale = if is_dwarfed { Scale::Log("×") } else { Scale::Number("×") };
        let plot = self
            .curves
            .plot(&format!("Burn rate over {} and {}", tier.long, tier.short), scale)
            .series(&tier.long.to_string(), Tone::Plain, Mark::Line, long)
            .series(&tier.short.to_string(), Tone::Nth(2), Mark::Line, short)
            .level(to_f64(threshold), &format!("{action} above {threshold}×"), tone);
        let held = self.alerts.iter().filter(|alert| alert.severity == tier.severity);
        let plot = held.fold(plot, |plot, Firing { period, .. }| {
            plot.shade(period.from as f64, period.to as f64, tone, &format!("{action} due"))
        });
        self.with_sources(plot, &[&names::burn_rate(tier.long), &names::burn_rate(tier.short)])
    }

    /// A plot is worked out from the base series, since a backfill has only those.
    fn with_sources(&self, plot: Plot, recorded: &[&str]) -> Plot {
        let recorded = Vec::from_iter(recorded.iter().map(|name| self.question.series(name)));
        let leaves = self.question.context.leaves();
        let base = leaves.iter().flat_map(|context| {
            Count::BOTH.map(|count| Question { context, ..self.question }.series(count.rate()))
        });
        plot.query("Worked out from", &Vec::from_iter(base).join("\n"))
            .query("The ruler's own record", &recorded.join("\n"))
    }
}
