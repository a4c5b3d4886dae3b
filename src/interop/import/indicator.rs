//! This module turns another tool's queries into an SLI. It uses `events` or `latency` where `lift`
//! recognises the queries, and keeps them as hand-written ones otherwise.

use serde_json::{Value, json};

use super::lift;
use super::query::unguarded;
use crate::interop::Notes;
use crate::interop::shape::{
    growth, is_additive, is_counting, operands, result_labels, windowed_function,
};
use crate::model::Split;
use crate::model::budget::BASE_WINDOW;
use crate::promql::{BinaryOp, Dialect, Expr, MatchOp, Matcher};
use crate::rules::bucket_matcher;
use crate::units::Duration;

#[derive(Clone, Debug)]
pub struct Indicator {
    /// The value of the key `sli`.
    pub sli: Value,
    pub scope: Vec<Matcher>,
    pub by: Vec<String>,
    /// A note for the spec's `limitations`, set if the figure is weighted by time and not by
    /// traffic.
    pub limitation: Option<&'static str>,
}

impl<T> Split<T> {
    /// Puts `value` on the same side, good or bad.
    fn with<U>(&self, value: U) -> Split<U> {
        if matches!(self, Self::Good(_)) { Split::Good(value) } else { Split::Bad(value) }
    }

    /// Puts `value` on the other side.
    fn opposite<U>(&self, value: U) -> Split<U> {
        if matches!(self, Self::Good(_)) { Split::Bad(value) } else { Split::Good(value) }
    }

    fn value(&self) -> &T {
        self.key_and_value().1
    }
}

impl Indicator {
    pub fn new(sli: Value, scope: Vec<Matcher>, by: Vec<String>) -> Self {
        Self { sli, scope, by, limitation: None }
    }

    /// Builds the SLI from a query for the good or the bad events, and one for all events.
    pub fn of_counts(part: &Split<Expr>, total: &Expr, notes: &mut Notes) -> Self {
        let is_zero = |filler| filler == 0.0;
        let (bare_part, bare_total) =
            (unguarded(part.value(), is_zero), unguarded(total, |_| true));
        if (bare_part, bare_total) != (part.value(), total) {
            notes.add("guards", "Guards such as `or vector(0)` and `> 0` are dropped: missing errors count as 0, and no traffic counts as no data.");
        }
        // Read `total - good` as `good`. In the difference, a missing good series would look like
        // no errors.
        let part = match operands(bare_part, BinaryOp::Sub) {
            Some((all, rest)) if lift::count_the_same(unguarded(all, is_zero), bare_total) => {
                part.opposite(unguarded(rest, is_zero).clone())
            }
            _ => part.with(bare_part.clone()),
        };
        if let Some(lifted) = lift::counters(&part, bare_total, notes) {
            notes.add("first-values", "The value that a new series starts with is now counted, which `rate` misses, so rare errors count for more. `first_values: off` turns that off.");
            return lifted;
        }
        if matches!(&part, Split::Bad(bad) if lift::is_bucket(bad)) {
            notes.add("query", "The bad events are a histogram's bucket, so those at or under its boundary count as bad, as they did in the source. If the slow ones were meant, change `bad` to `good`.");
        }
        if !bare_total.any(&|expr| expr.selector().is_some()) {
            notes.add("absent", "The total reads no metric, so it never goes missing: the absent alert cannot fire, and if the other query's metric is lost, that is not told from its having no events.");
        }
        let [side, all] = per_second([part.value().clone(), bare_total.clone()]);
        let mut indicator = Self::ratio(&part.with(side), &all, notes);
        if [part.value(), bare_total].into_iter().any(|query| query.any(&needs_whole_range)) {
            notes.add("query", "The query is now taken over five minutes, and longer windows are sums of that. For a maximum, minimum or quantile over time, that is another figure than one long range gives.");
        }
        if counts_samples(bare_total) {
            indicator.limitation = Some(
                "Weighted by time, not by traffic: an event is one sample, so a quiet minute counts like a busy one.",
            );
        }
        indicator
    }

    /// Builds the SLI from a query for the share of events that are good or bad.
    pub fn of_share(share: &Split<Expr>, notes: &mut Notes) -> Self {
        Self::counted_share(share, notes).unwrap_or_else(|| Self::weighted_by_time(share, notes))
    }

    /// If the share is a quotient of two counts, imports those counts, which keep the traffic.
    fn counted_share(share: &Split<Expr>, notes: &mut Notes) -> Option<Self> {
        let bare = match share {
            Split::Bad(share) => unguarded(share, |filler| filler == 0.0),
            Split::Good(share) => unguarded(share, |filler| filler == 1.0),
        };
        if let Some((Expr::Number(1.0), rest)) = operands(bare, BinaryOp::Sub) {
            return Self::counted_share(&share.opposite(rest.clone()), notes);
        }
        let Some((part, total)) = operands(bare, BinaryOp::Div) else {
            return matches!(share, Split::Good(_)).then(|| lift::native_latency(bare, notes))?;
        };
        let counts = [unguarded(part, |filler| filler == 0.0), unguarded(total, |_| true)];
        let [part_shape, total_shape] = counts.map(|count| (growth(count), result_labels(count)));
        (counts.into_iter().all(is_additive) && part_shape == total_shape).then(|| {
            notes.add(
                "query",
                "The ratio is a quotient of two counts, so it is imported as those counts.",
            );
            Self::of_counts(&share.with(part.clone()), total, notes)
        })
    }

    /// Builds an SLI in which each second with a known share is one event.
    pub fn weighted_by_time(share: &Split<Expr>, notes: &mut Notes) -> Self {
        let limitation = Some(
            "Weighted by time, not by traffic: the source gives a bare ratio, so an event is one second, and a quiet minute counts like a busy one.",
        );
        Self { limitation, ..Self::ratio(share, &(share.value().clone() * 0.0 + 1.0), notes) }
    }

    fn ratio(part: &Split<Expr>, total: &Expr, notes: &mut Notes) -> Self {
        let (key, part) = part.key_and_value();
        let mut by = groups(total, notes);
        by.retain(|label| {
            let is_shared = part.may_carry(label);
            if !is_shared {
                let message = format!("Only the total is grouped by `{label}`, so the SLO is not.");
                notes.add("grouping", message);
            }
            is_shared
        });
        Self::new(json!({"ratio": {key: written(part), "total": written(total)}}), Vec::new(), by)
    }

    pub fn timeslice(slice: Duration, good: &Expr, notes: &mut Notes) -> Self {
        let sli = json!({"timeslice": {"slice": slice.to_string(), "good": written(good)}});
        Self::new(sli, Vec::new(), groups(good, notes))
    }
}

/// Whether a total counts samples or series, which come at a steady pace whatever the traffic.
fn counts_samples(total: &Expr) -> bool {
    let counts = |expr: &Expr| {
        matches!(
            expr,
            Expr::Call("count_over_time" | "vector", _) | Expr::Aggregate { op: "count", .. }
        )
    };
    total.any(&counts)
        && !total.any(&|expr| matches!(windowed_function(expr), Some("rate" | "increase")))
}

/// Whether its value over a long range is not the sum or mean of its values over short ones.
fn needs_whole_range(expr: &Expr) -> bool {
    windowed_function(expr).is_some_and(|name| {
        !is_counting(name) && !matches!(name, "rate" | "avg_over_time" | "last_over_time")
    })
}

fn groups(query: &Expr, notes: &mut Notes) -> Vec<String> {
    result_labels(query).map(Vec::from_iter).unwrap_or_else(|| {
        notes.add("grouping", "The query does not name the labels that it keeps, so its series now share one budget and one alert. List those labels under `by` to keep them apart.");
        Vec::new()
    })
}

/// Turns counts over the window into rates. Both are scaled alike, so their ratio is unchanged.
fn per_second(mut queries: [Expr; 2]) -> [Expr; 2] {
    if growth(&queries[1]) != Some(1) {
        return queries;
    }
    let needs_division = |expr: &Expr| {
        matches!(expr, Expr::Number(number) if *number != 0.0)
            || matches!(expr, Expr::Call("round" | "ceil" | "floor", _))
            || windowed_function(expr).is_some_and(|name| name != "increase" && is_counting(name))
    };
    if growth(&queries[0]) != Some(1) || queries.iter().any(|query| query.any(&needs_division)) {
        return queries.map(|query| query / BASE_WINDOW.as_secs_f64());
    }
    for query in &mut queries {
        query.rewrite(&mut |expr| {
            if let (Some("increase"), Expr::Call(name, _)) = (windowed_function(expr), expr) {
                *name = "rate";
            }
        });
    }
    queries
}

/// The query as a spec writes it. Prometheus 3 stores `le="1"` as `le="1.0"`, so a matcher on a
/// whole boundary is widened to match both.
fn written(query: &Expr) -> Value {
    let mut query = query.clone();
    query.rewrite(&mut |expr| {
        let (Expr::Instant(selector, _) | Expr::Range(selector, ..)) = expr else { return };
        for matcher in selector.matchers.iter_mut() {
            if (matcher.label.as_str(), matcher.op) == ("le", MatchOp::Equal)
                && let Some(boundary) = lift::boundary(matcher).filter(|le| le.is_integer())
            {
                *matcher = bucket_matcher(boundary);
            }
        }
    });
    let text = query.pretty(Dialect::Prometheus);
    if query.needs_metricsql() { json!({"metricsql": text}) } else { text.into() }
}
