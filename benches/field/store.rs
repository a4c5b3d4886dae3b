//! A Prometheus data folder in which every rule's window is full.

use std::fmt::Write;

use crate::rule_cost::{NOW, Rule};
use crate::support::{Engine, Prometheus, Sandbox};

const MINUTES_A_DAY: i64 = 1440;
/// A server takes samples up to an hour older than its newest.
const MINUTES_A_PUSH: i64 = 30;

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// The last two hours are in memory. A running server keeps one to three there.
    Running,
    /// Even the newest samples are in a block on disk.
    Backfilled,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub series: usize,
    pub groups: usize,
}

struct Samples {
    on_disk: String,
    /// Newest first.
    pushes: Vec<String>,
}

impl Samples {
    /// `series` lacks the `job` label, which all share.
    fn add(&mut self, series: &str, minutes: i64, step: i64, mut value: impl FnMut() -> f64) {
        let with_job = series.replacen('{', r#"{job="api","#, 1);
        for ago in (0..=minutes / step).rev().map(|steps| steps * step) {
            let (value, time) = (value(), NOW - ago * 60 - 11);
            match self.pushes.get_mut((ago / MINUTES_A_PUSH) as usize) {
                Some(push) => writeln!(push, "{series} {value} {time}000").unwrap(),
                None => writeln!(self.on_disk, "{with_job} {value} {time}").unwrap(),
            }
        }
    }

    /// Half of them count errors. They cover the longest alert window.
    fn add_counters(&mut self, size: Size, rng: &mut fastrand::Rng) {
        for index in 0..size.series {
            let (status, busiest) = [("ok", 1000), ("error", 2)][index % 2];
            let (instance, model) = (index / 2, index / 2 % size.groups);
            let series = format!(
                r#"requests_total{{instance="{instance}",model="{model}",status="{status}"}}"#
            );
            let mut count = 1000.0;
            self.add(&series, 3 * MINUTES_A_DAY + 10, 1, || {
                count += f64::from(rng.u32(..busiest));
                count
            });
        }
    }

    /// Each for as long as any of `rules` reads it.
    fn add_recorded(&mut self, rules: &[Rule], groups: usize, rng: &mut fastrand::Rng) {
        for rule in rules {
            let Some(name) = &rule.record else { continue };
            let is_read_with = |range: &str| {
                let mut readers = rules.iter().map(|reader| &reader.expr);
                readers.any(|expr| expr.contains(&format!("{name}{{")) && expr.contains(range))
            };
            let minutes = if is_read_with("[30d") || is_read_with("[29d") {
                30 * MINUTES_A_DAY + 120
            } else if is_read_with("[") {
                3 * MINUTES_A_DAY
            } else {
                10
            };
            for group in 0..if rule.expr.starts_with("vector(") { 1 } else { groups } {
                let series = format!(r#"{name}{{{},model="{group}"}}"#, rule.labels);
                // Small values keep the alerts quiet, as they are nearly always.
                self.add(&series, minutes, rule.interval_minutes, || rng.f64() / 1000.0);
            }
        }
    }
}

/// Fills the sandbox's `data` folder with raw counters, and with what each tool's rules record.
pub fn fill(sandbox: &Sandbox, layout: Layout, size: Size, tools: &[&[Rule]]) {
    let pushes = match layout {
        Layout::Running => 120 / MINUTES_A_PUSH as usize,
        Layout::Backfilled => 0,
    };
    let mut samples = Samples { on_disk: String::new(), pushes: vec![String::new(); pushes] };
    let mut rng = fastrand::Rng::with_seed(1);
    samples.add_counters(size, &mut rng);
    tools.iter().for_each(|rules| samples.add_recorded(rules, size.groups, &mut rng));

    Prometheus::load(Engine::Prometheus2, sandbox, &samples.on_disk);
    let receiver = ["--web.enable-remote-write-receiver"];
    let server = Prometheus::start_with(Engine::Prometheus2, sandbox, "", &receiver);
    for push in samples.pushes.iter().rev() {
        sandbox.write("push.txt", push);
        // promtool adds a `job` to what it pushes, and would rename one that is there.
        let arguments = ["push", "metrics", "--label=job=api", &server.url, "push.txt"];
        Engine::Prometheus3.promtool(sandbox, &arguments).succeeds();
    }
}
