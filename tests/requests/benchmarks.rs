//! The results of `vllm bench serve`.

use serde_json::json;

use super::*;

/// Each request's TTFT, tokens and error. Its later tokens come 20 ms apart.
pub fn detailed(requests: &[(f64, usize, &str)]) -> Value {
    let each =
        |value: fn(&(f64, usize, &str)) -> Value| requests.iter().map(value).collect::<Value>();
    json!({
        "model_id": "org/model", "num_prompts": requests.len(), "request_rate": "inf", "duration": 10.0,
        "completed": requests.iter().filter(|request| request.2.is_empty()).count(),
        "ttfts": each(|request| json!(request.0)),
        "output_lens": each(|request| json!(request.1)),
        "itls": each(|request| json!(vec![0.02; request.1.saturating_sub(1)])),
        "errors": each(|request| json!(request.2)),
        "p99_ttft_ms": 0.0,
    })
}

fn sandbox() -> Sandbox {
    let both = "  - {name: both, target: 90%, sli: {all_of: [start, pace]}}\n";
    project(
        &[
            SUCCESS,
            &latency("start", "500ms", "field: ttft"),
            &latency("pace", "20ms", "field: tpot"),
            both,
        ]
        .concat(),
    )
}

#[test]
fn a_run_whose_p99_is_zero_is_all_bad() {
    let mut requests = vec![(0.2, 0, "Traceback:\n  File x\nClientError: cut short\n"); 983];
    requests.extend([(0.0, 0, ""); 17]);
    let found = report(&sandbox(), detailed(&requests).to_string(), "").exits(1).json();
    assert_eq!(
        ["success", "start", "pace", "both"].map(|name| counts(&found, name)),
        [(1000, 1000); 4]
    );
    assert_eq!(
        entry(&found, "success")["bad_by_reason"]["failures"],
        json!({"ClientError": 983, "no tokens": 17})
    );
    assert_eq!(
        (&found["percentiles"]["ttft"]["p99"], &found["goodput"]),
        (&json!(null), &json!(0.0))
    );
}

#[test]
fn each_request_is_judged_and_one_token_has_no_pace() {
    let mut result = detailed(&[(0.1, 11, ""), (0.6, 11, ""), (0.1, 1, ""), (0.0, 0, "")]);
    let found = report(&sandbox(), format!("{result:#}"), "--by model").json();
    assert_eq!(
        ["success", "start", "pace", "both"].map(|name| counts(&found, name).1),
        [1, 2, 1, 2]
    );
    assert_eq!(
        [&found["throughput"], &found["goodput"], &found["percentiles"]["latency"]["max"]],
        [0.4, 0.2, 0.8]
    );
    assert_eq!(found["slices"][0]["labels"], json!({"model": "org/model"}));

    (result["latencies"], result["start_times"]) =
        (json!([1.1, 0.8, 0.1, 0.0]), json!([45_000.0, 45_001.0, 45_061.0, 45_062.0]));
    let found = report(&sandbox(), result.to_string(), "").json();
    assert_eq!((counts(&found, "pace"), found["windows"].as_array().unwrap().len()), ((4, 2), 2));
    assert_eq!(
        counts(
            &report(&sandbox(), format!("{result}\n{result}\n"), "").says("several").json(),
            "pace"
        ),
        (8, 4)
    );

    result["ttfts"] = json!([0.1]);
    report(&sandbox(), result.to_string(), "")
        .exits(2)
        .says("`ttfts` has 1 entries for 4 requests");
}

#[test]
fn a_failure_is_bad_whatever_the_matchers_say() {
    let sandbox = project(
        "  - {name: up, target: 90%, sli: {events: {metric: r_total, bad: 'code=~\"5..\"'}}}\n",
    );
    let result = detailed(&[(0.1, 5, ""), (0.0, 0, "")]).to_string();
    report(&sandbox, &result, "").exits(2).says("--set code=");
    assert_eq!(counts(&report(&sandbox, &result, "--set code=200").json(), "up"), (2, 1));
}

#[test]
fn a_starting_spec_works_without_the_servers_labels() {
    let sandbox = Sandbox::default();
    sandbox.run("init --preset vllm").succeeds();
    let found =
        report(&sandbox, detailed(&[(0.1, 5, ""), (0.0, 0, "")]).to_string(), "").exits(1).json();
    assert_eq!([counts(&found, "request-success"), counts(&found, "first-token")], [(2, 1); 2]);
    let found =
        report(&sandbox, "model,status,ttft\na,success,0.1\na,error,\n", "").exits(1).json();
    assert_eq!(counts(&found, "request-success"), (2, 1));
    assert_eq!(entry(&found, "first-token")["labels"], json!({"model_name": "a"}));
}

#[test]
fn a_summary_proves_only_bounds() {
    let judge = |completed: u32, median: f64, p99: f64| {
        let summary = json!({
            "num_prompts": 100, "completed": completed, "duration": 10.0, "total_output_tokens": 5000,
            "median_ttft_ms": median, "p99_ttft_ms": p99, "median_tpot_ms": 5.0, "p99_tpot_ms": 9.0,
        });
        let run = report(&sandbox(), summary.to_string(), "");
        let found = run.json();
        assert_eq!(counts(&found, "success"), (100, u64::from(100 - completed)));
        assert_eq!(entry(&found, "start")["bad_events"], json!(null));
        (
            run.code,
            entry(&found, "start")["met"].clone(),
            entry(&found, "start")["compliance_bounds"].clone(),
        )
    };
    assert_eq!(judge(100, 100.0, 500.0), (0, json!(true), json!([0.99, 1.0])));
    assert_eq!(judge(100, 100.0, 900.0), (1, json!(null), json!([0.5, 0.99])));
    assert_eq!(judge(100, 600.0, 900.0), (1, json!(false), json!([0.0, 0.5])));
    assert_eq!(judge(80, 100.0, 200.0), (1, json!(false), json!([0.792, 0.8])));
    assert_eq!(judge(100, 0.0, 200.0), (1, json!(false), json!([0.0, 0.5])));

    let empty = json!({"num_prompts": 1000, "completed": 17, "duration": 4.0, "total_output_tokens": 0, "p99_ttft_ms": 0.0});
    assert_eq!(
        counts(&report(&sandbox(), empty.to_string(), "").exits(1).json(), "start"),
        (1000, 1000)
    );
}
