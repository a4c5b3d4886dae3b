//! Asks about the recorded series at one moment. Each question about a service is asked once, for all
//! of its SLOs. With a fleet, it is asked once for all services.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use crate::history::batch::Batch;
use crate::history::fleet::{self, Fleet};
use crate::history::replay;
use crate::history::status::{self, Recorded, Span, Vector};
use crate::host::Failure;
use crate::host::prometheus::Client;
use crate::model::{Labels, names};
use crate::promql::Expr;
use crate::rules::SloContext;

/// The service and the SLO that recorded a series.
pub(super) fn owner_of(series: &Labels) -> [String; 2] {
    [names::SERVICE, names::SLO].map(|label| series.get(label).cloned().unwrap_or_default())
}

/// Every service and SLO name under which the SLO may have recorded.
pub(super) fn names_of<'a>(
    context: &SloContext<'a>,
) -> impl Iterator<Item = [String; 2]> + use<'a> {
    let slo = context.slo;
    let services = context.service.spec.names();
    services.flat_map(move |service| slo.names().map(move |slo| [service.into(), slo.into()]))
}

pub(super) struct Moment<'c> {
    pub client: &'c Client,
    /// `--by`.
    pub split_by: &'c [String],
    /// `None` is the server's now.
    at: Option<i64>,
    pub fleet: Option<&'c Fleet>,
    /// By query, and then by service and SLO.
    answers: HashMap<String, HashMap<[String; 2], Vector>>,
}

impl<'c> Moment<'c> {
    pub fn new(client: &'c Client, split_by: &'c [String], at: Option<i64>) -> Self {
        Self { client, split_by, at, fleet: None, answers: HashMap::new() }
    }

    /// The SLO's own part of each answer. A query that is `None` has an empty one.
    pub fn ask<const N: usize>(
        &mut self,
        queries: [Option<Expr>; N],
        context: &SloContext<'_>,
    ) -> Result<[Vector; N], Failure> {
        let widened = |query: Expr| self.fleet.and_then(|it| it.widen(&query)).unwrap_or(query);
        let queries = queries.map(|query| query.map(|query| widened(query).to_string()));
        let new = queries.iter().flatten().filter(|query| !self.answers.contains_key(*query));
        let fetch = |query: &String| {
            let mut by_slo = HashMap::<_, Vector>::new();
            for sample in self.client.query(query, self.at)? {
                let slo = owner_of(&sample.labels);
                by_slo
                    .entry(slo)
                    .or_default()
                    .push((status::named_again(sample.labels), sample.value));
            }
            Ok((query.clone(), by_slo))
        };
        let fetched = BTreeSet::from_iter(new).into_par_iter().map(fetch);
        self.answers.extend(fetched.collect::<Result<Vec<_>, Failure>>()?);
        Ok(queries.map(|query| {
            let answer = query.and_then(|query| self.answers.get(&query));
            let own = names_of(context).filter_map(|names| answer?.get(&names)).flatten();
            own.filter(|(labels, _)| fleet::is_of(context.service, labels)).cloned().collect()
        }))
    }

    pub fn recorded(
        &mut self,
        context: &SloContext<'_>,
        span: Span,
        batch: &Batch,
    ) -> Result<Recorded<'c>, Failure> {
        let [reporting, events, bad] = status::activity_queries(context).map(Some);
        let burn = context.recorded(&names::burn_rate(replay::recent(context.slo))).instant();
        let burn = context.slo.sli.composite().map(|_| burn);
        let queries = [Some(status::snapshot_query(context.service)), reporting, events, bad, burn];
        let [snapshot, reporting, events, bad, composite_burn] =
            self.ask(queries.map(|query| query.map(|query| batch.narrow(query))), context)?;

        let followed = context.slo.budget.policy.iter().filter_map(|step| step.alert());
        let mut holding = Vec::new();
        for alert in followed.filter(|_| span.dated.is_none()) {
            let query = status::holding_query(context, alert, self.split_by);
            let [groups] = self.ask([query.map(|query| batch.narrow(query))], context)?;
            holding.push((alert, groups));
        }
        let (split_by, recent) = (self.split_by, [events, bad]);
        Ok(Recorded { split_by, span, snapshot, reporting, recent, composite_burn, holding })
    }
}
