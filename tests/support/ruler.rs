//! Evaluating scenarios in the way that each kind of ruler does.

use serde_json::{Value, json};

use super::victoriametrics::VictoriaMetrics;
use super::{Engine, Run, Sandbox, Scenario, groups, items};

#[derive(Clone, Copy, Debug)]
pub enum Ruler {
    Prometheus2,
    Prometheus3,
    /// The rules for Thanos, on a Prometheus 3 that stores their results late.
    Thanos,
    /// A replay on real VictoriaMetrics.
    Vmalert,
}

impl Ruler {
    #[track_caller]
    pub fn assert_all_hold(self, scenarios: &[Scenario]) {
        let failures = self.failures(scenarios);
        assert!(failures.is_empty(), "on {self:?}:\n{}", failures.join("\n"));
    }

    pub fn failures(self, scenarios: &[Scenario]) -> Vec<String> {
        assert!(!scenarios.is_empty());
        let evaluate: fn(&Scenario) -> Run = match self {
            Self::Prometheus2 => |scenario| evaluate_in_order(scenario, Engine::Prometheus2),
            Self::Prometheus3 => |scenario| evaluate_in_order(scenario, Engine::Prometheus3),
            Self::Thanos => |scenario| evaluate_late(scenario, "thanos"),
            Self::Vmalert => return replay(scenarios),
        };
        let failure = |scenario: &Scenario| {
            let run = evaluate(scenario);
            (run.code != 0).then(|| format!("{}:\n{}{}", scenario.name, run.stdout, run.stderr))
        };
        scenarios.iter().filter_map(failure).collect()
    }
}

const RULES: &str = "generated/rules/api.yaml";

fn build(spec: &str, settings: &Value, target: &str) -> Sandbox {
    let sandbox = Sandbox::with_spec(spec);
    sandbox.write("slocc.yaml", settings.to_string());
    sandbox.slocc(&["build", "--only", "rules", "--target", target]).succeeds();
    sandbox
}

fn evaluate_in_order(scenario: &Scenario, engine: Engine) -> Run {
    let sandbox = build(&scenario.spec, &scenario.settings, "prometheus");
    engine.check_rules(&sandbox, RULES);
    test_rules(scenario, engine, &sandbox)
}

/// vmalert and Thanos store a rule's result after the next rule has run. Prometheus does the same
/// to a file whose rules are in reverse order.
pub fn evaluate_late(scenario: &Scenario, target: &str) -> Run {
    let sandbox = build(&scenario.spec, &scenario.settings, target);
    let groups = groups(&sandbox);
    let rules: Vec<&Value> = groups.iter().flat_map(|group| items(&group["rules"])).rev().collect();
    sandbox.write(RULES, json!({"groups": [{"name": "late", "rules": rules}]}).to_string());
    test_rules(scenario, Engine::Prometheus3, &sandbox)
}

fn test_rules(scenario: &Scenario, engine: Engine, sandbox: &Sandbox) -> Run {
    // promtool ignores the groups' own intervals.
    let interval = scenario.settings["deploy"]["intervals"]["fast"].as_str().unwrap_or("1m");
    let order: Value = groups(sandbox).iter().map(|group| group["name"].clone()).collect();
    let file = json!({
        "rule_files": [RULES],
        "evaluation_interval": interval,
        "group_eval_order": order,
        "tests": [scenario.test],
    });
    sandbox.write("test.yaml", file.to_string());
    engine.promtool(sandbox, &["test", "rules", "test.yaml"])
}

/// A replay moves the scenarios here from the epoch, before which no window can start.
const START: (&str, i64) = ("2024-01-01", 1_704_067_200);

/// All share one server, each as an environment of its own.
fn replay(scenarios: &[Scenario]) -> Vec<String> {
    let server = VictoriaMetrics::start(START.1);
    // A replay does not wait for its results to be readable, so each pass takes one rule of each file.
    let mut passes: Vec<Vec<Value>> = Vec::new();
    for scenario in scenarios {
        for (index, group) in one_group_per_rule(scenario).into_iter().enumerate() {
            passes.resize(passes.len().max(index + 1), Vec::new());
            passes[index].push(group);
        }
        server.write(scenario.series().map(|mut series| {
            if series.labels[0].1 == "process_start_time_seconds" {
                // Arithmetic would turn a stale marker into an ordinary NaN.
                let times = series.samples.iter_mut().filter(|(_, time)| !time.is_nan());
                times.for_each(|(_, time)| *time += START.1 as f64);
            }
            series.labels.push(("case".into(), scenario.name.clone()));
            series
        }));
    }
    let end = scenarios.iter().flat_map(Scenario::checks).map(|(_, minute)| minute).max().unwrap();
    for groups in passes {
        server.replay(&json!({"groups": groups}), end + 1);
    }
    let mut failures = Vec::new();
    for scenario in scenarios {
        for (check, minute) in scenario.checks() {
            // VictoriaMetrics drops NaN, which would make a missing figure pass.
            let check = check.replace("vector(NaN)", "vector(-1e18)");
            // It also adds series up in no fixed order, so a sum may differ from itself in its last bit.
            let all = r#"sum({__name__=~"slo:.+"})"#;
            let check = check.replace(all, &format!("round({all}, 0.001)"));
            let found = server.query(&check, minute, &format!("case={}", scenario.name));
            if !found.is_empty() {
                failures.push(format!("{} at {minute}m: {check} gave {found:?}", scenario.name));
            }
        }
    }
    failures
}

fn one_group_per_rule(scenario: &Scenario) -> Vec<Value> {
    let name = &scenario.name;
    let mut settings = scenario.settings.clone();
    settings["series_labels"] = json!({"case": name});
    settings["selector"] = json!(format!("case=\"{name}\""));
    let spec = scenario.spec.replace("1970-01-01", START.0);
    let groups = groups(&build(&spec, &settings, "victoriametrics"));
    let alone = groups.iter().flat_map(|group| {
        let alone = |rule| json!({"name": name, "interval": group["interval"], "rules": [rule]});
        items(&group["rules"]).iter().map(alone)
    });
    alone.collect()
}
