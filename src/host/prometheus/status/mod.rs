//! Fetches the recorded series that say where each SLO stands.

mod fleet;
mod moment;
mod silent;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

pub use fleet::{FleetGaps, FleetTrends};
use moment::Moment;

use super::Client;
use super::recorded::Recording;
use crate::diagnostic::{Diagnostic, Level};
use crate::history::Period;
use crate::history::batch::Batch;
use crate::history::fleet::Fleet;
use crate::history::status::{self, Alerts, GapSearch, Recorded, Silence, Span, Standing, Status};
use crate::host::Failure;
use crate::rules::SloContext;

pub struct StatusReader<'c> {
    now: Moment<'c>,
    gaps: FleetGaps,
    /// The searches for gaps that failed.
    pub warnings: Vec<Diagnostic>,
}

impl<'c> StatusReader<'c> {
    /// As of `at`, or of the server's now.
    pub fn new(client: &'c Client, at: Option<i64>, split_by: &'c [String]) -> Self {
        Self { now: Moment::new(client, split_by, at), gaps: HashMap::new(), warnings: Vec::new() }
    }

    /// Asks each question once for all of the fleet's services, and searches for no gaps.
    pub fn of_fleet(
        client: &'c Client,
        split_by: &'c [String],
        fleet: &'c Fleet,
        gaps: FleetGaps,
    ) -> Self {
        let mut reader = Self { gaps, ..Self::new(client, None, split_by) };
        reader.now.fleet = Some(fleet);
        reader
    }

    pub fn alerts(&mut self, context: &SloContext<'_>) -> Result<Alerts, Failure> {
        let [firing] = self.now.ask([Some(status::alerts_query(context.service))], context)?;
        Ok(Alerts::new(context, self.now.split_by, &firing))
    }

    /// `with_review` adds to a week, month or quarter the one before it, and its costliest episodes.
    pub fn standings<'a>(
        &mut self,
        context: &SloContext<'a>,
        span: Span,
        with_review: bool,
    ) -> Result<Vec<Standing<'a>>, Failure> {
        let recorded = self.now.recorded(context, span, &Batch::ALL)?;
        let is_summed = span.dated.is_some() || !self.has_whole_figures(context, &recorded)?;
        let (mut standings, combined) = match is_summed {
            true => self.summed(context, &recorded, with_review)?,
            false => (recorded.standings(context), recorded.combined_labels(context)),
        };
        if let Some(silence) = Silence::of(context, span, &standings) {
            standings = self.with_silent(
                context,
                &recorded.replicas(context),
                &silence,
                standings,
                is_summed,
            )?;
            standings = recorded.or_blank(context, standings);
        }
        let gaps = self.gaps(context, span);
        for standing in &mut standings {
            (standing.gaps, standing.combined) = (gaps.clone(), combined.clone());
        }
        Ok(standings)
    }

    /// Reads the history of the groups that the page plots, and of no others.
    pub fn plot(&self, status: &mut Status<'_>) -> Result<(), Failure> {
        let (span, plotted) = (status.span, BTreeSet::from_iter(status.plotted()));
        let groups =
            status.groups.iter_mut().enumerate().filter(|(index, _)| plotted.contains(index));
        let mut groups = Vec::from_iter(groups.map(|(_, group)| group));
        for groups in groups.chunk_by_mut(|a, b| a.is_of(b.figures.spec, b.figures.slo)) {
            let Some(context) = groups[0].service.context(groups[0].figures.slo) else { continue };
            let recording = self.recording(&context, span);
            let batches =
                recording.batches(groups.iter().map(|group| group.figures.labels.clone()));
            recording.each(
                &batches,
                |_, (rates, _)| Ok(rates),
                |rates| span.plot(&context, &rates, groups),
            )?;
        }
        Ok(())
    }

    fn recording<'a>(&self, context: &'a SloContext<'a>, span: Span) -> Recording<'a>
    where
        'c: 'a,
    {
        Recording::new(self.now.client, context, self.now.split_by, span)
    }

    /// Whether the figures that the rules recorded hold all of the window's events.
    fn has_whole_figures(
        &mut self,
        context: &SloContext<'_>,
        recorded: &Recorded<'_>,
    ) -> Result<bool, Failure> {
        if recorded.lacks_figures() {
            return Ok(false);
        }
        let rulers = recorded.has_clusters(context).then(|| status::rulers_query(context));
        let [rulers] = self.now.ask([rulers], context)?;
        Ok(!recorded.has_lost_cluster(context, &rulers))
    }

    /// The standings from the base series, and the store's labels that they combine.
    fn summed<'a>(
        &self,
        context: &SloContext<'a>,
        recorded: &Recorded<'_>,
        with_review: bool,
    ) -> Result<(Vec<Standing<'a>>, BTreeSet<String>), Failure> {
        let span = recorded.span;
        let recording = self.recording(context, span);
        let before =
            span.previous().filter(|_| with_review).map(|it| (it, self.recording(context, it)));
        let (mut all, mut all_combined) = (Vec::new(), BTreeSet::new());
        recording.each(
            &recording.all_batches()?,
            |batch, (rates, combined)| {
                let mut standings = span.standings(context, &rates);
                if let Some((before, recording)) = before {
                    let previous = before.standings(context, &recording.read(batch)?.0);
                    standings.iter_mut().for_each(|it| it.review(context, &rates, &previous));
                }
                Ok((standings, combined))
            },
            |(standings, combined)| {
                all.extend(standings);
                all_combined.extend(combined);
            },
        )?;
        all.sort_by(|a, b| a.figures.labels.cmp(&b.figures.labels));
        let standings = match span.dated {
            Some(_) => recorded.or_blank(context, all),
            None => recorded.as_of_now(context, all),
        };
        Ok((standings, all_combined))
    }

    /// Gaps have no say in the gate, so a failure to find them is only a warning.
    fn gaps(&mut self, context: &SloContext<'_>, span: Span) -> Option<Arc<[Period]>> {
        let service = context.service.spec.service.as_str();
        let key = |slo: &str| (service.to_owned(), slo.to_owned());
        if self.now.fleet.is_none() && !self.gaps.contains_key(&key(&context.slo.name)) {
            let search = GapSearch::including(context, span);
            match search
                .run(|query, from, to, step| self.now.client.query_range(query, from, to, step))
            {
                Ok(found) => self
                    .gaps
                    .extend(found.into_iter().map(|(slo, gaps)| (key(&slo), Some(gaps.into())))),
                Err(failure) => {
                    self.gaps.extend(search.slos().iter().map(|slo| (key(slo), None)));
                    let message = format!("the gaps of {service} are unknown: {}", failure.message);
                    self.warnings.push(Diagnostic { level: Level::Warning, message, ..*failure });
                }
            }
        }
        self.gaps.get(&key(&context.slo.name))?.clone()
    }
}
