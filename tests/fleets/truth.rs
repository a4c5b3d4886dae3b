//! What the rules must report for a simulated fleet, worked out from its requests.

use fastrand::Rng;
use serde_json::json;

use crate::MINUTE;
use crate::notation::{Exposition, Samples, between};
use crate::plan::{self, END, MAINTENANCE, Story};
use crate::scrape::{self, Seen};
use crate::slos::{BUDGET, MIN_REPLICAS, OBJECTIVE, Slo};
use crate::support::scenario::seconds;
use crate::support::{Scenario, spec};
use crate::traffic::Health;

const TOLERANCE: f64 = 0.001;

/// How far from `MAINTENANCE` its exclusion may leave requests out.
const MARGIN: i64 = 10 * MINUTE;

const PAGE: &str = r#"ALERTS{alertname="SLOBudgetBurn",severity="page",alertstate="firing"}"#;

#[derive(Clone, Copy)]
pub struct Fleet {
    pub slo: Slo,
    pub stories: &'static [Story],
    pub health: Health,
    pub scrape_interval: i64,
    pub is_scraped_twice: bool,
    /// `deploy.intervals.fast`.
    pub fast: &'static str,
    /// `deploy.delay`.
    pub delay: Option<&'static str>,
}

/// Whether the rules are to count a request.
#[derive(PartialEq)]
enum Verdict {
    Required,
    Optional,
    Forbidden,
}

impl Fleet {
    pub fn scenario(&self, seed: u64) -> Scenario {
        let mut rng = Rng::with_seed(seed);
        let mut pods = plan::pods(self.stories, self.scrape_interval, &mut rng);
        if self.is_scraped_twice {
            pods.iter_mut().for_each(|pod| plan::scrape_twice(pod, &mut rng));
        }
        let mut samples = Samples::default();
        let gauges =
            Exposition::from(MIN_REPLICAS.map(|(series, value)| (series.into(), value.into())));
        (0..END / MINUTE).for_each(|minute| samples.store(minute * MINUTE, &gauges, &gauges));
        let seen = scrape::run(&pods, &self.slo.service, self.health, &mut samples, &mut rng);

        let mut settings = json!({"deploy": {"intervals": {"fast": self.fast}}});
        if let Some(delay) = self.delay {
            settings["deploy"]["delay"] = json!(delay);
        }
        Scenario {
            name: format!(
                "{}-seed-{seed}-scrape-{}s-fast-{}",
                self.slo.name, self.scrape_interval, self.fast
            ),
            spec: self.spec(),
            settings,
            test: samples.test(&self.checks(&seen), END / MINUTE),
        }
    }

    fn spec(&self) -> String {
        let mut text = format!("slos:\n  - {{{OBJECTIVE}, {}}}\n", self.slo.keys);
        if self.health == Health::Maintenance {
            let [from, to] = [MAINTENANCE.start, MAINTENANCE.end]
                .map(|time| jiff::Timestamp::from_second(time).unwrap());
            text += &format!(
                "exclusions: [{{during: {{from: {from}, to: {to}}}, reason: Announced.}}]"
            );
        }
        spec(&text)
    }

    fn checks(&self, seen: &[Seen]) -> Vec<String> {
        let eligible = seen.iter().filter(|seen| (self.slo.is_eligible)(&seen.request));
        let mut checks = Vec::new();
        if self.slo.is_by_model() {
            for model in self.slo.service.models {
                let group = eligible.clone().filter(|seen| seen.request.model == *model);
                checks.extend(self.figures(&format!(r#"{{model="{model}"}}"#), group.collect()));
            }
        } else {
            checks.extend(self.figures("", eligible.collect()));
        }
        let ever =
            if self.health == Health::Outage { "absent_over_time" } else { "count_over_time" };
        checks.push(format!("{ever}({PAGE}[{END}s])"));
        checks
    }

    /// The checks of one group's figures.
    fn figures(&self, matchers: &str, all: Vec<&Seen>) -> Vec<String> {
        let bad: Vec<&Seen> =
            all.iter().copied().filter(|seen| (self.slo.is_bad)(&seen.request)).collect();
        let (events, bad_events) = (self.bounds(&all), self.bounds(&bad));
        assert!(events.0 > 0.0 && bad_events.1 > 0.0, "this traffic would prove nothing");
        let sum = |name: &str| format!("sum(slo:{name}{matchers})");
        let within = |expr: String, (least, most): (f64, f64)| {
            between(&expr, least * (1.0 - TOLERANCE), most * (1.0 + TOLERANCE))
        };
        let share = (bad_events.0 / events.1, bad_events.1 / events.0);
        let mut checks = vec![
            within(format!("(1 - {})", sum("compliance:ratio")), share),
            within(format!("((1 - {}) * {BUDGET})", sum("budget_remaining:ratio")), share),
        ];
        if !self.is_scraped_twice {
            checks.push(within(sum("events:increase"), events));
            checks.push(within(sum("bad_events:increase"), bad_events));
        }
        checks
    }

    /// The least and the most of these requests that the rules may count.
    fn bounds(&self, requests: &[&Seen]) -> (f64, f64) {
        let count =
            |verdict| requests.iter().filter(|seen| self.verdict(seen) == verdict).count() as f64;
        let least = count(Verdict::Required);
        (least, least + count(Verdict::Optional))
    }

    fn verdict(&self, seen: &Seen) -> Verdict {
        // The rules take one difference for each span.
        let span = seconds(self.fast).max(MINUTE);
        let has_exclusion = self.health == Health::Maintenance;
        let drops_first_values = !self.slo.counts_first_values();
        let series_age = seen.scraped_at - seen.series_born_at;

        let is_excluded = has_exclusion && MAINTENANCE.contains(&seen.request.time);
        let is_near_exclusion = has_exclusion
            && seen.scraped_at > MAINTENANCE.start - MARGIN
            && seen.previous_scrape < MAINTENANCE.end + MARGIN;
        let is_before_restart =
            seen.restart_seen_at.is_some_and(|restart| restart - seen.scraped_at < span);
        let is_after_relabelling =
            seen.relabelling_seen_at.is_some_and(|change| seen.scraped_at - change < span);

        if is_excluded || drops_first_values && series_age == 0 {
            Verdict::Forbidden
        } else if is_near_exclusion
            || is_before_restart
            || is_after_relabelling
            || drops_first_values && series_age < span
        {
            Verdict::Optional
        } else {
            Verdict::Required
        }
    }
}
