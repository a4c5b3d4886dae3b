//! This module writes the rules that count events for SLIs that read counters or histograms. A
//! counter already holds the exact count, so each evaluation subtracts the value before one minute,
//! called the counted minute, from the value at its end. docs/numbers.md explains the method.
//!
//! 1. `source` and `changes` record how much the raw series rose in the counted minute. They also
//!    record doubtful values: those of new or reset series, which may include old events.
//! 2. `processes` records which processes have just started, or are scraped for the first time.
//! 3. `accepted` decides which doubtful values count, by the criteria in `doubt`.
//! 4. `minutes` adds up five minutes of accepted events into the base series.
//!
//! `population`, `outcome` and `bucket` select and label the raw series for those steps. `estimate`,
//! `scout` and `split` build queries for use outside the rules.

mod accepted;
mod bucket;
mod changes;
mod doubt;
mod estimate;
mod minutes;
mod outcome;
mod population;
mod processes;
mod scout;
mod source;
mod split;

pub use bucket::bucket_matcher;
pub use doubt::{Change, Origin, TRAFFIC_WINDOW, counts_of_change, is_accepted, is_plausible};
use population::{Alternatives, Population};
pub use scout::SCOUT_STEP;

use super::{Count, Rule, SloContext};
use crate::model::budget::BASE_WINDOW;
use crate::model::{Counters, Events, Latency, Sli};
use crate::promql::{Expr, MatchOp, Matcher, Selector, aggregate, call, escape_regex, number};
use crate::units::{Duration, to_f64};

/// How far back the rules look for a series' previous value. A shorter scrape gap loses no events.
const MEMORY: Duration = Duration::minutes(30);

/// The label that keeps apart different metrics with the same labels, until they are summed.
const SOURCE: &str = "slo_source";
/// The label that marks a count of a histogram's events that were within the threshold.
const BUCKET: &str = "le";

#[derive(Clone, Copy)]
enum Kind<'a> {
    Events(&'a Events),
    Classic(&'a Latency),
    Native(&'a Latency),
}

/// One selector of `also_bad`.
struct Failures {
    /// The counter's name. Series that have the same name and labels count once.
    name: String,
    series: Selector,
    is_native: bool,
}

/// An SLO whose SLI reads counters or histograms.
pub struct Counted<'a> {
    context: &'a SloContext<'a>,
    counters: &'a Counters,
    kind: Kind<'a>,
    population: Population,
    /// The labels that tell one process's series from another's.
    process_labels: Vec<&'a str>,
    /// Labels that the changes keep besides the SLO's groups. See [`Self::split`].
    apart: &'a [String],
    /// What every series must meet besides the scope, those of `also_bad` too.
    only: &'a [Matcher],
}

impl SloContext<'_> {
    /// `None` for an SLI whose queries are hand-written.
    pub fn counted(&self) -> Option<Counted<'_>> {
        let (counters, kind) = match &*self.slo.sli {
            Sli::Events(events) | Sli::Quality(events, _) => {
                (&events.counters, Kind::Events(events))
            }
            Sli::Latency(latency) if latency.native => (&latency.counters, Kind::Native(latency)),
            Sli::Latency(latency) => (&latency.counters, Kind::Classic(latency)),
            Sli::Ratio(_)
            | Sli::Timeslice(_)
            | Sli::Composite(_)
            | Sli::AllOf(_)
            | Sli::Unmeasured { .. } => {
                return None;
            }
        };
        Some(Counted {
            context: self,
            counters,
            kind,
            population: Population::main(self),
            process_labels: processes::labels(self, counters),
            apart: &[],
            only: &[],
        })
    }
}

impl Counted<'_> {
    /// The rules that compute the base series from the raw metrics.
    pub(super) fn rules(&self) -> Vec<Rule> {
        let context = self.context;
        let restarts = self.restarts_rule();
        let restarted = context.result_of(&restarts);
        let mut rules = Vec::from_iter(context.chains_rules().then_some(restarts));
        rules.extend(self.changes_rules(&restarted));
        rules.push(self.origins_rule(restarted));
        rules.extend(context.chains_rules().then(|| self.judging_rules()).into_iter().flatten());
        rules.extend(Count::BOTH.map(|count| context.tile_rule(count, self.tile(count))));
        rules.extend(Count::BOTH.map(|count| context.rate_rule(count, self.rate(count))));
        rules
    }

    /// Whether the main metric is a native histogram.
    fn is_native(&self) -> bool {
        self.context.slo.sli.reads_native_histogram()
    }

    fn named(&self, suffix: &str) -> Alternatives {
        let names = self.counters.names.iter();
        Alternatives(names.map(|name| Selector::new(format!("{name}{suffix}"))).collect())
    }

    /// The series that count the main metric's events.
    fn counts(&self) -> Alternatives {
        let suffix = if matches!(self.kind, Kind::Classic(_)) { "_count" } else { "" };
        self.named(suffix).with(&self.population.matchers)
    }

    /// Selects a classic histogram's `_count` series and its buckets at the threshold. Each count
    /// and its bucket form a pair, whose labels differ only in `le`.
    fn pairs(&self, latency: &Latency) -> Alternatives {
        let names = self.counters.names.iter();
        Alternatives(names.flat_map(|name| self.pairs_named(name, latency).0).collect())
    }

    /// One selector for both series is cheaper, where the store allows it.
    fn pairs_named(&self, name: &str, latency: &Latency) -> Alternatives {
        let bucket = bucket_matcher(latency.boundary());
        let selectors = if self.context.capabilities().matches_names_by_regex {
            let names = format!("{}_(count|bucket)", escape_regex(name));
            let names = Matcher::new("__name__", MatchOp::Regex, names);
            vec![Selector::default().with(&[names, bucket.or_absent().expect("it is a regex")])]
        } else {
            let series = |suffix: &str| Selector::new(format!("{name}{suffix}"));
            vec![series("_count"), series("_bucket").with(&[bucket])]
        };
        Alternatives(selectors).with(&self.population.matchers)
    }

    /// Every series of the main metric that the rules read.
    fn main_series(&self) -> Alternatives {
        match self.kind {
            Kind::Classic(latency) => self.pairs(latency),
            Kind::Events(_) | Kind::Native(_) => self.counts(),
        }
    }

    /// The `also_bad` selectors, narrowed to the SLO's scope. Where the SLI is native, a server may
    /// hold a `_count` as a native histogram too, so that is read as well.
    fn failures(&self) -> Vec<Failures> {
        let matchers = Population::lenient(self.context).matchers;
        let counters = self.counters.also_bad.iter().map(|counter| Failures {
            name: counter.metric.clone().unwrap_or_default(),
            series: counter.with(&matchers).with(self.only),
            is_native: false,
        });
        let mut all = Vec::from_iter(counters);
        let histograms = all.iter().filter(|_| self.is_native()).filter_map(|counter| {
            let metric = Some(counter.name.strip_suffix("_count")?.to_owned());
            let series = Selector { metric, ..counter.series.clone() };
            Some(Failures { name: counter.name.clone(), series, is_native: true })
        });
        all.extend(Vec::from_iter(histograms));
        all
    }

    fn failure_counters(&self) -> Vec<Selector> {
        self.failures().into_iter().map(|failures| failures.series).collect()
    }

    /// The newest sample of the minute that is being counted.
    fn now(&self, series: Selector) -> Expr {
        series.over("last_over_time", self.context.span()).earlier(self.context.delay())
    }

    /// The newest sample before the counted minute.
    fn before(&self, series: Selector) -> Expr {
        series.over("last_over_time", MEMORY).earlier(self.minute_start())
    }

    /// How long ago the counted minute began.
    fn minute_start(&self) -> Duration {
        self.context.delay() + self.context.span()
    }

    /// A query that returns series, with the `by` labels, wherever the SLI has data now.
    pub(super) fn presence(&self) -> Expr {
        let counts = self.counts();
        let main = match self.is_native() {
            true => counts.read(Selector::instant).then("histogram_count"),
            // The comparison drops native histograms, as those of the counting rules do.
            false => counts.read(Selector::instant).at_least(0.0),
        };
        // If `also_bad` holds all failures, a service whose requests all fail has no series of the
        // main metric.
        self.failures()
            .into_iter()
            .filter(|_| matches!(self.kind, Kind::Events(Events { split: None, .. })))
            .map(|it| events_in(it.series.over("increase", BASE_WINDOW), it.is_native).above(0.0))
            .fold(self.population.filter_now(main, &counts, BASE_WINDOW), Expr::or)
    }

    /// For each series of a classic histogram, 2 if it has the threshold's bucket and 1 if not.
    pub(super) fn pair_sizes(&self) -> Option<Expr> {
        let Kind::Classic(latency) = self.kind else { return None };
        let sizes = pair_sizes(self.pairs(latency).read(Selector::instant));
        Some(self.population.filter_now(sizes, &self.counts(), BASE_WINDOW))
    }

    /// Drops the `also_bad` failures of groups in which no series has the threshold's bucket. The
    /// other events of such a group are not counted, so it would look 100% bad.
    fn unless_unmeasured(&self, failures: Expr, read: impl Fn(Selector) -> Expr) -> Expr {
        let Kind::Classic(latency) = self.kind else { return failures };
        let by = &self.context.by;
        let fullest = aggregate("max", by, pair_sizes(self.pairs(latency).read(read)));
        failures.unless(fullest.below(2.0)).on(by)
    }
}

/// The number of events in `value`.
fn events_in(value: Expr, is_native: bool) -> Expr {
    if is_native { value.then("histogram_count") } else { value }
}

/// The share of a native histogram's events that were within the threshold.
fn share_in_time(latency: &Latency, histogram: Expr) -> Expr {
    let bounds = [f64::NEG_INFINITY, to_f64(latency.boundary())].map(number);
    call("histogram_fraction", bounds.into_iter().chain([histogram]))
}

/// The size of each classic histogram's pair in `series`: 2 if both the count and the bucket are
/// there, and 1 if only one of them is.
fn pair_sizes(series: Expr) -> Expr {
    series.aggregated_without("count", &[BUCKET])
}
