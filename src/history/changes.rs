//! Turns the changes of raw counters into the base rates, in the same way as `rules::counters` does
//! in PromQL.

use std::collections::{BTreeMap, BTreeSet};

use super::rates::{Groups, Rates};
use super::{Matrix, Period};
use crate::model::Labels;
use crate::model::budget::{BASE_WINDOW, Counts};
use crate::rules::{Change, Origin, TRAFFIC_WINDOW, counts_of_change, is_accepted, is_plausible};

/// One process in one minute.
type Moment = (i64, String);

/// Collects a server's answers, in any order.
pub struct Changes<'a> {
    by: &'a [String],
    /// The minutes that the rates of the wanted period depend on.
    pub period: Period,
    /// Each group's counts, and not rates, of each minute.
    minutes: Groups,
    doubtful: BTreeMap<Moment, Vec<(Labels, Change, Counts)>>,
    origins: BTreeSet<(Moment, Origin)>,
}

impl<'a> Changes<'a> {
    pub fn new(by: &'a [String], wanted: Period) -> Self {
        let period = wanted.starting_earlier(BASE_WINDOW + TRAFFIC_WINDOW);
        let (minutes, doubtful, origins) = Default::default();
        Self { by, period, minutes, doubtful, origins }
    }

    /// Whether an answer has values that cannot be judged without their processes' origins.
    pub fn needs_origins(answer: &Matrix) -> bool {
        answer.keys().any(|labels| Change::of(labels).is_some())
    }

    pub fn add(&mut self, answer: Matrix) {
        for (labels, points) in answer {
            let mut group = labels.clone();
            group.retain(|name, _| self.by.contains(name));
            let blank = || Rates::from_fn(self.period, |_| None);
            let minutes = self.minutes.entry(group.clone()).or_insert_with(blank);
            let change = Change::of(&labels);
            for (time, value) in points.into_iter().filter(|point| point.1.is_finite()) {
                let counts = counts_of_change(&labels, value);
                minutes.add(time, if change.is_some() { Counts::default() } else { counts });
                if let Some((process, change)) = change {
                    let values = self.doubtful.entry((time, process.to_owned())).or_default();
                    values.push((group.clone(), change, counts));
                }
            }
        }
    }

    pub fn add_origins(&mut self, answer: &Matrix) {
        for (labels, points) in answer {
            let Some((process, origin)) = Origin::of(labels) else { continue };
            self.origins.extend(points.iter().map(|(time, _)| ((*time, process.into()), origin)));
        }
    }

    /// Which kinds of one process's doubtful values count in one minute.
    fn verdict(&self, moment: &Moment) -> impl Fn(Change) -> bool {
        let mut events: BTreeMap<&Labels, f64> = BTreeMap::new();
        for (group, _, counts) in self.doubtful.get(moment).into_iter().flatten() {
            *events.entry(group).or_default() += counts.events;
        }
        let is_plausible = events.into_iter().all(|(group, events)| {
            let traffic = self.minutes[group].sum(Period::ending(moment.0, TRAFFIC_WINDOW));
            is_plausible(events, traffic.unwrap_or_default().events)
        });
        let has = |origin| self.origins.contains(&(moment.clone(), origin));
        move |change| is_accepted(change, has, is_plausible)
    }

    /// Judges a doubtful value of this period that another query gave, in finer groups.
    pub(super) fn accepts(&self, time: i64, process: &str, change: Change) -> bool {
        self.verdict(&(time, process.to_owned()))(change)
    }

    /// The doubtful values that count, with their times and groups.
    fn accepted(&self) -> Vec<(i64, Labels, Counts)> {
        let mut accepted = Vec::new();
        for (moment, values) in &self.doubtful {
            let accepts = self.verdict(moment);
            let values = values.iter().filter(|value| accepts(value.1));
            accepted.extend(values.map(|(group, _, counts)| (moment.0, group.clone(), *counts)));
        }
        accepted
    }

    pub fn into_rates(mut self, wanted: Period) -> Groups {
        for (time, group, counts) in self.accepted() {
            self.minutes.entry(group).and_modify(|minutes| minutes.add(time, counts));
        }
        let rate = |minutes: &Rates, time: i64| {
            let window = Period::ending(time, BASE_WINDOW);
            // The rules end a group's minutes with a zero.
            let zero = || minutes.at(window.from).map(|_| Counts::default());
            let sum = minutes.sum(window).or_else(zero)?;
            let seconds = BASE_WINDOW.as_secs_f64();
            Some(Counts { events: sum.events / seconds, bad: sum.bad.max(0.0) / seconds })
        };
        let groups = self.minutes.into_iter();
        groups
            .map(|(group, minutes)| (group, Rates::from_fn(wanted, |time| rate(&minutes, time))))
            .collect()
    }
}
