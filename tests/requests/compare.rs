//! `slocc compare`.

use serde_json::json;

use super::*;

const ROLLBACK: &str = "score:
  terms: {latency: {weight: 1, best: 1s, worst: 9s}}
  rollback: {budget_used: 50%, tail_amplification: 10}\n";
const HEALTHY: &[(usize, &str)] = &[(980, "0.2,success"), (20, "0.5,success")];

fn sandbox() -> Sandbox {
    let sandbox = project(&[SUCCESS, &latency("quick", "5s", ""), ROLLBACK].concat());
    report(&sandbox, repeated("latency,status", HEALTHY), "--out base").succeeds();
    sandbox
}

/// The exit code, the verdict, and the checks that failed.
fn outcome(run: Run) -> (i32, String, String) {
    let found = run.json();
    let failed =
        found["checks"].as_array().unwrap().iter().filter(|check| check["verdict"] == "fail");
    let names: Vec<_> = failed
        .map(|check| format!("{} {}", check["check"], check["subject"]).replace('"', ""))
        .collect();
    (run.code, found["verdict"].as_str().unwrap().into(), names.join(", "))
}

#[track_caller]
fn assert_canary(rows: &[(usize, &str)], flags: &str, verdict: &str, failed: &str) {
    let sandbox = sandbox();
    sandbox.write("canary.json", report(&sandbox, repeated("latency,status", rows), "").stdout);
    let run = sandbox.run(&format!("compare base canary.json --format json {flags}"));
    assert_eq!(outcome(run), (i32::from(verdict != "pass"), verdict.into(), failed.into()));
}

#[test]
fn budget_use_has_a_limit() {
    let failing = |bad: usize| [(980 - bad, "0.2,success"), (bad, "0.2,error"), HEALTHY[1]];
    assert_canary(&failing(50), "", "pass", "");
    assert_canary(&failing(51), "", "fail", "budget_used success");
    assert_canary(&failing(51), "--max-budget-used 60%", "pass", "");
}

#[test]
fn the_tail_and_the_gap_have_limits() {
    let long_tail = [(980, "0.04,success"), (20, "0.5,success")];
    assert_canary(&long_tail, "", "fail", "tail_amplification latency");
    assert_canary(&long_tail, "--max-tail-amplification 13", "pass", "");
    let slower = [HEALTHY[0], (20, "0.7,success")];
    assert_canary(&slower, "", "fail", "latency latency p99");
    assert_canary(&slower, "--latency-allowance 200ms", "pass", "");
    assert_canary(&slower, "--latency-allowance 39%", "fail", "latency latency p99");
}

#[test]
fn too_few_events_is_its_own_verdict() {
    assert_canary(&[(10, "0.2,success")], "", "inconclusive", "");
    assert_canary(&[(9, "0.2,success"), (1, "0.2,error")], "", "inconclusive", "");
    assert_canary(&[], "", "inconclusive", "");
    assert_canary(&[(10, "0.2,success")], "--min-events 10", "pass", "");
    assert_canary(&[(10, "0.2,error")], "", "fail", "budget_used success");
    // Eleven slow requests decide p99, and another sample could as well have had nine.
    assert_canary(&[(989, "0.2,success"), (11, "0.9,success")], "", "inconclusive", "");
}

#[test]
fn reports_of_different_specs_fail() {
    let sandbox = sandbox();
    sandbox.write("api.slo.yaml", sandbox.read("api.slo.yaml").replace("5s", "6s"));
    report(&sandbox, repeated("latency,status", HEALTHY), "--out canary").succeeds();
    let run = sandbox.run("compare base/SLOReport.json canary --format json");
    assert_eq!(outcome(run), (1, "fail".into(), "fingerprint api".into()));
    sandbox.run("compare base base").succeeds().says("Verdict: pass.");
    sandbox.run("compare base/ScoreReport.json base/SLIReport.json").succeeds();
    sandbox.run("compare base canary/SLIReport.json").exits(1).says("differ");
    sandbox.write("SLIReport.json", sandbox.read("canary/SLIReport.json"));
    sandbox.run("compare base SLIReport.json").exits(2).says("SLOReport.json");
}

#[test]
fn a_backtest_is_compared_by_its_share_of_late_events() {
    let sandbox = sandbox();
    let fingerprint = sandbox.run("fingerprint").stdout;
    let entry = |name: &str, bad: f64| {
        json!({"service": "api", "name": name, "labels": {}, "target": 0.9, "fingerprint": fingerprint.trim(),
            "events": 10_000.0, "bad_events": bad, "budget_remaining": 1.0 - bad / 1000.0, "unmeasured": null})
    };
    sandbox.write(
        "online.json",
        json!({"slos": [entry("quick", 300.5), entry("success", 0.0)]}).to_string(),
    );
    sandbox.run("compare base online.json").succeeds();
    let run = sandbox.run("compare base online.json --late-share-allowance 2% --format json");
    assert_eq!(outcome(run), (1, "fail".into(), "late_share quick".into()));
}

#[test]
fn a_baseline_without_data_proves_nothing() {
    let sandbox = sandbox();
    report(&sandbox, "latency,status\n", "--out empty");
    report(&sandbox, repeated("latency,status", &[(500, ",error")]), "--out outage");
    let fingerprint = sandbox.run("fingerprint").stdout;
    let silent = json!({"service": "api", "name": "quick", "target": 0.9, "fingerprint": fingerprint.trim()});
    sandbox.write("backtest.json", json!({"slos": [silent]}).to_string());
    for baseline in ["empty", "outage", "backtest.json"] {
        let run = sandbox.run(&format!("compare {baseline} base --format json"));
        assert_eq!(outcome(run), (1, "inconclusive".into(), String::new()), "{baseline}");
    }
}

#[test]
fn a_summary_is_compared_by_its_bounds() {
    let sandbox = project(&latency("quick", "500ms", "field: ttft"));
    for (name, median, p99) in [("fast", 100, 200), ("open", 100, 900), ("slow", 800, 900)] {
        let summary = json!({"backend": "vllm", "model_id": "m", "num_prompts": 500, "completed": 500,
            "duration": 50.0, "request_throughput": 10.0, "total_output_tokens": 5000,
            "mean_ttft_ms": median, "median_ttft_ms": median, "p99_ttft_ms": p99});
        report(&sandbox, summary.to_string(), &format!("--out {name}"));
    }
    for (line, verdict, failed) in [
        ("fast fast", "pass", ""),
        ("open open", "inconclusive", ""),
        ("slow slow", "fail", "budget_used quick"),
        ("fast fast --max-tail-amplification 9", "inconclusive", ""),
    ] {
        let run = sandbox.run(&format!("compare {line} --format json"));
        let expected = (i32::from(verdict != "pass"), verdict.into(), failed.into());
        assert_eq!(outcome(run), expected, "{line}");
    }
}
