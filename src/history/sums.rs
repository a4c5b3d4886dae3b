//! Gives the counts of any window in constant time, adding them up as `rules::windows` does.

use super::rates::Rates;
use super::{MINUTE, Period, TILE, floor_to, seconds};
use crate::model::budget::{BASE_WINDOW, Counts};
use crate::model::{Slo, TimeSpan};
use crate::rules::{Base, SloContext, is_tiled};
use crate::units::Duration;

/// Running totals up to one minute.
#[derive(Clone, Copy, Default)]
struct Totals {
    stepped: Counts,
    /// Less where a tile that touches excluded time is dropped whole, or has not ended.
    tiled: Counts,
    samples: u32,
}

pub struct Sums<'a> {
    pub slo: &'a Slo,
    pub rates: &'a Rates,
    totals: Vec<Totals>,
}

fn is_tainted(spans: &[TimeSpan], time: i64) -> bool {
    spans.iter().any(|span| match span.period {
        None => span.from < time && time < span.to,
        Some(period) => (time - span.from - 1).rem_euclid(period) < span.to - span.from - 1,
    })
}

impl<'a> Sums<'a> {
    pub fn new(context: &SloContext<'a>, rates: &'a Rates) -> Self {
        Self::masked(context.slo, rates, [Base::Rate, Base::Tile].map(|base| context.tainted(base)))
    }

    /// For history that is at no time of the calendar.
    pub fn without_exclusions(slo: &'a Slo, rates: &'a Rates) -> Self {
        Self::masked(slo, rates, Default::default())
    }

    fn masked(slo: &'a Slo, rates: &'a Rates, [steps, tiles]: [Vec<TimeSpan>; 2]) -> Self {
        let mut sum = Totals::default();
        let mut totals = vec![sum];
        for time in rates.period.minutes() {
            if let Some(rate) = rates.at(time) {
                let during = |seconds: i64| Counts {
                    events: rate.events * seconds as f64,
                    bad: rate.bad * seconds as f64,
                };
                // The tile of counters is its last rate. Any other is the sum of five rates.
                let in_tile = match slo.sli.counters() {
                    Some(_) if time % TILE == 0 => TILE,
                    Some(_) => 0,
                    None => MINUTE,
                };
                sum.samples += 1;
                if !is_tainted(&steps, time) {
                    sum.stepped = sum.stepped + during(MINUTE);
                    if !is_tainted(&tiles, floor_to(time + TILE - 1, TILE)) {
                        sum.tiled = sum.tiled + during(in_tile);
                    }
                }
            }
            totals.push(sum);
        }
        Self { slo, rates, totals }
    }

    fn up_to(&self, time: i64) -> Totals {
        let index = (time - self.rates.period.from).max(0) / MINUTE;
        self.totals[(index as usize).min(self.totals.len() - 1)]
    }

    fn samples(&self, period: Period) -> u32 {
        self.up_to(period.to).samples - self.up_to(period.from).samples
    }

    fn between(&self, period: Period, total: fn(Totals) -> Counts) -> Option<Counts> {
        let (before, after) = (total(self.up_to(period.from)), total(self.up_to(period.to)));
        let bad = (after.bad - before.bad).max(0.0);
        let counts = Counts { events: after.events - before.events, bad };
        (self.samples(period) > 0).then_some(counts)
    }

    /// `None` without a sample.
    pub fn during(&self, period: Period) -> Option<Counts> {
        self.between(period, |totals| totals.stepped)
    }

    /// What the part of `period` that is within one SLO window counts against the budget.
    pub fn in_window(&self, period: Period) -> Option<Counts> {
        let period = period.last(self.slo.window.length());
        match is_tiled(self.slo.window.length()) {
            true => self.between(period, |totals| totals.tiled),
            false => self.during(period),
        }
    }

    /// The window that ends at `time`, or the first of `period` if `time` is in that.
    pub fn whole_window(&self, period: Period, time: i64) -> Period {
        Period {
            to: time.max(period.from + seconds(self.slo.window.length())).min(period.to),
            ..period
        }
    }

    /// The budget that is left at `time`. In the first window of `period` it is a share of that
    /// whole window's: measured against the traffic so far, an early blip would look like ruin.
    pub fn burn_down(&self, period: Period, time: i64) -> Option<f64> {
        let bad = self.in_window(Period { to: time, ..period })?.bad;
        let events = self.in_window(self.whole_window(period, time))?.events;
        self.slo.budget_remaining(Counts { events, bad }, self.slo.window.length())
    }

    /// What `SloContext::count_over` gives at `time`.
    pub fn over(&self, window: Duration, time: i64) -> Option<Counts> {
        match is_tiled(window) {
            true => self.between(Period::ending(floor_to(time, TILE), window), |sum| sum.tiled),
            false => self.during(Period::ending(time, window)),
        }
    }

    /// What `SloContext::burn_rate` gives at `time`.
    pub fn burn_rate(&self, window: Duration, time: i64) -> Option<f64> {
        let counts =
            if window == BASE_WINDOW { self.rates.at(time) } else { self.over(window, time) };
        self.slo.burn_rate(counts?)
    }

    /// What `SloContext::if_reporting` asks.
    pub fn is_reporting(&self, time: i64) -> bool {
        self.samples(Period::ending(time, self.slo.sli.usual_silence(self.slo.window))) > 0
    }

    /// The share of `whole` for which `period` has data.
    pub fn coverage(&self, period: Period, whole: Duration) -> f64 {
        f64::from(self.samples(period.last(whole))) / (seconds(whole) / MINUTE).max(1) as f64
    }
}
