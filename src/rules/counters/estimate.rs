//! Plain `rate` and `increase` over the raw metrics, for queries that must stand alone. They miss
//! what happens where a series starts, ends or has a gap.

use super::population::{Alternatives, Population};
use super::{BUCKET, Counted, Kind, SOURCE, bucket_matcher, share_in_time};
use crate::model::{Latency, Split};
use crate::promql::{Expr, Selector, number};
use crate::units::Duration;

pub struct Estimate<'a> {
    counted: &'a Counted<'a>,
    function: &'static str,
    window: Duration,
}

impl Counted<'_> {
    /// `function` is `rate` or `increase`.
    pub fn estimate(&self, function: &'static str, window: Duration) -> Estimate<'_> {
        Estimate { counted: self, function, window }
    }
}

impl Estimate<'_> {
    fn growth(&self, series: &Alternatives) -> Expr {
        series.read(|selector| selector.over(self.function, self.window))
    }

    fn events_of(&self, series: &Alternatives) -> Expr {
        match self.counted.kind {
            Kind::Native(_) => self.growth(series).then("histogram_count"),
            Kind::Events(_) | Kind::Classic(_) => self.growth(series),
        }
    }

    fn buckets(&self, latency: &Latency) -> Alternatives {
        let buckets = self.counted.named("_bucket").with(&self.counted.population.matchers);
        buckets.with(&[bucket_matcher(latency.boundary())])
    }

    /// The events of `series`, but for a classic histogram's that lack the threshold's bucket.
    fn measured(&self, series: &Alternatives) -> Expr {
        let Kind::Classic(latency) = self.counted.kind else { return self.events_of(series) };
        self.events_of(series).and(self.growth(&self.buckets(latency))).ignoring(&[BUCKET])
    }

    pub fn events(&self) -> Expr {
        self.total(Some(self.measured(&self.counted.counts())))
    }

    /// May leave out the groups in which nothing is bad.
    pub fn bad(&self) -> Expr {
        let counts = self.counted.counts();
        self.total(match self.counted.kind {
            Kind::Events(events) => events.split.as_ref().map(|split| match split {
                Split::Bad(matchers) => self.growth(&counts.with(matchers)),
                Split::Good(matchers) => self.growth(&counts.failing(matchers)),
            }),
            Kind::Classic(latency) | Kind::Native(latency) if latency.good.is_empty() => {
                Some(self.late(latency))
            }
            Kind::Classic(latency) | Kind::Native(latency) => {
                Some(self.late(latency).or(self.measured(&counts.failing(&latency.good))))
            }
        })
    }

    /// Events that meet `good` and not the threshold. Subtracting per series makes none exactly 0.
    fn late(&self, latency: &Latency) -> Expr {
        let counts = self.counted.counts().with(&latency.good);
        if latency.native {
            let in_time = share_in_time(latency, self.growth(&counts));
            // The fraction of an idle histogram is NaN, which the comparison drops.
            return self.events_of(&counts) * (number(1.0) - in_time).at_least(0.0);
        }
        let in_time = self.growth(&self.buckets(latency).with(&latency.good));
        (self.growth(&counts) - in_time.aggregated_without("sum", &[BUCKET])).clamp_min(0.0)
    }

    /// Sums the main metric's `values`, where they are eligible, and `also_bad`.
    fn total(&self, values: Option<Expr>) -> Expr {
        let counted = self.counted;
        let main =
            values.map(|it| counted.population.filter_now(it, &counted.counts(), self.window));
        let also_bad = counted.counters.also_bad.iter().map(|counter| self.also_bad(counter));
        let all = main.into_iter().chain(also_bad).reduce(Expr::or);
        // An SLI with no split has `also_bad`, so there is always an operand.
        all.unwrap_or_else(|| number(0.0).then("vector")).sum_by(&counted.context.by)
    }

    fn also_bad(&self, counter: &Selector) -> Expr {
        let population = Population::lenient(self.counted.context);
        let series = Alternatives(vec![counter.with(&population.matchers)]);
        let values = population.filter_now(self.growth(&series), &series, self.window);
        let values = values.labelled(SOURCE, counter.metric.as_deref().unwrap_or(""));
        self.counted.unless_unmeasured(values, Selector::instant)
    }
}
