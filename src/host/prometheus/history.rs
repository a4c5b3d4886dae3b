//! Fetches an SLO's base series, computed from raw metrics.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::{Client, locked};
use crate::history::changes::Changes;
use crate::history::queries::{ChangeQueries, Queries, RateQueries, copies_query};
use crate::history::rates::{self, Groups, Rates};
use crate::history::replicas::{nameless, without_copies};
use crate::history::{MINUTE, Matrix, Period};
use crate::host::Failure;
use crate::model::budget::STEP;
use crate::model::{Labels, names};
use crate::promql::Expr;
use crate::rules::{SCOUT_STEP, SloContext};
use crate::target::RulerSettings;
use crate::units::Duration;

/// Short enough for a query over thousands of series to stay within a server's limits.
const PART: Duration = Duration::days(2);

/// Has `fetch` add each part of `period` to `collected`, several parts at a time.
fn in_parts<T: Send>(
    collected: T,
    period: Period,
    advance: impl Fn(f64) + Sync,
    fetch: impl Fn(Period, &Mutex<T>) -> Result<(), Failure> + Sync,
) -> Result<T, Failure> {
    let collected = Mutex::new(collected);
    Vec::from_iter(period.parts(PART)).into_par_iter().try_for_each(|part| {
        fetch(part, &collected)?;
        advance(part.length().as_secs_f64() / period.length().as_secs_f64());
        Ok::<_, Failure>(())
    })?;
    Ok(collected.into_inner().unwrap_or_else(PoisonError::into_inner))
}

impl Client {
    pub(super) fn each_minute(&self, query: &Expr, period: Period) -> Result<Matrix, Failure> {
        self.query_range(query, period.from + MINUTE, period.to, STEP).map(nameless)
    }

    /// `advance` is told each share of `period` that is done.
    pub fn raw_rates(
        &self,
        queries: &Queries,
        period: Period,
        advance: impl Fn(f64) + Sync,
    ) -> Result<Groups, Failure> {
        match queries {
            Queries::Rates(queries) => self.written_rates(queries, period, advance),
            Queries::Changes(queries) => self.counted_rates(queries, period, advance),
            Queries::Members(composite, members) => {
                let advance: &(dyn Fn(f64) + Sync) = &|done| advance(done / members.len() as f64);
                let members = members.iter().map(|member| self.raw_rates(member, period, advance));
                Ok(rates::of_composite(composite, members.collect::<Result<_, _>>()?, &[], period))
            }
        }
    }

    fn written_rates(
        &self,
        queries: &RateQueries,
        period: Period,
        advance: impl Fn(f64) + Sync,
    ) -> Result<Groups, Failure> {
        let mut groups = in_parts(Groups::new(), period, advance, |part, groups| {
            let events = self.each_minute(&queries.events, part)?;
            if !events.is_empty() {
                let bad = self.each_minute(&queries.bad, part)?;
                rates::record(&mut locked(groups), period, events, (&bad, 0.0), queries.is_ratio);
            }
            Ok(())
        })?;
        groups.values_mut().for_each(Rates::drop_invalid_ratios);
        Ok(groups)
    }

    fn counted_rates(
        &self,
        queries: &ChangeQueries,
        period: Period,
        advance: impl Fn(f64) + Sync,
    ) -> Result<Groups, Failure> {
        let changes = self.changes(queries, period, advance)?;
        Ok(without_copies(changes.into_rates(period), &queries.copies, period))
    }

    /// Which of `queries` to use in each piece of `period`.
    pub(super) fn plan<'q>(
        &self,
        queries: &'q ChangeQueries,
        period: Period,
    ) -> Result<Vec<(Period, &'q [Expr])>, Failure> {
        let mut eventful = BTreeSet::new();
        if let Some((scout, first, last)) = queries.scout(period) {
            let found = self.query_range(scout, first, last, SCOUT_STEP)?;
            eventful.extend(found.into_values().flatten().map(|(time, _)| time));
        }
        Ok(queries.plan(period, &eventful))
    }

    pub(super) fn changes<'q>(
        &self,
        queries: &'q ChangeQueries,
        period: Period,
        advance: impl Fn(f64) + Sync,
    ) -> Result<Changes<'q>, Failure> {
        let changes = Changes::new(&queries.by, period);
        let needed = changes.period;
        in_parts(changes, needed, advance, |part, changes| {
            for (piece, planned) in self.plan(queries, part)? {
                let answers = planned.iter().map(|query| self.each_minute(query, piece));
                let answers = answers.collect::<Result<Vec<_>, _>>()?;
                if answers.iter().any(Changes::needs_origins) {
                    let origins = self.each_minute(&queries.origins, piece)?;
                    locked(changes).add_origins(&origins);
                }
                answers.into_iter().for_each(|answer| locked(changes).add(answer));
            }
            Ok(())
        })
    }

    /// The replica labels by which the store holds copies of raw series, at the start, middle or
    /// end of `period`.
    pub fn copy_labels(
        &self,
        ruler: &RulerSettings,
        period: Period,
    ) -> Result<Vec<String>, Failure> {
        let Some(query) = copies_query(ruler) else { return Ok(Vec::new()) };
        let found = self.query_range(
            &query,
            period.from,
            period.to,
            Duration::seconds(period.length().as_secs() / 2),
        )?;
        let labels = BTreeSet::from_iter(found.into_keys().flat_map(Labels::into_keys));
        Ok(ruler
            .deployment
            .replica_labels
            .iter()
            .filter(|it| labels.contains(*it))
            .cloned()
            .collect())
    }

    /// How long before each whole minute the ruler evaluates the SLO's rules, at the first of `times`
    /// at which it ran. A ruler keeps to one second of the minute.
    pub fn ruler_lead(
        &self,
        context: &SloContext<'_>,
        times: &[i64],
    ) -> Result<Option<Duration>, Failure> {
        let recorded_at = context.recorded(names::TARGET).instant().then("timestamp");
        for time in times {
            let samples = self.query(&recorded_at, Some(*time))?.into_iter();
            if let Some(last) = samples.map(|sample| sample.value).reduce(f64::max) {
                let lead = (-last).rem_euclid(STEP.as_secs_f64());
                return Ok(Some(Duration::millis((lead * 1000.0).round() as u64)));
            }
        }
        Ok(None)
    }
}
