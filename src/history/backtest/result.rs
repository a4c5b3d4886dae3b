//! Defines the JSON result of `slocc backtest`, and fills it from the replayed SLOs.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Number;

use super::{Backtest, Replayed};
use crate::history::incidents::IncidentScore;
use crate::history::replay::Firing;
use crate::history::result::{Interval, StepEntry};
use crate::history::{Evidence, gap};
use crate::model::Severity;
use crate::model::figures::json_count;
use crate::model::group_figures::GroupFigures;
use crate::requests::field_of;
use crate::units::time::format_instant;
use crate::units::to_f64;

/// What the SLOs' rules would have recorded and fired over a period.
#[derive(Serialize, JsonSchema)]
pub struct BacktestResult {
    /// The start of the period, in RFC 3339.
    from: String,
    /// The end of the period, in RFC 3339.
    to: String,
    /// There is one entry for each group with data, and one for each SLO without any.
    slos: Vec<ReplayedGroup>,
    /// How all alerts together match the incidents. It is null without `--incidents`.
    incidents: Option<IncidentScore>,
    /// The git reference that `--base` gave, or null without that flag.
    base: Option<String>,
    /// Each measured SLO against its definition at `base`. It is empty without `--base`.
    evidence: Vec<Evidence>,
}

/// One group of one SLO. Its figures are those of the last window in the period, or of the whole
/// period if that is shorter.
#[derive(Serialize, JsonSchema)]
struct ReplayedGroup {
    #[serde(flatten)]
    figures: GroupFigures,
    /// The spec's version.
    version: String,
    /// The SHA-256 of the spec's meaning, in hexadecimal.
    fingerprint: String,
    /// What a latency SLI measures, as a request log names it. It is null for other SLIs.
    field: Option<String>,
    /// Why metrics cannot measure this SLO, or null if they can.
    unmeasured: Option<String>,
    /// The fraction of one window that has data. It is null when the period has none.
    coverage: Option<f64>,
    /// The highest target that every window in the period met, as a fraction. It is null without
    /// events.
    tightest_target: Option<f64>,
    /// The counts of the whole period, which may be longer than the window. It is null without data.
    period: Option<PeriodCounts>,
    /// The burn alerts that would have fired, in order of time.
    alerts: Vec<FiredAlert>,
    /// The times during which a step of the error budget policy would have applied.
    policy_steps: Vec<AppliedStep>,
    /// The times without data that are longer than is usual for this kind of SLI.
    gaps: Vec<Interval>,
    /// The error budget at evenly spaced times. It is empty without data.
    burn_down: Vec<BudgetPoint>,
    /// How this group's alerts match the incidents. It is null without `--incidents`.
    incidents: Option<IncidentScore>,
}

/// The events of the whole period.
#[derive(Serialize, JsonSchema)]
struct PeriodCounts {
    /// How many events there were, which need not be a whole number.
    #[schemars(with = "Number")]
    events: Option<Number>,
    /// How many of the events were bad.
    #[schemars(with = "Number")]
    bad_events: Option<Number>,
    /// The fraction of events that were good. It is null without events.
    compliance: Option<f64>,
}

/// One firing of a burn alert.
#[derive(Serialize, JsonSchema)]
struct FiredAlert {
    /// Whether the alert pages someone or opens a ticket.
    severity: Severity,
    #[serde(flatten)]
    interval: Interval,
    /// Whether it was still firing when the period ended. If so, `end` is the end of the period.
    ongoing: bool,
    /// The long window of the tier that fired first, such as `1h`.
    long_window: String,
    /// The highest burn rate over that window. A rate of 1 spends the budget in one SLO window.
    peak_burn_rate: f64,
}

/// A step of the error budget policy, and a time during which it applied.
#[derive(Serialize, JsonSchema)]
struct AppliedStep {
    #[serde(flatten)]
    step: StepEntry,
    #[serde(flatten)]
    interval: Interval,
}

/// The error budget at one time.
#[derive(Serialize, JsonSchema)]
struct BudgetPoint {
    /// The time, in RFC 3339.
    time: String,
    /// The fraction of the budget that is left, negative once it is overspent. It is null when the
    /// window has no events.
    budget_remaining: Option<f64>,
}

impl BacktestResult {
    pub fn of(backtest: &Backtest<'_>) -> Self {
        let comparisons = backtest.base.iter().flat_map(|(_, comparisons)| comparisons);
        Self {
            from: format_instant(backtest.period.from),
            to: format_instant(backtest.period.to),
            slos: backtest.groups.iter().map(|group| ReplayedGroup::of(group, backtest)).collect(),
            incidents: backtest.score(&backtest.groups).as_ref().map(IncidentScore::of),
            base: backtest.base.as_ref().map(|(reference, _)| reference.clone()),
            evidence: comparisons.map(Evidence::of).collect(),
        }
    }
}

impl ReplayedGroup {
    fn of(group: &Replayed<'_>, backtest: &Backtest<'_>) -> Self {
        let alert = |alert: &Firing| FiredAlert {
            severity: alert.severity,
            interval: Interval::of(&alert.period),
            ongoing: alert.is_ongoing,
            long_window: alert.tier.long.to_string(),
            peak_burn_rate: alert.peak_burn_rate,
        };
        let steps = group.steps.iter().map(|(step, period)| AppliedStep {
            step: StepEntry::of(step),
            interval: Interval::of(period),
        });
        let point =
            |(time, budget_remaining)| BudgetPoint { time: format_instant(time), budget_remaining };
        Self {
            figures: GroupFigures::of(&group.figures),
            version: group.figures.spec.version.to_string(),
            fingerprint: group.fingerprint.into(),
            field: group.figures.slo.sli.latency().map(field_of),
            unmeasured: gap(group.figures.slo),
            coverage: group.has_data().then_some(group.coverage),
            tightest_target: group.tightest_target.map(to_f64),
            period: group.whole_period.map(|counts| PeriodCounts {
                events: json_count(counts.events),
                bad_events: json_count(counts.bad),
                compliance: counts.compliance(),
            }),
            alerts: group.alerts.iter().map(alert).collect(),
            policy_steps: steps.collect(),
            gaps: group.gaps.iter().map(Interval::of).collect(),
            burn_down: group.curves.iter().flat_map(|it| it.burn_down()).map(point).collect(),
            incidents: backtest.score([group]).as_ref().map(IncidentScore::of),
        }
    }
}
