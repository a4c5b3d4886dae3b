use super::*;

/// A layout's requests per second and GPU, to two decimals, and its GPUs for the demand.
fn layout(plan: &Value, name: &str) -> (f64, f64) {
    let mut layouts = plan["configurations"].as_array().unwrap().iter();
    let layout = layouts.find(|layout| layout["config"] == name).unwrap();
    let number = |key: &str| layout[key].as_f64().unwrap();
    ((number("slo_capacity_per_gpu") * 100.0).round() / 100.0, number("gpus"))
}

#[test]
fn a_layout_serves_what_its_narrower_pool_does() {
    let sandbox = project("");
    let slow = plan(&sandbox, "--prefill-rate 5.6 --decode-rate 10 --demand 100").succeeds().json();
    assert_eq!(
        ["1P1D", "2P1D", "1P2D", "3P1D"].map(|name| layout(&slow, name)),
        [(2.8, 36.0), (3.33, 30.0), (1.87, 54.0), (2.5, 40.0)]
    );
    assert_eq!(pick(&slow, "config replicas gpus"), json!(["2P1D", 10, 30.0]));
    assert_eq!(
        [&slow["pools"]["prefill"]["workers"], &slow["pools"]["decode"]["workers"]],
        [18, 10]
    );

    let fast = plan(&sandbox, "--prefill-rate 5.6 --decode-rate 20 --demand 100").succeeds().json();
    assert_eq!(["3P1D", "4P1D"].map(|name| layout(&fast, name).0), [4.2, 4.0]);
    assert_eq!(fast["config"], "3P1D");
}

#[test]
fn each_pool_answers_for_its_own_tokens_and_competes_with_whole_replicas() {
    let sandbox = project(
        "config,pool,rate,ttft_p90_ms,tpot_p90_ms
         p,prefill,5.6,390,
         p,prefill,6,450,
         d,decode,10,9000,38
         d,decode,11,9000,44
         whole,,3,200,30
         whole,,4,200,50",
    );
    let plan = plan(&sandbox, "--sweep sweep.csv --demand 100").succeeds().json();
    assert_eq!(pick(&plan, "config gpus breaks_first"), json!(["2P1D", 30.0, "tpot"]));
    assert_eq!(layout(&plan, "whole"), (3.0, 34.0));
}

#[test]
fn one_pool_is_not_a_layout() {
    let sandbox = project("config,rate,ttft_p90_ms\nprefill,5.6,390");
    plan_csv(&sandbox, "").exits(2).says("needs a decode worker");
    assert_eq!(plan_csv(&sandbox, "--decode-rate 10").succeeds().json()["config"], "2P1D");
}
