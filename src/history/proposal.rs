//! Proposes a threshold and a target that a service's history would have met, with some budget to spare.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Number;

use super::backtest::Replayed;
use crate::model::budget::Counts;
use crate::model::figures::{compliance, json_count};
use crate::model::{Labels, Severity, Slo};
use crate::promql::{Expr, Selector};
use crate::rules::SloContext;
use crate::units::display::{count, label_set, roughly, share};
use crate::units::{Decimal, Duration, Seconds, parse_decimal, percent, to_f64};

/// The targets that people choose, in hundredths of a percent.
const USUAL_TARGETS: [i64; 11] = [9999, 9995, 9990, 9950, 9900, 9800, 9700, 9500, 9000, 8000, 5000];
/// A target that history only just met would be missed half the time.
const MOST_SPENT: f64 = 0.8;

fn is_comfortable(counts: Counts, target: Decimal) -> bool {
    counts.error_ratio().is_some_and(|ratio| ratio <= to_f64(Decimal::ONE - target) * MOST_SPENT)
}

/// The requests that succeeded within each boundary of the SLO's histogram, over `length`.
pub fn bucket_query(context: &SloContext<'_>, length: Duration) -> Option<Expr> {
    let (slo, latency) = (context.slo, context.slo.sli.classic_histogram()?);
    let buckets = latency.counters.names.iter().map(|name| {
        let series = Selector::new(format!("{name}_bucket")).with(&slo.scope.matchers);
        series.with(&context.service.ruler.selector).with(&latency.good).over("increase", length)
    });
    Some(buckets.reduce(Expr::or)?.sum_by(&["le"]))
}

/// The lowest boundary within which enough requests finished for the SLO's target, or else the
/// highest. `buckets` is the answer to [`bucket_query`].
pub fn threshold(slo: &Slo, buckets: impl Iterator<Item = (Labels, f64)>) -> Option<Seconds> {
    let unit = slo.sli.classic_histogram()?.unit.seconds();
    // `1` and `1.0` are one boundary, and `+Inf` holds all requests.
    let mut within: BTreeMap<Decimal, f64> = BTreeMap::new();
    for (labels, value) in buckets {
        let boundary = parse_decimal(labels.get("le")?).map_or(Decimal::MAX, |le| le * unit);
        *within.entry(boundary).or_default() += value;
    }
    let events = within.remove(&Decimal::MAX).filter(|events| *events > 0.0)?;
    within.retain(|boundary, _| *boundary > Decimal::ZERO);
    let is_met = |(_, in_time): &(&Decimal, &f64)| {
        is_comfortable(Counts { events, bad: events - **in_time }, *slo.target)
    };
    within.iter().find(is_met).or(within.last_key_value()).map(|(boundary, _)| Seconds(*boundary))
}

/// The highest usual target that every group met comfortably. It is never above the SLO's own,
/// since a quiet month is no reason to promise more than users need.
pub fn target(slo: &Slo, groups: &[Replayed<'_>]) -> Option<Decimal> {
    let counts = worst(groups)?.figures.counts?;
    let mut targets = USUAL_TARGETS.iter().map(|target| Decimal::new(*target, 4).normalize());
    targets.find(|target| *target <= *slo.target && is_comfortable(counts, *target))
}

fn worst<'a, 'b>(groups: &'b [Replayed<'a>]) -> Option<&'b Replayed<'a>> {
    let ranked = groups.iter().filter_map(|group| Some((group.figures.compliance()?, group)));
    ranked.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, group)| group)
}

/// What one proposed SLO would have given on the service's history.
#[derive(Serialize, JsonSchema)]
pub struct Proposal {
    /// The SLO's name.
    pub name: String,
    /// The fraction of events that must be good.
    target: f64,
    /// The longest good duration. It is null for an SLO that is not about latency.
    threshold_seconds: Option<f64>,
    /// How many events its worst group had. It is null without history.
    events: Option<Number>,
    /// How many of them were bad. It is null without history.
    bad_events: Option<Number>,
    /// The fraction that were good. It is null without history.
    compliance: Option<f64>,
    /// Whether that meets the target. It is null without history.
    met: Option<bool>,
    /// How many pages the SLO would have sent.
    pages: usize,
    /// The same in words.
    pub evidence: String,
}

impl Proposal {
    /// `groups` are the SLO's, replayed on its history.
    pub fn new(slo: &Slo, groups: &[Replayed<'_>]) -> Self {
        let (worst, pages) =
            (worst(groups), groups.iter().map(|it| it.count(Severity::Page)).sum());
        let counts = worst.and_then(|group| group.figures.counts);
        let threshold = slo.sli.latency().map(|latency| *latency.threshold);
        let sentence = |group: &Replayed<'_>| {
            let figures = &group.figures;
            let covered =
                Duration::seconds((slo.window.length().as_secs_f64() * group.coverage) as u64);
            let within = threshold.map(|it| format!(" within {it}")).unwrap_or_default();
            let of_group = match label_set(&figures.labels) {
                labels if labels.is_empty() => labels,
                labels => format!(" of the worst group, {labels},"),
            };
            Some(format!(
                "In {} of history, {} of {} events{of_group} were good{within}. A target of {} would have left {} of its budget, with {}.",
                roughly(covered),
                compliance(figures.compliance()?, slo),
                count(counts?.events),
                percent(*slo.target),
                share(figures.budget_remaining()?),
                super::counted(pages, "page"),
            ))
        };
        Self {
            name: slo.name.to_string(),
            target: to_f64(*slo.target),
            threshold_seconds: threshold.map(|threshold| to_f64(threshold.0)),
            events: counts.and_then(|counts| json_count(counts.events)),
            bad_events: counts.and_then(|counts| json_count(counts.bad)),
            compliance: counts.and_then(Counts::compliance),
            met: worst.and_then(|group| group.figures.is_met()),
            pages,
            evidence: worst.and_then(sentence).unwrap_or_else(|| {
                "The server has no events for this, so its target is only a guess.".into()
            }),
        }
    }
}
