//! Defines the JSON result of `slocc status`, and fills it from each group's standing.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Standing, Status};
use crate::history::gap;
use crate::history::replay::recent;
use crate::history::result::{Interval, StepEntry};
use crate::model::group_figures::GroupFigures;
use crate::units::time::format_instant;
use crate::units::{Duration, Zone, to_f64};
use crate::yaml::keyword::keywords;

/// Where each SLO stands, over its own window or over a week, month or quarter.
#[derive(Clone, Serialize, JsonSchema)]
pub struct StatusResult {
    /// Whether every entry of `slos` passed, so that a release may go ahead.
    passed: bool,
    /// The time at which the figures were taken, in RFC 3339.
    time: String,
    /// The start of the week, month or quarter in UTC, in RFC 3339. It is null for the SLOs' own windows.
    from: Option<String>,
    /// Its end, in RFC 3339. It is null for the SLOs' own windows.
    to: Option<String>,
    /// Whether it had ended by `time` in every SLO's zone. It is null for the SLOs' own windows.
    complete: Option<bool>,
    /// There is one entry for each group with data, and one for each SLO without any.
    slos: Vec<GroupStatus>,
}

/// Where one group of one SLO stands.
#[derive(Clone, Serialize, JsonSchema)]
struct GroupStatus {
    #[serde(flatten)]
    figures: GroupFigures,
    /// When the window or period starts in the SLO's zone, in RFC 3339.
    from: String,
    /// When it ends, in RFC 3339. For a calendar window that may be after `time`.
    to: String,
    /// `ok` is within its error budget, `overspent` is beyond it, and `blocked` is at a policy step
    /// that blocks releases. `idle` has data but no events. `retired` has stopped reporting while
    /// other groups go on. `no_data` has no figures, or only stale ones. `unmeasured` cannot be
    /// measured from metrics.
    state: Condition,
    /// About when a `blocked` group stopped reporting, in RFC 3339. It stays blocked for a day. It is
    /// null for any other group.
    silent_since: Option<String>,
    /// Why metrics cannot measure this SLO, or null if they can.
    unmeasured: Option<String>,
    /// The fraction of the window or period that has data. It is null if that is not known.
    coverage: Option<f64>,
    /// The store's labels, such as `cluster`, whose values were added up. For time slices, the worst
    /// of their values counts.
    summed_over: Vec<String>,
    /// The times when the SLO's rules were not evaluated. It is null if the server refused the
    /// queries that look for them.
    gaps: Option<Vec<Interval>>,
    /// The burn rate over `burn_rate_window`. A rate of 1 spends the budget in one SLO window. It is
    /// null without recent events, and for a week, month or quarter.
    burn_rate: Option<f64>,
    /// The recent time that `burn_rate` covers, such as `1h`.
    burn_rate_window: String,
    /// How long the budget lasts at that burn rate, which is 0 once it is spent. It is null if the
    /// budget outlasts one window or is not known, and for a week, month or quarter.
    time_to_exhaustion_seconds: Option<u64>,
    /// The most severe step of the error budget policy that applies. It is null if none does, and
    /// for a week, month or quarter.
    policy_step: Option<StepEntry>,
    /// It is false when the state is `blocked` or `no_data` and there is no waiver.
    passed: bool,
    /// The `--reason` for which this SLO is waived, or null if it is not.
    waiver: Option<String>,
    /// Whether the running rules were built from a spec with another fingerprint. It is null when
    /// the server has no record of them.
    drift: Option<bool>,
    /// The version of the spec that slocc read.
    version: String,
    /// The SHA-256 of that spec's meaning, in hexadecimal.
    fingerprint: String,
    /// The specs from which the running rules were built.
    deployed: Vec<DeployedSpec>,
    /// How the period stands against the SLA, which is judged by the SLO's calendar window or else by
    /// the month. It is null for any other period, and without an SLA.
    sla: Option<SlaStatus>,
}

keywords! {
    pub enum Condition {
        Ok = "ok",
        Overspent = "overspent",
        Blocked = "blocked",
        Idle = "idle",
        Retired = "retired",
        NoData = "no_data",
        Unmeasured = "unmeasured",
    }
}

/// A spec as the running rules record it in `slo:info`.
#[derive(Clone, Serialize, JsonSchema)]
struct DeployedSpec {
    /// The spec's version.
    version: String,
    /// The spec's fingerprint.
    fingerprint: String,
}

/// How a period's events stand against the SLA.
#[derive(Clone, Serialize, JsonSchema)]
struct SlaStatus {
    /// The fraction of events that the SLA promises will be good.
    target: f64,
    /// Whether the period met that target. It is null without events.
    met: Option<bool>,
    /// The fraction of the bill that is given back. It is null without events.
    credit: Option<f64>,
}

impl StatusResult {
    pub fn of(status: &Status<'_>) -> Self {
        let (time, period) = (status.span.now, status.span.in_zone(Zone::UTC));
        Self {
            passed: status.passes(),
            time: format_instant(time),
            from: period.map(|period| format_instant(period.from)),
            to: period.map(|period| format_instant(period.to)),
            complete: period.map(|_| status.groups.iter().all(Standing::is_complete)),
            slos: status.groups.iter().map(GroupStatus::of).collect(),
        }
    }

    /// The result for only the SLOs that `keep` holds for, given a service's name and an SLO's.
    pub fn only(&self, keep: impl Fn(&str, &str) -> bool) -> Self {
        let kept = self.slos.iter().filter(|it| keep(&it.figures.service, &it.figures.name));
        let slos = Vec::from_iter(kept.cloned());
        let (time, from, to) = (self.time.clone(), self.from.clone(), self.to.clone());
        Self {
            passed: slos.iter().all(|it| it.passed),
            time,
            from,
            to,
            complete: self.complete,
            slos,
        }
    }

    pub fn passes(&self) -> bool {
        self.passed
    }

    /// For when some of the SLOs that were asked for could not be judged.
    pub fn failed(self) -> Self {
        Self { passed: false, ..self }
    }
}

impl GroupStatus {
    fn of(group: &Standing<'_>) -> Self {
        let deployed = group.deployed.iter().cloned();
        let deployed = deployed.map(|(version, fingerprint)| DeployedSpec { version, fingerprint });
        let whole = group.span.whole(group.figures.slo);
        Self {
            figures: GroupFigures::of(&group.figures),
            from: format_instant(whole.from),
            to: format_instant(whole.to),
            state: group.condition(),
            silent_since: group.silent_since.map(format_instant),
            unmeasured: gap(group.figures.slo),
            coverage: group.coverage,
            summed_over: group.combined.iter().cloned().collect(),
            gaps: group.gaps.as_ref().map(|gaps| gaps.iter().map(Interval::of).collect()),
            burn_rate: group.burn_rate,
            burn_rate_window: recent(group.figures.slo).to_string(),
            time_to_exhaustion_seconds: group.time_to_exhaustion().map(Duration::as_secs),
            policy_step: group.step_in_force().map(StepEntry::of),
            passed: !group.fails_gate(),
            waiver: group.waiver.clone(),
            drift: group.has_drift(),
            version: group.figures.spec.version.to_string(),
            fingerprint: group.service.fingerprint.into(),
            deployed: deployed.collect(),
            sla: group.sla().map(|sla| SlaStatus {
                target: to_f64(sla.target),
                met: sla.met,
                credit: sla.credit.map(to_f64),
            }),
        }
    }
}
