//! The compiler, from a spec's text to what real Prometheus makes of its outputs.

#[path = "../support/mod.rs"]
pub mod support;

mod alerts;
mod cases;
mod commands;
mod counting;
mod errors;
mod examples;
mod hand_written;
mod mishaps;
mod month;
mod outputs;
mod promql;
mod readable;
mod reading;
mod recording;
mod time_exclusions;

/// A spec with one SLO named `slo`, whose other keys are these lines.
fn one_slo(keys: &str) -> String {
    let keys: String = keys.trim().lines().map(|line| format!("    {line}\n")).collect();
    support::spec(&format!("slos:\n  - name: slo\n{keys}"))
}

const SUCCESS: &str = "sli: {events: {metric: requests_total, good: status=\"ok\"}}";

/// A counter that is flat for ten minutes, rises by `step` for an hour, and is flat for twenty.
fn hour_of(step: u32) -> String {
    format!("1000+0x10 {}+{step}x59 {}+0x19", 1000 + step, 1000 + 60 * step)
}
