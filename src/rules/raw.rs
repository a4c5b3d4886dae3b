//! The rules' figures as queries over raw metrics, which need no rule to be loaded.

use super::Subject;
use super::windows::{compliance, integral};
use crate::common::budget::{BASE_WINDOW, STEP};
use crate::common::promql::Expr;
use crate::common::units::Duration;

/// Past this, one-minute steps over many series would pass Prometheus's sample limit.
const LONGEST_EXACT: Duration = Duration::days(1);

impl Subject<'_> {
    /// Bad events and all events in `window`. For the base window they are per second.
    fn raw_counts(&self, window: Duration) -> (Expr, Expr) {
        let (bad, events) = (self.bad_rate(self.events_rate()), self.events_rate());
        if window == BASE_WINDOW {
            return (bad, events);
        }
        let step = if window <= LONGEST_EXACT { STEP } else { BASE_WINDOW };
        (integral(bad, window, step), integral(events, window, step))
    }

    /// Each query's name and expression.
    pub fn raw_queries(&self) -> Vec<(String, Expr)> {
        let (bad_now, events_now) = self.raw_counts(BASE_WINDOW);
        let (bad, events) = self.raw_counts(self.slo.window);
        let mut queries = vec![
            ("threshold_fraction".to_owned(), compliance(bad_now, events_now)),
            ("compliance".to_owned(), compliance(bad.clone(), events.clone())),
            ("budget_remaining".to_owned(), self.budget_remaining(bad, events)),
        ];
        let lookbacks: std::collections::BTreeSet<Duration> =
            self.slo.alerts.tiers.iter().map(|tier| tier.long).collect();
        for window in lookbacks {
            let (bad, events) = self.raw_counts(window);
            queries.push((format!("burn_rate_{window}"), self.burn_rate_of(bad, events)));
        }
        queries
    }
}
