//! This module narrows the queries for the changes, and splits them more finely than the SLO's
//! groups. That shows where the bad events are.

use super::Counted;
use crate::promql::{Matcher, Selector};

impl<'a> Counted<'a> {
    /// The changes will also keep the labels `apart`, and hold only the series that meet `only`.
    /// Adding those labels to `by` would change what counts, since some decisions are by group.
    pub fn split(mut self, apart: &'a [String], only: &'a [Matcher]) -> Self {
        self.population.matchers.extend_from_slice(only);
        Self { apart, only, ..self }
    }

    /// Select every raw series whose events are counted, and maybe more.
    pub fn selectors(&self) -> Vec<Selector> {
        self.main_series().0.into_iter().chain(self.failure_counters()).collect()
    }
}
