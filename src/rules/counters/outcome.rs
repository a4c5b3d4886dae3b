//! This module labels each count as good or bad. One recorded sum can then give both the events and
//! the bad events.

use super::{Counted, Kind};
use crate::model::Split;
use crate::promql::{Expr, MatchOp, Matcher, escape_regex};

pub const OUTCOME: &str = "slo_outcome";
pub const GOOD: &str = "good";
pub const BAD: &str = "bad";
/// The outcome of a histogram's events that meet `good`. They are good if they are also in time.
const TIMED: &str = "timed";

/// A temporary label that holds one character for each matcher that a series meets.
const MET: &str = "slo_met";

impl Counted<'_> {
    /// Sums `values` by the `kept` labels and by outcome.
    pub(super) fn sum_by_outcome(&self, values: Expr, kept: &[&str]) -> Expr {
        let (matchers, met, unmet): (&[Matcher], _, _) = match self.kind {
            Kind::Events(events) => match &events.split {
                Some(Split::Good(good)) => (good, GOOD, BAD),
                Some(Split::Bad(bad)) => (bad, BAD, GOOD),
                None => (&[], GOOD, BAD),
            },
            Kind::Classic(latency) | Kind::Native(latency) if latency.good.is_empty() => {
                return values.sum_by(kept);
            }
            Kind::Classic(latency) | Kind::Native(latency) => (&latency.good, TIMED, BAD),
        };
        let mut needed = kept.to_vec();
        needed.extend(matchers.iter().map(|matcher| matcher.label.as_str()));
        needed.sort_unstable();
        needed.dedup();
        // Labelling a few sums is cheaper than labelling every series.
        labelled_by(values.sum_by(&needed), matchers, met, unmet)
            .sum_by(&[kept, &[OUTCOME]].concat())
    }
}

/// Sets the outcome to `met` on the series that meet all of `matchers`, and to `unmet` on the rest.
/// `label_replace` acts only where its pattern matches, so `=` and `!=` work in opposite directions.
fn labelled_by(values: Expr, matchers: &[Matcher], met: &str, unmet: &str) -> Expr {
    let pattern = |matcher: &Matcher| match matcher.op {
        MatchOp::Equal | MatchOp::NotEqual => escape_regex(&matcher.value),
        MatchOp::Regex | MatchOp::NotRegex | MatchOp::Variable => matcher.value.clone(),
    };
    let set = |values: Expr, label: &str, value: &str, matcher: &Matcher| {
        values.labelled_where(label, value, &matcher.label, &pattern(matcher))
    };
    let (negative, positive): (Vec<_>, Vec<_>) =
        matchers.iter().partition(|it| matches!(it.op, MatchOp::NotEqual | MatchOp::NotRegex));
    let values = match positive[..] {
        [] => values.labelled(OUTCOME, met),
        [only] => set(values.labelled(OUTCOME, unmet), OUTCOME, met, only),
        _ => {
            let marks = Vec::from_iter((1..=positive.len()).map(|index| format!("{MET}_{index}")));
            let marked = marks.iter().zip(&positive);
            marked
                .fold(values, |values, (mark, matcher)| set(values, mark, "y", matcher))
                .joined(MET, "", &marks)
                .labelled(OUTCOME, unmet)
                .labelled_where(OUTCOME, met, MET, &"y".repeat(marks.len()))
        }
    };
    negative.into_iter().fold(values, |values, matcher| set(values, OUTCOME, unmet, matcher))
}
