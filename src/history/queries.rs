//! Builds the queries that compute an SLO's base series from raw metrics.

use std::collections::BTreeSet;

use super::{Period, floor_to, seconds};
use crate::model::{Composite, names};
use crate::promql::{Expr, Matcher, Selector, aggregate, number};
use crate::rules::{SCOUT_STEP, Service, SloContext};
use crate::target::RulerSettings;
use crate::units::Duration;

#[derive(PartialEq)]
pub enum Queries {
    Rates(RateQueries),
    Changes(ChangeQueries),
    /// A composite, and the queries of each member.
    Members(Composite, Vec<Queries>),
}

/// For an SLI with hand-written queries, which give the base rates themselves.
#[derive(PartialEq)]
pub struct RateQueries {
    pub events: Expr,
    /// May leave out the groups in which nothing is bad.
    pub bad: Expr,
    pub is_ratio: bool,
}

/// For an SLI that reads counters. `super::changes` makes the base rates of the answers.
#[derive(PartialEq)]
pub struct ChangeQueries {
    pub by: Vec<String>,
    /// The labels in `by` that mark copies of the same traffic.
    pub copies: Vec<String>,
    pub origins: Expr,
    pub(super) whole: Vec<Expr>,
    /// The rises alone, and the query that tells when they will not do.
    shortcut: Option<(Vec<Expr>, Expr)>,
}

impl Queries {
    /// `copies` are the labels by which the store holds raw series twice.
    pub fn of(context: &SloContext<'_>, copies: &[String]) -> Self {
        Self::split(context, copies, &[], &[])
    }

    /// For an SLI that reads counters, the answers also keep the labels `apart`, and hold only the
    /// series that meet `only`.
    pub(super) fn split(
        context: &SloContext<'_>,
        copies: &[String],
        apart: &[String],
        only: &[Matcher],
    ) -> Self {
        if let Some(composite) = context.slo.sli.composite() {
            let members = Vec::from_iter(context.members().iter().map(|it| Self::of(it, copies)));
            return Self::Members(composite.clone(), members);
        }
        // History is read minute by minute, however often the ruler evaluates.
        let mut ruler = context.service.ruler.clone();
        ruler.deployment.intervals = Default::default();
        let service = Service { ruler: &ruler, ..context.service };
        // A hand-written query does its own grouping, which may drop those labels on one side.
        let is_split = |label: &&String| {
            context.slo.sli.counters().is_some() && !context.by.contains(&label.as_str())
        };
        let copies = Vec::from_iter(copies.iter().filter(is_split).cloned());
        let by = context.by.iter().copied().chain(copies.iter().map(String::as_str)).collect();
        let context = SloContext::new(service, context.slo, by);
        let Some(counted) = context.counted() else {
            let (events, is_ratio) = (context.events_rate(), context.is_ratio());
            // Only a ratio needs the events for more than filling in zeros.
            let needed =
                if is_ratio { events.clone() } else { number(0.0).then("vector").above(0.0) };
            return Self::Rates(RateQueries { bad: context.bad_rate(needed), events, is_ratio });
        };
        let apart = apart.iter().filter(|label| !context.by.contains(&label.as_str()));
        let apart = Vec::from_iter(apart.cloned());
        let counted = counted.split(&apart, only);
        Self::Changes(ChangeQueries {
            by: context.by.iter().map(|label| (*label).to_owned()).collect(),
            copies: copies.clone(),
            origins: counted.origins_query(),
            whole: counted.change_queries(),
            shortcut: counted.scout().map(|scout| (counted.rise_queries(), scout)),
        })
    }

    /// The queries that give at each minute what these gave `by` before it.
    pub fn earlier(mut self, by: Duration) -> Self {
        let queries: Vec<&mut Expr> = match &mut self {
            Self::Members(_, members) => {
                *members = members.drain(..).map(|member| member.earlier(by)).collect();
                Vec::new()
            }
            Self::Rates(rates) => vec![&mut rates.events, &mut rates.bad],
            Self::Changes(changes) => {
                let shortcut = changes.shortcut.iter_mut();
                let shortcut = shortcut.flat_map(|(rises, scout)| rises.iter_mut().chain([scout]));
                shortcut.chain(&mut changes.whole).chain([&mut changes.origins]).collect()
            }
        };
        queries.into_iter().for_each(|query| *query = query.clone().earlier(by));
        self
    }
}

/// Gives series that have the replica labels by which the store really holds copies. The name of
/// a label proves nothing: some servers put their own `replica` on the series of one process.
pub fn copies_query(ruler: &RulerSettings) -> Option<Expr> {
    let labels = Vec::from_iter(ruler.deployment.replica_labels.iter().map(String::as_str));
    let copied = |name: &str| {
        let series = Selector::new(name).instant();
        let is_copied = series.clone().aggregated_without("count", &labels).above(1.0);
        aggregate("group", &labels, series.and(is_copied).ignoring(&labels))
    };
    (!labels.is_empty()).then(|| copied("up").or(copied(names::TARGET)))
}

impl ChangeQueries {
    /// The query whose times [`Self::plan`] takes, with the first and last time to ask it for.
    pub fn scout(&self, period: Period) -> Option<(&Expr, i64, i64)> {
        let step = seconds(SCOUT_STEP);
        let [first, last] = [period.from, period.to - 1].map(|time| floor_to(time, step) + step);
        self.shortcut.as_ref().map(|(_, scout)| (scout, first, last))
    }

    /// Which queries to use in each part of `period`.
    pub fn plan(&self, period: Period, eventful: &BTreeSet<i64>) -> Vec<(Period, &[Expr])> {
        let Some((rises, _)) = &self.shortcut else { return vec![(period, &self.whole)] };
        let step = seconds(SCOUT_STEP);
        let mut plan: Vec<(Period, &[Expr])> = Vec::new();
        for cell in (Period { from: floor_to(period.from, step), ..period }).parts(SCOUT_STEP) {
            let queries = if eventful.contains(&(cell.from + step)) { &self.whole } else { rises };
            match plan.last_mut() {
                Some((part, last)) if std::ptr::eq(*last, &queries[..]) => part.to = cell.to,
                _ => plan.push((Period { from: cell.from.max(period.from), ..cell }, queries)),
            }
        }
        plan
    }
}
