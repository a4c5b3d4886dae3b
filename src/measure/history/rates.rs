//! The two base series of each group, minute by minute.

use std::collections::BTreeMap;

use super::{MINUTE, Matrix, Period};
use crate::common::budget::Counts;
use crate::spec::Labels;

/// Events and bad events per second.
#[derive(Clone)]
pub struct Rates {
    /// Its ends are whole minutes.
    pub period: Period,
    /// NaN events stand for no sample.
    minutes: Vec<Counts>,
}

pub type Groups = BTreeMap<Labels, Rates>;

impl Rates {
    pub fn from_fn(period: Period, rate: impl Fn(i64) -> Option<Counts>) -> Self {
        let missing = Counts { events: f64::NAN, bad: 0.0 };
        Self {
            period,
            minutes: period.minutes().map(|time| rate(time).unwrap_or(missing)).collect(),
        }
    }

    fn index(&self, time: i64) -> Option<usize> {
        let is_inside = self.period.from < time && time <= self.period.to;
        is_inside.then(|| ((time - self.period.from - 1) / MINUTE) as usize)
    }

    pub fn at(&self, time: i64) -> Option<Counts> {
        self.minutes.get(self.index(time)?).copied().filter(|rate| !rate.events.is_nan())
    }

    fn slot(&mut self, time: i64) -> Option<&mut Counts> {
        let index = self.index(time)?;
        self.minutes.get_mut(index)
    }

    pub fn samples(&self, period: Period) -> usize {
        period.minutes().filter(|time| self.at(*time).is_some()).count()
    }
}

/// Adds the answers for part of `period`. A missing bad rate is 0, as in the rules. A minute with a
/// value that no count can have is left without data.
pub fn record(groups: &mut Groups, period: Period, events: Matrix, bad: &Matrix) {
    let is_count = |value: f64| value.is_finite() && value >= 0.0;
    for (labels, points) in events {
        let bad = bad.get(&labels).map_or(&[][..], Vec::as_slice);
        let rates = groups.entry(labels).or_insert_with(|| Rates::from_fn(period, |_| None));
        for (time, events) in points {
            let found = bad.binary_search_by_key(&time, |point| point.0);
            let bad = found.map_or(0.0, |index| bad[index].1);
            if let Some(slot) = rates.slot(time).filter(|_| is_count(events) && is_count(bad)) {
                *slot = Counts { events, bad };
            }
        }
    }
}
