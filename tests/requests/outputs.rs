//! The files that `--out` and `--html` write.

use super::*;

#[test]
fn each_report_is_fingerprinted_and_fits_its_schema() {
    let sandbox = Sandbox::with_spec(
        std::fs::read(support::repository("examples/chat-api.slo.yaml")).unwrap(),
    );
    let header = "ts_start,ts_end,ttft,output_tokens,status,class,tier,model,gpu_time,queue_time";
    let rows = [
        (50, "0,1.5,0.2,50,success,interactive,paid,<script>,1,0.1"),
        (1, "70,71,,0,error,interactive,paid,b,,"),
    ];
    let flags = "--out out --html --by model";
    report(&sandbox, repeated(header, &rows), flags).exits(1);
    let fingerprint = sandbox.run("fingerprint").stdout;
    for (file, format) in
        [("SLIReport", "sli-report"), ("ScoreReport", "score-report"), ("SLOReport", "slo-report")]
    {
        let schema = sandbox.run(&format!("schema {format}")).succeeds();
        support::assert_committed(&format!("schemas/{format}.schema.json"), &schema.stdout);
        let validator = jsonschema::validator_for(&schema.json()).unwrap();
        let mut written: Value =
            serde_json::from_str(&sandbox.read(&format!("out/{file}.json"))).unwrap();
        validator.validate(&written).unwrap();
        assert_eq!(written["fingerprint"], fingerprint.trim());
        written["fingerprint"] = "short".into();
        assert!(!validator.is_valid(&written));
    }
    let page = sandbox.read("out/report.html");
    assert!(page.contains("<svg") && page.contains("&lt;script&gt;") && !page.contains("<script>"));

    let first = sandbox.files("out");
    report(&sandbox, repeated(header, &rows), flags);
    assert_eq!(first, sandbox.files("out"));
}

#[test]
fn a_bad_log_writes_nothing_and_html_spares_the_spec() {
    let sandbox = project(SUCCESS);
    report(&sandbox, "status,x\nsuccess\n", "--out out").exits(2);
    assert!(!sandbox.path("out").exists());
    report(&sandbox, "status\nsuccess\n", "--html api.slo.yaml").exits(2).says("would overwrite");
    sandbox.run("validate").succeeds();
}

#[test]
fn the_text_names_the_reasons_and_the_gate() {
    let sandbox = project(SUCCESS);
    sandbox.write("log", "ts_start,status\n0,success\n4,timeout\n");
    sandbox
        .run("report --requests log")
        .exits(1)
        .says("1 failed (1 status=\"timeout\")")
        .says("Throughput 0.5 requests/s, goodput 0.25.")
        .says("Gate: FAILED: success misses its target.");
}

#[test]
fn a_window_alone_keeps_its_length() {
    let sandbox = project(SUCCESS);
    for (window, seconds, step) in [("10s", 10.0, 10.0), ("90s", 90.0, 90.0), ("5m", 300.0, 60.0)] {
        let log = "ts_start,status\n0,success\n15,success\n";
        let found = report(&sandbox, log, &format!("--window {window}")).succeeds().json();
        assert_eq!(found["window_seconds"], seconds);
        assert_eq!(found["step_seconds"], step);
    }
}

#[test]
fn a_flag_without_effect_is_named() {
    let log = "latency,status\n1,success\n";
    let sandbox = project(SUCCESS);
    report(&sandbox, log, "--gpus 8 --measure accuracy=0.9")
        .succeeds()
        .says("`--gpus` changes nothing")
        .says("`--measure accuracy` changes nothing");
    report(&sandbox, log, "--duration 0s").exits(2).says("must be longer than 0");
    sandbox.run("report --requests log").says(": 1 request\n");

    let score = "score:\n  terms: {calibration: {weight: 1}}\n  cost: {currency: USD, prices: {gpu_hour: 2}}\n";
    let flags = "--gpus 8 --duration 1s --measure ece=0.1 --measure cost=1 --measure gpu_hour=1";
    let run = report(&project(&[SUCCESS, score].concat()), log, flags).succeeds();
    assert!(!run.stderr.contains("changes nothing"), "{}", run.stderr);
}
