//! The first step of counting records how the SLI's metrics changed in the counted minute. It takes
//! the change of each raw series from `source`, and sums those by group and outcome.

use std::sync::Arc;

use super::outcome::{BAD, OUTCOME};
use super::population::Population;
use super::source::{Overtaken, TAGS};
use super::{Counted, SOURCE};
use crate::model::names;
use crate::promql::{Expr, or_all};
use crate::rules::Rule;

impl Counted<'_> {
    /// `restarted` is a query for the processes that restarted in the counted minute.
    pub(super) fn changes_rules(&self, restarted: &Expr) -> Vec<Rule> {
        let (context, mut rules) = (self.context, Vec::new());
        let mut overtaken = Overtaken::Inline(restarted);
        if context.chains_rules() {
            let failures = self.failure_sources().into_iter();
            let failures = failures.map(|it| it.overtaken(restarted).labelled(SOURCE, &it.name));
            rules.push(context.record(
                names::OVERTAKEN,
                "The old value of each series that may have restarted from 0 and passed that value between two scrapes.",
                failures.fold(self.main_source().overtaken(restarted), Expr::or),
            ));
            overtaken = Overtaken::Recorded;
        }
        let (main, failures) = self.changes(Some(overtaken));
        let comment = "How far the raw series rose in the counted minute, and under `slo_process` the values that may be old events.";
        rules.push(context.record(names::CHANGES, comment, main));
        rules.extend(failures.map(|failures| {
            let mut rule = context.record(
                names::CHANGES,
                "How the counters of `also_bad` changed in the counted minute.",
                failures,
            );
            Arc::make_mut(&mut rule.labels).insert(SOURCE.into(), "also_bad".into());
            rule
        }));
        rules
    }

    /// The changes as queries that need no recorded series.
    pub fn change_queries(&self) -> Vec<Expr> {
        let (main, failures) = self.changes(Some(Overtaken::Inline(&self.restarts_rule().expr)));
        [main].into_iter().chain(failures).collect()
    }

    /// Queries for the rises alone. They are far cheaper than [`Self::change_queries`], and give
    /// the same result as long as no series is new or reset.
    pub fn rise_queries(&self) -> Vec<Expr> {
        let (main, failures) = self.changes(None);
        [main].into_iter().chain(failures).collect()
    }

    /// The summed changes of the main metric, and those of `also_bad` if the SLI has it. If
    /// `overtaken` is `None`, they hold only the rises.
    fn changes(&self, overtaken: Option<Overtaken<'_>>) -> (Expr, Option<Expr>) {
        let mut kept = self.context.by.clone();
        kept.extend(self.apart.iter().map(String::as_str));
        kept.extend(TAGS.iter().filter(|_| overtaken.is_some()));

        let lenient = Population::lenient(self.context);
        let failures = self.failure_sources().into_iter();
        let failures =
            failures.map(|it| it.changes(&lenient, overtaken).labelled(SOURCE, &it.name));
        let failures = or_all(failures).map(|failures| {
            let failures = self.unless_unmeasured(failures, |series| self.now(series));
            self.context.masked_minute(failures.sum_by(&kept).labelled(OUTCOME, BAD))
        });

        let main = self.main_source();
        kept.extend(main.bucket_label());
        let main = main.changes(&self.population, overtaken);
        (self.context.masked_minute(self.sum_by_outcome(main, &kept)), failures)
    }
}
