//! Which time an evaluation counts, and how later rules read what it recorded.

use super::{Rule, SloContext};
use crate::model::budget::{BASE_WINDOW, STEP, USUAL_DELAY};
use crate::promql::{Expr, Selector};
use crate::units::Duration;

/// The most rules that lead from the raw metrics to the base series.
const COUNTING_RULES: usize = 11;

/// What an earlier rule recorded in this very evaluation. A plain selector would find an older sample
/// after a failed evaluation, after a restart of the ruler, and in a replay.
pub(super) fn just_recorded(series: Selector) -> Expr {
    series.over("last_over_time", Duration::seconds(1))
}

impl SloContext<'_> {
    /// How long a raw sample may take to be stored. Counters are read this far back.
    pub(super) fn delay(&self) -> Duration {
        self.service.ruler.deployment.delay
    }

    /// How far back other queries are moved. A `rate` or a slice still has most of its samples when
    /// the newest is late, so the usual delay does not move them.
    pub fn query_delay(&self) -> Duration {
        if self.delay() > USUAL_DELAY { self.delay() } else { Duration::ZERO }
    }

    /// The time that one evaluation counts.
    pub fn span(&self) -> Duration {
        self.intervals().fast.max(STEP)
    }

    /// Whether a rule can rely on what the rule before it recorded in the same evaluation.
    pub(super) fn chains_rules(&self) -> bool {
        let deployment = &self.service.ruler.deployment;
        let is_cut = deployment.group_size().is_some_and(|limit| limit < COUNTING_RULES);
        deployment.capabilities().chains_rules && !is_cut
    }

    /// How long a recorded sample may take to become readable.
    pub fn lateness(&self) -> Duration {
        let is_under_promtool = self.service.ruler.deployment.is_under_promtool;
        if is_under_promtool || self.chains_rules() { Duration::ZERO } else { STEP }
    }

    /// How long after its end an event's minute first shows in the base rates.
    pub fn lag(&self) -> Duration {
        match self.slo.sli.counters() {
            Some(_) => self.delay() + self.lateness(),
            None => self.query_delay(),
        }
    }

    /// Whether the five-minute counts change only at multiples of five minutes. The window reads
    /// them at those times, which evaluations that are over a minute apart would meet unevenly.
    pub(super) fn has_aligned_tiles(&self) -> bool {
        self.span() > STEP
    }

    /// How much longer than the base rates the five-minute counts take to show an event.
    pub fn tile_lag(&self) -> Duration {
        if self.has_aligned_tiles() { BASE_WINDOW } else { Duration::ZERO }
    }

    /// The result of an earlier rule of this evaluation. Where it may not be stored yet, the rule's
    /// expression stands in its place.
    pub(super) fn result_of(&self, rule: &Rule) -> Expr {
        if self.chains_rules() {
            just_recorded(self.recorded(&rule.name))
        } else {
            rule.expr.clone()
        }
    }

    /// A recorded series, for a subquery to add up. A plain selector looks back five minutes, and
    /// would repeat the last sample in place of every evaluation that was missed.
    pub fn latest(&self, series: Selector) -> Expr {
        series.over_newest("last_over_time", self.span())
    }

    /// `function` of the steps of `recorded` in `range`, once the newest of them is stored.
    pub(super) fn over_stored_steps(
        &self,
        function: &'static str,
        recorded: Expr,
        range: Duration,
        step: Duration,
    ) -> Expr {
        recorded.over_steps(function, range, step).earlier(self.lateness())
    }
}
