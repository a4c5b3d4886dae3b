//! An SLI as OpenSLO's queries: plain ones where they say the same, and else slocc's own.

use serde_json::{Value, json};

use super::shorthand;
use crate::interop::Notes;
use crate::interop::shape::result_labels;
use crate::model::budget::{BASE_WINDOW, STEP};
use crate::model::{Missing, Sli, Split, Timeslice};
use crate::promql::{BinaryOp, Dialect, Expr, Matcher, Selector};
use crate::rules::{Subject, bucket_matcher};

pub struct Measure {
    pub method: &'static str,
    pub indicator: Value,
    /// The objective's keys besides its target.
    pub objective: Value,
}

fn source(query: &Expr) -> Value {
    json!({"metricSource": {"type": "Prometheus", "spec": {"query": query.pretty(Dialect::Prometheus)}}})
}

pub fn measure(subject: &Subject<'_>, notes: &mut Notes) -> Measure {
    match &*subject.slo.sli {
        Sli::Timeslice(timeslice) if timeslice.slice >= STEP => {
            return slices(subject, timeslice, notes);
        }
        Sli::Timeslice(_) => notes.add(
            "slices",
            "OpenSLO has no slices under a minute, so each slice is exported as one occurrence.",
        ),
        Sli::Quality(..) => {
            notes.add("dropped", "The evaluation set, sampling, grader and model are dropped.")
        }
        _ => {}
    }
    let (part, total) = plain_rates(subject, notes).unwrap_or_else(|| {
        notes.add("query", "No plain query says the same, so it has slocc's own estimates, which are long. A tool that changes their ranges will get wrong numbers.");
        (Split::Bad(subject.bad_rate(subject.events_rate())), subject.events_rate())
    });
    let (key, part) = part.key_and_value();
    // The queries give rates, which do not only grow.
    let ratio = json!({"counter": false, key: source(part), "total": source(&total)});
    Measure {
        method: "Occurrences",
        indicator: json!({"ratioMetric": ratio}),
        objective: json!({}),
    }
}

fn plain_rates(subject: &Subject<'_>, notes: &mut Notes) -> Option<(Split<Expr>, Expr)> {
    let slo = subject.slo;
    // An exclusion of one matcher is that matcher negated.
    let negated = |matchers: &[Matcher]| (matchers.len() == 1).then(|| matchers[0].negated());
    let excluded = slo.exclusions.iter().map(|exclusion| negated(exclusion.matchers()?));
    let excluded: Vec<Matcher> = excluded.collect::<Option<_>>()?;
    if let Sli::Ratio(ratio) = &*slo.sli {
        let rate = |query: &Expr| match subject.filled(query, BASE_WINDOW) {
            rate if has_only_groups(&rate, subject) => rate,
            rate => rate.sum_by(&subject.by),
        };
        let part = match &ratio.split {
            Split::Good(good) => Split::Good(rate(good)),
            Split::Bad(bad) => Split::Bad(rate(bad)),
        };
        return Some((part, rate(&ratio.total)));
    }
    let counters = slo.sli.counters()?;
    let ([name], [], []) = (&counters.names[..], &counters.also_bad[..], &slo.scope.joins[..])
    else {
        return None;
    };
    let rate = |suffix: &str, more: &[Matcher]| {
        let series = Selector::new(format!("{name}{suffix}")).with(&slo.scope.matchers);
        let series = series.with(&excluded).with(&subject.service.store.selector).with(more);
        series.over("rate", BASE_WINDOW).sum_by(&subject.by)
    };
    let rates = match &*slo.sli {
        Sli::Events(events) | Sli::Quality(events, _) => match events.split.as_ref()? {
            Split::Good(good) => (Split::Good(rate("", good)), rate("", &[])),
            Split::Bad(bad) => (Split::Bad(rate("", bad)), rate("", &[])),
        },
        Sli::Latency(latency) if !latency.native => {
            let in_time = [&latency.good[..], &[bucket_matcher(latency.boundary())]].concat();
            (Split::Good(rate("_bucket", &in_time)), rate("_count", &[]))
        }
        _ => return None,
    };
    notes.add("query", "The queries are plain rates. They miss the value that a new series starts with, and the reading tool decides what a missing series means.");
    Some(rates)
}

fn has_only_groups(query: &Expr, subject: &Subject<'_>) -> bool {
    result_labels(query).is_some_and(|labels| labels.iter().eq(&subject.by))
}

fn slices(subject: &Subject<'_>, timeslice: &Timeslice, notes: &mut Notes) -> Measure {
    let condition = subject.filled(&timeslice.good, timeslice.slice);
    let (gauge, op, value) = comparison(&condition, subject).unwrap_or_else(|| {
        let by: Vec<&str> = subject.by.iter().map(AsRef::as_ref).collect();
        let verdict = condition.verdict(&by).expect("the spec was checked to hold a condition");
        ((verdict.failed * 0.0).or(verdict.judged), "gte", 1.0)
    });
    notes.add("slices", "The condition is judged once per aligned slice. A tool that samples it more often will find more bad slices.");
    if timeslice.missing != Missing::Skip {
        notes.add(
            "dropped",
            "`missing` is dropped: the reading tool decides how a slice with no data counts.",
        );
    }
    if !subject.slo.excluded_times().is_empty() {
        notes.add("dropped", "Excluded times are dropped, so they will count.");
    }
    Measure {
        method: "Timeslices",
        indicator: json!({"thresholdMetric": source(&gauge)}),
        objective: json!({"op": op, "value": value, "timeSliceTarget": 1, "timeSliceWindow": shorthand(timeslice.slice)}),
    }
}

/// A condition that is already OpenSLO's: one series per group, an operator and a number.
fn comparison(condition: &Expr, subject: &Subject<'_>) -> Option<(Expr, &'static str, f64)> {
    let Expr::Binary(binary) = condition else { return None };
    let op = match binary.op {
        BinaryOp::Lt => "lt",
        BinaryOp::Le => "lte",
        BinaryOp::Gt => "gt",
        BinaryOp::Ge => "gte",
        _ => return None,
    };
    let is_gauge = has_only_groups(&binary.left, subject) && binary.left.condition_data().is_none();
    match binary.right {
        Expr::Number(value) if is_gauge && value.is_finite() => {
            Some((binary.left.clone(), op, value))
        }
        _ => None,
    }
}
