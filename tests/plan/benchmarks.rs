use super::*;

/// A result without `--save-detailed`, with the keys of `more` added or replaced.
fn summary(rate: Value, ttft_ms: f64, more: Value) -> String {
    let mut result = json!({
        "model_id": "org/model", "label": null, "num_prompts": 100, "completed": 100,
        "request_rate": rate, "max_concurrency": null, "duration": 100.0 / rate.as_f64().unwrap_or(1.0),
        "total_input_tokens": 51_200, "total_output_tokens": 6400,
        "median_ttft_ms": ttft_ms / 2.0, "p90_ttft_ms": ttft_ms, "p90_tpot_ms": 20.0,
    });
    result.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    result.to_string()
}

/// Of 100 requests that the summary calls fast and complete, some are late and some are empty.
fn detailed(rate: u32, late: usize, empty: usize) -> String {
    let column = |fine: Value, if_late: Value, if_empty: Value| {
        [vec![if_late; late], vec![if_empty; empty], vec![fine; 100 - late - empty]].concat()
    };
    let gaps = json!([0.02, 0.02]);
    let requests = json!({
        "ttfts": column(json!(0.2), json!(0.9), json!(0.0)),
        "itls": column(gaps.clone(), gaps, json!([])),
        "output_lens": column(json!(3), json!(3), json!(0)),
        "errors": vec![""; 100],
    });
    summary(json!(rate), 200.0, requests)
}

fn folder(files: &[(&str, String)]) -> Sandbox {
    let sandbox = project("");
    files.iter().for_each(|(name, text)| drop(sandbox.write(&format!("runs/{name}"), text)));
    sandbox
}

fn plan_runs(sandbox: &Sandbox, more: &str) -> Run {
    plan(sandbox, &format!("--sweep runs {GOAL} {more}"))
}

#[test]
fn configurations_are_told_by_metadata_folder_or_file_name() {
    let run = |rate: u32, ttft, more: Value| summary(json!(rate), ttft, more);
    let appended = [(6, 300.0), (7, 500.0)]
        .map(|(rate, ttft)| run(rate, ttft, json!({"config": "meta", "gpus": "2"})));
    let sandbox = folder(&[
        ("all.json", appended.join("\n")),
        ("tp4/rate_8.json", run(8, 300.0, json!({}))),
        ("tp4/rate_10.json", run(10, 500.0, json!({}))),
        ("vllm-4.0qps-model-20270109-101500.json", run(4, 300.0, json!({}))),
        ("vllm-5.0qps-model-20270109-102000.json", run(5, 500.0, json!({}))),
        ("notes.json", "[{\"name\": \"other\"}]".into()),
    ]);
    let run = plan_runs(&sandbox, "").succeeds().says("notes.json is left out").says("is assumed");
    assert_eq!(
        configurations(&run.json(), "config gpus_per_replica slo_capacity breaks_at"),
        json!([["vllm-model", 1.0, 4.0, 5.0], ["meta", 2.0, 6.0, 7.0], ["tp4", 4.0, 8.0, 10.0]])
    );
}

#[test]
fn numbered_files_are_one_sweep() {
    let sandbox = folder(&[
        ("A/result-1.json", summary(json!(4), 300.0, json!({}))),
        ("A/result-2.json", summary(json!(5), 500.0, json!({}))),
        ("A/result-3.json", summary(json!(6), 300.0, json!({}))),
    ]);
    let plan = plan_runs(&sandbox, "").succeeds().json();
    assert_eq!(configurations(&plan, "config slo_capacity"), json!([["A", 4.0]]));
}

#[test]
fn detailed_results_are_counted_and_an_empty_answer_is_bad() {
    let sandbox = folder(&[("A-4.json", detailed(4, 5, 5)), ("A-5.json", detailed(5, 5, 6))]);
    let plan = plan_runs(&sandbox, "").succeeds().json();
    assert_eq!(pick(&plan, "config slo_capacity breaks_first"), json!(["A", 4.0, "ttft"]));

    sandbox.write("api.slo.yaml", spec(&format!("scope: env=\"prod\"{SLOS}")));
    plan_runs(&sandbox, "").exits(2).says("--set");
    assert_eq!(plan_runs(&sandbox, "--set env=prod").succeeds().json()["slo_capacity"], 4.0);
}

#[test]
fn percentiles_of_the_survivors_do_not_pass_a_run() {
    for (failure, verdict) in [
        (json!({"completed": 80}), "fail"),
        (json!({"completed": 95}), "inconclusive"),
        (json!({"total_output_tokens": 0, "p90_ttft_ms": 0.0}), "fail"),
    ] {
        let fine = summary(json!(4), 300.0, json!({}));
        let sandbox =
            folder(&[("A-4.json", fine), ("A-5.json", summary(json!(5), 300.0, failure))]);
        let plan = plan_runs(&sandbox, "").succeeds().json();
        assert_eq!(plan["slo_capacity"], 4.0);
        assert_eq!(plan["configurations"][0]["runs"][1]["verdict"], verdict);
    }
}

#[test]
fn a_closed_loop_is_told_and_yields_to_open_loop_runs() {
    let closed = |clients: u32, seconds: f64, ttft| {
        summary(json!("inf"), ttft, json!({"max_concurrency": clients, "duration": seconds}))
    };
    let sandbox = folder(&[
        ("2p2d_conc8.json", closed(8, 10.0, 300.0)),
        ("2p2d_conc64.json", closed(64, 12.5, 900.0)),
    ]);
    let plan = plan_runs(&sandbox, "").succeeds().says("closed-loop").json();
    assert_eq!(
        configurations(&plan, "config slo_capacity gpus_per_replica closed_loop"),
        json!([["2p2d", 10.0, 4.0, true]])
    );

    sandbox.write("runs/2p2d_7qps.json", summary(json!(7), 300.0, json!({})));
    let plan = plan_runs(&sandbox, "").succeeds().says("were left out").json();
    assert_eq!(pick(&plan, "slo_capacity closed_loop"), json!([7.0, false]));
}

#[test]
fn says_when_runs_do_not_compare_or_did_not_keep_up() {
    let long = json!({"total_input_tokens": 204_800, "duration": 100.0});
    let sandbox = folder(&[
        ("short.json", summary(json!(4), 300.0, json!({}))),
        ("long.json", summary(json!(4), 300.0, long)),
    ]);
    plan_runs(&sandbox, "").succeeds().says("512 to 2048 tokens").says("far less was completed");
    assert!(!plan_runs(&sandbox, "--select short").succeeds().stderr.contains("uneven-sweep"));
}

#[test]
fn a_result_that_is_cut_short_is_never_skipped() {
    let whole = summary(json!(4), 300.0, json!({}));
    for length in [0, 20, 120] {
        let sandbox = folder(&[("A-4.json", whole.clone()), ("A-5.json", whole[..length].into())]);
        plan_runs(&sandbox, "").exits(2).says("A-5.json");
    }
}

#[test]
fn a_summary_that_keeps_its_latencies_decides_any_target() {
    let run = |rate: u32, late: usize| {
        let latencies = [vec![9.0; late], vec![2.0; 100 - late]].concat();
        summary(json!(rate), 300.0, json!({"latencies": latencies}))
    };
    let sandbox = folder(&[("A-4.json", run(4, 7)), ("A-5.json", run(5, 8))]);
    let slo = "{name: total, target: 93%, sli: {latency: {histogram: e2e_seconds, threshold: 2s}}}";
    sandbox.write("api.slo.yaml", spec(&format!("slos: [{slo}]")));
    let plan = plan_runs(&sandbox, "").succeeds().json();
    assert_eq!(pick(&plan, "slo_capacity breaks_first"), json!([4.0, "total"]));
}

#[test]
fn the_inference_presets_judge_a_benchmark() {
    let failing = summary(json!(5), 300.0, json!({"completed": 98, "p99_ttft_ms": 350.0}));
    let sandbox = folder(&[("A-4.json", detailed(4, 10, 0)), ("A-5.json", failing)]);
    let slos = "
slos:
  - {name: up, target: 99%, sli: {preset: {name: vllm/success}}}
  - {name: first, target: 90%, sli: {preset: {name: vllm/ttft, threshold: 500ms}}}";
    sandbox.write("api.slo.yaml", spec(slos));
    let plan = plan_runs(&sandbox, "").succeeds().json();
    assert_eq!(pick(&plan, "slo_capacity breaks_first not_judged"), json!([4.0, "up", []]));
}
