//! This module keeps pages steady after an upgrade from a release whose rules used `rate`.
//!
//! The new rules need five minutes to count five minutes, and a burn rate of a single minute could
//! end a page or start one. Meanwhile, the five-minute burn rate falls back on the last rates that
//! the old rules recorded.

use super::{Count, Rule, SloContext};
use crate::model::budget::{BASE_WINDOW, STEP};
use crate::model::names;
use crate::promql::{Expr, aggregate};
use crate::units::Duration;

/// The current rules record no base rate this long after their last `slo:counters:changes` sample.
/// A rate with no such sample must therefore come from the old rules.
const LONGEST_TAIL: Duration = Duration::minutes(10);

impl SloContext<'_> {
    fn old_rate_rule(&self, count: Count) -> Rule {
        let is_new = self.recorded(names::CHANGES).over("present_over_time", LONGEST_TAIL);
        let old = self.latest(self.recorded(count.rate())).unless(is_new).on(&[""; 0]);
        let last = old.over_steps("last_over_time", BASE_WINDOW + self.lateness(), STEP);
        self.record(
            [names::OLD_EVENTS_RATE, names::OLD_BAD_RATE][count as usize],
            "Empty, but for five minutes after an upgrade from rules that used `rate`. It then keeps pages steady.",
            last.labelled("slo_rules", "old"),
        )
    }

    pub(super) fn upgrade_rules(&self) -> Vec<Rule> {
        let is_recorded = self.slo.sli.counters().is_some() && self.chains_rules();
        Count::BOTH.into_iter().filter(|_| is_recorded).map(|it| self.old_rate_rule(it)).collect()
    }

    /// The base rate for the five-minute burn rate. Just after an upgrade, it is the higher of the
    /// new rate and the last rate of the old rules.
    pub(super) fn bridged_rate(&self, count: Count) -> Expr {
        let rate = self.recorded(count.rate()).instant().sum_by(&self.by);
        match self.slo.sli.counters() {
            Some(_) => {
                aggregate("max", &self.by, rate.or(self.result_of(&self.old_rate_rule(count))))
            }
            None => rate,
        }
    }
}
