//! Generated rules, unchanged, on a Prometheus that scrapes a live endpoint and evaluates them
//! itself. The rules keep their real intervals, so this takes about eight minutes.

#[path = "../support/mod.rs"]
pub mod support;

mod endpoint;
mod flexinfer;
mod page_delay;
mod released;
mod ruler;
mod slow_target;
mod swap;

use std::thread;

use support::Engine;

type Scenario = (&'static str, fn(Engine));

const SCENARIOS: [Scenario; 4] = [
    ("flexinfer", flexinfer::failures_page),
    ("page_delay", page_delay::is_at_most_one_interval),
    ("slow_target", slow_target::is_counted_exactly),
    ("swap", swap::keeps_figures_and_pages),
];

/// The scenarios mostly wait, and cargo would run only as many at once as there are cores.
fn run_together(engine: Engine) {
    let threads = SCENARIOS.map(|(name, scenario)| {
        (name, thread::Builder::new().name(name.into()).spawn(move || scenario(engine)).unwrap())
    });
    let failed: Vec<&str> = threads
        .into_iter()
        .filter_map(|(name, thread)| thread.join().err().map(|_| name))
        .collect();
    assert!(failed.is_empty(), "failed on {engine:?}: {failed:?}");
}

#[test]
fn on_prometheus_2() {
    run_together(Engine::Prometheus2);
}

#[test]
fn on_prometheus_3() {
    run_together(Engine::Prometheus3);
}
