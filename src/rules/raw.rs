//! This module builds queries that estimate an SLO's figures straight from the raw metrics, so they
//! work without any rule loaded.

use super::SloContext;
use super::windows::compliance;
use crate::model::budget::{BASE_WINDOW, STEP};
use crate::promql::Expr;
use crate::units::Duration;

/// In a longer window, one-minute steps over many series would exceed Prometheus's sample limit.
const LONGEST_BY_MINUTE: Duration = Duration::days(1);

impl SloContext<'_> {
    /// Bad events and all events in `window`, both in one unit.
    fn raw_counts(&self, window: Duration) -> (Expr, Expr) {
        if let Some(counted) = self.counted().filter(|_| self.slo.excluded_times().is_empty()) {
            let increase = counted.estimate("increase", window);
            return (increase.bad().or(increase.events() * 0.0), increase.events());
        }
        // Hand-written queries give rates, and excluded times must be masked step by step.
        let step = if window <= LONGEST_BY_MINUTE { STEP } else { BASE_WINDOW };
        let [bad, events] =
            [self.bad_rate(self.events_rate()), self.events_rate()].map(|rate| match window {
                BASE_WINDOW => rate,
                _ => rate.over_steps("sum_over_time", window, step) * step.as_secs_f64(),
            });
        (if self.is_ratio() { bad.clamp_min(0.0) } else { bad }, events)
    }

    /// Each query's name and expression.
    pub fn raw_queries(&self) -> Vec<(String, Expr)> {
        let (bad_now, events_now) = self.raw_counts(BASE_WINDOW);
        let (bad, events) = self.raw_counts(self.slo.window.length());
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
