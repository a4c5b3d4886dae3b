//! Works out when the burn alerts of `rules::alerts` would fire, if evaluated once a minute.

use super::sums::Sums;
use super::{MINUTE, Period, seconds, stretches};
use crate::model::budget::{BASE_WINDOW, STEP, Tier};
use crate::model::{BurnAlert, Severity, Slo};
use crate::target::SLOW_INTERVAL;
use crate::units::{Duration, to_f64};

/// Keeps the rounding of sums from firing an alert at exactly its threshold.
const MARGIN: f64 = 1.0 + 1e-9;

#[derive(Clone, Debug)]
pub struct Firing {
    pub severity: Severity,
    /// From the first evaluation at which it fires to the first at which it does not.
    pub period: Period,
    /// Still firing when the history ends, which is then the end of `period`.
    pub is_ongoing: bool,
    /// The tier that held first.
    pub tier: Tier,
    /// The highest over that tier's long window.
    pub peak_burn_rate: f64,
}

/// How much history before a period its alerts depend on.
pub fn memory(slo: &Slo) -> Duration {
    let spans =
        slo.alerts.active_tiers().map(|(tier, alert)| tier.long + tier.pending + alert.pending);
    (spans.max().unwrap_or_default() + BASE_WINDOW + SLOW_INTERVAL).round_up_to(STEP)
}

/// The window over which one burn rate stands for the present.
pub fn recent(slo: &Slo) -> Duration {
    slo.alerts.tiers.iter().map(|tier| tier.long).min().unwrap_or(Duration::hours(1))
}

/// In order of time. One that began before `period` is shown from its start.
pub(super) fn alerts(sums: &Sums<'_>, period: Period) -> Vec<Firing> {
    let severities = [Severity::Page, Severity::Ticket].into_iter();
    let settings =
        severities.filter_map(|severity| Some((severity, sums.slo.alerts.burn(severity)?)));
    let mut firings: Vec<Firing> =
        settings.flat_map(|(severity, alert)| fire(sums, severity, alert, period)).collect();
    firings.sort_by_key(|firing| (firing.period.from, firing.severity));
    firings
}

fn fire(sums: &Sums<'_>, severity: Severity, alert: &BurnAlert, period: Period) -> Vec<Firing> {
    let tiers = sums.slo.alerts.tiers.iter().filter(|tier| tier.severity == severity);
    let pending = alert.pending.round_up_to(STEP);
    let watched = period.starting_earlier(pending + STEP);
    let tiers: Vec<_> = tiers.map(|tier| (tier, exceeded(sums, tier, watched))).collect();
    let holding = |time: i64| {
        let (tier, _) = *tiers.iter().find(|(tier, exceeded)| {
            let next = exceeded.get(exceeded.partition_point(|stretch| stretch.to <= time));
            next.is_some_and(|stretch| stretch.from + seconds(tier.pending) <= time)
                && meets_floors(sums, tier, alert, time)
        })?;
        (severity == Severity::Page || sums.is_reporting(time)).then_some(tier)
    };
    let active = stretches(watched, |time| holding(time).is_some());
    let firing = |active: Period| {
        let from = active.from + seconds(pending);
        let tier = holding(from).filter(|_| from < active.to)?;
        let evaluations = Period { from: from - MINUTE, to: active.to - MINUTE }.minutes();
        let burn_rates = evaluations.filter_map(|time| sums.burn_rate(tier.long, time));
        Some(Firing {
            severity,
            period: Period { from, to: active.to.min(period.to) },
            is_ongoing: active.to > period.to,
            tier: tier.clone(),
            peak_burn_rate: burn_rates.fold(0.0, f64::max),
        })
    };
    active.into_iter().filter_map(firing).collect()
}

/// When both of the tier's windows are over its threshold, from early enough for its `for`.
fn exceeded(sums: &Sums<'_>, tier: &Tier, period: Period) -> Vec<Period> {
    let limit = to_f64(tier.threshold(sums.slo.allowed())) * MARGIN;
    stretches(period.starting_earlier(tier.pending), |time| {
        let burns = |window| sums.burn_rate(window, time).is_some_and(|rate| rate > limit);
        burns(tier.short) && burns(tier.long)
    })
}

fn meets_floors(sums: &Sums<'_>, tier: &Tier, alert: &BurnAlert, time: i64) -> bool {
    sums.over(tier.long, time).is_some_and(|counts| {
        counts.bad.round() >= f64::from(alert.min_bad_events)
            && counts.events.round() >= f64::from(alert.min_events)
    })
}
