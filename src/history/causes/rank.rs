//! Says how much each label explains of the bad events, and puts the labels in that order.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Tally;
use crate::model::Slo;
use crate::model::budget::Counts;

/// A label that explains less than this share of the bad events explains nothing.
const LEAST_EXPLAINED: f64 = 0.05;

/// A value stands out only if it fails this many times as often as the others do.
const LEAST_LIFT: f64 = 1.5;

/// A value is a suspect if its excess of bad events is at least this share of the largest.
const LEAST_SUSPECT: f64 = 0.2;

/// In the order in which labels are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// Some of its values have more bad events than their traffic accounts for.
    Concentrated,
    /// It says which events are bad, as `code` does, so it cannot say where they are.
    Defining,
    /// The bad events follow the traffic, or are too few to tell.
    Even,
    /// It has one value.
    Constant,
}

/// One label's values.
pub struct Breakdown {
    pub label: String,
    pub finding: Finding,
    /// The suspects, and then the others, each by their bad events.
    pub values: Vec<(String, Counts)>,
    /// How many values have far more bad events than their share of the traffic.
    pub suspects: usize,
    /// From 0, if the bad events follow the traffic, to 1, if their values have no good events.
    explained: f64,
}

/// The bad events beyond what `whole`'s failure ratio and chance would give this part of it. Without
/// the allowance for chance, the label with the most values would always seem to explain most.
fn excess(part: Counts, whole: Counts) -> f64 {
    let (other_bad, other_events) = (whole.bad - part.bad, whole.events - part.events);
    if part.bad * other_events < LEAST_LIFT * other_bad * part.events {
        return 0.0;
    }
    let ratio = whole.error_ratio().unwrap_or(0.0).clamp(0.0, 1.0);
    let expected = part.events * ratio;
    let chance = 2.0 * (expected * (1.0 - ratio)).sqrt() + 1.0;
    (part.bad - expected - chance).max(0.0)
}

impl Breakdown {
    fn new(slo: &Slo, label: &str, mut values: Vec<(String, Counts)>, total: Counts) -> Self {
        values
            .sort_by(|(_, a), (_, b)| b.bad.total_cmp(&a.bad).then(b.events.total_cmp(&a.events)));
        // The counters of `also_bad` have other labels than the main metric. Lacking one says only
        // which metric an event is from.
        let has_also_bad = slo.sli.counters().is_some_and(|it| !it.also_bad.is_empty());
        let compared = || values.iter().filter(|(value, _)| !(has_also_bad && value.is_empty()));
        let whole: Counts = compared().map(|(_, counts)| *counts).sum();
        let excesses = compared().map(|value| (value, excess(value.1, whole)));
        let excesses = Vec::from_iter(excesses.filter(|(_, excess)| *excess > 0.0));
        let most_possible = total.bad * whole.compliance().unwrap_or(0.0);
        let explained = excesses.iter().map(|it| it.1).sum::<f64>() / most_possible.max(1.0);

        let mut matchers = slo.split().into_iter().flat_map(|(_, matchers, _)| matchers);
        let is_only_on_failures = has_also_bad && whole.events > 0.0 && whole.bad >= whole.events;
        let finding = match values.len() {
            _ if matchers.any(|it| it.label == label) => Finding::Defining,
            ..=1 => Finding::Constant,
            _ if is_only_on_failures => Finding::Defining,
            _ if explained >= LEAST_EXPLAINED => Finding::Concentrated,
            _ => Finding::Even,
        };
        let least = LEAST_SUSPECT * excesses.iter().map(|it| it.1).fold(0.0, f64::max);
        let suspects =
            excesses.iter().filter(|it| finding == Finding::Concentrated && it.1 >= least);
        let suspects = BTreeSet::from_iter(suspects.map(|((value, _), _)| value.clone()));
        values.sort_by_key(|(value, _)| !suspects.contains(value));
        Self { label: label.into(), finding, values, suspects: suspects.len(), explained }
    }
}

impl Tally {
    /// The labels that explain most come first. One that no event has is left out.
    pub fn breakdowns(&self, slo: &Slo) -> Vec<Breakdown> {
        let used = self.labels.iter().filter(|(_, values)| values.keys().any(|it| !it.is_empty()));
        let total = self.total.unwrap_or_default();
        let mut all = Vec::from_iter(used.map(|(label, values)| {
            Breakdown::new(slo, label, Vec::from_iter(values.clone()), total)
        }));
        all.sort_by(|a, b| a.finding.cmp(&b.finding).then(b.explained.total_cmp(&a.explained)));
        all
    }
}
