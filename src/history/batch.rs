//! Names a few of an SLO's groups in a query, so that a question about some does not read them all.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Labels;
use crate::promql::{Expr, Matcher};

/// A query repeats the values in each of its selectors, and VictoriaMetrics takes 16 KiB.
const MOST_BYTES: usize = 500;

pub struct Batch {
    /// `None` is every group.
    groups: Option<BTreeSet<Labels>>,
    matchers: Vec<Matcher>,
}

impl Batch {
    pub const ALL: Self = Self { groups: None, matchers: Vec::new() };

    /// Batches of at most `most`. The groups of one differ in a single label, so its matchers select
    /// no other combination of their values.
    pub fn split(groups: impl IntoIterator<Item = Labels>, most: usize) -> Vec<Self> {
        let groups = BTreeSet::from_iter(groups);
        let mut values = BTreeMap::<&String, BTreeSet<&String>>::new();
        for (label, value) in groups.iter().flatten() {
            values.entry(label).or_default().insert(value);
        }
        let varied = values.iter().max_by_key(|(_, values)| values.len()).map(|(label, _)| *label);
        let value = |group: &Labels, label: &str| group.get(label).cloned().unwrap_or_default();

        let mut alike = BTreeMap::<Labels, Vec<(usize, Vec<&Labels>)>>::new();
        for group in &groups {
            let mut others = group.clone();
            let bytes = varied.and_then(|label| others.remove(label)).unwrap_or_default().len() + 1;
            let chunks = alike.entry(others).or_default();
            match chunks.last_mut() {
                Some((used, chunk)) if chunk.len() < most && *used + bytes <= MOST_BYTES => {
                    *used += bytes;
                    chunk.push(group);
                }
                _ => chunks.push((bytes, vec![group])),
            }
        }
        let batch = |(_, chunk): (usize, Vec<&Labels>)| {
            // Also match no label at all, since `slo:target:ratio` and `slo:info` have none.
            let matcher = |label: &&String| {
                let own = chunk.iter().map(|group| value(group, label));
                let own = BTreeSet::from_iter(own.chain([String::new()]));
                Matcher::one_of(label, own.iter().map(String::as_str))
            };
            let matchers = values.keys().map(matcher).collect();
            Self { groups: Some(chunk.into_iter().cloned().collect()), matchers }
        };
        alike.into_values().flatten().map(batch).collect()
    }

    /// One group. It lacks those of the grouping `labels` for which it has no value.
    pub fn only(group: &Labels, labels: &[&str]) -> Self {
        let matcher = |label: &&str| Matcher::equal(*label, group.get(*label).map_or("", |it| it));
        Self {
            groups: Some([group.clone()].into()),
            matchers: labels.iter().map(matcher).collect(),
        }
    }

    pub fn has(&self, group: &Labels) -> bool {
        self.groups.as_ref().is_none_or(|groups| groups.contains(group))
    }

    /// The answer may still hold groups that lack a label, so test each with [`Self::has`].
    pub fn narrow(&self, mut query: Expr) -> Expr {
        query.rewrite_selectors(|selector| *selector = selector.with(&self.matchers));
        query
    }
}
