//! Finds what every plot of a range is marked with: the time that does not count, and new releases.

use std::collections::{BTreeMap, BTreeSet};

use super::Question;
use crate::history::{Matrix, Period, stretches};
use crate::html::Plot;
use crate::model::budget::STEP;
use crate::model::{Labels, Slo, names};
use crate::promql::{Expr, Matcher, aggregate};
use crate::units::Duration;

/// A release is placed to within one such part of the range.
const PARTS: u64 = 2000;
/// Of more, the latest are marked.
const MOST_RELEASES: usize = 20;

pub struct Marks {
    /// Each with its reason.
    excluded: Vec<(Period, String)>,
    pub releases: Vec<(i64, String)>,
}

/// The query for the releases that ran in each step, and that step.
pub fn releases_query(question: Question<'_>) -> (Expr, Duration) {
    let step = Duration::seconds(question.period.length().as_secs() / PARTS + 1).round_up_to(STEP);
    let ruler = question.group.iter().filter(|(label, _)| question.split_by.contains(label));
    let ruler = ruler.filter_map(|(label, value)| Matcher::equal(label, value).or_absent());
    let info = question.context.ever_recorded(names::INFO).with(&Vec::from_iter(ruler));
    let seen = info.clone().over("max_over_time", step).or(info.instant());
    (aggregate("max", &["version", "fingerprint"], seen), step)
}

impl Marks {
    /// `running` is the answer to [`releases_query`].
    pub fn new(slo: &Slo, period: Period, running: &Matrix) -> Self {
        let named = slo.exclusions.iter().filter_map(|exclusion| {
            Some((exclusion.blackout(slo.zone)?, format!("Excluded: {}", exclusion.reason.trim())))
        });
        let closed = slo.off_hours().map(|it| (it, format!("Counted only {}", slo.hours())));
        let excluded = named.chain(closed).flat_map(|(blackout, reason)| {
            let spans = stretches(period.starting_earlier(STEP), |time| blackout.covers(time));
            let spans = spans.into_iter().filter(move |span| span.from < period.to);
            spans.map(move |span| (Period { to: span.to.min(period.to), ..span }, reason.clone()))
        });
        Self { excluded: excluded.collect(), releases: releases(running) }
    }

    pub fn reasons(&self) -> BTreeSet<&str> {
        self.excluded.iter().map(|(_, reason)| reason.as_str()).collect()
    }

    pub fn put_on(&self, plot: Plot) -> Plot {
        let plot = self.excluded.iter().fold(plot, |plot, (span, reason)| {
            plot.backdrop(span.from as f64, span.to as f64, reason)
        });
        self.releases.iter().fold(plot, |plot, (time, name)| plot.moment(*time as f64, name))
    }
}

/// Each time at which a release ran that did not when the rules last ran before.
fn releases(running: &Matrix) -> Vec<(i64, String)> {
    let mut by_time = BTreeMap::<i64, BTreeSet<&Labels>>::new();
    for (release, points) in running {
        for (time, _) in points {
            by_time.entry(*time).or_default().insert(release);
        }
    }
    let mut found = Vec::new();
    for (before, (time, now)) in by_time.values().zip(by_time.iter().skip(1)) {
        for release in now.difference(before) {
            let Some(version) = release.get("version") else { continue };
            let is_same = before.iter().any(|old| old.get("version") == Some(version));
            found.push((*time, format!("v{version}{}", if is_same { ", edited" } else { "" })));
        }
    }
    found.split_off(found.len().saturating_sub(MOST_RELEASES))
}
