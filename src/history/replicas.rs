//! Merges recorded series that differ in labels which today's rules do not give. A replica's label
//! marks copies, which count once. A label from an earlier `by` marks parts, which add up.
//! `slo:target:ratio` tells the two apart, because every replica records it and it never has a `by`
//! label.

use std::collections::{BTreeMap, BTreeSet};

use super::rates::{Groups, Rates};
use super::{Matrix, Period};
use crate::model::Labels;
use crate::rules::SloContext;

pub const NAME: &str = "__name__";

pub struct Replicas<'a> {
    by: &'a [&'a str],
    on_target: BTreeSet<String>,
}

impl<'a> Replicas<'a> {
    /// `targets` are the label sets of the SLO's `slo:target:ratio`.
    pub fn new<'b>(context: &'a SloContext<'_>, targets: impl Iterator<Item = &'b Labels>) -> Self {
        Self { by: &context.by, on_target: targets.flat_map(Labels::keys).cloned().collect() }
    }

    /// Without a target to go by, nothing is added up, so that nothing counts twice.
    fn marks_copy(&self, label: &str) -> bool {
        self.on_target.is_empty() || self.on_target.contains(label) || label.contains("replica")
    }

    /// For each group, the parts of each copy.
    pub fn sort<T>(
        &self,
        series: impl IntoIterator<Item = (Labels, T)>,
    ) -> BTreeMap<Labels, Vec<Vec<T>>> {
        let mut groups: BTreeMap<Labels, BTreeMap<Labels, Vec<T>>> = BTreeMap::new();
        for (labels, value) in series {
            let (group, mut copy): (Labels, Labels) =
                labels.into_iter().partition(|(name, _)| self.by.contains(&name.as_str()));
            copy.retain(|name, _| name != NAME && self.marks_copy(name));
            groups.entry(group).or_default().entry(copy).or_default().push(value);
        }
        groups.into_iter().map(|(group, copies)| (group, copies.into_values().collect())).collect()
    }

    /// The fullest copy of each group, with its gaps filled from the others. Taking the highest at
    /// each minute would widen every burst by the time between the replicas' evaluations.
    pub fn merge(&self, series: Groups, period: Period) -> Groups {
        let whole = |parts: Vec<Rates>| {
            Rates::from_fn(period, |time| {
                parts.iter().filter_map(|part| part.at(time)).reduce(std::ops::Add::add)
            })
        };
        let merged = self.sort(series).into_iter().map(|(group, copies)| {
            let mut copies: Vec<Rates> = copies.into_iter().map(whole).collect();
            copies.sort_by_cached_key(|copy| std::cmp::Reverse(copy.samples(period)));
            (group, Rates::from_fn(period, |time| copies.iter().find_map(|copy| copy.at(time))))
        });
        merged.collect()
    }
}

/// So that two metrics' series can be paired.
pub fn nameless(matrix: Matrix) -> Matrix {
    let strip = |(mut labels, points): (Labels, _)| {
        labels.remove(NAME);
        (labels, points)
    };
    matrix.into_iter().map(strip).collect()
}
