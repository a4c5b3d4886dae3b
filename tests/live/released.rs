//! A server that has run the rules of slocc 0.1.0 for hours. `released/rules.yaml` is what that
//! version built from the two files beside it, and must not be regenerated.

use std::fmt::Write;
use std::sync::Arc;

use crate::endpoint::{self, now};
use crate::ruler::Ruler;
use crate::support::{Engine, Prometheus, Sandbox};

pub const SPEC: &str = include_str!("released/api.slo.yaml");
pub const SETTINGS: &str = include_str!("released/slocc.yaml");
pub const RULES: &str = include_str!("released/rules.yaml");

/// Of each route.
pub const REQUESTS_A_SECOND: f64 = 10.0;
const SCRAPE_SECONDS: u32 = 5;
/// Longer than any window of a page.
const RECORDED_MINUTES: u32 = 7 * 60;
/// Longer than any rule looks back at raw series.
const RAW_MINUTES: u32 = 70;
/// The history ends this long after it is written, so that the server is up by then.
/// Otherwise the seam would look like a missed evaluation.
const SECONDS_TO_START: f64 = 20.0;

/// A route's failures so far, at a time in seconds since the history's end.
pub type Failures = Box<dyn Fn(f64) -> f64 + Send + Sync>;

/// Long-lived counters whose values depend only on the time, so history and scrapes join up.
pub struct Traffic {
    /// In Unix seconds.
    pub history_end: f64,
    routes: Vec<(&'static str, Failures)>,
}

/// How long the process has been serving.
pub fn uptime(time: f64) -> f64 {
    time + 86_400.0
}

fn requests(time: f64) -> f64 {
    uptime(time) * REQUESTS_A_SECOND
}

impl Traffic {
    pub fn new(routes: Vec<(&'static str, Failures)>) -> Arc<Self> {
        Arc::new(Self { history_end: (now() + SECONDS_TO_START).ceil(), routes })
    }

    /// Each series, with `target_labels` among its labels, and its value.
    fn exposed(&self, target_labels: &str, time: f64) -> Vec<String> {
        let started = self.history_end - uptime(0.0);
        let mut lines = vec![format!("process_start_time_seconds{{{target_labels}}} {started}")];
        for (route, failures) in &self.routes {
            let failed = failures(time);
            for (code, count) in [(200, requests(time) - failed), (500, failed)] {
                let count = count.floor();
                let labels =
                    [&format!(r#"route="{route}",code="{code}""#), target_labels].join(",");
                lines.push(format!("requests_total{{{}}} {count}", labels.trim_end_matches(',')));
            }
        }
        lines
    }

    fn raw_history(&self) -> String {
        let mut text = String::new();
        for ago in (0..=RAW_MINUTES * 60 / SCRAPE_SECONDS).rev().map(|n| n * SCRAPE_SECONDS) {
            let time = -f64::from(ago);
            for line in self.exposed(r#"job="api",instance="pod""#, time) {
                writeln!(text, "{line} {}", self.history_end + time).unwrap();
            }
        }
        text
    }

    /// What the released rules recorded of `count`, as the series `slo:{name}:...`.
    fn recorded_history(&self, name: &str, labels: &str, count: &dyn Fn(f64) -> f64) -> String {
        let rate = |time: f64| (count(time) - count(time - 300.0)) / 300.0;
        let mut text = String::new();
        for time in (0..=RECORDED_MINUTES).rev().map(|minutes| -60.0 * f64::from(minutes)) {
            let increase: f64 = (0..5).map(|step| rate(time - 60.0 * f64::from(step)) * 60.0).sum();
            let stamp = self.history_end + time;
            writeln!(text, "slo:{name}:rate5m{{{labels}}} {} {stamp}", rate(time)).unwrap();
            writeln!(text, "slo:{name}:increase5m{{{labels}}} {increase} {stamp}").unwrap();
        }
        text
    }

    /// Starts a server on the sandbox's rules, with a history for each of these services.
    pub fn start(self: &Arc<Self>, engine: Engine, sandbox: &Sandbox, services: &[&str]) -> Ruler {
        let mut history = self.raw_history();
        for service in services {
            for (route, failures) in &self.routes {
                let mut slos = vec![format!(r#"slo_name="routes",route="{route}""#)];
                slos.extend((*route == "checkout").then(|| r#"slo_name="checkout""#.into()));
                for slo in slos {
                    let labels = format!(r#"slo_service="{service}",{slo}"#);
                    history += &self.recorded_history("events", &labels, &requests);
                    history += &self.recorded_history("bad_events", &labels, failures);
                }
            }
        }
        Prometheus::load(engine, sandbox, &history);

        let traffic = self.clone();
        let scrape_configs = endpoint::serve(SCRAPE_SECONDS, move || {
            Some(traffic.exposed("", now() - traffic.history_end).join("\n") + "\n")
        });
        Ruler::start(engine, sandbox, &scrape_configs)
    }
}
