//! Reads what changes slowly for many services at once: their gaps, and their burn over the last day.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::moment::{names_of, owner_of};
use crate::history::fleet::{self, Fleet};
use crate::history::status::{GapSearch, Span};
use crate::history::trend::{self, Trend};
use crate::history::{Matrix, Period, seconds};
use crate::host::Failure;
use crate::host::prometheus::Client;
use crate::model::{Labels, names};
use crate::promql::Expr;
use crate::rules::{Service, SloContext};
use crate::units::Duration;

/// By service and SLO. `None` if the server would not say.
pub type FleetGaps = HashMap<(String, String), Option<Arc<[Period]>>>;
/// By service and SLO, and then by group.
pub type FleetTrends = HashMap<(String, String), BTreeMap<Labels, Trend>>;

/// A point takes 16 bytes. Once so many are kept, a service asks only about itself.
const MOST_KEPT: usize = 2_000_000;
/// A quarter's hours fit. A longer range is one service's outage, minute by minute.
const MOST_STEPS: i64 = 2_500;

/// Answers range queries about one service from those about all.
struct Ranges<'a> {
    client: &'a Client,
    fleet: Fleet,
    /// By query and its first and last time, and then by service and SLO.
    answers: RefCell<HashMap<(String, i64, i64), Split>>,
    points: Cell<usize>,
}

type Split = HashMap<[String; 2], Matrix>;

impl<'a> Ranges<'a> {
    fn new(client: &'a Client, services: &[Service<'_>]) -> Self {
        let fleet = Fleet::of(services.iter().copied());
        Self { client, fleet, answers: RefCell::default(), points: Cell::new(0) }
    }

    /// The answer may hold only the series of `slos`, which are of one service.
    fn ask(
        &self,
        slos: &[SloContext<'_>],
        query: &Expr,
        [from, to]: [i64; 2],
        step: Duration,
    ) -> Result<Matrix, Failure> {
        let mut answers = self.answers.borrow_mut();
        let is_short = (to - from) / seconds(step) <= MOST_STEPS;
        let wide =
            self.fleet.widen(query).filter(|_| is_short).map(|it| (it.to_string(), from, to));
        let has_room = self.points.get() < MOST_KEPT;
        let key = wide.filter(|key| has_room || answers.contains_key(key));
        let Some(key) = key else {
            let mut answer = self.client.query_range(query, from, to, step)?;
            let owners = Vec::from_iter(slos.iter().flat_map(names_of));
            answer.retain(|labels, _| {
                !labels.contains_key(names::SERVICE) || owners.contains(&owner_of(labels))
            });
            return Ok(answer);
        };
        if !answers.contains_key(&key) {
            let mut split = Split::new();
            for (labels, points) in self.client.query_range(&key.0, from, to, step)? {
                self.points.update(|kept| kept + points.len());
                split.entry(owner_of(&labels)).or_default().insert(labels, points);
            }
            answers.insert(key.clone(), split);
        }
        let own = slos.iter().flat_map(|slo| {
            let series = names_of(slo).filter_map(|names| answers[&key].get(&names)).flatten();
            series.filter(|(labels, _)| fleet::is_of(slo.service, labels))
        });
        Ok(own.map(|(labels, points)| (labels.clone(), points.clone())).collect())
    }
}

fn key(service: Service<'_>, slo: &str) -> (String, String) {
    (service.spec.service.to_string(), slo.to_owned())
}

impl Client {
    pub fn gaps(&self, services: &[Service<'_>], span: Span) -> Result<FleetGaps, Failure> {
        let (ranges, mut all) = (Ranges::new(self, services), FleetGaps::new());
        for &service in services {
            let slos = Vec::from_iter(service.measured());
            for context in &slos {
                if !all.contains_key(&key(service, &context.slo.name)) {
                    let found = GapSearch::including(context, span)
                        .run(|query, from, to, step| ranges.ask(&slos, query, [from, to], step))?;
                    all.extend(
                        found
                            .into_iter()
                            .map(|(slo, gaps)| (key(service, &slo), Some(gaps.into()))),
                    );
                }
            }
        }
        Ok(all)
    }

    pub fn trends(
        &self,
        services: &[Service<'_>],
        split_by: &[String],
        now: i64,
    ) -> Result<FleetTrends, Failure> {
        let (ranges, period) = (Ranges::new(self, services), trend::period(now));
        let mut times = Vec::from_iter(period.parts(trend::STEP).map(|part| part.to));
        let ends = [times[0], period.to];
        // The last point ends now, so that an incident shows before its step is over.
        times.push(now);
        let mut all = FleetTrends::new();
        for context in services.iter().flat_map(|service| service.measured()) {
            let slo = std::slice::from_ref(&context);
            let [events, bad] = trend::queries(context.service).map(|query| {
                let mut sums = ranges.ask(slo, &query, ends, trend::STEP)?;
                for (labels, latest) in ranges.ask(slo, &query, [now, now], Duration::minutes(1))? {
                    sums.entry(labels).or_default().extend(latest);
                }
                Ok::<_, Failure>(sums)
            });
            let trends = trend::of_groups(&context, split_by, [events?, bad?], &times);
            all.insert(key(context.service, &context.slo.name), trends);
        }
        Ok(all)
    }
}
