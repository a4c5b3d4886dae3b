//! Judges an SLO by a run's percentiles. They bound the share of good requests, and are never
//! interpolated.

use std::sync::LazyLock;

use regex::Regex;

use super::arithmetic::tidy;
use super::{Check, Verdict};
use crate::budget::Counts;
use crate::measure::figures::compliance;
use crate::measure::requests::read::Unit;
use crate::spec::{Latency, Sli, Slo};
use crate::units::to_f64;

/// The time from a request's start to its end, which a latency SLI without a `field` reads.
const END_TO_END: &str = "e2el";

/// What a column such as `ttft_p90_ms` or `median_tpot_ms` holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistic {
    pub field: String,
    pub quantile: f64,
    pub unit: Option<Unit>,
}

impl Statistic {
    /// `key` is in lower case, with underscores between its words.
    pub fn named(key: &str) -> Option<Self> {
        static RANK: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:^|_)(?:p(100|\d\d?)(?:[._]?(\d+))?|(median)|(max))(?:_|$)")
                .expect("a valid pattern")
        });
        let rank = RANK.captures(key)?;
        let quantile = match (rank.get(1), rank.get(3)) {
            (Some(whole), _) => {
                let fraction = rank.get(2).map_or("0", |digits| digits.as_str());
                format!("{}.{fraction}e-2", whole.as_str()).parse().ok().filter(|q| *q <= 1.0)?
            }
            (None, Some(_)) => 0.5,
            (None, None) => 1.0,
        };
        let (field, unit) = field_and_unit(&RANK.replace(key, "_"));
        Some(Self { field, quantile, unit })
    }
}

/// One name for each measure, and the unit that the name gives.
fn field_and_unit(name: &str) -> (String, Option<Unit>) {
    let mut unit = None;
    let mut words = Vec::new();
    for word in name.split('_').filter(|word| !word.is_empty()) {
        match Unit::parse(word) {
            Some(time @ Unit::Time(_)) => unit = Some(time),
            _ => words.push(word),
        }
    }
    let name = words.join("_");
    let field = match name.as_str() {
        "" | "e2e" | "e2e_latency" | "end_to_end" | "latency" | "request_latency" | "duration" => {
            END_TO_END
        }
        "time_to_first_token" => "ttft",
        "time_per_output_token" => "tpot",
        "inter_token_latency" => "itl",
        other => other,
    };
    (field.into(), unit)
}

/// The measure that a latency SLO reads.
pub fn field_of(slo: &Slo) -> Option<String> {
    let Sli::Latency(latency) = &*slo.sli else { return None };
    Some(field_and_unit(&latency.field.as_deref().unwrap_or_default().to_lowercase()).0)
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Each with its value in seconds.
    pub percentiles: Vec<(Statistic, f64)>,
    /// The share of requests that succeeded.
    pub success: Option<f64>,
    /// Whether the percentiles leave out failed requests, as a benchmark's do.
    pub of_successes: bool,
}

impl Summary {
    pub fn check(&self, slo: &Slo) -> Option<Check> {
        match &*slo.sli {
            Sli::Latency(latency) => self.check_latency(slo, latency),
            Sli::Events(events) => {
                let split = events.split.iter().flat_map(|split| split.key_and_value().1.iter());
                let mut labels = split.map(|matcher| matcher.label.to_lowercase());
                labels.all(|label| tells_success(&label)).then(|| self.check_success(slo))?
            }
            _ => None,
        }
    }

    fn check_success(&self, slo: &Slo) -> Option<Check> {
        counted(slo, Counts { events: 1.0, bad: 1.0 - self.success? }, "succeeded")
    }

    fn check_latency(&self, slo: &Slo, latency: &Latency) -> Option<Check> {
        let field = field_of(slo)?;
        let mut known: Vec<(f64, f64)> = self
            .percentiles
            .iter()
            .filter(|(statistic, _)| statistic.field == field)
            .map(|(statistic, seconds)| (statistic.quantile, *seconds))
            .collect();
        known.sort_by(|a, b| a.0.total_cmp(&b.0));
        let highest = *known.last()?;
        // A request that failed has no value, so it is bad whatever the percentiles say.
        if let Some(failed) = self.check_success(slo).filter(|it| it.verdict == Verdict::Breaks) {
            return Some(failed);
        }

        let (target, threshold) = (to_f64(*slo.target), to_f64(latency.threshold.0));
        let covered = self.success.filter(|_| self.of_successes).unwrap_or(1.0);
        let check = |verdict, (quantile, seconds): (f64, f64), remark: &str| Check {
            slo: slo.name.value.clone(),
            verdict,
            evidence: format!(
                "{field} p{} is {}ms{remark}",
                tidy(quantile * 100.0),
                (seconds * 1e6).round() / 1e3
            ),
            margin: remark.is_empty().then(|| tidy(1.0 - tidy(seconds / threshold))),
        };
        // Benchmarks record 0 for a request that got no token.
        let is_never_zero = ["ttft", "tpot", END_TO_END].contains(&field.as_str());
        if let Some(&zero) = known.iter().rfind(|(_, seconds)| is_never_zero && *seconds == 0.0) {
            let verdict =
                if tidy(1.0 - zero.0) < target { Verdict::Breaks } else { Verdict::Undecided };
            return Some(check(verdict, zero, ", so those requests got no tokens"));
        }
        let share = |quantile: f64| tidy(quantile * covered);
        let late = known.iter().rfind(|(q, seconds)| share(*q) <= target && *seconds > threshold);
        let timely = known.iter().find(|(q, seconds)| share(*q) >= target && *seconds <= threshold);
        Some(match (late, timely) {
            (Some(&late), _) => check(Verdict::Breaks, late, ""),
            (None, Some(&timely)) => check(Verdict::Holds, timely, ""),
            (None, None) => {
                let nearest = known.iter().find(|(q, _)| share(*q) >= target).unwrap_or(&highest);
                let needed = (target / covered * 1e5).round() / 1e3;
                check(Verdict::Undecided, *nearest, &format!(", but the target needs p{needed}"))
            }
        })
    }
}

/// Whether a matcher on this label is about how a request ended.
fn tells_success(label: &str) -> bool {
    ["status", "code", "outcome", "result", "error", "success", "finish"]
        .iter()
        .any(|word| label.contains(word))
}

/// The verdict on counted requests; `None` without any.
pub fn counted(slo: &Slo, counts: Counts, what: &str) -> Option<Check> {
    Some(Check {
        slo: slo.name.value.clone(),
        verdict: if counts.meets(*slo.target)? { Verdict::Holds } else { Verdict::Breaks },
        evidence: format!("{} {what}", compliance(counts.compliance()?, slo)),
        margin: slo.budget_remaining(counts, slo.window).map(tidy),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_name_gives_field_quantile_and_unit() {
        for (key, field, quantile, unit) in [
            ("ttft_p90_ms", "ttft", 0.9, "ms"),
            ("p99.9_ttft_ms", "ttft", 0.999, "ms"),
            ("ttft_ms_p99_9", "ttft", 0.999, "ms"),
            ("tpot_p999", "tpot", 0.999, ""),
            ("median_e2el_ms", "e2el", 0.5, "ms"),
            ("p95", "e2el", 0.95, ""),
            ("latency_p100_us", "e2el", 1.0, "us"),
            ("queue_time_max_s", "queue_time", 1.0, "s"),
        ] {
            let expected = Statistic { field: field.into(), quantile, unit: Unit::parse(unit) };
            assert_eq!(Statistic::named(key), Some(expected), "{key}");
        }
        for key in ["mean_ttft_ms", "tp4", "rate", "p1005"] {
            assert_eq!(Statistic::named(key), None, "{key}");
        }
    }
}
