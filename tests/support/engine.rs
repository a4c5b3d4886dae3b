//! Evaluating rules with the promtool of each Prometheus version.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Run, Sandbox, tools_folder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Prometheus2 = 2,
    Prometheus3 = 3,
}

impl Engine {
    pub const BOTH: [Self; 2] = [Self::Prometheus2, Self::Prometheus3];

    /// `prometheus` or `promtool`.
    pub fn program(self, name: &str) -> PathBuf {
        let path = tools_folder().join(format!("prometheus{}", self as u8)).join(name);
        assert!(path.is_file(), "{} is missing; run the tests with tests/run", path.display());
        path
    }

    pub fn promtool(self, sandbox: &Sandbox, arguments: &[&str]) -> Run {
        Run::of(sandbox.command(self.program("promtool")).args(arguments))
    }

    #[track_caller]
    pub fn check_rules(self, sandbox: &Sandbox, file: &str) {
        self.promtool(sandbox, &["check", "rules", "--lint=all", "--lint-fatal", file]).succeeds();
    }
}

/// A promtool test of one spec's rules. Times are minutes from the epoch.
pub struct RuleTest {
    pub sandbox: Sandbox,
    scrape_interval: String,
    evaluation_interval: String,
    series: Vec<Value>,
    checks: Vec<Value>,
    alerts: Vec<Value>,
}

impl RuleTest {
    /// `spec` defines the service `api`.
    #[track_caller]
    pub fn new(spec: &str) -> Self {
        let sandbox = Sandbox::with_spec(spec);
        sandbox.slocc(&["build", "--only", "rules"]).succeeds();
        Self {
            sandbox,
            scrape_interval: "1m".into(),
            evaluation_interval: "1m".into(),
            series: Vec::new(),
            checks: Vec::new(),
            alerts: Vec::new(),
        }
    }

    /// Builds the rules again with this slocc.yaml.
    pub fn settings(&mut self, settings: &str) -> &mut Self {
        self.sandbox.write("slocc.yaml", settings);
        self.sandbox.slocc(&["build", "--only", "rules"]).succeeds();
        self
    }

    pub fn intervals(&mut self, scrape: &str, evaluation: &str) -> &mut Self {
        (self.scrape_interval, self.evaluation_interval) = (scrape.into(), evaluation.into());
        self
    }

    /// `values` is in promtool's notation, in which `a+bxn` is n + 1 samples.
    pub fn series(&mut self, series: &str, values: &str) -> &mut Self {
        self.series.push(json!({"series": series, "values": values}));
        self
    }

    pub fn nothing(&mut self, expr: &str, minute: u32) -> &mut Self {
        self.checks
            .push(json!({"expr": expr, "eval_time": format!("{minute}m"), "exp_samples": []}));
        self
    }

    /// The sum of `expr` is within `tolerance` of `truth`. A failure prints the value, or NaN for none.
    pub fn near(&mut self, expr: &str, minute: u32, truth: f64, tolerance: f64) -> &mut Self {
        self.nothing(
            &format!(
                "(sum({expr}) or vector(NaN)) unless sum({expr}) >= {} <= {}",
                truth - tolerance - 1e-6,
                truth + tolerance + 1e-6
            ),
            minute,
        )
    }

    /// The window holds these counts, to within 1%.
    pub fn counts(&mut self, minute: u32, events: f64, bad: f64) -> &mut Self {
        self.near("slo:events:increase", minute, events, events / 100.0).near(
            "slo:bad_events:increase",
            minute,
            bad,
            bad / 100.0,
        )
    }

    /// An alert with these matchers is firing.
    pub fn fires(&mut self, matchers: &str, minute: u32) -> &mut Self {
        self.nothing(&format!("absent(ALERTS{{alertstate=\"firing\", {matchers}}})"), minute)
    }

    pub fn is_silent(&mut self, matchers: &str, minute: u32) -> &mut Self {
        self.nothing(&format!("ALERTS{{alertstate=\"firing\", {matchers}}}"), minute)
    }

    /// No alert with these matchers has fired up to `minute`.
    pub fn never_fires(&mut self, matchers: &str, minute: u32) -> &mut Self {
        self.nothing(
            &format!("count_over_time(ALERTS{{alertstate=\"firing\", {matchers}}}[{minute}m])"),
            minute,
        )
    }

    /// Exactly these alerts of that name fire. Each has `exp_labels` and `exp_annotations`.
    pub fn alerts(&mut self, name: &str, minute: u32, expected: Value) -> &mut Self {
        self.alerts.push(
            json!({"alertname": name, "eval_time": format!("{minute}m"), "exp_alerts": expected}),
        );
        self
    }

    #[track_caller]
    pub fn passes_on(&self, engine: Engine) {
        let rules = "generated/rules/api.yaml";
        let groups = super::parse_yaml(&self.sandbox.read(rules))["groups"]
            .as_array()
            .unwrap()
            .iter()
            .map(|group| group["name"].clone())
            .collect::<Value>();
        let test = json!({"interval": self.scrape_interval, "input_series": self.series, "promql_expr_test": self.checks, "alert_rule_test": self.alerts});
        let file = json!({"rule_files": [rules], "evaluation_interval": self.evaluation_interval, "group_eval_order": groups, "tests": [test]});
        self.sandbox.write("test.yaml", file.to_string());
        engine.check_rules(&self.sandbox, rules);
        let run = engine.promtool(&self.sandbox, &["test", "rules", "test.yaml"]);
        assert!(run.code == 0, "on {engine:?}:\n{}{}", run.stdout, run.stderr);
    }

    #[track_caller]
    pub fn passes(&self) {
        for engine in Engine::BOTH {
            self.passes_on(engine);
        }
    }
}
