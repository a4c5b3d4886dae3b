//! When the burn alerts of `rules::alerts` fire, evaluated once a minute.

use super::sums::Sums;
use super::{MINUTE, Period, seconds, stretches};
use crate::common::budget::{BASE_WINDOW, STEP, Tier};
use crate::common::units::{Duration, to_f64};
use crate::rules::SLOW_INTERVAL;
use crate::spec::{BurnAlert, Severity, Slo};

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
    let spans = slo.alerts.active_tiers().map(|(tier, alert)| tier.long + alert.pending);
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
    let tiers: Vec<(&Tier, f64)> =
        tiers.map(|tier| (tier, to_f64(tier.threshold(sums.slo.allowed())) * MARGIN)).collect();
    let holding = |time: i64| {
        let tier = tiers.iter().find(|(tier, limit)| holds(sums, tier, *limit, alert, time))?.0;
        (severity == Severity::Page || sums.is_reporting(time)).then_some(tier)
    };
    let pending = alert.pending.round_up_to(STEP);
    let active = stretches(period.starting_earlier(pending + STEP), |time| holding(time).is_some());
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

fn holds(sums: &Sums<'_>, tier: &Tier, limit: f64, alert: &BurnAlert, time: i64) -> bool {
    let burns = |window| sums.burn_rate(window, time).is_some_and(|rate| rate > limit);
    burns(tier.short)
        && burns(tier.long)
        && sums.over(tier.long, time).is_some_and(|counts| {
            counts.bad.round() >= f64::from(alert.min_bad_events)
                && counts.events.round() >= f64::from(alert.min_events)
        })
}
