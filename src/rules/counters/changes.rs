//! The first step of counting: how each raw series changed in the counted minute.
//!
//! A series that rose gives its rise, which is certainly events. A series can also give a value
//! that may be events or may be old, and that value is labelled with its process and its [`Change`]
//! for `accepted` to judge.

use super::accepted::Change;
use super::outcome::{BAD, OUTCOME};
use super::population::{Alternatives, Population, View};
use super::processes::PROCESS;
use super::{BUCKET, Counted, Kind, MEMORY, SOURCE, pair_sizes};
use crate::common::budget::STEP;
use crate::common::promql::{Expr, Selector, aggregate, call, number, or_all};
use crate::common::units::to_f64;
use crate::rules::{Rule, names};

/// The labels that only the doubtful values have.
const TAGS: [&str; 2] = [Change::LABEL, PROCESS];
const TAGS_AND_BUCKET: [&str; 3] = [BUCKET, Change::LABEL, PROCESS];

/// The raw series of one metric, under all of its names.
struct Source<'a> {
    counted: &'a Counted<'a>,
    series: Alternatives,
    /// `None` for the counters of `also_bad`.
    kind: Option<Kind<'a>>,
    population: &'a Population,
}

impl Counted<'_> {
    /// `restarted` has the processes that restarted in the counted minute.
    pub(super) fn changes_rules(&self, restarted: &Expr) -> Vec<Rule> {
        let subject = self.subject;
        let (main, failures) = self.changes(Some(restarted));
        let comment = "How the raw series changed in the last whole minute. Values with `slo_change` may be old events.";
        let mut rules = vec![subject.record(names::CHANGES, comment, main)];
        rules.extend(failures.map(|failures| {
            let mut rule =
                subject.record(names::CHANGES, "The same for the `also_bad` counters.", failures);
            std::sync::Arc::make_mut(&mut rule.labels).insert(SOURCE.into(), "also_bad".into());
            rule
        }));
        rules
    }

    /// The changes as queries that need no recorded series.
    pub fn change_queries(&self) -> Vec<Expr> {
        let (main, failures) = self.changes(Some(&self.restarts_rule().expr));
        [main].into_iter().chain(failures).collect()
    }

    /// Far cheaper queries, which give the same as [`Self::change_queries`] while every series rises.
    pub fn rise_queries(&self) -> Vec<Expr> {
        let (main, failures) = self.changes(None);
        [main].into_iter().chain(failures).collect()
    }

    /// Of the main metric and of `also_bad`. Without `restarted`, only the rises.
    fn changes(&self, restarted: Option<&Expr>) -> (Expr, Option<Expr>) {
        let (series, population) = (self.main_series(), &self.population);
        let main = Source { counted: self, series, kind: Some(self.kind), population };
        let mut kept = self.subject.by.clone();
        kept.extend(TAGS.iter().filter(|_| restarted.is_some()));

        let population = &Population::lenient(self.subject);
        let failures = or_all(self.counters.also_bad.iter().map(|counter| {
            let series = Alternatives(vec![counter.with(&population.matchers)]);
            let source = Source { counted: self, series, kind: None, population };
            source.changes(restarted).labelled(SOURCE, counter.metric.as_deref().unwrap_or(""))
        }));
        let failures = failures.map(|failures| {
            let failures = self.unless_unmeasured(failures, |series| self.now(series));
            self.subject.masked_minute(failures.sum_by(&kept).labelled(OUTCOME, BAD))
        });

        kept.extend((!matches!(self.kind, Kind::Events(_))).then_some(BUCKET));
        let main = self.sum_by_outcome(main.changes(restarted), &kept, restarted.is_none());
        (self.subject.masked_minute(main), failures)
    }
}

impl Source<'_> {
    fn changes(&self, restarted: Option<&Expr>) -> Expr {
        let counted = self.counted;
        let changes = match restarted {
            Some(restarted) => self.unless_across_exclusion(self.every_change(restarted)),
            None => self.rises(),
        };
        let (delay, start) = (counted.subject.delay(), counted.minute_start());
        let view = View {
            seen: &|series| counted.now(series),
            // A pod that ends inside the minute is no member at its end.
            members: &|join| join.clone().earlier(delay).or(join.clone().earlier(start)),
            added_labels: if self.is_histogram() { &TAGS_AND_BUCKET } else { &TAGS },
        };
        self.population.filter(changes, &self.series, &view)
    }

    fn is_histogram(&self) -> bool {
        matches!(self.kind, Some(Kind::Classic(_) | Kind::Native(_)))
    }

    fn every_change(&self, restarted: &Expr) -> Expr {
        let counted = self.counted;
        let tagged = |values: Expr, change: Change| {
            counted.with_process(values).labelled(Change::LABEL, change.word())
        };
        let is_classic = matches!(self.kind, Some(Kind::Classic(_)));
        let mut continued = self.rises().or(tagged(self.overtaken(restarted), Change::Overtaken));
        if is_classic {
            // A count and its bucket must agree on a reset, or the difference would look late.
            let both_rose = pair_sizes(self.rose()).equal_to(2.0);
            continued = continued.and(both_rose).ignoring(&TAGS_AND_BUCKET);
        }
        let all = match counted.subject.target().keeps_labels_through_or() {
            true => continued.or(tagged(self.fresh(), Change::Fresh)).ignoring(&TAGS),
            false => {
                let rose =
                    if is_classic { pair_sizes(self.rose()).equal_to(2.0) } else { self.rose() };
                let fresh =
                    self.fresh().unless(rose).ignoring(&[BUCKET][..usize::from(is_classic)]);
                continued.or(tagged(fresh, Change::Fresh))
            }
        };
        if !is_classic {
            return all;
        }
        // A count without its bucket is unmeasured, not late.
        let sizes = pair_sizes(self.series.read(|series| counted.now(series)));
        all.and(sizes.equal_to(2.0)).ignoring(&TAGS_AND_BUCKET)
    }

    /// `value` as a number of events.
    fn events(&self, value: Expr) -> Expr {
        match self.kind {
            Some(Kind::Native(_)) => value.then("histogram_count"),
            _ => value,
        }
    }

    /// Adds to a native histogram's `events` those that were in time, as if they were a bucket.
    fn with_bucket(&self, events: Expr, histogram: impl FnOnce() -> Expr) -> Expr {
        let Some(Kind::Native(latency)) = self.kind else { return events };
        let boundary = latency.boundary();
        let bounds = [f64::NEG_INFINITY, to_f64(boundary)].map(number);
        let share = call("histogram_fraction", bounds.into_iter().chain([histogram()]));
        // The share of an idle histogram is NaN, which the comparison drops.
        let in_time = events.clone() * share.at_least(0.0);
        events.or(in_time.labelled(BUCKET, &boundary.to_string()))
    }

    fn now(&self, series: &Selector) -> Expr {
        self.counted.now(series.clone())
    }

    fn before(&self, series: &Selector) -> Expr {
        self.counted.before(series.clone())
    }

    /// Each name is compared with itself, since a restart may bring a new name and a new count.
    fn rises(&self) -> Expr {
        self.series.read(|series| {
            let rise = || self.now(&series) - self.before(&series);
            self.with_bucket(self.events(rise()).at_least(0.0), rise)
        })
    }

    /// The series that did not fall, with their previous values.
    fn rose(&self) -> Expr {
        self.series.read(|series| {
            self.events(self.before(&series)).at_most(self.events(self.now(&series)))
        })
    }

    /// The whole value of every series. It counts only for those that have no rise.
    fn fresh(&self) -> Expr {
        let read = |read: fn(&Self, &Selector) -> Expr| self.series.read(|it| read(self, &it));
        let mut events = self.events(read(Self::now)).above(0.0);
        if self.counted.counters.target_labels.is_none() {
            let bucket = &[BUCKET][..usize::from(self.is_histogram())];
            events = events.and(read(Self::before)).ignoring(bucket);
        }
        self.with_bucket(events, || read(Self::now))
    }

    /// The previous value of a series that may have been reset and have passed that value again.
    /// Either its process restarted in this minute, or it did so a little earlier and has only now
    /// brought the series back.
    fn overtaken(&self, restarted: &Expr) -> Expr {
        let (counted, process) = (self.counted, &self.counted.process_labels);
        let was_there = self.series.read(|series| series.offset(counted.minute_start()));
        let lived_on = was_there.unless(restarted.clone()).on(process);
        let suspects = restarted.clone().or(counted.recently_started());
        let events = self.rose().above(0.0).and(suspects).on(process).unless(lived_on);
        self.with_bucket(events, || self.series.read(|series| self.before(&series)))
    }

    /// Leaves out the processes that have not been scraped since an exclusion ended, whose changes
    /// include excluded events.
    fn unless_across_exclusion(&self, changes: Expr) -> Expr {
        let (counted, process) = (self.counted, &self.counted.process_labels);
        let ends = counted.subject.latest_exclusion_ends();
        if ends.is_empty() {
            return changes;
        }
        let scraped = self.series.read(|series| series.over("present_over_time", STEP));
        let minutes = scraped * (call("time", []) - STEP.as_secs_f64());
        let last =
            minutes.over_steps("max_over_time", MEMORY, STEP).earlier(counted.minute_start());
        let last = aggregate("max", process, last);
        let behind = match &ends[..] {
            [end] => last.below(end.clone()),
            _ => last.clone().unless(ends.into_iter().fold(last, Expr::at_least)),
        };
        changes.unless(behind).on(process)
    }
}
