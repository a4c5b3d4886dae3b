//! One stream of events, as a request log and as metrics under the generated rules.

use std::collections::BTreeMap;

use super::*;
use crate::support::RuleTest;

const SLOS: &str = "
scope: env=\"prod\"
exclusions: [{match: 'route=\"/batch\", status=\"throttled\"', reason: Agreed.}]
slos:
  - {name: success, target: 90%, by: [model], sli: {events: {metric: requests_total, bad: 'status=~\"error|throttled\"'}}}
  - {name: quick, target: 80%, sli: {latency: {histogram: request_seconds, threshold: 2s, good: 'status=\"success\"'}}}
  - {name: start, target: 75%, by: [model], sli: {latency: {histogram: ttft_seconds, threshold: 500ms, field: ttft}}}";
const MINUTES: usize = 60;

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_log_and_the_rules_give_the_same_figures() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut log = String::from("ts_start,ts_end,ttft_ms,env,route,status,model\n");
    let mut increases: BTreeMap<String, [u64; MINUTES]> = BTreeMap::new();
    for _ in 0..6000 {
        // Quiet minutes on both sides let every rate window see every event.
        let start = random.usize(600_000..2_100_000);
        let (ttft, latency) = (random.usize(1..=12) * 50, random.usize(6..=22) * 100);
        let mut pick = |values: &[&'static str]| values[random.usize(..values.len())];
        let (env, route, model) =
            (pick(&["prod", "prod", "test"]), pick(&["/chat", "/batch"]), pick(&["a", "a", "b"]));
        let status = pick(&[&["success"; 14][..], &["error", "throttled"]].concat());
        let [from, to] = [start, start + latency].map(|millis| millis as f64 / 1000.0);
        log += &format!("{from},{to},{ttft},{env},{route},{status},{model}\n");

        let labels = format!(
            "job=\"api\",env=\"{env}\",route=\"{route}\",status=\"{status}\",model=\"{model}\""
        );
        let mut add = |name: &str, more: &str, is_counted: bool| {
            let series =
                increases.entry(format!("{name}{{{labels}{more}}}")).or_insert([0; MINUTES]);
            series[(start + latency).div_ceil(60_000)] += u64::from(is_counted);
        };
        add("requests_total", "", true);
        for (name, le, is_in_time) in
            [("request", "2", latency <= 2000), ("ttft", "0.5", ttft <= 500)]
        {
            add(&format!("{name}_seconds_bucket"), &format!(",le=\"{le}\""), is_in_time);
            add(&format!("{name}_seconds_bucket"), ",le=\"+Inf\"", true);
            add(&format!("{name}_seconds_count"), "", true);
        }
    }

    let mut rules = RuleTest::new(&support::spec(SLOS));
    for (series, minutes) in &increases {
        // Counters start high, since `rate` does not extrapolate below zero.
        let totals =
            (1..=MINUTES).map(|end| (1_000_000 + minutes[..end].iter().sum::<u64>()).to_string());
        rules.series(series, &totals.collect::<Vec<_>>().join(" "));
    }
    let found = report(&rules.sandbox, log, "").json();
    let entries = found["slos"].as_array().unwrap();
    assert_eq!(entries.len(), 5);
    for entry in entries {
        assert!(entry["bad_events"].as_u64().unwrap() > 50, "{entry}");
        let model = entry["labels"]["model"].as_str().unwrap_or_default();
        for (series, key) in [
            ("slo:events:increase", "events"),
            ("slo:bad_events:increase", "bad_events"),
            ("slo:compliance:ratio", "compliance"),
            ("slo:budget_remaining:ratio", "budget_remaining"),
        ] {
            let selector = format!("{series}{{slo_name={}, model=\"{model}\"}}", entry["name"]);
            rules.near(&selector, MINUTES as u32 - 1, entry[key].as_f64().unwrap(), 0.0);
        }
    }
    rules.passes();
}
