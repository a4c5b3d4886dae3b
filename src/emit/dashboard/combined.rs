//! Builds the queries that combine what several rulers recorded in one store. Clusters add up,
//! replicas count once, and of time slices the worst cluster counts. `history::replicas` does the
//! same for `slocc status`.

use crate::model::names;
use crate::promql::{Expr, LabelList, aggregate};

pub struct Combined<'a> {
    /// Selects the recorded series of a name.
    pub series: &'a dyn Fn(&str) -> Expr,
    /// The labels that the results keep.
    pub by: &'a [&'a str],
    /// The labels that mark copies of the same traffic.
    pub copies: &'a [&'a str],
}

impl Combined<'_> {
    /// The window's events, from the copy in each cluster that saw the most. The other figures are
    /// taken from that copy too, since a mix would be no replica's ratio.
    pub fn fullest(&self) -> Expr {
        let copies = self.copies.iter().map(|label| (*label).to_owned()).collect();
        (self.series)(names::EVENTS).highest(LabelList::Except(copies))
    }

    /// The window's events or bad events.
    pub fn count(&self, name: &str) -> Expr {
        match name {
            names::EVENTS => self.fullest().sum_by(self.by),
            _ => (self.series)(name).and(self.fullest()).sum_by(self.by),
        }
    }

    /// Compliance or the budget left. Weighing each cluster's by its events gives the whole's exactly.
    pub fn share(&self, name: &str) -> Expr {
        ((self.series)(name) * self.fullest()).sum_by(self.by) / self.count(names::EVENTS)
    }

    /// Any figure of the window, from the cluster that has the most bad time slices.
    pub fn of_worst(&self, name: &str) -> Expr {
        let by = self.by.iter().map(|label| (*label).to_owned()).collect();
        let bad = (self.series)(names::BAD_EVENTS).and(self.fullest());
        aggregate("max", self.by, (self.series)(name).and(bad.highest(LabelList::Only(by))))
    }

    /// The sum over the clusters of `rates`.
    pub fn total(&self, rates: Expr) -> Expr {
        rates.aggregated_without("max", self.copies).sum_by(self.by)
    }

    /// For coverage, which a new cluster must not lower, and for the rates of time slices.
    pub fn highest(&self, name: &str) -> Expr {
        aggregate("max", self.by, (self.series)(name))
    }
}
