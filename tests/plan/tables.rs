use super::*;

const HEADER: &str = "config,rate,ttft_p90_ms,tpot_p90_ms";

fn capacity(sweep: &str) -> Value {
    plan_csv(&project(sweep), "").succeeds().json()["slo_capacity"].take()
}

#[test]
fn a_table_as_spreadsheets_save_it_gives_the_same_capacities() {
    let keys = "config raw_capacity slo_capacity breaks_first";
    let clean = configurations(&plan_csv(&project(SWEEP), "").succeeds().json(), keys);
    let (header, rows) = SWEEP.split_once('\n').unwrap();
    for sweep in [
        format!(
            "\u{feff}Load test;;\r\n\r\n{}",
            SWEEP.replace(',', ";").replace('.', ",").replace('\n', "\r\n")
        ),
        format!("Config,Rate (req/s),Throughput,TTFT p90 (ms),P90 TPOT [ms]\n{rows}"),
        format!("configuration,qps,request_throughput,ttft_ms_p90,p90_tpot_ms\n{rows}"),
        format!("{header}\n{}", rows.lines().rev().collect::<Vec<_>>().join("\n\n")),
        SWEEP.replace(',', "\t"),
    ] {
        assert_eq!(
            configurations(&plan_csv(&project(&sweep), "").succeeds().json(), keys),
            clean,
            "{sweep}"
        );
    }
    assert_eq!(capacity("rate,ttft_p90,tpot_p90\n7,0.4,0.04\n8,0.401,0.04"), 7.0);
}

#[test]
fn every_malformed_row_is_told_by_line() {
    let sweep =
        format!("{HEADER}\nA,1,300,30\nA,fast,300,30\n,3,300,30\nA,4,300\nA,-5,300,30\nA,,300,30");
    let run = plan_csv(&project(&sweep), "").exits(2);
    assert!(run.stdout.is_empty());
    (3..=7).fold(run, |run, line| run.says(&format!("sweep.csv:{line}:")));
    plan_csv(&project(HEADER), "").exits(2).says("holds no run");
    plan_csv(&project("ts_start,ttft\n1,0.2"), "").exits(2).says("no `rate` column");
    plan_csv(&project("rate,ttft_p90_ms,p90_ttft\n1,2,3"), "").exits(2).says("are one figure");
}

#[test]
fn a_rate_that_is_missing_is_no_closed_loop_and_namesakes_are_named() {
    let sweep = |row| {
        format!("config,rate,throughput,ttft_p90_ms,tpot_p90_ms\nfp8,4,4,300,30\n{row},9,500,30")
    };
    for row in ["fp8,n/a", "fp8,NaN"] {
        plan_csv(&project(&sweep(row)), "").exits(2).says("sweep.csv:3: this run has no rate");
    }
    plan_csv(&project(&sweep("fp8,inf")), "").succeeds().says("closed-loop");
    plan_csv(&project(&sweep("FP8,9")), "").says("different configurations: `fp8` and `FP8`");
}

#[test]
fn capacity_ends_at_the_first_failure() {
    let sandbox = project(&format!("{HEADER}\nA,4,300,30\nA,5,500,30\nA,6,300,30"));
    assert_eq!(plan_csv(&sandbox, "").succeeds().says("hold again").json()["slo_capacity"], 4.0);
    assert_eq!(capacity(&format!("{HEADER}\nA,4,300,30\nA,5,300,30\nA,5,300,50")), 4.0);
}

#[test]
fn says_when_the_limit_was_never_reached() {
    let run = plan_csv(&project(&format!("{HEADER}\nA,4,300,30")), "").succeeds();
    assert_eq!(run.says("never reached the limit").json()["limit_reached"], false);
}

#[test]
fn other_percentiles_only_bound_the_target() {
    let sweep = "rate,ttft_p50_ms,ttft_p99_ms\n4,100,400\n5,100,401\n6,401,900";
    let plan = plan_csv(&project(sweep), "").succeeds().says("needs p90").json();
    let verdicts =
        plan["configurations"][0]["runs"].as_array().unwrap().iter().map(|run| &run["verdict"]);
    assert_eq!(verdicts.collect::<Vec<_>>(), ["pass", "inconclusive", "fail"]);
    assert_eq!(pick(&plan, "slo_capacity limit_reached not_judged"), json!([4.0, false, ["tpot"]]));
    plan_csv(&project("rate,ttft_p50_ms\n4,100"), "").exits(2).says("cannot decide");
    plan_csv(&project("rate,mean_ttft_ms\n4,100"), "").exits(2).says("measures none");
}

#[test]
fn what_is_missing_or_failed_never_passes() {
    for last in ["A,5,,30,0", "A,5,0,0,0", "A,5,300,30,11%", "A,5,300,30,0.11"] {
        assert_eq!(capacity(&format!("{HEADER},error_rate\nA,4,300,30,1%\n{last}")), 4.0, "{last}");
    }
}

#[test]
fn a_pass_that_leaves_no_room_for_failures_is_doubted() {
    for (rank, failures, is_doubted) in [(90, "1%", true), (90, "0", false), (95, "1%", false)] {
        let sweep = format!("rate,ttft_p{rank}_ms,tpot_p99_ms,error_rate\n4,300,30,{failures}");
        let run = plan_csv(&project(&sweep), "").succeeds();
        assert_eq!(run.stderr.contains("line 2 pass only if"), is_doubted, "{sweep}");
    }
}

#[test]
fn a_summary_is_judged_by_field_threshold_and_target_alone() {
    let sandbox = project(SWEEP);
    let scoped = SLOS.replace("field: ttft", "field: ttft, good: status=\"success\"");
    sandbox.write("api.slo.yaml", spec(&format!("scope: env=\"prod\"{scoped}")));
    assert_eq!(plan_csv(&sandbox, "").succeeds().json()["slo_capacity"], 8.0);
}

#[test]
fn each_batch_size_that_was_set_is_its_own_sweep() {
    let set =
        format!("{HEADER},batch_size\nA,4,300,30,8\nA,6,500,30,8\nA,6,300,35,32\nA,9,300,50,32");
    let plan = plan_csv(&project(&set), "").succeeds().json();
    assert_eq!(configurations(&plan, "batch_size slo_capacity"), json!([[32.0, 6.0], [8.0, 4.0]]));
    assert_eq!(pick(&plan["feasible_region"][1], "batch_size min_replicas"), json!([8.0, 7]));
    let observed = format!("{HEADER},batch_size\nA,4,300,30,3.5\nA,6,500,30,7\nA,7,300,30,9");
    assert_eq!(capacity(&observed), 4.0);
}

#[test]
fn the_load_of_several_replicas_is_shared_between_them() {
    let sweep = format!(
        "{HEADER},replicas,throughput\nA,14,300,30,2,14\nA,16,500,30,2,15\nB,8,300,30,1,8\nB,9,500,30,1,9"
    );
    let plan = plan_csv(&project(&sweep), "").succeeds().json();
    assert_eq!(
        configurations(&plan, "config raw_capacity slo_capacity replicas"),
        json!([["B", 9.0, 8.0, 4], ["A", 7.5, 7.0, 5]])
    );
    let part = format!("{HEADER},replicas\nA,4,300,30,1.5");
    plan_csv(&project(&part), "").exits(2).says("sweep.csv:2: `replicas` cannot be 1.5");
}

#[test]
fn parallel_sizes_count_the_gpus_of_every_worker() {
    let sweep = format!("{HEADER},TP,pp\nA,8,300,30,2,1\nA,12,300,30,2,2\n2p1d,24,300,30,4,1");
    let plan = plan_csv(&project(&sweep), "").succeeds().json();
    assert_eq!(
        configurations(&plan, "config gpus_per_replica slo_capacity_per_gpu"),
        json!([["A", 2.0, 4.0], ["A", 4.0, 3.0], ["2p1d", 12.0, 2.0]])
    );
}

#[test]
fn failures_count_however_they_are_given() {
    for (name, few, many) in [
        ("error_pct", "0.5", "11"),
        ("failure_rate", "0.01", "0.11"),
        ("success_percent", "99", "89"),
    ] {
        let sweep = format!("{HEADER},{name}\nA,4,300,30,{few}\nA,5,300,30,{many}");
        assert_eq!(capacity(&sweep), 4.0, "{name}");
    }
    let no_total = format!("{HEADER},failed\nA,4,300,30,0\nA,5,300,30,900");
    plan_csv(&project(&no_total), "").exits(2).says("sweep.csv:3: requests failed");
}

#[test]
fn says_what_it_did_not_read_or_may_have_misread() {
    let sweep = "name,rate,GPU,ttft_p90_ms,itl_p99,mean_ttft_ms,errors\nA,4,8,300,1,200,0";
    plan_csv(&project(sweep), "").succeeds().says("not read: `name`, `GPU`, `errors`");
    plan_csv(&project("rate,ttft_p90,tpot_p90_ms\n7,260,39"), "")
        .exits(1)
        .says("read as seconds: `ttft_p90`");
    let clean = plan_csv(&project("rate,throughput,ttft_p90\n7,7,0.26\n8,8,0.5"), "").succeeds();
    assert!(!clean.stderr.contains("invalid-sweep"), "{}", clean.stderr);
}

#[test]
fn an_slo_without_figures_is_named_and_fails_a_strict_gate() {
    let sandbox = project("rate,ttft_p90_ms,zone\n8,100,a\n9,900,a");
    let strict = plan_csv(&sandbox, "--strict").exits(1).json();
    assert_eq!(pick(&strict, "passed feasible not_judged"), json!([false, true, ["tpot"]]));
    assert!(!sandbox.path("Plan.yaml").exists());

    let run = sandbox.run("plan --sweep sweep.csv --demand 8").succeeds();
    assert!(run.stdout.contains("NOT judged, for want of figures: tpot"));
    // The file outlives the terminal, so it has every warning, those from reading the sweep too.
    let plan = crate::support::parse_yaml(&sandbox.read("Plan.yaml"));
    let codes = plan["warnings"].as_array().unwrap().iter().map(|warning| &warning["code"]);
    assert_eq!(Vec::from_iter(codes), ["invalid-sweep", "incomplete-sweep"]);
    assert_eq!(run.stderr.matches("warning[").count(), 2);
}
