//! Worked figures, each known from arithmetic.

use serde_json::json;

use super::*;

const SCORE: &str = "score:
  pass: 0.8
  terms:
    latency: {weight: 0.5, best: 2s, worst: 10s}
    throughput: {weight: 0.3, worst: 10, best: 50}
    cost: {weight: 0.2, best: 0.001, worst: 0.01}
  cost: {prices: {gpu_hour: 2.5}, cap: 0.008}
";

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn of_four_million_requests_twenty_thousand_may_be_bad() {
    let sandbox = project(&SUCCESS.replace("90%", "99.5%"));
    let log = repeated("status", &[(3_980_000, "success"), (20_000, "error")]);
    let found = report(&sandbox, log, "").succeeds().json();
    assert_eq!(counts(&found, "success"), (4_000_000, 20_000));
    assert_eq!(found["slos"][0]["allowed_bad_events"], 20_000.0);
    assert_eq!(found["slos"][0]["budget_remaining"], 0.0);
    report(&sandbox, repeated("status", &[(1989, "success"), (11, "error")]), "").exits(1);
}

#[test]
fn a_request_that_is_late_and_failed_counts_once() {
    let sandbox = project(&latency("quick", "1s", "good: 'status=\"success\"'"));
    let rows =
        [(6_000, "0.5,success"), (11_000, "2,success"), (2_000, "0.5,error"), (1_000, "2,error")];
    let found = report(&sandbox, repeated("latency,status", &rows), "").exits(1).json();
    assert_eq!(counts(&found, "quick"), (20_000, 14_000));
    let reasons = json!({"failed": 3000, "late": 12_000, "failed_and_late": 1000, "no_value": 0, "failures": {"status=\"error\"": 3000}});
    assert_eq!(found["slos"][0]["bad_by_reason"], reasons);
}

#[test]
fn only_time_slices_are_told_in_minutes() {
    let document = |target: &str, sli: &str| {
        let sandbox = project(&format!("  - {{name: up, target: {target}, sli: {sli}}}\n"));
        sandbox.run("build --only docs").succeeds();
        sandbox.read("generated/docs/api.md")
    };
    for (target, minutes) in [("99.9%", "43.2"), ("99.95%", "21.6"), ("99%", "432")] {
        let text = document(
            target,
            "{timeslice: {slice: 1m, good: 'min(min_over_time(up[{{window}}])) == 1'}}",
        );
        assert!(text.contains(&format!("{minutes} minutes")), "{text}");
    }
    let text = document("99.9%", "{events: {metric: requests_total, bad: 'code=\"500\"'}}");
    assert!(!text.contains("43.2"), "{text}");
}

#[test]
fn thirteen_slices_of_a_month_earn_a_credit_of_a_tenth() {
    let sandbox = project(
        "  - name: up
    target: 99.99%
    sli: {events: {metric: slices_total, good: 'state=\"up\"'}}
    sla: {target: 99.95%, credits: [{below: 99.95%, credit: 10%}, {below: 99%, credit: 25%}]}\n",
    );
    let found =
        report(&sandbox, repeated("state", &[(8627, "up"), (13, "down")]), "").exits(1).json();
    assert_near(&found["slos"][0]["compliance"], 0.9985, 0.00001);
    assert_eq!(found["slos"][0]["sla"]["credit"].as_f64().unwrap() * 1000.0, 100.0);
}

#[test]
fn default_burn_rates_follow_the_window() {
    for (window, rates) in [("30d", &["14.4", "6", "3", "1"][..]), ("28d", &["13.44", "5.6"])] {
        let sandbox = project(&format!("{SUCCESS}window: {window}\n").replace("90%", "99.9%"));
        sandbox.run("build --only docs").succeeds();
        let text = sandbox.read("generated/docs/api.md");
        let cells: Vec<&str> =
            text.split('|').map(|cell| cell.trim().trim_end_matches(['×', 'x'])).collect();
        assert!(rates.iter().all(|rate| cells.contains(rate)), "{text}");
    }
}

#[test]
fn a_monotonic_clock_maps_to_wall_time() {
    let log = "ts_start,ts_end,status\n100,102,success\n1000,1002,success\n";
    let found = report(&project(SUCCESS), log, "--clock 2027-01-01T00:00:00Z,1.001").json();
    assert_near(&found["from_seconds"], 1_798_761_600.0 + 100.1, 1e-6);
    assert_near(&found["to_seconds"], 1_798_761_600.0 + 1003.002, 1e-6);
    assert_near(&found["percentiles"]["latency"]["max"], 2.002, 1e-9);
}

#[test]
fn tpot_is_per_request_and_inter_token_latency_per_gap() {
    let slos = [("at", "60ms", "tpot"), ("under", "59.999ms", "tpot"), ("gaps", "60ms", "itl")];
    let slos =
        slos.map(|(name, threshold, field)| latency(name, threshold, &format!("field: {field}")));
    let log = json!({"latency_ms": 6400, "ttft_ms": 400, "output_tokens": 101, "itls_ms": ([50, 70].repeat(50))});
    let found = report(&project(&slos.concat()), log.to_string(), "").json();
    assert_eq!(found["percentiles"]["tpot"]["p50"], 0.06);
    assert_eq!(
        ["at", "under", "gaps"].map(|name| counts(&found, name)),
        [(1, 0), (1, 1), (100, 50)]
    );
}

#[test]
fn twenty_slow_requests_in_a_thousand_make_the_tail() {
    let log = repeated("latency_ms", &[(980, "200"), (20, "5000")]);
    let found = report(&project(&latency("quick", "1s", "")), log, "").succeeds().json();
    let latency = &found["percentiles"]["latency"];
    assert_eq!(
        [&latency["mean"], &latency["p99"], &latency["tail_amplification"]],
        [0.296, 5.0, 25.0]
    );
    assert_eq!(found["sketch"]["relative_accuracy"], 0.01);
}

#[test]
fn goodput_is_what_succeeds_and_meets_every_threshold() {
    let slos = latency("start", "1s", "field: ttft") + &latency("whole", "5s", "");
    let rows =
        [(6, "0.5,2,success"), (1, "2,3,success"), (1, "0.5,9,success"), (2, "0.1,0.2,error")];
    let found =
        report(&project(&slos), repeated("ttft,latency,status", &rows), "--duration 2s").json();
    assert_eq!([&found["throughput"], &found["goodput"]], [5.0, 3.0]);
}

#[test]
fn no_value_is_bad_and_with_good_so_is_a_quick_failure() {
    let slos = latency("plain", "1s", "field: ttft")
        + &latency("strict", "1s", "field: ttft, good: 'status=\"success\"'");
    let found =
        report(&project(&slos), "ttft,status\n0.1,success\n,success\n0.001,error\n", "").json();
    assert_eq!([counts(&found, "plain"), counts(&found, "strict")], [(3, 1), (3, 2)]);
    assert_eq!(entry(&found, "plain")["bad_by_reason"]["no_value"], 1);
}

#[test]
fn percentiles_come_from_merged_distributions() {
    let sandbox = project(&latency("quick", "1s", ""));
    sandbox.write("other", repeated("ts_start,latency", &[(5, "70,9")]));
    let found = report(
        &sandbox,
        repeated("ts_start,latency", &[(995, "10,0.1")]),
        "--requests other --window 2m",
    )
    .json();
    // The two files' own p99s are 0.1 and 9, whose mean would be 4.55.
    assert_eq!(found["percentiles"]["latency"]["p99"], 0.1);
    assert_eq!(found["windows"][1]["requests"], 1000);
    assert_eq!(found["windows"][1]["percentiles"]["latency"]["p99"], 0.1);
}

#[test]
fn the_stages_leave_a_residual() {
    let header = "latency,io_ms,queue_time,scheduling_ms,t_model,model,status";
    let check = |row| {
        report(&project(SUCCESS), repeated(header, &[(3, row)]), "").json()["checks"]["stages"]
            .clone()
    };
    let (short, whole) = (check("1,50,0.2,50,0.5,a,success"), check("0.8,50,0.2,50,0.5,a,success"));
    assert_eq!((&short["residual_seconds"], &short["consistent"]), (&json!(0.2), &json!(false)));
    assert_eq!((&whole["residual_seconds"], &whole["consistent"]), (&json!(0.0), &json!(true)));
}

#[test]
fn littles_law_takes_the_mean_not_the_median() {
    let check = |in_flight: u32| {
        let rows =
            [(980, &*format!("0.2,{in_flight},success")), (20, &*format!("5,{in_flight},success"))];
        let found = report(
            &project(SUCCESS),
            repeated("latency,in_flight,status", &rows),
            "--duration 10s",
        )
        .json();
        found["checks"]["littles_law"].clone()
    };
    assert_eq!(check(30)["expected_in_flight"], 29.6);
    assert_eq!([&check(30)["consistent"], &check(20)["consistent"]], [true, false]);
}

/// 300 requests in 10 s, each using 5.76 GPU seconds, which is 0.004 at 2.5 an hour.
fn scored(slowest: f64, flags: &str) -> Run {
    let rows = [(290, "1,5.76,success"), (10, &*format!("{slowest},5.76,success"))];
    let log = repeated("latency,gpu_time,status", &rows);
    report(&project(&format!("{SUCCESS}{SCORE}")), log, &format!("--duration 10s {flags}"))
}

#[test]
fn the_worked_score_is_under_its_pass_mark() {
    let found = scored(4.0, "").exits(1).json();
    assert_near(&found["score"]["value"], 0.6583, 0.00005);
    let truths =
        [(4.0, 0.75, 0.5, -0.0625), (30.0, 0.5, 0.3, 0.0075), (0.004, 0.6667, 0.2, -22.2222)];
    for (index, (value, s, weight, sensitivity)) in truths.into_iter().enumerate() {
        let term = &found["score"]["terms"][index];
        assert_near(&term["value"], value, 1e-9);
        assert_near(&term["scaled"], s, 0.00005);
        assert_near(&term["weight"], weight, 0.0);
        assert_near(&term["sensitivity"], sensitivity, 0.00005);
    }
    assert_eq!(found["failures"], json!(["the score of 0.6583 is under the pass mark of 0.8"]));
}

#[test]
fn the_gate_needs_the_score_and_the_cap() {
    // 0.5 + 0.3 × 0.5 + 0.2 × 0.75 is just the pass mark.
    scored(1.0, "--measure cost=0.00325").succeeds();
    let found = scored(1.0, "--measure throughput=60 --measure cost=0.009").exits(1).json();
    assert_eq!(found["failures"], json!(["a request costs 0.009 USD, over the cap of 0.008"]));
    assert_eq!(found["score"]["terms"][1]["sensitivity"], 0.0);
}

#[test]
fn a_slower_run_never_scores_higher() {
    let score = |slowest| scored(slowest, "").json()["score"]["value"].as_f64().unwrap();
    let scores = [1.0, 2.0, 2.01, 5.0, 9.99, 10.0, 60.0].map(score);
    assert!(scores.is_sorted_by(|a, b| a >= b) && scores[0] - scores[6] > 0.49, "{scores:?}");
}

#[test]
fn cost_adds_every_price_and_shares_memory_and_network() {
    let sandbox = project(&format!(
        "{SUCCESS}score:
  terms: {{cost: {{weight: 1, best: 0, worst: 1}}}}
  cost:
    share_ratio: 0.5
    prices: {{cpu_hour: 0.36, gpu_hour: 3.6, memory_gb_hour: 0.72, io_gb: 0.2, network_gb: 0.1}}\n"
    ));
    let header = "latency,cpu_time,gpu_ms,memory_mb,io_bytes,bytes_in,bytes_out,status";
    let log = repeated(header, &[(4, "10,10,2000,4000,15000000,20000000,80000000,success")]);
    let truth = 0.001 + 0.002 + 0.5 * 0.008 + 0.003 + 0.5 * 0.01;
    assert_near(&report(&sandbox, &log, "").succeeds().json()["cost_per_request"], truth, 1e-12);
    let rented = report(&sandbox, &log, "--gpus 2 --duration 10s").json();
    assert_near(&rented["cost_per_request"], truth - 0.002 + 0.005, 1e-12);
}

#[test]
fn measures_come_from_flags_or_a_file_and_none_may_be_missing() {
    let terms = "{accuracy: {weight: 0.5}, calibration: {weight: 0.3}, consistency: {weight: 0.2}}";
    let sandbox = project(&format!("{SUCCESS}score: {{terms: {terms}}}\n"));
    sandbox.write("eval.json", r#"{"accuracy": 0.1, "calibration": 0.1}"#);
    let log = "status\nsuccess\n";
    let found = report(
        &sandbox,
        log,
        "--measures eval.json --measure accuracy=90% --measure consistency=1",
    );
    assert_near(&found.succeeds().json()["score"]["value"], 0.45 + 0.27 + 0.2, 1e-9);
    let found = report(&sandbox, log, "--measures eval.json")
        .exits(2)
        .says("the score needs `consistency`")
        .json();
    assert_eq!((&found["score"]["value"], &found["passed"]), (&json!(null), &json!(false)));
    report(&sandbox, log, "--measure accuracy=93").exits(2).says("from 0 to 1");
    sandbox.write("eval.json", "accuracy: 0.9\ncalibraton: 0.1\n");
    report(&sandbox, log, "--measures eval.json")
        .exits(2)
        .says("eval.json:2")
        .says("did you mean `calibration`");
}
