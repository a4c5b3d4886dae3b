//! Fetches an SLO's base series as the rules recorded them. A month of one group takes megabytes, so
//! the groups are read a few at a time.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Client;
use super::transport::MOST_AT_ONCE;
use crate::history::batch::Batch;
use crate::history::rates::{self, Groups, Rates};
use crate::history::replicas::Replicas;
use crate::history::status::Span;
use crate::history::{MINUTE, Period, floor_to, seconds};
use crate::host::Failure;
use crate::model::{Labels, names};
use crate::promql::aggregate;
use crate::rules::{Count, SloContext};
use crate::units::Duration;

/// The minutes of all the groups of one batch.
const MOST_MINUTES: u64 = 200_000;

/// What the rules recorded of one SLO.
#[derive(Clone, Copy)]
pub(super) struct Recording<'a> {
    pub client: &'a Client,
    pub context: &'a SloContext<'a>,
    /// `--by`.
    pub split_by: &'a [String],
    /// A series is left out unless it has a sample in this time.
    judged: Period,
    /// The time that is read, which holds `judged`.
    period: Period,
}

/// Each group's rates, and the store's labels whose values were combined in them.
type Read = (Groups, BTreeSet<String>);

impl<'a> Recording<'a> {
    pub fn new(
        client: &'a Client,
        context: &'a SloContext<'a>,
        split_by: &'a [String],
        span: Span,
    ) -> Self {
        Self::over(client, context, split_by, span.period(context.slo), span.needed(context))
    }

    pub fn over(
        client: &'a Client,
        context: &'a SloContext<'a>,
        split_by: &'a [String],
        judged: Period,
        period: Period,
    ) -> Self {
        Self { client, context, split_by, judged, period }
    }

    /// All groups that may have a sample, in batches.
    pub fn all_batches(self) -> Result<Vec<Batch>, Failure> {
        let labels =
            self.context.by.iter().copied().chain(self.split_by.iter().map(String::as_str));
        let labels = Vec::from_iter(labels.collect::<BTreeSet<_>>());
        if labels.is_empty() || self.context.slo.sli.composite().is_some() {
            return Ok(vec![Batch::ALL]);
        }
        let (day, Period { from, to }) = (Duration::days(1), self.judged);
        let samples = self.context.ever_recorded(names::EVENTS_RATE).over("count_over_time", day);
        let query = aggregate("count", &labels, samples);
        // Some stores move a range query to multiples of its step, and answer none for the future.
        let [first, last] = [from, to].map(|time| floor_to(time, seconds(day)));
        let days = self.client.query_range(&query, first, last, day)?.into_keys();
        let last_day = self.client.query(&query, Some(to))?.into_iter().map(|it| it.labels);
        Ok(self.batches(days.chain(last_day)))
    }

    pub fn batches(self, groups: impl IntoIterator<Item = Labels>) -> Vec<Batch> {
        match self.context.slo.sli.composite() {
            Some(_) => vec![Batch::ALL],
            None => {
                let minutes = (self.period.length().as_secs() / MINUTE as u64).max(1);
                Batch::split(groups, (MOST_MINUTES / minutes) as usize)
            }
        }
    }

    /// Gives `keep` what `work` makes of each batch, in their order.
    pub fn each<T: Send>(
        self,
        batches: &[Batch],
        work: impl Fn(&Batch, Read) -> Result<T, Failure> + Sync,
        mut keep: impl FnMut(T),
    ) -> Result<(), Failure> {
        for batches in batches.chunks(MOST_AT_ONCE) {
            let done = batches.par_iter().map(|batch| work(batch, self.read(batch)?));
            done.collect::<Result<Vec<_>, _>>()?.into_iter().for_each(&mut keep);
        }
        Ok(())
    }

    pub fn read(self, batch: &Batch) -> Result<Read, Failure> {
        let Self { client, context, split_by, judged, period } = self;
        if let Some(composite) = context.slo.sli.composite() {
            let members = context.members();
            let members = members.iter().map(|context| Recording { context, ..self }.summed());
            let (members, combined): (Vec<_>, Vec<_>) = members.collect::<Result<_, _>>()?;
            let groups = rates::of_composite(composite, members, split_by, period);
            return Ok((groups, combined.into_iter().flatten().collect()));
        }
        let fetch = |count: Count| {
            let query = batch.narrow(context.latest(context.ever_recorded(count.rate())));
            client.each_minute(&query, period)
        };
        let (mut events, bad) = (fetch(Count::Events)?, fetch(Count::Bad)?);
        let hour = Duration::hours(1);
        let target = context.ever_recorded(names::TARGET).over("count_over_time", hour);
        let targets = client.query_range(target, period.from, period.to + seconds(hour), hour)?;
        let replicas = Replicas::new(context, split_by, targets.keys());

        let is_judged = |(time, _): &(i64, f64)| judged.from < *time && *time <= judged.to;
        events.retain(|labels, points| {
            points.iter().any(is_judged) && batch.has(&replicas.group(labels))
        });
        let mut series = Groups::new();
        // The rules record both series, so a missing bad rate is lost and not 0.
        rates::record(&mut series, period, events, (&bad, f64::NAN), context.is_ratio());
        series.values_mut().for_each(Rates::drop_invalid_ratios);
        let combined = replicas.combined_labels(series.keys());
        Ok((replicas.merge(series, period, judged), combined))
    }

    /// A member of a composite, with its groups added up but for `--by`. If one has no usable sample,
    /// the sum would leave it out, so there is none.
    fn summed(self) -> Result<Read, Failure> {
        let ((mut sums, mut all_combined), mut is_usable) = (Read::default(), true);
        self.each(
            &self.all_batches()?,
            |_, read| Ok(read),
            |(groups, combined)| {
                is_usable &= groups.values().all(|rates| rates.samples(self.judged) > 0);
                rates::add_up(&mut sums, groups, self.split_by);
                all_combined.extend(combined);
            },
        )?;
        Ok((if is_usable { sums } else { Groups::new() }, all_combined))
    }
}
