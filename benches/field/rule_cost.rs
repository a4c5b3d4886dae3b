//! What one SLO's rules cost a Prometheus per minute, once every window is full.

use crate::rule_file::{self, Rule};
use crate::store::{self, NOW, Store};
use crate::support::{Engine, Prometheus, Run, Sandbox, tool};
use crate::{median, slocc, slocc_slo, slocc_spec, sloth_slo, sloth_spec};

const ROUNDS: usize = 15;

struct RuleSet {
    name: &'static str,
    rules: Vec<Rule>,
}

/// Per minute.
#[derive(Clone, Copy, Default)]
struct Cost {
    samples: f64,
    millis: f64,
}

fn evaluate(server: &Prometheus, rule: &Rule) -> Cost {
    let form = [("query", rule.expr.as_str()), ("time", &NOW.to_string()), ("stats", "all")];
    let stats = server.api("query", &form)["stats"].take();
    let minutes = rule.interval_minutes as f64;
    Cost {
        samples: stats["samples"]["totalQueryableSamples"].as_f64().unwrap() / minutes,
        millis: stats["timings"]["evalTotalTime"].as_f64().unwrap() * 1000.0 / minutes,
    }
}

/// The sum of each set's median costs. The sets take turns, so that a busy spell slows them alike.
fn costs(server: &Prometheus, sets: &[RuleSet]) -> Vec<Cost> {
    let evaluate_set = |set: &RuleSet| -> Vec<Cost> {
        set.rules.iter().map(|rule| evaluate(server, rule)).collect()
    };
    let rounds: Vec<Vec<Vec<Cost>>> =
        (0..ROUNDS).map(|_| sets.iter().map(evaluate_set).collect()).collect();

    let mut totals = vec![Cost::default(); sets.len()];
    for (set_index, set) in sets.iter().enumerate() {
        for (rule_index, rule) in set.rules.iter().enumerate() {
            let runs = rounds.iter().map(|round| round[set_index][rule_index]);
            let millis = median(runs.map(|run| run.millis).collect());
            let samples = rounds[0][set_index][rule_index].samples;
            if std::env::var_os("EACH_RULE").is_some() {
                let name = rule.record.as_deref().unwrap_or("alert");
                println!("    {:16} {name:36} {samples:9.0} {millis:8.3}", set.name);
            }
            totals[set_index].samples += samples;
            totals[set_index].millis += millis;
        }
    }
    totals
}

/// Sloth's defaults, with which the 30-day ratio is made from the recorded five-minute ones.
fn sloth_rules(by: &str) -> Vec<Rule> {
    let sandbox = Sandbox::default();
    sandbox.write("sloth.yaml", sloth_spec("api", &sloth_slo("success", "requests_total", by)));
    let run = Run::of(sandbox.command(tool("sloth-rules")).arg("sloth.yaml"));
    rule_file::parse(&run.succeeds().stdout)
}

fn slocc_rules(slo: &str) -> Vec<Rule> {
    let sandbox = Sandbox::with_spec(slocc_spec("api", slo));
    Run::of(sandbox.command(slocc()).args(["build", "--only", "rules"])).succeeds();
    rule_file::parse(&sandbox.read("generated/rules/api.yaml"))
}

/// Sloth's come first.
fn rule_sets(store: Store) -> Vec<RuleSet> {
    let (by, label) = if store.groups > 1 { ("by (model)", "model") } else { ("", "") };
    let slo = |name| slocc_slo(name, "requests_total", label);
    let mut sets = vec![
        RuleSet { name: "Sloth", rules: sloth_rules(by) },
        RuleSet { name: "slocc", rules: slocc_rules(&slo("success")) },
    ];
    if store.has_calendar {
        let monthly = slo("monthly") + "    window: {calendar: month}\n    zone: Europe/Berlin\n";
        sets.push(RuleSet { name: "slocc, calendar", rules: slocc_rules(&monthly) });
    }
    if store.other_targets > 0 {
        let unscoped = slo("unscoped").replace("    scope: job=\"api\"\n", "");
        sets.push(RuleSet { name: "slocc, no scope", rules: slocc_rules(&unscoped) });
    }
    sets
}

/// Rules that find no data would look cheap.
fn assert_full(server: &Prometheus, store: Store, sets: &[RuleSet]) {
    let scrapes_a_minute = 60 / store.scrape_seconds;
    let targets = store.series / 2 + store.other_targets;
    for (range, samples, series) in [
        ("requests_total[3d]", 3 * 1440 * scrapes_a_minute, store.series),
        ("process_start_time_seconds[2h]", 120 * scrapes_a_minute, targets),
        ("slo:sli_error:ratio_rate5m[30d]", 30 * 1440, store.groups),
        ("slo:events:increase5m[30d]", 30 * 1440, store.groups * (sets.len() - 1)),
    ] {
        let full =
            server.query(&format!("count(count_over_time({range}) >= {samples})"), Some(NOW));
        assert_eq!(full.first().map(|found| found.1), Some(series as f64), "{range}");
    }
    for rule in sets.iter().flat_map(|set| &set.rules) {
        let Some(name) = &rule.record else { continue };
        let results = server.query(&rule.expr, Some(NOW));
        let stored = server.query(&format!("{name}{{{}}}", rule.labels), Some(NOW));
        assert_eq!(stored.len(), results.len(), "the store must hold what {name} records");
        if name == "slo:coverage:ratio" {
            assert!(results[0].1 > 0.999, "the window's rules must find every step");
        }
    }
}

pub fn measure(row: &str, store: Store) {
    let sandbox = Sandbox::default();
    let sets = rule_sets(store);
    let rules: Vec<&[Rule]> = sets.iter().map(|set| &set.rules[..]).collect();
    store::prepare(&sandbox, row, store, &rules);

    println!("{store:?}");
    for engine in Engine::BOTH {
        let server = Prometheus::start(engine, &sandbox, "");
        assert_full(&server, store, &sets);
        println!("{engine:?}, per minute:");
        let costs = costs(&server, &sets);
        for (index, (set, cost)) in sets.iter().zip(&costs).enumerate() {
            print!("  {:16} {:9.0} samples {:7.1} ms", set.name, cost.samples, cost.millis);
            if index > 0 {
                let (samples, time) =
                    (costs[0].samples / cost.samples, costs[0].millis / cost.millis);
                print!("; {samples:.0} and {time:.1} times less");
            }
            if store.has_calendar && index == 2 {
                let (samples, time) =
                    (cost.samples / costs[1].samples, cost.millis / costs[1].millis);
                print!("; {samples:.2} and {time:.2} times the rolling window's");
            }
            println!();
        }
    }
}
