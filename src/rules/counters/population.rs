//! This module selects the raw series that an SLO counts. It applies the scope, the scope's joins
//! and the exclusions by matcher.

use crate::model::budget::BASE_WINDOW;
use crate::promql::{Expr, Matcher, Selector, or_all};
use crate::rules::SloContext;
use crate::units::Duration;

/// One or more selectors, which stand for the union of their series.
#[derive(Clone)]
pub struct Alternatives(pub Vec<Selector>);

impl Alternatives {
    pub fn with(&self, matchers: &[Matcher]) -> Self {
        Self(self.0.iter().map(|selector| selector.with(matchers)).collect())
    }

    /// The series that fail at least one of `matchers`.
    pub fn failing(&self, matchers: &[Matcher]) -> Self {
        Self(matchers.iter().flat_map(|matcher| self.with(&[matcher.negated()]).0).collect())
    }

    /// Applies `read` to each selector and joins the results with `or`. That keeps only one of the
    /// series that differ only by name, so no event counts twice.
    pub fn read(&self, read: impl Fn(Selector) -> Expr) -> Expr {
        or_all(self.0.iter().cloned().map(read)).expect("a spec names at least one metric")
    }
}

/// Tells [`Population::filter`] how to read series in the period that its values cover.
pub struct View<'a> {
    /// Returns a selector's series that had a sample in the period.
    pub seen: &'a dyn Fn(Selector) -> Expr,
    /// Returns the result of a join's query in the period.
    pub members: &'a dyn Fn(&Expr) -> Expr,
    /// The labels that the values have and their raw series lack.
    pub added_labels: &'a [&'a str],
}

pub struct Population {
    /// The matchers to add to every selector.
    pub matchers: Vec<Matcher>,
    /// A series is removed if it meets all the matchers of one of these lists. A selector cannot
    /// express that.
    removed: Vec<Vec<Matcher>>,
    joins: Vec<(Vec<String>, Expr)>,
    is_lenient: bool,
}

impl Population {
    fn unscoped(context: &SloContext<'_>, is_lenient: bool) -> Self {
        let joins = context
            .slo
            .scope
            .joins
            .iter()
            .map(|join| (join.on.clone(), context.filled(&join.query, BASE_WINDOW)));
        Self {
            matchers: context.service.ruler.selector.clone(),
            removed: Vec::new(),
            joins: joins.collect(),
            is_lenient,
        }
    }

    pub fn main(context: &SloContext<'_>) -> Self {
        let mut population = Self::unscoped(context, false);
        population.matchers.extend(context.slo.scope.matchers.iter().cloned());
        context.slo.excluded_matchers().for_each(|matchers| population.remove(matchers.to_vec()));
        population
    }

    /// The population for `also_bad`. A condition on a label that a series lacks does not remove
    /// it.
    pub fn lenient(context: &SloContext<'_>) -> Self {
        let mut population = Self::unscoped(context, true);
        for matcher in &context.slo.scope.matchers {
            match matcher.or_absent() {
                Some(relaxed) => population.matchers.push(relaxed),
                None if *matcher == Matcher::present(&matcher.label) => {}
                None => population.remove(where_present(&[matcher.negated()])),
            }
        }
        context
            .slo
            .excluded_matchers()
            .for_each(|matchers| population.remove(where_present(matchers)));
        population
    }

    fn remove(&mut self, matchers: Vec<Matcher>) {
        match &matchers[..] {
            [only] => self.matchers.push(only.negated()),
            _ => self.removed.push(matchers),
        }
    }

    /// Applies the joins and exclusions that do not fit in a selector. `values` must be computed
    /// from the series of `metric`.
    pub fn filter(&self, mut values: Expr, metric: &Alternatives, view: &View<'_>) -> Expr {
        for matchers in &self.removed {
            values =
                values.unless(metric.with(matchers).read(view.seen)).ignoring(view.added_labels);
        }
        for (on, join) in &self.joins {
            let members = (view.members)(join);
            values = if self.is_lenient {
                let labelled = metric.with(&on.iter().map(Matcher::present).collect::<Vec<_>>());
                let strangers = labelled.read(view.seen).unless(members).on(on);
                values.unless(strangers).ignoring(view.added_labels)
            } else {
                values.and(members).on(on)
            };
        }
        values
    }

    /// [`Self::filter`] for values of the `window` that ends now.
    pub fn filter_now(&self, values: Expr, metric: &Alternatives, window: Duration) -> Expr {
        let seen = &|series: Selector| series.over("present_over_time", window);
        self.filter(values, metric, &View { seen, members: &Expr::clone, added_labels: &[] })
    }
}

/// Adds to `matchers` so that they match only series that have every label that they name.
fn where_present(matchers: &[Matcher]) -> Vec<Matcher> {
    let guards = matchers
        .iter()
        .filter(|matcher| matcher.matches_absent())
        .map(|matcher| Matcher::present(&matcher.label));
    matchers.iter().cloned().chain(guards).collect()
}
