//! Known traffic that ends at the real now, and a Prometheus that holds it and its recorded series.
//!
//! Times are minutes ago. Nothing is scraped afterwards, so the rates end too: a five-minute burn
//! lasts for four minutes of the test, and after nine the SLOs have no data.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::server::wait_for;
use crate::support::victoriametrics::VictoriaMetrics;
use crate::support::{Engine, Prometheus, Sandbox, items, parse_yaml, spec};

pub const HOUR: i64 = 60;
pub const DAY: i64 = 24 * HOUR;

pub struct Traffic {
    /// The Unix time of the last sample, on a whole minute.
    pub now: i64,
    minutes: i64,
    samples: String,
}

impl Traffic {
    pub fn of_last(minutes: i64) -> Self {
        Self { now: jiff::Timestamp::now().as_second() / 60 * 60, minutes, samples: String::new() }
    }

    /// The Unix time so many minutes ago.
    pub fn time(&self, ago: i64) -> i64 {
        self.now - ago * 60
    }

    /// A sample for each minute that has a value, oldest first.
    pub fn gauge(&mut self, series: &str, mut value: impl FnMut(i64) -> Option<f64>) -> &mut Self {
        for ago in (0..=self.minutes).rev() {
            if let Some(value) = value(ago) {
                writeln!(self.samples, "{series} {value} {}", self.now - ago * 60).unwrap();
            }
        }
        self
    }

    /// A counter that starts at 0. `added` is of the minute that ended so long ago, in `0..minutes`.
    pub fn counter(&mut self, series: &str, added: impl Fn(i64) -> i64) -> &mut Self {
        let (mut total, first) = (0, self.minutes);
        self.gauge(series, |ago| {
            total += if ago == first { 0 } else { added(ago) };
            Some(total as f64)
        })
    }

    /// `requests_total` with these labels: `each` a minute, of which `bad` have `code="500"`.
    pub fn requests(&mut self, labels: &str, each: i64, bad: impl Fn(i64) -> i64) -> &mut Self {
        let comma = if labels.is_empty() { "" } else { "," };
        let series = |code| format!("requests_total{{{labels}{comma}code=\"{code}\"}}");
        self.counter(&series(200), |ago| each - bad(ago)).counter(&series(500), bad)
    }

    /// How many of a counter's events the window's figures hold, if the window is longer than the
    /// traffic. They are summed from whole five minutes of the clock, and the rules read a minute late.
    pub fn counted(&self, added: impl Fn(i64) -> i64) -> i64 {
        (self.now / 60 % 5 + 1..self.minutes).map(added).sum()
    }

    /// A store of these samples alone.
    pub fn raw_store(&self, sandbox: &Sandbox) -> Prometheus {
        Prometheus::load(Engine::Prometheus3, sandbox, &self.samples);
        Prometheus::start(Engine::Prometheus3, sandbox, "")
    }

    /// A store with the base series of the sandbox's specs too, as after `slocc backfill` alone.
    pub fn backfilled_store(&self, sandbox: &Sandbox) -> Prometheus {
        self.backfill(sandbox);
        Prometheus::start(Engine::Prometheus3, sandbox, "")
    }

    /// The same in VictoriaMetrics, which must be the sandbox's target.
    pub fn backfilled_victoriametrics(&self, sandbox: &Sandbox) -> VictoriaMetrics {
        let store = VictoriaMetrics::start(0);
        store.import(&self.samples);
        store.import(&self.base_series(sandbox, store.url()));
        store
    }

    /// A store that also runs the rules which read the base series. It has the window's figures, the
    /// burn rates, `slo:info` and `ALERTS` from its start on.
    pub fn store(&self, sandbox: &Sandbox) -> Prometheus {
        self.backfill(sandbox);
        sandbox.run("build --only rules").succeeds();
        let files =
            Vec::from_iter(sandbox.files("generated/rules").values().map(|it| parse_yaml(it)));
        let groups = files.iter().flat_map(|file| items(&file["groups"]));
        let mut rules = Vec::from_iter(groups.flat_map(|group| items(&group["rules"])).cloned());
        rules.retain(|rule| !counts_events(rule));
        rules.push(json!({"record": "evaluated", "expr": "vector(1)"}));
        let groups = json!({"groups": [{"name": "derived", "interval": "2s", "rules": rules}]});
        sandbox.write("derived-rules.json", groups.to_string());
        let configuration = "rule_files: [derived-rules.json]";
        let store = Prometheus::start(Engine::Prometheus3, sandbox, configuration);
        // Prometheus writes `ALERTS` from the third evaluation on.
        let thrice = "count_over_time(evaluated[1h]) > 2";
        wait_for("the rules to run", || store.query(thrice, None).pop());
        store
    }

    fn backfill(&self, sandbox: &Sandbox) {
        let recorded = self.base_series(sandbox, &self.raw_store(sandbox).url);
        Prometheus::load(Engine::Prometheus3, sandbox, &recorded);
    }

    fn base_series(&self, sandbox: &Sandbox, url: &str) -> String {
        let (from, to) = (self.time(self.minutes), self.now);
        let line = format!("backfill --prometheus {url} --from {from} --to {to}");
        sandbox.run(&line).succeeds().stdout.trim_end_matches("# EOF\n").into()
    }
}

/// Whether it records the base series or a step towards them, which the backfill has done.
fn counts_events(rule: &Value) -> bool {
    let name = rule["record"].as_str().unwrap_or_default();
    ["slo:counters:", "slo:processes:", "events:rate5m", "events:increase5m"]
        .iter()
        .any(|part| name.contains(part))
}

#[test]
fn the_store_holds_the_traffic_and_its_alerts() {
    let sandbox = Sandbox::with_spec(spec(
        "slos: [{name: a, target: 99%, sli: {events: {metric: requests_total, bad: code=\"500\"}}}]",
    ));
    let bad = |ago| if ago < 30 { 50 } else { 1 };
    let mut traffic = Traffic::of_last(3 * HOUR);
    let store = traffic.requests("", 100, bad).store(&sandbox);
    let result = sandbox.run(&format!("status --prometheus {} --format json", store.url)).json();
    assert_eq!(result["slos"][0]["events"], traffic.counted(|_| 100));
    assert_eq!(result["slos"][0]["bad_events"], traffic.counted(bad));
    assert_eq!(store.query(r#"ALERTS{severity="page", alertstate="firing"}"#, None).len(), 1);
}
