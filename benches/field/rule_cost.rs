//! What one SLO's rules cost a Prometheus per minute, once every window is full.

use std::fmt::Write;

use serde_json::Value;

use crate::support::{Engine, Prometheus, Run, Sandbox, parse_yaml};
use crate::{median, peer, slocc, slocc_slo, slocc_spec, sloth_slo, sloth_spec};

/// Off the five-minute grid, as real evaluations are.
const NOW: i64 = 1_770_163_200 + 40 * 60 + 137;
const MINUTES_A_DAY: i64 = 1440;
const REPEATS: usize = 9;

struct Rule {
    record: Option<String>,
    expr: String,
    labels: String,
    interval_minutes: i64,
}

fn rules_of(file: &str) -> Vec<Rule> {
    let mut rules = Vec::new();
    for group in parse_yaml(file)["groups"].as_array().unwrap() {
        // Prometheus's default is one minute.
        let interval_minutes = group["interval"]
            .as_str()
            .map_or(1, |text| text.strip_suffix('m').unwrap().parse().unwrap());
        rules.extend(group["rules"].as_array().unwrap().iter().map(|rule| {
            Rule {
                record: rule["record"].as_str().map(String::from),
                expr: rule["expr"].as_str().unwrap().into(),
                labels: rule["labels"]
                    .as_object()
                    .unwrap()
                    .iter()
                    .map(|(name, value)| format!("{name}={value}"))
                    .collect::<Vec<_>>()
                    .join(","),
                interval_minutes,
            }
        }));
    }
    rules
}

fn write_series(
    samples: &mut String,
    series: &str,
    minutes: i64,
    step: i64,
    mut value: impl FnMut() -> f64,
) {
    for ago in (0..=minutes / step).rev() {
        writeln!(samples, "{series} {} {}", value(), NOW - ago * step * 60 - 11).unwrap();
    }
}

/// Raw counters for the longest alert window, and recorded series for as long as any rule reads them.
fn load(
    engine: Engine,
    sandbox: &Sandbox,
    series: usize,
    groups: usize,
    tools: &[(&str, Vec<Rule>)],
) {
    let (mut rng, mut samples) = (fastrand::Rng::with_seed(1), String::new());
    for index in 0..series {
        let (status, busiest) = [("ok", 1000), ("error", 2)][index % 2];
        let labels = format!(
            "job=\"api\",instance=\"{0}\",model=\"{1}\",status=\"{status}\"",
            index / 2,
            index / 2 % groups
        );
        let mut count = 1000.0;
        write_series(
            &mut samples,
            &format!("requests_total{{{labels}}}"),
            3 * MINUTES_A_DAY + 10,
            1,
            || {
                count += f64::from(rng.u32(..busiest));
                count
            },
        );
    }
    for (_, rules) in tools {
        for rule in rules {
            let Some(name) = &rule.record else { continue };
            let readers =
                || rules.iter().filter(|reader| reader.expr.contains(&format!("{name}{{")));
            let is_read_for_a_month = readers()
                .any(|reader| reader.expr.contains("[30d") || reader.expr.contains("[29d"));
            let minutes = if is_read_for_a_month {
                30 * MINUTES_A_DAY + 120
            } else if readers().any(|reader| reader.expr.contains('[')) {
                3 * MINUTES_A_DAY
            } else {
                10
            };
            for group in 0..if rule.expr.starts_with("vector(") { 1 } else { groups } {
                let model = if groups > 1 && !rule.expr.starts_with("vector(") {
                    format!(",model=\"{group}\"")
                } else {
                    String::new()
                };
                // Small values keep the alerts quiet, as they are nearly always.
                write_series(
                    &mut samples,
                    &format!("{name}{{{}{model}}}", rule.labels),
                    minutes,
                    rule.interval_minutes,
                    || rng.f64() / 1000.0,
                );
            }
        }
    }
    Prometheus::load(engine, sandbox, &samples);
}

/// Samples read and engine milliseconds, for one evaluation.
fn cost(server: &Prometheus, expr: &str) -> (f64, f64) {
    let evaluate = |_| {
        server.api("query", &[("query", expr), ("time", &NOW.to_string()), ("stats", "all")])["stats"].take()
    };
    let runs: Vec<Value> = (0..REPEATS).map(evaluate).collect();
    let seconds = median(
        runs.iter().map(|stats| stats["timings"]["evalTotalTime"].as_f64().unwrap()).collect(),
    );
    (runs[0]["samples"]["totalQueryableSamples"].as_f64().unwrap(), seconds * 1000.0)
}

pub fn measure(series: usize, groups: usize) {
    let sandbox = Sandbox::default();
    let (by, label) = if groups > 1 { ("by (model)", "model") } else { ("", "") };
    sandbox
        .write("api.slo.yaml", slocc_spec("api", &slocc_slo("success", "requests_total", label)));
    sandbox.write("sloth.yaml", sloth_spec("api", &sloth_slo("success", "requests_total", by)));
    Run::of(sandbox.command(slocc()).args(["build", "--only", "rules"])).succeeds();
    let slokit = Run::of(sandbox.command(peer("slokit")).args(["generate", "-i", "sloth.yaml"]))
        .succeeds()
        .stdout;
    let tools = [
        ("slokit", rules_of(&slokit)),
        ("slocc", rules_of(&sandbox.read("generated/rules/api.yaml"))),
    ];

    load(Engine::Prometheus2, &sandbox, series, groups, &tools);
    for engine in Engine::BOTH {
        let server = Prometheus::start(engine, &sandbox, "");
        let totals = tools.each_ref().map(|(tool, rules)| {
            rules.iter().fold((0.0, 0.0), |total, rule| {
                let (samples, millis) = cost(&server, &rule.expr);
                let share = 1.0 / rule.interval_minutes as f64;
                if std::env::var_os("EACH_RULE").is_some() {
                    println!(
                        "  {tool} {:32} {:9.0} {:8.3}",
                        rule.record.as_deref().unwrap_or("alert"),
                        samples * share,
                        millis * share
                    );
                }
                (total.0 + samples * share, total.1 + millis * share)
            })
        });
        let [(their_samples, their_time), (samples, time)] = totals;
        println!(
            "{series} series, {groups} groups, {engine:?}, per minute: slokit {their_samples:.0} samples in {their_time:.1} ms; \
             slocc {samples:.0} in {time:.1} ms; {:.0} and {:.1} times less",
            their_samples / samples,
            their_time / time,
        );
    }
}
