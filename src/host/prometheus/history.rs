//! Fetching an SLO's base series, from raw metrics or as the rules recorded them.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::Client;
use crate::common::budget::STEP;
use crate::common::promql::Expr;
use crate::common::units::Duration;
use crate::host::Failure;
use crate::measure::history::queries::{Queries, SCOUT_STEP};
use crate::measure::history::rates::{self, Groups};
use crate::measure::history::replicas::{Replicas, nameless};
use crate::measure::history::{MINUTE, Matrix, Period};
use crate::rules::{Count, Subject, names};

/// Short enough for a query over thousands of series to stay within a server's limits.
const PART: Duration = Duration::days(2);

impl Client {
    fn each_minute(&self, query: &Expr, period: Period) -> Result<Matrix, Failure> {
        self.query_range(query, period.from + MINUTE, period.to, STEP).map(nameless)
    }

    /// `advance` is told each share of `period` that is done.
    pub fn raw_rates(
        &self,
        queries: &Queries,
        period: Period,
        advance: impl Fn(f64) + Sync,
    ) -> Result<Groups, Failure> {
        let groups = Mutex::new(Groups::new());
        Vec::from_iter(period.parts(PART)).into_par_iter().try_for_each(|part| {
            let mut eventful = BTreeSet::new();
            if let Some((scout, first, last)) = queries.scout(part) {
                let found = self.query_range(scout, first, last, SCOUT_STEP)?;
                eventful.extend(found.into_values().flatten().map(|(time, _)| time));
            }
            for (piece, queries) in queries.plan(part, &eventful) {
                let events = self.each_minute(&queries.events, piece)?;
                if !events.is_empty() {
                    let bad = self.each_minute(&queries.bad, piece)?;
                    let mut groups = groups.lock().unwrap_or_else(PoisonError::into_inner);
                    rates::record(&mut groups, period, events, &bad);
                }
            }
            advance(part.length().as_secs_f64() / period.length().as_secs_f64());
            Ok::<_, Failure>(())
        })?;
        Ok(groups.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn recorded_rates(&self, subject: &Subject<'_>, period: Period) -> Result<Groups, Failure> {
        let fetch =
            |count: Count| self.each_minute(&subject.recorded(count.rate()).instant(), period);
        let mut series = Groups::new();
        rates::record(&mut series, period, fetch(Count::Events)?, &fetch(Count::Bad)?);
        let hour = Duration::hours(1);
        let target = subject.recorded(names::TARGET).over("count_over_time", hour);
        let targets = self.query_range(target, period.from, period.to + 3600, hour)?;
        Ok(Replicas::new(subject, targets.keys()).merge(series, period))
    }
}
