//! Replays an SLO on raw history beside another definition of it, for `backtest`, `diff` and `serve`.

use super::Client;
use crate::history::backtest::{self, Replayed};
use crate::history::queries::Queries;
use crate::history::{Period, replay};
use crate::host::Failure;
use crate::rules::SloContext;
use crate::units::Duration;

impl Client {
    /// A change of target or of alerts leaves the base series as they are, so they are fetched once.
    /// `advance` is told each share of the work that is done.
    pub fn replay_both<'new, 'old>(
        &self,
        (new, old): (&SloContext<'new>, Option<&SloContext<'old>>),
        queries_of: impl Fn(&SloContext<'_>) -> Queries,
        period: Period,
        advance: impl Fn(f64) + Sync,
    ) -> Result<(Vec<Replayed<'new>>, Option<Vec<Replayed<'old>>>), Failure> {
        let memory =
            replay::memory(new.slo).max(old.map_or(Duration::ZERO, |old| replay::memory(old.slo)));
        let queries = queries_of(new);
        let old_queries = old.map(queries_of).filter(|old| *old != queries);
        let weight = if old_queries.is_some() { 0.5 } else { 1.0 };
        let fetch = |queries: &Queries| {
            self.raw_rates(queries, period.starting_earlier(memory), |done| advance(done * weight))
        };
        let rates = fetch(&queries)?;
        let old_rates = old_queries.as_ref().map(fetch).transpose()?;
        let before =
            old.map(|old| backtest::replay(old, old_rates.as_ref().unwrap_or(&rates), period));
        Ok((backtest::replay(new, &rates, period), before))
    }
}
