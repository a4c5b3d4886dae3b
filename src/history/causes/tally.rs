//! Adds up the changes of the raw series for each value of each label.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Search;
use crate::history::changes::Changes;
use crate::history::{MINUTE, Matrix, Period, TILE, floor_to};
use crate::model::Labels;
use crate::model::budget::Counts;
use crate::rules::{Change, counts_of_change};

/// A label with more values than this is given up, which bounds the memory.
pub const MOST_VALUES: usize = 2_000;

/// Doubtful values within so many seconds are judged by one query.
const JUDGED_TOGETHER: i64 = 6 * 3600;

pub struct Tally {
    /// `None` without a sample.
    pub total: Option<Counts>,
    /// The counts of each label's values. A series that lacks the label has the empty value.
    pub(super) labels: BTreeMap<String, BTreeMap<String, Counts>>,
    /// The labels with more than [`MOST_VALUES`].
    pub given_up: BTreeSet<String>,
    /// The five minutes of the clock that have a sample. A scrape may take longer than a minute.
    tiles_with_data: BTreeSet<i64>,
}

/// The answers for one stretch of time, which may hold values of new or reset series.
///
/// Whether those count depends on the traffic of the SLO's whole group. Judged by one label's value,
/// a new pod or a first error would have no traffic to be compared with.
pub struct Answers(Vec<Matrix>);

impl Answers {
    pub fn new(answers: Vec<Matrix>) -> Self {
        Self(answers)
    }

    fn series(&self) -> impl Iterator<Item = (&Labels, &Vec<(i64, f64)>)> {
        self.0.iter().flatten()
    }

    /// The times for which [`Self::settle`] needs the SLO's own changes.
    pub fn periods(&self) -> Vec<Period> {
        let mut periods = BTreeMap::<i64, Period>::new();
        let doubtful = self.series().filter(|(labels, _)| Change::of(labels).is_some());
        for (time, _) in doubtful.flat_map(|(_, points)| points) {
            let minute = Period { from: time - MINUTE, to: *time };
            let period = periods.entry(floor_to(*time, JUDGED_TOGETHER)).or_insert(minute);
            *period = Period { from: period.from.min(minute.from), to: period.to.max(minute.to) };
        }
        periods.into_values().collect()
    }

    /// Zeroes the doubtful values of `period` that do not count.
    pub fn settle(&mut self, period: Period, own: &Changes<'_>) {
        for (labels, points) in self.0.iter_mut().flatten() {
            let Some((process, change)) = Change::of(labels) else { continue };
            for (time, value) in points {
                let is_inside = period.from < *time && *time <= period.to;
                if is_inside && !own.accepts(*time, process, change) {
                    *value = 0.0;
                }
            }
        }
    }

    /// For each minute, the values of the labels `copies` that count then. As in `Rates::fullest`,
    /// that is the copy with the most samples, and another one in its gaps.
    fn fullest(&self, copies: &[String]) -> BTreeMap<i64, Vec<Option<&String>>> {
        let mut found = BTreeMap::<Vec<_>, (BTreeSet<i64>, f64)>::new();
        for (labels, points) in self.series() {
            let (times, events) = found.entry(copy_of(labels, copies)).or_default();
            times.extend(points.iter().map(|point| point.0));
            *events += points.iter().map(|it| counts_of_change(labels, it.1).events).sum::<f64>();
        }
        let mut found = Vec::from_iter(found);
        found.sort_by_key(|(_, (times, events))| Reverse((times.len(), events.to_bits())));
        let mut chosen = BTreeMap::new();
        for (copy, (times, _)) in found {
            for time in times {
                chosen.entry(time).or_insert_with(|| copy.clone());
            }
        }
        chosen
    }
}

fn copy_of<'a>(labels: &'a Labels, copies: &[String]) -> Vec<Option<&'a String>> {
    copies.iter().map(|name| labels.get(name)).collect()
}

impl Tally {
    pub fn new(search: &Search) -> Self {
        let labels = search.labels.iter().map(|label| (label.clone(), BTreeMap::new()));
        Self {
            total: None,
            labels: labels.collect(),
            given_up: BTreeSet::new(),
            tiles_with_data: BTreeSet::new(),
        }
    }

    /// The share of the time that has raw samples.
    pub fn coverage(&self, search: &Search) -> f64 {
        let has_data = |time: &i64| self.tiles_with_data.contains(&floor_to(*time, TILE));
        search.evaluated.minutes().filter(has_data).count() as f64
            / search.evaluated.minutes().count().max(1) as f64
    }

    /// Each period of `answers` must have been settled.
    pub fn add(&mut self, search: &Search, answers: &Answers) {
        let copies = &search.split.copies;
        let fullest = answers.fullest(copies);
        self.tiles_with_data.extend(fullest.keys().map(|time| floor_to(*time, TILE)));
        for (labels, points) in answers.series() {
            let copy = copy_of(labels, copies);
            let counts = |(time, value): &&(i64, f64)| {
                value.is_finite() && search.is_counted(*time) && fullest[time] == copy
            };
            let sum = points.iter().filter(counts).map(|point| point.1).sum();
            self.add_series(labels, counts_of_change(labels, sum));
        }
    }

    fn add_series(&mut self, series: &Labels, counts: Counts) {
        self.total = Some(self.total.unwrap_or_default() + counts);
        if counts == Counts::default() {
            return;
        }
        self.labels.retain(|label, values| {
            let sum = values.entry(series.get(label).cloned().unwrap_or_default()).or_default();
            *sum = *sum + counts;
            let has_too_many = values.len() > MOST_VALUES;
            self.given_up.extend(has_too_many.then(|| label.clone()));
            !has_too_many
        });
    }
}
