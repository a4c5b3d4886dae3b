//! Random traffic, counted directly and by the rules.
//!
//! `rate` extrapolates where a series starts, ends or has a gap, so each such edge may move a count
//! by a scrape of that series, and a series that is born again after a restart can lose its first
//! value. The tolerance is 1% of all events, and 2% of the bad ones plus two.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::one_slo;
use crate::support::RuleTest;

/// Two hours of scrapes every 15 seconds. The first ten and the last twenty minutes are idle.
const SCRAPES: usize = 480;
const BUSY: std::ops::Range<usize> = 40..400;

const POPULATION: &str = r#"
target: 99%
by: [model]
scope: env="prod"
exclusions:
  - {match: 'route="batch", status="throttled"', reason: Agreed.}
  - {match: 'route=~"batch|probe", status!="ok"', reason: Overlaps the first.}
"#;

struct Event {
    model: &'static str,
    env: &'static str,
    route: &'static str,
    status: &'static str,
    is_slow: bool,
}

impl Event {
    fn random(rng: &mut Rng, failing: f64) -> Self {
        let status =
            if rng.f64() < failing { ["error", "throttled", "shed"][rng.usize(..3)] } else { "ok" };
        let env = if rng.f64() < 0.9 { "prod" } else { "dev" };
        Self {
            model: ["a", "b"][rng.usize(..2)],
            env,
            route: ["chat", "chat", "batch"][rng.usize(..3)],
            status,
            is_slow: rng.f64() < 0.1,
        }
    }

    /// The counter of shed requests has no route, so no exclusion applies to it.
    fn is_eligible(&self) -> bool {
        self.env == "prod" && (self.status == "shed" || self.route == "chat" || self.status == "ok")
    }

    /// The series that it touches, and what it adds to each.
    fn increments(&self, instance: usize) -> Vec<(String, u32)> {
        let common =
            format!(r#"job="api",instance="{instance}",env="{}",model="{}""#, self.env, self.model);
        if self.status == "shed" {
            return vec![(format!("shed_total{{{common}}}"), 1)];
        }
        let labels = format!(r#"{common},route="{}",status="{}""#, self.route, self.status);
        vec![
            (format!("wait_seconds_count{{{labels}}}"), 1),
            (format!("wait_seconds_bucket{{{labels},le=\"1.0\"}}"), u32::from(!self.is_slow)),
        ]
    }
}

/// Simulates one server, whose series are created at their first event and lost at a restart.
fn serve(instance: usize, rng: &mut Rng, test: &mut RuleTest) -> Vec<Event> {
    let (restart, gap) = (rng.usize(100..700), rng.usize(BUSY));
    let (failing_from, load) = (rng.usize(BUSY), rng.usize(4..30));
    let mut counters: BTreeMap<String, u32> = BTreeMap::new();
    let mut scraped: BTreeMap<String, Vec<Option<u32>>> = BTreeMap::new();
    let mut events = Vec::new();
    // It has been running since before the first scrape.
    (0..200)
        .flat_map(|_| Event::random(rng, 0.0).increments(instance))
        .for_each(|(series, add)| *counters.entry(series).or_default() += add * 1000);
    for scrape in 0..SCRAPES {
        if scrape == restart && BUSY.contains(&scrape) {
            counters.clear();
        }
        let failing = if scrape < failing_from { 0.002 } else { 0.15 };
        for _ in 0..if BUSY.contains(&scrape) { rng.usize(..=2 * load) } else { 0 } {
            let event = Event::random(rng, failing);
            event
                .increments(instance)
                .into_iter()
                .for_each(|(series, add)| *counters.entry(series).or_default() += add);
            events.push(event);
        }
        for (series, value) in counters.iter().filter(|_| !(gap..gap + 3).contains(&scrape)) {
            scraped.entry(series.clone()).or_insert_with(|| vec![None; SCRAPES])[scrape] =
                Some(*value);
        }
    }
    for (series, samples) in scraped {
        let word = |(scrape, sample): (usize, &Option<u32>)| match sample {
            Some(value) => value.to_string(),
            None if scrape > 0 && samples[scrape - 1].is_some() => "stale".into(),
            None => "_".into(),
        };
        test.series(&series, &samples.iter().enumerate().map(word).collect::<Vec<_>>().join(" "));
    }
    events
}

fn check(seed: u64, sli: &str, is_bad: impl Fn(&Event) -> bool) {
    let mut rng = Rng::with_seed(seed);
    let mut test = RuleTest::new(&one_slo(&format!("{POPULATION}{sli}")));
    let events: Vec<Event> = (0..2)
        .flat_map(|instance| serve(instance, &mut rng, &mut test))
        .filter(Event::is_eligible)
        .collect();
    for model in ["a", "b"] {
        let total = events.iter().filter(|event| event.model == model).count() as f64;
        let bad =
            events.iter().filter(|event| event.model == model && is_bad(event)).count() as f64;
        let bad_tolerance = bad / 50.0 + 2.0;
        let ratio_tolerance = (bad_tolerance + bad / 100.0) / total;
        let series =
            |name: &str| format!("slo:{name}{{model=\"{model}\", slo_name!=\"seed {seed}\"}}");
        test.near(&series("events:increase"), 120, total, total / 100.0)
            .near(&series("bad_events:increase"), 120, bad, bad_tolerance)
            .near(&series("compliance:ratio"), 120, 1.0 - bad / total, ratio_tolerance)
            .near(
                &series("budget_remaining:ratio"),
                120,
                1.0 - bad / total / 0.01,
                ratio_tolerance / 0.01,
            );
    }
    test.intervals("15s", "1m").passes();
}

#[test]
fn events_match_the_truth() {
    for seed in 0..8 {
        check(
            seed,
            "sli: {events: {metric: wait_seconds_count, good: status=\"ok\", also_bad: [shed_total]}}",
            |event| event.status != "ok",
        );
    }
}

#[test]
fn latency_matches_the_truth() {
    for seed in 100..108 {
        let sli = "sli: {latency: {histogram: wait_seconds, threshold: 1s, good: status=\"ok\", also_bad: [shed_total]}}";
        check(seed, sli, |event| event.status != "ok" || event.is_slow);
    }
}
