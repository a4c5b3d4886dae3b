//! Works out what an SLO's rules would have recorded, and which alerts would have fired, over a
//! period.

mod beside;
mod result;
mod views;

pub use result::BacktestResult;
pub use views::Backtest;

use super::budgeted::BudgetedTimes;
use super::plots::Curves;
use super::rates::{Groups, Rates};
use super::replay::{self, Firing};
use super::sums::Sums;
use super::{MINUTE, Period, TILE, floor_to, seconds, stretches};
use crate::model::budget::Counts;
use crate::model::figures::Figures;
use crate::model::{Labels, PolicyStep, Severity, Slo};
use crate::rules::{Service, SloContext};
use crate::units::{Decimal, to_f64};

/// One group of one SLO.
pub struct Replayed<'a> {
    /// Of the last window in the period, or of the whole period if that is shorter.
    pub figures: Figures<'a>,
    pub alerts: Vec<Firing>,
    fingerprint: &'a str,
    pub(super) coverage: f64,
    pub(super) gaps: Vec<Period>,
    pub(super) curves: Option<Curves>,
    whole_period: Option<Counts>,
    tightest_target: Option<Decimal>,
    steps: Vec<(&'a PolicyStep, Period)>,
}

/// Every group that has data in `period`, or one entry that says that none has.
pub fn replay<'a>(context: &SloContext<'a>, groups: &Groups, period: Period) -> Vec<Replayed<'a>> {
    let live = groups.iter().filter(|(_, rates)| rates.samples(period) > 0);
    let mut replayed: Vec<_> =
        live.map(|(labels, rates)| Replayed::new(context, labels, rates, period)).collect();
    if replayed.is_empty() {
        replayed.push(Replayed::blank(context.service, context.slo));
    }
    replayed
}

impl<'a> Replayed<'a> {
    pub fn blank(service: Service<'a>, slo: &'a Slo) -> Self {
        Self {
            figures: Figures::new(service.spec, slo, Labels::new(), None),
            fingerprint: service.fingerprint,
            alerts: Vec::new(),
            coverage: 0.0,
            gaps: Vec::new(),
            curves: None,
            whole_period: None,
            tightest_target: None,
            steps: Vec::new(),
        }
    }

    fn new(context: &SloContext<'a>, labels: &Labels, rates: &Rates, period: Period) -> Self {
        let (slo, sums) = (context.slo, Sums::new(context, rates));
        // The first window starts with the data. Else a server's short retention, or a group's late
        // launch, would have its first few hours judged as if they were a whole window.
        let first = period.minutes().find(|time| rates.at(*time).is_some());
        let lived = Period { from: first.map_or(period.from, |time| time - MINUTE), ..period };
        let budgeted = BudgetedTimes::new(slo, period);
        let remaining = |time| sums.burn_down(lived, time, &budgeted);
        let min_coverage = to_f64(slo.budget.min_coverage);
        let applies = |to| {
            let judged = sums.judged_by(lived, to);
            sums.is_reporting(to)
                && sums.coverage(judged, Period::window(slo, judged.to)) >= min_coverage
        };
        let (alerts, window) = (replay::alerts(&sums, period), Period::window(slo, period.to));
        let steps = slo.budget.policy.iter().flat_map(|step| {
            let is_reached =
                |to| applies(to) && remaining(to).is_some_and(|left| step.is_reached(left));
            let firing = alerts.iter().filter(|alert| Some(alert.severity) == step.alert());
            let spans =
                stretches(period, is_reached).into_iter().chain(firing.map(|alert| alert.period));
            spans.map(move |span| (step, Period { to: span.to.min(period.to), ..span }))
        });
        Self {
            steps: steps.collect(),
            figures: sums.figures(
                (context.service.spec, slo, labels),
                sums.window_part(period),
                window,
            ),
            fingerprint: context.service.fingerprint,
            alerts,
            coverage: sums.coverage(period, window),
            gaps: gaps(&sums, period),
            curves: Some(Curves::new(&sums, period, remaining)),
            whole_period: sums.during(period),
            tightest_target: tightest_target(&sums, lived),
        }
    }

    pub fn has_data(&self) -> bool {
        self.whole_period.is_some()
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.alerts.iter().filter(|alert| alert.severity == severity).count()
    }
}

/// The silences that are longer than usual for this kind of SLI.
pub(super) fn gaps(sums: &Sums<'_>, period: Period) -> Vec<Period> {
    let usual = sums.slo.sli.usual_silence(sums.slo.window);
    let silences = stretches(period, |time| sums.rates.at(time).is_none()).into_iter();
    let silences = silences.map(|span| Period { from: span.from - MINUTE, to: span.to - MINUTE });
    silences.filter(|span| span.length() >= usual).collect()
}

/// The highest target that every window within `period` met, rounded down to three digits of its
/// error ratio. History without a bad event vouches for no more than one in all its events.
fn tightest_target(sums: &Sums<'_>, period: Period) -> Option<Decimal> {
    let first = (period.from + seconds(sums.slo.window.length())).min(period.to);
    let ends = (floor_to(first + TILE - 1, TILE)..period.to).step_by(TILE as usize);
    // A calendar window is judged only when it ends.
    let ends: Vec<i64> = match sums.slo.window.calendar() {
        Some(_) => period
            .minutes()
            .filter(|to| to % TILE == 0 && Period::window(sums.slo, *to).to == *to)
            .collect(),
        None => ends.collect(),
    };
    let windows = ends
        .into_iter()
        .chain([period.to])
        .filter_map(|to| sums.in_window(Period { to, ..period }));
    let worst = windows.filter(|counts| counts.events > 0.0).max_by(|a, b| {
        (a.bad / a.events).total_cmp(&(b.bad / b.events)).then(a.events.total_cmp(&b.events))
    })?;
    let ratio = (if worst.bad > 0.0 { worst.bad } else { 1.0 } / worst.events).clamp(1e-12, 1.0);
    let digits = (2.0 - ratio.log10().floor()) as u32;
    let allowed = (ratio * 10f64.powi(digits as i32) - 1e-6).ceil();
    Some((Decimal::ONE - Decimal::new(allowed as i64, digits)).normalize())
}
