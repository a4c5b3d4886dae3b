//! Rates of the SLIs whose query slocc writes: counters and histograms.

mod bucket;
mod first_value;
mod population;

pub use bucket::bucket_matcher;
use first_value::Reading;
use population::{Alternatives, Population};

use super::Subject;
use crate::common::budget::BASE_WINDOW;
use crate::common::promql::{Expr, Matcher, Selector, call, number};
use crate::common::units::to_f64;
use crate::spec::{Counters, Events, Latency, Split};

/// Keeps different metrics with the same labels apart until they are summed.
const SOURCE_LABEL: &str = "slo_source";

enum Kind<'a> {
    Events(&'a Events),
    Classic(&'a Latency),
    Native(&'a Latency),
}

pub struct Counted<'a> {
    subject: &'a Subject<'a>,
    counters: &'a Counters,
    kind: Kind<'a>,
    population: Population,
}

impl<'a> Counted<'a> {
    pub fn events(subject: &'a Subject<'a>, events: &'a Events) -> Self {
        Self {
            subject,
            counters: &events.counters,
            kind: Kind::Events(events),
            population: Population::main(subject),
        }
    }

    pub fn latency(subject: &'a Subject<'a>, latency: &'a Latency) -> Self {
        let kind = if latency.native { Kind::Native(latency) } else { Kind::Classic(latency) };
        Self { subject, counters: &latency.counters, kind, population: Population::main(subject) }
    }

    fn named(&self, suffix: &str) -> Alternatives {
        Alternatives(
            self.counters
                .names
                .iter()
                .map(|name| Selector::new(format!("{name}{suffix}")))
                .collect(),
        )
    }

    /// Every series that counts the main metric's events, in scope or not.
    fn whole_metric(&self) -> Alternatives {
        self.named(if matches!(self.kind, Kind::Classic(_)) { "_count" } else { "" })
    }

    fn counts(&self) -> Alternatives {
        self.whole_metric().with(&self.population.matchers)
    }

    fn buckets(&self, latency: &Latency) -> Alternatives {
        self.named("_bucket")
            .with(&self.population.matchers)
            .with(&[bucket_matcher(latency.boundary())])
    }

    fn count_of(&self, series: &Alternatives, reading: Reading) -> Expr {
        self.as_count(series, reading.of(series))
    }

    /// `value`, read from `series`, as a number of events.
    fn as_count(&self, series: &Alternatives, value: Expr) -> Expr {
        let is_main =
            series.0[0].metric.as_ref().is_some_and(|name| self.counters.names.contains(name));
        if is_main && matches!(self.kind, Kind::Native(_)) {
            value.then("histogram_count")
        } else {
            value
        }
    }

    pub fn events_per_second(&self) -> Expr {
        let counts = self.counts();
        self.total(Some(self.per_second(&counts, |reading| self.count_of(&counts, reading))))
    }

    pub fn bad_per_second(&self) -> Expr {
        let counts = self.counts();
        self.total(match self.kind {
            Kind::Events(events) => events.split.as_ref().map(|split| {
                let bad = match split {
                    Split::Bad(matchers) => counts.with(matchers),
                    Split::Good(matchers) => counts.failing(matchers),
                };
                self.per_second(
                    if bad.0.len() <= counts.0.len() { &bad } else { &counts },
                    |reading| reading.of(&bad),
                )
            }),
            Kind::Classic(latency) | Kind::Native(latency) => {
                Some(self.per_second(&counts, |reading| {
                    let late = self.late(latency, reading);
                    if latency.good.is_empty() {
                        late
                    } else {
                        late.or(self.count_of(&counts.failing(&latency.good), reading))
                    }
                }))
            }
        })
    }

    /// Events that meet `good` and not the threshold. Subtracting per series makes none exactly 0.
    fn late(&self, latency: &Latency, reading: Reading) -> Expr {
        let counts = self.counts().with(&latency.good);
        if latency.native {
            let in_time = call(
                "histogram_fraction",
                [
                    number(f64::NEG_INFINITY),
                    number(to_f64(latency.boundary())),
                    reading.of(&counts),
                ],
            );
            // The fraction of an idle histogram is NaN, which the comparison drops.
            return self.count_of(&counts, reading) * (number(1.0) - in_time).at_least(0.0);
        }
        let in_time = reading.of(&self.buckets(latency).with(&latency.good)).sum_without(&["le"]);
        (reading.of(&counts) - in_time).clamp_min(0.0)
    }

    /// Sums the main metric's `rates`, where they are eligible and measured, and `also_bad`.
    fn total(&self, rates: Option<Expr>) -> Expr {
        let main =
            rates.map(|rates| self.population.filter(self.measured(rates), &self.whole_metric()));
        let also_bad = self.counters.also_bad.iter().map(|counter| self.also_bad(counter));
        let all = main.into_iter().chain(also_bad).reduce(Expr::or);
        // An SLI with no split has `also_bad`, so there is always an operand.
        all.unwrap_or_else(|| number(0.0).then("vector")).sum_by(&self.subject.by)
    }

    fn also_bad(&self, counter: &Selector) -> Expr {
        let (population, metric) =
            (Population::lenient(self.subject), Alternatives(vec![counter.clone()]));
        let series = metric.with(&population.matchers);
        let rates =
            population.filter(self.per_second(&series, |reading| reading.of(&series)), &metric);
        let rates = rates.labelled(SOURCE_LABEL, counter.metric.as_deref().unwrap_or(""));
        let Kind::Classic(latency) = self.kind else { return rates };
        // Alone, these failures would make a group whose histogram is unmeasured look 100% bad.
        let by = &self.subject.by;
        let unmeasured = self.counts().now().unless(self.buckets(latency).now()).on(by);
        rates.unless(unmeasured).on(by)
    }

    /// Drops series that lack the bucket at either end of the window. While a new bucket's history
    /// is shorter than the count's, the difference would read as late events.
    fn measured(&self, rates: Expr) -> Expr {
        let Kind::Classic(latency) = self.kind else { return rates };
        let lacking = |read: fn(&Alternatives) -> Expr| {
            read(&self.counts()).unless(read(&self.buckets(latency))).ignoring(&["le"])
        };
        rates.unless(lacking(Alternatives::now)).unless(lacking(Alternatives::earlier))
    }

    pub fn presence(&self) -> Expr {
        let main = self
            .population
            .filter(self.count_of(&self.counts(), Reading::Current), &self.whole_metric());
        // Where `also_bad` holds all failures, a service that only fails has no main series.
        let failures = self
            .counters
            .also_bad
            .iter()
            .filter(|_| matches!(self.kind, Kind::Events(Events { split: None, .. })));
        let lenient: Vec<Matcher> = Population::lenient(self.subject).matchers;
        failures
            .map(|counter| counter.with(&lenient).over("increase", BASE_WINDOW).above(0.0))
            .fold(main, Expr::or)
    }

    pub fn lacking_bucket(&self) -> Option<Expr> {
        let Kind::Classic(latency) = self.kind else { return None };
        let lacking = self.counts().now().unless(self.buckets(latency).now()).ignoring(&["le"]);
        Some(self.population.filter(lacking, &self.whole_metric()))
    }
}
