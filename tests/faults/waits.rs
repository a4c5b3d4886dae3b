//! `for` on a tier. tests/cases/failover has the outage that it is meant for.

use serde_json::{Value, json};

use crate::support::{Engine, RuleTest, Sandbox, repository};
use crate::{ERROR, OK, PAGE, SUCCESS, one_slo};

const QUICK: &str = "severity: page, burn_rate: 10, long: 10m, short: 5m";

fn with_alerts(keys: &str) -> String {
    one_slo(&format!("target: 99.9%\n{SUCCESS}\nalerts: {{{keys}}}"))
}

fn with_wait(wait: &str) -> String {
    with_alerts(&format!("tiers: [{{{QUICK}, for: {wait}}}]"))
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_tier_waits_as_prometheus_does_and_a_gap_starts_it_anew() {
    let rest = with_alerts(&format!("page: {{for: 8m}}, tiers: [{{{QUICK}}}]"));
    let both = with_alerts(&format!("page: {{for: 3m}}, tiers: [{{{QUICK}, for: 5m}}]"));
    for spec in [with_wait("8m"), rest, both] {
        // Errors from minute 11, counted a minute later. Without any traffic from 26 to 35, no burn rate exists for a while.
        RuleTest::new(&spec)
            .series(OK, "1000+100x10 2000x40")
            .series(ERROR, "1000x10 1100+100x14 2500x9 2600+100x14")
            .never_fires(PAGE, 19)
            .fires(PAGE, 20)
            .is_silent(PAGE, 33)
            .is_silent(PAGE, 44)
            .fires(PAGE, 45)
            .passes();
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn one_tiers_wait_does_not_hold_back_another() {
    let tiers =
        format!("tiers: [{{{QUICK}, for: 20m}}, {{{}}}]", QUICK.replace("rate: 10", "rate: 500"));
    let mut test = RuleTest::new(&with_alerts(&tiers));
    test.series(OK, "1000+100x10 2000x30").series(ERROR, "1000x10 1100+100x29");
    test.never_fires(PAGE, 15).fires(PAGE, 20);
    test.near(&format!("ALERTS{{{PAGE}}}"), 40, 1.0, 0.0).passes();
}

#[test]
fn the_simulation_and_the_document_know_the_wait() {
    let spec = std::fs::read_to_string(repository("tests/cases/failover/api.slo.yaml")).unwrap();
    let pages = |spec: &str, duration| {
        let outage = ["--rate", "100/m", "--failing", "100%", "--duration", duration];
        let arguments = [&["simulate", "--format", "json"], &outage[..]].concat();
        let json = Sandbox::with_spec(spec).slocc(&arguments).succeeds().json();
        let alerts = json["slos"][0]["alerts"].as_array().unwrap().iter();
        Value::from_iter(alerts.map(|alert| alert["fires_after_seconds"].clone()))
    };
    let without = spec.replace(", for: 15m", "").replace(", for: 30m", "");
    assert_eq!(pages(&without, "6m"), json!([240]));
    assert_eq!(pages(&spec, "6m"), json!([]));
    assert_eq!(pages(&spec, "30m"), json!([240 + 15 * 60]));

    let sandbox = Sandbox::with_spec(spec);
    sandbox.slocc(&["build", "--only", "docs"]).succeeds();
    let document = sandbox.read("generated/docs/api.md");
    let row = document.lines().find(|line| line.contains("| 1h and 5m, for 15m |")).unwrap();
    assert!(row.contains("| 19m |"), "{row}");
}

#[test]
fn a_wait_is_a_change_and_none_is_not() {
    let fingerprint = |spec| Sandbox::with_spec(spec).slocc(&["fingerprint"]).succeeds().stdout;
    let plain = with_alerts(&format!("tiers: [{{{QUICK}}}]"));
    assert_eq!(fingerprint(with_wait("0s")), fingerprint(plain.clone()));

    let sandbox = Sandbox::with_spec(plain);
    sandbox.slocc(&["build"]).succeeds();
    sandbox.write("api.slo.yaml", with_wait("8m"));
    sandbox.slocc(&["validate"]).exits(1).says("1.1.0");
    sandbox.slocc(&["diff"]).says("a full outage pages after about 10 minutes, not 2");
    sandbox.slocc(&["bump"]).succeeds();
    sandbox.slocc(&["validate", "--locked"]).succeeds();

    for wait in ["90s", "8d"] {
        let run = Sandbox::with_spec(with_wait(wait)).slocc(&["validate"]);
        run.exits(1).says("a tier cannot wait").says("whole minutes up to `7d`");
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn the_generated_tests_pin_the_wait() {
    let ticket = "{severity: ticket, burn_rate: 2, long: 1d, for: 3h}";
    let keys = format!("page: {{for: 2m}}, tiers: [{{{QUICK}, for: 8m}}, {ticket}]");
    let sandbox = Sandbox::with_spec(with_alerts(&keys));
    let test =
        |engine: Engine| engine.promtool(&sandbox, &["test", "rules", "generated/tests/api.yaml"]);
    for target in ["thanos", "prometheus"] {
        sandbox.slocc(&["build", "--only", "rules,tests", "--target", target]).succeeds();
        Engine::BOTH.into_iter().for_each(|engine| drop(test(engine).succeeds()));
    }
    assert!(sandbox.read("generated/tests/api.yaml").contains("waits for hours is not tested"));
    let rules = sandbox.read("generated/rules/api.yaml");
    for minutes in [7, 9] {
        let longer = rules.replace("[8m:1m]", &format!("[{minutes}m:1m]"));
        sandbox.write("generated/rules/api.yaml", longer.replace(">= 8", &format!(">= {minutes}")));
        test(Engine::Prometheus3).exits(1).says("exp:");
    }
}

#[test]
fn each_wait_survives_openslo() {
    let slower = "{severity: page, burn_rate: 5, long: 1h, for: 30m}";
    let keys = format!("page: {{for: 2m}}, tiers: [{{{QUICK}, for: 8m}}, {slower}]");
    let sandbox = Sandbox::with_spec(with_alerts(&keys));
    sandbox.write("exported.yaml", sandbox.slocc(&["export"]).succeeds().stdout);
    sandbox.slocc(&["import", "exported.yaml", "--out", "back"]).succeeds();
    let spec = sandbox.read("back/api.slo.yaml");
    assert!(
        spec.contains("short: 10m, for: 10m}") && spec.contains("short: 1h, for: 32m}"),
        "{spec}"
    );
}
