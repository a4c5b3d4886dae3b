//! The keys of `--format json`, from one project that gives every part of each result a value.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::Value;

use crate::flags::json_commands;
use crate::schemas::{assert_fits, result_kind};
use crate::support::{Engine, Prometheus, Run, Sandbox, repository, tool};
use crate::{Listing, first_release};

const HISTORY: &str = "--from 2025-11-01T00:00:00Z --to 2025-11-01T03:00:00Z";
const START: i64 = 1_761_955_200;

/// These hold users' names, or a piece of a spec.
const OPAQUE: [&str; 4] = ["labels", "spec_labels", "sli", "failures"];

fn list(place: &str, value: &Value, listing: &mut Listing) {
    for item in value.as_array().into_iter().flatten() {
        list(&format!("{place}[]"), item, listing);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        listing.add(place, [key]);
        if !OPAQUE.contains(&key.as_str()) {
            list(&format!("{place}.{key}"), inner, listing);
        }
    }
}

/// An outage in the second hour and a gap in the third, with figures that rules might have recorded.
fn serve(sandbox: &Sandbox) -> Prometheus {
    let mut samples = String::new();
    let mut add = |series: &str, value: &dyn Fn(i64) -> i64| {
        for minute in (0..=180).filter(|minute| !(130..160).contains(minute)) {
            writeln!(samples, "{series} {} {}", value(minute), START + minute * 60).unwrap();
        }
    };
    let requests = |status| format!(r#"requests_total{{env="prod",model="a",status="{status}"}}"#);
    add(&requests("success"), &|minute| minute * 600);
    add(&requests("error"), &|minute| (minute - 60).clamp(0, 30) * 600);
    let slo = r#"slo_service="api",slo_name="success""#;
    let counts = [("events:increase", 1000), ("bad_events:increase", 20), ("coverage:ratio", 1)];
    for (name, value) in counts.into_iter().chain([("events:rate5m", 9), ("bad_events:rate5m", 1)])
    {
        add(&format!(r#"slo:{name}{{{slo},model="a"}}"#), &|_| value);
    }
    add(&format!("slo:target:ratio{{{slo}}}"), &|_| 1);
    add(&format!(r#"slo:info{{{slo},version="1.0.0",fingerprint="0"}}"#), &|_| 1);
    Prometheus::load(Engine::Prometheus2, sandbox, &samples);
    Prometheus::start(Engine::Prometheus2, sandbox, "")
}

fn project() -> Sandbox {
    let sandbox = first_release();
    let run = |program: &str, line: &str| {
        let mut command = sandbox.command(tool(program));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        Run::of(command.args(line.split(' '))).succeeds();
    };
    run("git", "init -q -b main");
    run("git", "add .");
    run("git", "-c user.name=a -c user.email=a@example.com commit -qm first");
    run("ssh-keygen", "-q -t ed25519 -N  -f key");
    run("ssh-keygen", "-q -t ed25519 -N  -f other");
    let changed = sandbox.read("api.slo.yaml").replace("99.5%", "99.4%\n    window: 1d");
    sandbox.write("api.slo.yaml", changed.replace("budget:", "budget:\n      min_coverage: 1%"));
    sandbox.write("incidents.csv", "start,end\n2025-11-01T01:00:00Z,2025-11-01T01:30:00Z\n");
    sandbox.write("sweep.csv", "config,rate,latency_p99_ms\nA,8,400\nA,9,900\n");
    let rows = "1,1.2,0.1,success,a,/,prod\n2,2.9,0.1,error,a,/,prod\n";
    sandbox.write("log.csv", format!("ts_start,ts_end,queue_time,status,model,route,env\n{rows}"));
    sandbox
        .write("old.yaml", std::fs::read(repository("tests/interop/fixtures/sloth.yaml")).unwrap());
    sandbox.write("twice/twice.yaml", "service: a\nservice: b\n");
    sandbox
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn every_result_fits_its_schema_and_loses_no_key() {
    let sandbox = project();
    let prometheus = serve(&sandbox);
    let server = format!("--prometheus {}", prometheus.url);
    let evidence = format!("{server} {HISTORY} --incidents incidents.csv --base main");
    let (mut listing, mut seen) = (Listing::default(), BTreeSet::new());
    for (command, arguments) in [
        ("validate", "twice/twice.yaml"),
        ("validate", ""),
        ("build", "twice/twice.yaml"),
        ("diff", &evidence),
        ("bump", ""),
        ("build", ""),
        ("fingerprint", ""),
        ("explain", "unknown-key"),
        ("presets", "tgi"),
        ("export", ""),
        ("status", &format!("{server} --at 2025-11-01T02:00:00Z")),
        ("status", &format!("{server} --at 2025-11-01T03:00:00Z --month 2025-11")),
        ("backtest", &evidence),
        ("backfill", &format!("{server} {HISTORY} --out history.om")),
        ("simulate", "--rate 10 --failing 100% --duration 1d"),
        ("report", "--requests log.csv --by model --gpus 1 --out report"),
        ("compare", "report report"),
        ("plan", "--sweep sweep.csv --demand 20"),
        ("audit", "--key key"),
        ("audit verify", "--signer key.pub"),
        ("audit verify", "--signer other.pub"),
        ("import", "old.yaml --out imported"),
        ("init", "new"),
    ] {
        let run = sandbox.run(&format!("{command} {arguments} --format json"));
        let result = run.json();
        assert!(run.code < 2, "{command}: {run:?}");
        if let Some(passed) = result.get("passed") {
            assert_eq!(*passed, run.code == 0, "{command}");
        }
        assert_fits(&result_kind(command), &result);
        list(command, &result, &mut listing);
        seen.insert(command);
        if command == "audit" {
            assert_fits("audit-manifest", &result["manifest"]);
        }
    }
    assert_eq!(seen, json_commands(), "this test must run every command that prints JSON");
    listing.assert_keeps("results.txt");
}

#[test]
fn a_command_that_cannot_read_its_input_still_fits_its_schema() {
    for command in ["validate", "build"] {
        let result = Sandbox::default()
            .run(&format!("{command} gone.slo.yaml --format json"))
            .exits(2)
            .json();
        assert!(result["diagnostics"][0]["line"].is_null());
        assert_fits(&result_kind(command), &result);
    }
}
