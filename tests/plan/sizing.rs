use super::*;

fn priced(cost: &str, sweep: &str) -> Sandbox {
    let sandbox = project(sweep);
    let score = format!(
        "score:\n  terms: {{throughput: {{weight: 1, worst: 1, best: 50}}}}\n  cost: {cost}\n  \
         rollback: {{budget_used: 50%, tail_amplification: 10}}"
    );
    sandbox.write("api.slo.yaml", spec(&format!("{SLOS}\n{score}")));
    sandbox
}

#[test]
fn the_best_configuration_is_not_the_fastest() {
    let plan = plan_csv(&project(SWEEP), "").succeeds().json();
    assert_eq!(
        configurations(&plan, "config raw_capacity slo_capacity breaks_first breaks_at"),
        json!([
            ["B", 9.5, 8.0, "ttft", 9.0],
            ["A", 11.0, 7.0, "tpot", 8.0],
            ["C", 7.0, 6.0, "ttft", 7.0]
        ])
    );
    assert_eq!(pick(&plan, "config slo_capacity planned_rate replicas"), json!(["B", 8.0, 4.8, 4]));
    assert_eq!(pick(&plan["margins"], "planned_utilization max_demand"), json!([0.6, 19.2]));
    assert_eq!(plan["warnings"], json!([]));
}

#[test]
fn each_margin_lowers_the_planned_rate() {
    let sandbox = project(SWEEP);
    for (goal, expected) in [
        ("--demand 32", json!([8.0, 4])),
        ("--demand 25.6 --burst 0.2", json!([6.4, 4])),
        ("--demand 19.2 --burst 20% --lose 1", json!([4.8, 4])),
        ("--demand 19.21 --burst 20% --lose 1", json!([5.12, 5])),
    ] {
        let plan = plan(&sandbox, &format!("--sweep sweep.csv {goal}")).succeeds().json();
        assert_eq!(pick(&plan, "planned_rate replicas"), expected, "{goal}");
    }
}

#[test]
fn margins_tell_of_queueing_and_of_random_arrivals() {
    let sandbox =
        project("config,rate,throughput,ttft_p90_ms,tpot_p90_ms\nA,9.5,9.5,300,30\nA,20,10,900,30");
    let margins = |demand: f64| {
        plan(&sandbox, &format!("--sweep sweep.csv --demand {demand}")).succeeds().json()["margins"]
            .take()
    };
    assert_eq!(
        [5.0, 8.0, 9.0, 9.5].map(|it| margins(it)["queue_wait_service_times"].take()),
        [1.0, 4.0, 9.0, 19.0]
    );
    assert!((margins(6.0)["overloaded_share"].as_f64().unwrap() - 0.084).abs() < 0.0005);
    assert_eq!(pick(&margins(6.0)["slos"][1], "name margin"), json!(["ttft", 0.25]));
}

#[test]
fn the_plan_file_has_the_region_thresholds_and_cost() {
    let sandbox = priced("{prices: {gpu_hour: 2.592}, cap: 0.0002}", SWEEP);
    let printed = plan_csv(&sandbox, "--max-replicas 9").succeeds().json();
    let plan = support::parse_yaml(&sandbox.read("Plan.yaml"));
    assert_eq!(plan, printed);
    assert_eq!(plan["fingerprint"], sandbox.slocc(&["fingerprint", "api.slo.yaml"]).stdout[..64]);
    // Four GPUs cost 10.368 an hour, in which they serve 69,120 requests. The cap pays for 5.3.
    assert_eq!(
        pick(&plan["cost"], "per_hour per_request within_cap"),
        json!([10.368, 0.00015, true])
    );
    assert_eq!(
        plan["feasible_region"][0],
        json!({
            "config": "B", "batch_size": null, "max_rate_per_replica": 8.0,
            "min_replicas": 4, "max_replicas": 5,
            "edge": [{"replicas": 4, "max_demand": 19.2}, {"replicas": 5, "max_demand": 25.6}],
        })
    );
    // Three replicas carry 12.8 requests/s, which is 3.2 for each of four.
    assert_eq!(
        plan["autoscaling"],
        json!({"min_replicas": 2, "max_replicas": 9, "scale_out_above": 4.8, "scale_in_below": 3.2})
    );
    assert_eq!(pick(&plan["rollback"], "budget_used tail_amplification"), json!([0.5, 10.0]));
    assert_eq!(
        pick(&plan["rollback"]["slos"][1], "threshold_seconds bad_share_above"),
        json!([0.4, 0.05])
    );
}

#[test]
fn every_price_counts_or_is_named_as_left_out() {
    let cost = "{prices: {gpu_hour: 2, cpu_hour: 0.1, memory_gb_hour: 0.01, network_gb: 0.1}, share_ratio: 0.5, cap: 1}";
    let sweep =
        "config,rate,ttft_p90_ms,tpot_p90_ms,cpus,memory_gb,network_gb\nB,8,1,1,10,100,0.001";
    let plan = plan_csv(&priced(cost, sweep), "").succeeds().json();
    // 4 × (2 + 1 + 0.5) + 69,120 × 0.00005
    assert_eq!(pick(&plan["cost"], "per_hour within_cap"), json!([17.456, true]));
    let plan = plan_csv(&priced(cost, SWEEP), "").succeeds().says("leaves out prices").json();
    assert_eq!(pick(&plan["cost"], "per_hour within_cap"), json!([8.0, null]));
}

#[test]
fn nothing_feasible_names_the_limit_that_binds() {
    let slow = "config,rate,ttft_p90_ms,tpot_p90_ms\nA,1,900,30";
    let dear = "{prices: {gpu_hour: 2.592}, cap: 0.0001}";
    for (sandbox, flags, limit, message) in [
        (
            project(SWEEP),
            "--max-replicas 3",
            "max_replicas",
            "B needs 4 replicas for 19.2 requests/s, and 3 carry 12.8",
        ),
        (project(SWEEP), "--max-replicas 1", "max_replicas", "and 1 carry 0"),
        (priced(dear, SWEEP), "", "cost_cap", "4 of B, costs 0.00015"),
        (project(slow), "", "slo", "A fails `ttft` (ttft p90 is 900ms)"),
    ] {
        let run = plan_csv(&sandbox, flags).exits(1).says(message);
        assert!(run.stderr.contains("E_RESOURCE_EXCEEDED"));
        assert_eq!(pick(&run.json()["error"], "code limit"), json!(["E_RESOURCE_EXCEEDED", limit]));
        assert_eq!(pick(&run.json(), "feasible config replicas"), json!([false, null, null]));
        assert!(!sandbox.path("Plan.yaml").exists());
    }
    plan_csv(&project(SWEEP), "--max-replicas 4").succeeds();
}

#[test]
fn the_best_per_gpu_wins_unless_a_limit_rules_it_out() {
    let sandbox = project("config,gpus,rate,ttft_p90_ms,tpot_p90_ms\nsmall,1,8,1,1\nbig,4,24,1,1");
    let chosen = |flags| pick(&plan_csv(&sandbox, flags).succeeds().json(), "config replicas gpus");
    assert_eq!(chosen(""), json!(["small", 4, 4.0]));
    assert_eq!(chosen("--max-replicas 3"), json!(["big", 2, 8.0]));
    assert_eq!(chosen("--gpus big=2"), json!(["big", 2, 4.0]));
    assert_eq!(chosen("--select big"), json!(["big", 2, 8.0]));
    plan_csv(&sandbox, "--gpus bgi=2").exits(2).says("did you mean `big`?");
}

#[test]
fn the_text_gives_the_decision() {
    let sandbox = project(SWEEP);
    let arguments = format!("plan --sweep sweep.csv {GOAL} --out reports");
    let run = sandbox.slocc(&arguments.split(' ').collect::<Vec<_>>()).succeeds();
    run.says("Plan: 4 replicas of B").says("tpot at 8/s").says("Wrote reports/Plan.yaml.");
}

#[test]
fn replaces_only_its_own_file() {
    let sandbox = project(SWEEP);
    plan_csv(&sandbox, "").succeeds();
    plan_csv(&sandbox, "").succeeds();
    plan_csv(&sandbox, "--out api.slo.yaml").exits(2).says("was not written by");
    assert_eq!(sandbox.read("api.slo.yaml"), spec(SLOS));
}

#[test]
fn an_earlier_plan_that_stays_is_named() {
    let (sandbox, command) = (project(SWEEP), "plan --sweep sweep.csv --demand 100");
    sandbox.run(command).succeeds();
    sandbox
        .run(&format!("{command} --max-replicas 1"))
        .exits(1)
        .says("Plan.yaml is not from this run");
}

#[test]
fn refuses_goals_that_mean_nothing() {
    let sandbox = project(SWEEP);
    for goal in [
        "--demand 0",
        "--demand 1,5",
        "--demand nan",
        "--demand 1 --burst 20",
        "--demand 1 --burst 100%",
    ] {
        plan(&sandbox, &format!("--sweep sweep.csv {goal}")).exits(2).says("invalid value");
    }
}

#[test]
fn plans_fit_their_committed_schema() {
    let sandbox = priced("{prices: {gpu_hour: 2}, cap: 1}", SWEEP);
    let schema = sandbox.slocc(&["schema", "plan"]).succeeds();
    support::assert_committed("schemas/plan.schema.json", &schema.stdout);
    for flags in ["--prefill-rate 5 --decode-rate 9", "--max-replicas 1"] {
        jsonschema::validate(&schema.json(), &plan_csv(&sandbox, flags).json()).unwrap();
    }
}
