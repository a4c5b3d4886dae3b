//! slocc beside Sloth, and beside slokit, which writes such rules faster.
//! Run it with `benches/run`; docs/performance.md has the figures.

#[path = "../../tests/support/mod.rs"]
pub mod support;

mod compile_speed;
mod rule_cost;
mod rule_file;
mod store;

use std::path::PathBuf;

use store::Store;

fn peer(name: &str) -> PathBuf {
    support::tools_folder().join("peers/bin").join(name)
}

/// The binary that `benches/run` built or was given. It runs in other folders, so the path is absolute.
fn slocc() -> PathBuf {
    std::path::absolute(std::env::var_os("SLOCC").expect("run this with benches/run")).unwrap()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// One SLO on a counter in Sloth's format, which slokit reads too.
fn sloth_slo(name: &str, metric: &str, by: &str) -> String {
    format!(
        "  - name: {name}
    objective: 99.9
    sli:
      events:
        error_query: sum {by} (rate({metric}{{job=\"api\", status=\"error\"}}[{{{{.window}}}}]))
        total_query: sum {by} (rate({metric}{{job=\"api\"}}[{{{{.window}}}}]))
    alerting:
      name: Burn
"
    )
}

/// The same SLO for slocc.
fn slocc_slo(name: &str, metric: &str, by: &str) -> String {
    format!(
        "  - name: {name}
    target: 99.9%
    by: [{by}]
    scope: job=\"api\"
    sli:
      events:
        metric: {metric}
        bad: status=\"error\"
"
    )
}

fn sloth_spec(service: &str, slos: &str) -> String {
    format!("version: prometheus/v1\nservice: {service}\nslos:\n{slos}")
}

fn slocc_spec(service: &str, slos: &str) -> String {
    support::spec(&format!("runbook: https://example.com/runbook\nslos:\n{slos}"))
        .replace("service: api", &format!("service: {service}"))
}

fn main() {
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|word| name == word);
    let small = Store {
        series: 200,
        groups: 1,
        scrape_seconds: 60,
        other_targets: 0,
        minutes_in_memory: 120,
        has_calendar: false,
    };
    for (name, store) in [
        ("rules-small", small),
        ("rules-calendar", Store { has_calendar: true, ..small }),
        ("rules-calendar-grouped", Store { has_calendar: true, groups: 100, ..small }),
        ("rules-backfilled", Store { minutes_in_memory: 0, ..small }),
        ("rules-large", Store { series: 2000, ..small }),
        ("rules-grouped", Store { groups: 100, ..small }),
        ("rules-15s", Store { scrape_seconds: 15, ..small }),
        ("rules-crowded", Store { other_targets: 5000, ..small }),
    ] {
        if is_chosen(name) {
            rule_cost::measure(name, store);
        }
    }
    if is_chosen("compile") {
        compile_speed::measure();
    }
}
