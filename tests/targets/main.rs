//! The deployment targets, on real servers where there are any to run.

#[path = "../support/mod.rs"]
pub mod support;

mod alertmanager;
mod kubernetes;
mod late_rulers;
mod metricsql;
mod mimir;
mod refusals;
mod victoriametrics;

use support::{groups, items, spec};

/// A spec with this many SLOs, named `s0`, `s1` and so on.
fn many_slos(count: usize) -> String {
    let slo = |index| {
        format!(
            "  - {{name: s{index}, target: 99%, sli: {{events: {{metric: m{index}_total, bad: 'code=\"500\"'}}}}}}\n"
        )
    };
    spec(&format!("slos:\n{}", (0..count).map(slo).collect::<String>()))
}
