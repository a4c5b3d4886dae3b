//! These types declare the keys under `alerts` in a spec.

use super::values::{Amount, Share, Text, prose};
use crate::diagnostic::{At, Problem, codes, quoted};
use crate::model::Severity;
use crate::units::Duration;
use crate::yaml::decode::{Pairs, Switch, scalar};
use crate::yaml::record::record;

#[derive(Clone, Debug)]
pub struct AlertName(pub String);

scalar!(AlertName, codes::INVALID_VALUE, "ApiBudgetBurn", {"type": "string"}, alert_name);

/// Prometheus accepts any label value as a name, but version 3 refuses one that looks like a
/// template.
fn alert_name(text: &str) -> Result<AlertName, Problem> {
    if text.contains(['\n', '\t', '{', '}']) {
        let message = format!("{} is not an alert's name", quoted(text));
        return Err(Problem::new(message, "write one line without braces"));
    }
    prose(text).map(AlertName)
}

record! {
    /// Alert settings. An SLO's override the spec's key by key.
    pub struct Alerts {
        /// The name of the burn alerts. The default is `SLOBudgetBurn`.
        optional name: AlertName,
        /// Labels for all of the SLO's alerts. Values may use `{{ $labels.name }}`.
        optional labels: Pairs<Text>,
        /// Annotations for all of the SLO's alerts. Values may use `{{ $labels.name }}` and `{{ $value }}`.
        optional annotations: Pairs<Text>,
        /// The alert that wakes someone, or `off`.
        optional page: Switch<BurnAlert>,
        /// The alert that can wait for working hours, or `off`.
        optional ticket: Switch<BurnAlert>,
        /// Tiers that replace the default four.
        optional tiers: Vec<At<Tier>>,
        /// The alert for a missing metric or bucket, or `off`.
        optional absent: Switch<AbsentAlert>,
    }

    /// The burn alert of one severity.
    pub struct BurnAlert {
        /// Labels for this alert. They may replace `severity`.
        optional labels: Pairs<Text>,
        /// Annotations for this alert. They may replace the generated `summary` and `description`.
        optional annotations: Pairs<Text>,
        /// How long any tier must hold, past its own `for`, before the alert fires. The default is `0s`.
        optional pending as "for": Duration,
        /// The bad events that the long window must hold. The default is 5 for a page on events, else 0.
        optional min_bad_events: u32,
        /// The events that the long window must hold. The default is 0.
        optional min_events: u32,
    }

    /// A burn rate that must be exceeded over both a long and a short window.
    pub struct Tier {
        /// The alert that this tier fires.
        required severity: Severity,
        /// The share of the budget that is spent in the long window. Give this or `burn_rate`.
        optional budget: Share,
        /// The multiple of the sustainable error rate. Give this or `budget`.
        optional burn_rate: Amount,
        /// The window that shows that the burn matters.
        required long: Duration,
        /// The window that shows that it is still going on. The default is a twelfth of `long`, at least `5m`.
        optional short: Duration,
        /// The whole minutes through which both windows must exceed the rate. The default is `0s`.
        optional pending as "for": Duration,
    }

    /// The alert for a missing metric or bucket.
    pub struct AbsentAlert {
        /// The alert's name. The default is `SLOMetricAbsent`.
        optional name: AlertName,
        /// Labels for this alert. They may replace `severity`, which is `ticket`.
        optional labels: Pairs<Text>,
        /// Annotations for this alert.
        optional annotations: Pairs<Text>,
        /// How long the metric must be missing. The default is `10m`, and `2d` for `quality`.
        optional pending as "for": Duration,
        /// Also alert, for a day, on each `by` group that stops reporting.
        optional per_group: bool,
    }
}
