//! The queries that give an SLO's base series from raw history.
//!
//! Counting the first value of a new series, and leaving out one that lacks its bucket, cost a server
//! many times what `rate` does, and change nothing while every counter just rises. So a coarse query
//! finds the times at which one starts, is reset or lacks its bucket, and only those are asked for
//! with the rules' whole expressions.

use std::collections::BTreeSet;

use super::{Period, floor_to, seconds};
use crate::common::budget::BASE_WINDOW;
use crate::common::promql::{BinaryOp, Expr, LabelList, number, or_all};
use crate::common::units::Duration;
use crate::rules::Subject;
use crate::spec::{Latency, Sli};

/// The step at which starts and resets are looked for.
pub const SCOUT_STEP: Duration = Duration::minutes(30);

#[derive(Clone, PartialEq)]
pub struct BaseQueries {
    pub events: Expr,
    /// May leave out the groups in which nothing is bad.
    pub bad: Expr,
}

#[derive(PartialEq)]
pub struct Queries {
    whole: BaseQueries,
    /// The cheaper pair, and the query that tells when it will not do.
    shortcut: Option<(BaseQueries, Expr)>,
}

impl BaseQueries {
    fn of(subject: &Subject<'_>) -> Self {
        let events = subject.events_rate();
        // Only a ratio needs the events for more than filling in zeros.
        let needed = match *subject.slo.sli {
            Sli::Ratio(_) => events.clone(),
            _ => number(0.0).then("vector").above(0.0),
        };
        Self { bad: subject.bad_rate(needed), events }
    }
}

impl Queries {
    pub fn of(subject: &Subject<'_>) -> Self {
        let whole = BaseQueries::of(subject);
        let mut slo = subject.slo.clone();
        match &mut slo.sli.value {
            Sli::Events(events) | Sli::Quality(events, _) => events.counters.target_labels = None,
            Sli::Latency(Latency { counters, native: false, .. }) => counters.target_labels = None,
            _ => {}
        }
        let mut plain = BaseQueries::of(&Subject::new(subject.service, &slo, subject.by.clone()));
        let lacking = take_bucket_checks(&mut plain.events);
        take_bucket_checks(&mut plain.bad);
        // VictoriaMetrics reads counters in another way, and is quick at it.
        let helps = plain != whole
            && slo.sli.counters().is_some()
            && !subject.service.store.deployment.target.is_victoria_metrics();
        let scout = scout(&plain.events, lacking).filter(|_| helps);
        Self { whole, shortcut: scout.map(|scout| (plain, scout)) }
    }

    /// The query whose times [`Self::plan`] takes, with the first and last time to ask it for.
    pub fn scout(&self, period: Period) -> Option<(&Expr, i64, i64)> {
        let step = seconds(SCOUT_STEP);
        let (first, last) = (floor_to(period.from, step), floor_to(period.to, step) + step);
        self.shortcut.as_ref().map(|(_, scout)| (scout, first, last))
    }

    /// Which queries to use in each part of `period`.
    pub fn plan(&self, period: Period, eventful: &BTreeSet<i64>) -> Vec<(Period, &BaseQueries)> {
        let Some((plain, _)) = &self.shortcut else { return vec![(period, &self.whole)] };
        let step = seconds(SCOUT_STEP);
        let mut plan: Vec<(Period, &BaseQueries)> = Vec::new();
        for cell in (Period { from: floor_to(period.from, step), ..period }).parts(SCOUT_STEP) {
            // A start late in one step still shows in the base window early in the next.
            let is_eventful = eventful.range(cell.from..=cell.from + step).next().is_some();
            let queries = if is_eventful { &self.whole } else { plain };
            match plan.last_mut() {
                Some((part, last)) if std::ptr::eq(*last, queries) => part.to = cell.to,
                _ => plan.push((Period { from: cell.from.max(period.from), ..cell }, queries)),
            }
        }
        plan
    }
}

/// Removes each `unless (counts unless ignoring (le) buckets)`, and gives what it would have dropped.
fn take_bucket_checks(query: &mut Expr) -> Vec<Expr> {
    let any_bucket = Some(LabelList::Except(vec!["le".to_owned()]));
    let mut checks = Vec::new();
    query.rewrite(&mut |expr| {
        if let Expr::Binary(outer) = expr
            && let Expr::Binary(inner) = &outer.right
            && (outer.op, inner.op) == (BinaryOp::Unless, BinaryOp::Unless)
            && inner.matching == any_bucket
        {
            checks.push(outer.right.clone());
            *expr = outer.left.clone();
        }
    });
    checks
}

/// Has a value where one of the counters under a `rate` left zero, appeared or was reset, and
/// where one of `lacking` has one.
fn scout(events: &Expr, lacking: Vec<Expr>) -> Option<Expr> {
    let mut counters = Vec::new();
    events.clone().rewrite(&mut |expr| {
        if let Expr::Call("rate", args) = expr {
            counters.extend(args.iter().filter_map(Expr::selector).cloned());
        }
    });
    counters.sort();
    counters.dedup();
    let signs = counters.into_iter().flat_map(|counter| {
        let counting = counter.clone().over("max_over_time", SCOUT_STEP).above(0.0);
        let started = counting.unless(counter.clone().offset(SCOUT_STEP).above(0.0));
        [started, counter.over("resets", SCOUT_STEP + BASE_WINDOW).above(0.0)]
    });
    or_all(signs.chain(lacking).map(|sign| sign.sum_by(&[""; 0])))
}
