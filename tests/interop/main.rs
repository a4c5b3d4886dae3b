//! Import, export, and the alert templates that imported routing relies on.

#[path = "../support/mod.rs"]
pub mod support;

mod command;
mod differential;
mod export;
mod grouping;
mod lifting;
mod openslo;
mod pyrra;
mod slo_generator;
mod sloth;
mod templates;

use serde_json::{Value, json};
use support::{RuleTest, Run, Sandbox, items, parse_yaml, repository, tool};

fn fixture(name: &str) -> String {
    repository("tests/interop/fixtures").join(name).display().to_string()
}

/// One import into `specs`, with its report as JSON.
struct Import {
    sandbox: Sandbox,
    run: Run,
}

impl Import {
    #[track_caller]
    fn in_sandbox(sandbox: Sandbox, arguments: &[&str], code: i32) -> Self {
        let run =
            sandbox.slocc(&[&["import", "--out", "specs", "--format", "json"], arguments].concat());
        Self { run: run.exits(code), sandbox }
    }

    #[track_caller]
    fn of(arguments: &[&str]) -> Self {
        Self::in_sandbox(Sandbox::default(), arguments, 0)
    }

    #[track_caller]
    fn of_text(text: &str, code: i32) -> Self {
        let sandbox = Sandbox::default();
        sandbox.write("old.yaml", text);
        Self::in_sandbox(sandbox, &["old.yaml"], code)
    }

    /// The text of each spec that was written, by its file's name.
    fn specs(&self) -> std::collections::BTreeMap<String, String> {
        let mut files = self.sandbox.files("specs");
        files.remove(".slocc.schema.json");
        files
    }

    /// The spec of the service `api`.
    fn text(&self) -> String {
        self.sandbox.read("specs/api.slo.yaml")
    }

    fn spec(&self) -> Value {
        parse_yaml(&self.text())
    }

    #[track_caller]
    fn slo(&self, name: &str) -> Value {
        named(&self.spec()["slos"], name)
    }

    #[track_caller]
    fn notes(&self, name: &str, topic: &str) -> String {
        notes(&self.run, name, topic)
    }

    /// The place and message of each thing that was left behind.
    fn refusals(&self) -> Vec<String> {
        let errors = self.run.json()["diagnostics"].as_array().unwrap().clone();
        let text = |value: &Value| value.as_str().unwrap_or("").to_owned();
        errors
            .iter()
            .filter(|it| it["level"] == "error")
            .map(|it| {
                format!(
                    "{}:{}:{} {}",
                    text(&it["file"]),
                    it["line"],
                    it["column"],
                    text(&it["message"])
                )
            })
            .collect()
    }

    /// The imported rules, fed with [`steady_traffic`].
    fn on_steady_traffic(&self) -> RuleTest {
        let mut test = RuleTest::new(&self.text());
        for (series, values) in steady_traffic() {
            test.series(&series, &values);
        }
        test
    }
}

#[track_caller]
fn named(list: &Value, name: &str) -> Value {
    let found = list.as_array().unwrap().iter().find(|item| item["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {list:#}")).clone()
}

/// What a JSON report says about one SLO under one topic.
#[track_caller]
fn notes(run: &Run, name: &str, topic: &str) -> String {
    let slo = named(&run.json()["slos"], name);
    let notes = slo["notes"].as_array().unwrap().iter().filter(|note| note["topic"] == topic);
    notes.map(|note| note["message"].as_str().unwrap()).collect()
}

/// Each route's requests and errors a minute.
const ROUTES: [(&str, f64, f64); 5] = [
    ("fine", 10_000.0, 5.0),
    ("shaky", 10_000.0, 25.0),
    ("poor", 10_000.0, 70.0),
    ("broken", 10_000.0, 2000.0),
    // Under five bad events in any window of the tests.
    ("quiet", 1.0, 0.02),
];

/// Besides [`ROUTES`]: 20% of waits are late, 1% of jobs fail, 15% is stale and one probe of four is down.
fn steady_traffic() -> Vec<(String, String)> {
    let routes = ROUTES.iter().flat_map(|(route, all, bad)| {
        [(200, all - bad), (500, *bad)].map(|(code, step)| {
            (
                format!(r#"requests_total{{job="api", route="{route}", code="{code}"}}"#),
                format!("0+{step}x90"),
            )
        })
    });
    let others = [
        (r#"requests_total{job="other", route="fine", code="500"}"#, "0+9000x90"),
        ("wait_seconds_count", "0+100x90"),
        (r#"wait_seconds_bucket{le="0.25"}"#, "0+80x90"),
        (r#"wait_seconds_bucket{le="+Inf"}"#, "0+100x90"),
        ("jobs_total", "0+200x90"),
        ("jobs_failed_total", "0+2x90"),
        ("stale_share", "0.15x90"),
        (r#"probe_ok{site="a"}"#, "1x90"),
        (r#"probe_ok{site="b"}"#, "1x90"),
        (r#"probe_ok{site="c"}"#, "1x90"),
        (r#"probe_ok{site="d"}"#, "0x90"),
    ];
    routes.chain(others.map(|(series, values)| (series.into(), values.into()))).collect()
}

fn error_ratio(slo: &str) -> String {
    format!(r#"1 - slo:compliance:ratio{{slo_name="{slo}"}}"#)
}

/// A Sloth file of the service `api`, with one SLO named `s` for each of `slis`, numbered from 0.
fn sloth_file(slis: &[Value]) -> String {
    let slo = |(index, sli)| json!({"name": format!("s{index}"), "objective": 99, "sli": sli});
    let slos: Value = slis.iter().enumerate().map(slo).collect();
    format!("{:#}", json!({"version": "prometheus/v1", "service": "api", "slos": slos}))
}

/// The rule file that Sloth generates. `tests/peers/sloth-rules` has the arguments.
fn sloth_rules(sandbox: &Sandbox, arguments: &[&str]) -> String {
    Run::of(sandbox.command(tool("sloth-rules")).args(arguments)).succeeds().stdout
}

/// Puts Sloth's rules in the same file as the spec's, so that one query can compare them.
fn add_sloths_rules(test: &RuleTest, theirs: &str) {
    let path = "generated/rules/api.yaml";
    let mut rules = parse_yaml(&test.sandbox.read(path));
    for (index, group) in items(&parse_yaml(theirs)["groups"]).iter().enumerate() {
        let mut group = group.clone();
        // Its alerts differ only in their queries, which promtool's lint takes for duplicates.
        let all = group["rules"].as_array_mut().unwrap().iter_mut();
        for alert in all.filter(|rule| rule["alert"].is_string()) {
            alert["labels"]["group"] = index.to_string().into();
        }
        rules["groups"].as_array_mut().unwrap().push(group);
    }
    test.sandbox.write(path, rules.to_string());
}
