//! A Prometheus that evaluates a sandbox's generated rules, and what it has stored.

use std::time::Duration;

use serde_json::Value;

use crate::support::server::{self, http};
use crate::support::{Engine, Prometheus, Sandbox};

#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// Unix seconds. For a recorded series, this is the evaluation's time.
    pub time: f64,
    pub value: f64,
}

/// Polls gently, since many scenarios wait at once and for minutes.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    server::wait_for(what, || {
        std::thread::sleep(Duration::from_secs(1));
        probe()
    })
}

pub struct Ruler(pub Prometheus);

impl Ruler {
    pub fn start(engine: Engine, sandbox: &Sandbox, scrape_configs: &str) -> Self {
        let flags = ["--web.enable-lifecycle"];
        let ruler = Self(Prometheus::start_with(engine, sandbox, scrape_configs, &flags));
        // Rules that are loaded at the start record no `ALERTS` in their first two evaluations.
        let configuration = format!("rule_files: [generated/rules/*.yaml]\n{scrape_configs}\n");
        sandbox.write("prometheus.yml", configuration);
        ruler.reload();
        ruler
    }

    /// Returns once the rule files have been read again.
    pub fn reload(&self) {
        let answer = http().post(format!("{}/-/reload", self.0.url)).send_empty().unwrap();
        assert_eq!(answer.status(), 200);
    }

    /// The last half hour's samples of each series that matches.
    #[track_caller]
    fn series(&self, selector: &str) -> Vec<Vec<Point>> {
        let data = self.0.api("query", &[("query", &format!("{selector}[30m]"))]);
        let point = |pair: &Value| Point {
            time: pair[0].as_f64().unwrap(),
            value: pair[1].as_str().unwrap().parse().unwrap(),
        };
        let points =
            |series: &Value| series["values"].as_array().unwrap().iter().map(point).collect();
        data["result"].as_array().unwrap().iter().map(points).collect()
    }

    /// The same for a selector that matches one series at most.
    #[track_caller]
    pub fn points(&self, selector: &str) -> Vec<Point> {
        let mut series = self.series(selector);
        assert!(series.len() <= 1, "{selector} matches several series: {series:?}");
        series.pop().unwrap_or_default()
    }

    /// When any series that matches has a sample, oldest first.
    #[track_caller]
    pub fn times(&self, selector: &str) -> Vec<f64> {
        let mut times: Vec<f64> =
            self.series(selector).concat().iter().map(|point| point.time).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    /// When an SLO's `fast` or `slow` group was evaluated. An evaluation is left out until all of
    /// its rules have run, alerts included.
    #[track_caller]
    pub fn evaluations(&self, service: &str, slo: &str, pace: &str) -> Vec<f64> {
        let groups = self.0.api("rules", &[])["groups"].take();
        let name = format!("slo:{service}:{slo}:{pace}");
        let group = groups.as_array().unwrap().iter().find(|group| group["name"] == name).unwrap();
        // The clock's time at the start of the last complete evaluation.
        let began: jiff::Timestamp = group["lastEvaluation"].as_str().unwrap().parse().unwrap();
        let began = began.as_duration().as_secs_f64();
        let recorded = if pace == "fast" { "slo:info" } else { "slo:coverage:ratio" };
        let selector = format!(r#"{recorded}{{slo_service="{service}",slo_name="{slo}"}}"#);
        self.times(&selector).into_iter().filter(|&time| time < began + 1.0).collect()
    }

    pub fn rules(&self) -> Vec<Value> {
        let groups = self.0.api("rules", &[])["groups"].take();
        let rules = |group: &Value| group["rules"].as_array().unwrap().clone();
        groups.as_array().unwrap().iter().flat_map(rules).collect()
    }

    #[track_caller]
    pub fn assert_rules_are_healthy(&self) {
        self.rules().iter().for_each(|rule| assert_eq!(rule["health"], "ok", "{rule}"));
    }
}
