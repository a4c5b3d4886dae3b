//! `compare` between a load test's report and a backtest of the same spec.

use serde_json::{Value, json};

use crate::support::{Engine, Sandbox, spec};
use crate::{AVAILABILITY, HOUR, assert_near, counter, over, serve};

const LAST: i64 = 3 * HOUR;

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn production_is_held_against_its_load_test() {
    let text = spec(&format!(
        "{AVAILABILITY}
  - {{name: quick, target: 90%, sli: {{latency: {{histogram: wait_seconds, threshold: 500ms}}}}}}"
    ));
    let sandbox = Sandbox::with_spec(&text);
    // The load test is late 1% of the time, and production 6%.
    let rows = "0.1,200\n".repeat(4950) + &"0.9,200\n".repeat(50);
    sandbox.write("log.csv", format!("latency,code\n{rows}"));
    sandbox.run("report --requests log.csv --out offline").succeeds();
    let data = counter("requests_total{code=\"200\"}", LAST, |_| 100)
        + &counter("wait_seconds_count", LAST, |_| 100)
        + &counter("wait_seconds_bucket{le=\"0.5\"}", LAST, |_| 94);
    let server = serve(Engine::Prometheus2, &sandbox, &data);
    let backtest = || {
        let run = over(&sandbox, "backtest", &server.url, LAST, &["--format", "json"]).succeeds();
        sandbox.write("online.json", run.stdout);
    };
    let compare =
        |flags: &str| sandbox.run(&format!("compare offline online.json --format json {flags}"));
    let failed = |result: Value| {
        let checks = result["checks"].as_array().unwrap().iter();
        Vec::from_iter(checks.filter(|check| check["verdict"] == "fail").cloned())
    };

    backtest();
    compare("").succeeds();
    let [late] = &failed(compare("--late-share-allowance 2%").exits(1).json())[..] else {
        panic!()
    };
    assert_eq!([&late["check"], &late["subject"]], [&json!("late_share"), &json!("quick")]);
    assert_near(&late["baseline"], 0.01, 1e-9);
    assert_near(&late["candidate"], 0.06, 1e-3);
    let [used] = &failed(compare("--max-budget-used 50%").exits(1).json())[..] else { panic!() };
    assert_near(&used["candidate"], 0.6, 1e-3);
    sandbox.run("compare online.json offline").succeeds();

    sandbox.write("api.slo.yaml", text.replace("90%", "91%"));
    backtest();
    assert_eq!(failed(compare("").exits(1).json())[0]["check"], "fingerprint");
}
