//! Works out each group's burn rate over the last day, coarsely enough to do so for every SLO at once.

use std::collections::BTreeMap;

use super::replicas::Replicas;
use super::{Matrix, Period, floor_to, seconds};
use crate::model::Labels;
use crate::model::budget::Counts;
use crate::promql::Expr;
use crate::rules::{Count, Service, SloContext};
use crate::units::Duration;

pub const STEP: Duration = Duration::minutes(30);
const LENGTH: Duration = Duration::days(1);

/// The burn rate of each step, oldest first. It is `None` without data, and 0 without events.
pub type Trend = Vec<Option<f64>>;

/// The whole steps before `now`. Some stores move a range query to multiples of its step.
pub fn period(now: i64) -> Period {
    Period::ending(floor_to(now, seconds(STEP)), LENGTH)
}

/// The sums of each step's event rates, and of its bad rates.
pub fn queries(service: Service<'_>) -> [Expr; 2] {
    Count::BOTH.map(|count| service.ever_recorded(count.rate()).over("sum_over_time", STEP))
}

/// From the SLO's part of the answers to [`queries`], which have a point at each of `times`.
pub fn of_groups(
    context: &SloContext<'_>,
    split_by: &[String],
    [events, bad]: [Matrix; 2],
    times: &[i64],
) -> BTreeMap<Labels, Trend> {
    let replicas = Replicas::new(context, split_by, std::iter::empty());
    let value = |points: &[(i64, f64)], time: i64| {
        let index = points.binary_search_by_key(&time, |point| point.0).ok()?;
        Some(points[index].1).filter(|value| value.is_finite())
    };
    let paired = events
        .iter()
        .filter_map(|(labels, events)| Some((labels.clone(), (events, bad.get(labels)?))));
    let trends = replicas.sort(paired).into_iter().map(|(group, clusters)| {
        let burn_rate = |&time: &i64| {
            let fullest = clusters.values().filter_map(|copies| {
                let counts = copies.iter().flatten().filter_map(|(events, bad)| {
                    Some(Counts { events: value(events, time)?, bad: value(bad, time)? })
                });
                counts.max_by(|a, b| a.events.total_cmp(&b.events))
            });
            Some(context.slo.burn_rate(replicas.combine(fullest)?).unwrap_or(0.0))
        };
        (group, times.iter().map(burn_rate).collect())
    });
    trends.collect()
}
