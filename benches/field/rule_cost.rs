//! What one SLO's rules cost a Prometheus per minute, once every window is full.

use serde_json::Value;

use crate::store::{self, Layout, Size};
use crate::support::{Engine, Prometheus, Run, Sandbox, parse_yaml};
use crate::{median, peer, slocc, slocc_slo, slocc_spec, sloth_slo, sloth_spec};

/// Off the five-minute grid, as real evaluations are.
pub const NOW: i64 = 1_770_163_200 + 40 * 60 + 137;
const REPEATS: usize = 15;

pub struct Rule {
    pub record: Option<String>,
    pub expr: String,
    pub labels: String,
    pub interval_minutes: i64,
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

/// Samples and milliseconds per minute.
fn total(server: &Prometheus, tool: &str, rules: &[Rule]) -> (f64, f64) {
    rules.iter().fold((0.0, 0.0), |total, rule| {
        let (samples, millis) = cost(server, &rule.expr);
        let [samples, millis] = [samples, millis].map(|each| each / rule.interval_minutes as f64);
        if std::env::var_os("EACH_RULE").is_some() {
            let name = rule.record.as_deref().unwrap_or("alert");
            println!("    {tool} {name:32} {samples:9.0} {millis:8.3}");
        }
        (total.0 + samples, total.1 + millis)
    })
}

fn slocc_rules(slo: &str) -> Vec<Rule> {
    let sandbox = Sandbox::with_spec(slocc_spec("api", slo));
    Run::of(sandbox.command(slocc()).args(["build", "--only", "rules"])).succeeds();
    rules_of(&sandbox.read("generated/rules/api.yaml"))
}

/// Rules that find no data would look cheap.
fn assert_full(server: &Prometheus, size: Size) {
    for (range, samples, series) in [
        (r#"requests_total{job="api"}[3d]"#, 3 * 1440, size.series),
        ("slo:sli_error:ratio_rate5m[30d]", 30 * 1440, size.groups),
        ("slo:events:increase5m[30d]", 30 * 1440, size.groups),
    ] {
        let full =
            server.query(&format!("count(count_over_time({range}) == {samples})"), Some(NOW));
        assert_eq!(full.first().map(|found| found.1), Some(series as f64), "{range}");
    }
}

pub fn measure(layout: Layout, size: Size) {
    let sandbox = Sandbox::default();
    let (by, label) = if size.groups > 1 { ("by (model)", "model") } else { ("", "") };
    sandbox.write("sloth.yaml", sloth_spec("api", &sloth_slo("success", "requests_total", by)));
    let slokit = Run::of(sandbox.command(peer("slokit")).args(["generate", "-i", "sloth.yaml"]));
    let theirs = rules_of(&slokit.succeeds().stdout);
    let slo = slocc_slo("success", "requests_total", label);
    let ours = [
        ("slocc", slocc_rules(&slo)),
        ("slocc, first_values: off", slocc_rules(&format!("{slo}        first_values: off\n"))),
    ];
    store::fill(&sandbox, layout, size, &[&theirs, &ours[0].1]);

    for engine in Engine::BOTH {
        let server = Prometheus::start(engine, &sandbox, "");
        assert_full(&server, size);
        println!(
            "{} series, {} groups, {layout:?}, {engine:?}, per minute:",
            size.series, size.groups
        );
        let (their_samples, their_time) = total(&server, "slokit", &theirs);
        println!("  {:26} {their_samples:9.0} samples {their_time:7.1} ms", "slokit");
        for (tool, rules) in &ours {
            let (samples, time) = total(&server, tool, rules);
            println!(
                "  {tool:26} {samples:9.0} samples {time:7.1} ms; {:.0} and {:.1} times less",
                their_samples / samples,
                their_time / time,
            );
        }
    }
}
