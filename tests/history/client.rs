//! What the client sends, and that no failure becomes a result.

use serde_json::json;

use crate::mock::{Mock, answer};
use crate::support::server::free_port;
use crate::support::{Run, Sandbox, spec};
use crate::{AVAILABILITY, DAY, HOUR, assert_near, over, time};

const SECRET: &str = "s3cr3t-value";

pub fn sandbox() -> Sandbox {
    Sandbox::with_spec(spec(&format!("window: 1h{AVAILABILITY}")))
}

pub fn backtest(url: &str, more: &[&str]) -> Run {
    over(&sandbox(), "backtest", url, HOUR, &[&["--format", "json"], more].concat())
}

/// Every command exits 2 with these words, and leaves no result.
#[track_caller]
fn assert_refused(url: &str, more: &[&str], words: &str) {
    let sandbox = sandbox();
    for command in [["backtest", "--html"], ["status", "--html"], ["backfill", "--out"]] {
        let run = sandbox.slocc(&[&command[..], &["result", "--prometheus", url], more].concat());
        assert_eq!(run.exits(2).says(words).stdout, "");
        assert!(!sandbox.path("result").exists());
    }
}

#[test]
fn there_is_no_default_server() {
    for command in ["backtest", "status", "backfill"] {
        sandbox().slocc(&[command]).exits(2).says("--prometheus URL");
    }
    for url in ["", "127.0.0.1:9", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://"] {
        backtest(url, &[]).exits(2).says("not an http or https URL");
    }
}

#[test]
fn a_refused_connection_and_a_slow_server_are_failures() {
    let closed = format!("http://127.0.0.1:{}", free_port());
    assert_refused(&closed, &[], "cannot be reached");
    assert!(!backtest(&closed, &[]).stderr.contains("--cert-file"));
    assert_refused(&Mock::start(|_| String::new()).url, &["--timeout", "200ms"], "timed out");
}

#[test]
fn a_failed_or_partial_answer_is_no_result() {
    let empty = r#""status": "success", "data": {"resultType": "matrix", "result": []}"#;
    let whole = answer("200 OK", &format!("{{{empty}}}"));
    for (text, words) in [
        (answer("401 Unauthorized", "no org id"), "SLOCC_PROMETHEUS_TOKEN"),
        (answer("404 Not Found", ""), "/prometheus"),
        (answer("302 Found\r\nLocation: /login", ""), "redirect"),
        (answer("502 Bad Gateway", "<html>nginx</html>"), "502 Bad Gateway"),
        (answer("200 OK", "<!doctype html><title>Sign in</title>"), "HTML page"),
        (answer("200 OK", r#"{"status": "success", "data": {"resu"#), "cut off"),
        (whole[..whole.len() - 9].to_owned(), "cut off"),
        (answer("200 OK", r#"{"status": "success"}"#), "without `data`"),
        (answer("200 OK", r#"{"status": "success", "data": {}}"#), "Prometheus's JSON"),
        (answer("200 OK", r#"{"status": "error", "error": "boom"}"#), "boom"),
        (
            answer(
                "422 Unprocessable Entity",
                r#"{"status": "error", "errorType": "422", "error": "many-to-many"}"#,
            ),
            "many-to-many",
        ),
        (answer("200 OK", &format!(r#"{{{empty}, "isPartial": true}}"#)), "partial"),
    ] {
        assert_refused(&Mock::start(move |_| text.clone()).url, &[], words);
    }
    for warning in [
        "receive series: rpc error",
        "unexpected EOF",
        "context canceled",
        "read tcp: connection reset by peer",
        "3 series dropped",
        "the moon is full",
        "PromQL warning: a notice that no release has",
        "2 more warning annotations omitted",
        "remote query warning (query-2:10901): EOF",
    ] {
        let warnings = json!(["PromQL info: metric might not be a counter", warning]);
        let text = answer("200 OK", &format!(r#"{{{empty}, "warnings": {warnings}}}"#));
        assert_refused(
            &Mock::start(move |_| text.clone()).url,
            &[],
            &format!("partial answer: {warning}"),
        );
    }
}

#[test]
fn a_late_failure_discards_the_earlier_answers() {
    let mock = Mock::start(|request| match request.number {
        ..8 => request.healthy(),
        _ => answer("500 Internal Server Error", ""),
    });
    for command in ["backtest", "backfill"] {
        assert_eq!(over(&sandbox(), command, &mock.url, 30 * DAY, &[]).exits(2).stdout, "");
    }
}

#[test]
fn a_busy_server_is_asked_again_but_not_for_ever() {
    let mock = Mock::start(|request| match request.number {
        0 => answer("429 Too Many Requests\r\nRetry-After: 0", ""),
        1 => answer("503 Service Unavailable", ""),
        _ => request.healthy(),
    });
    assert_eq!(backtest(&mock.url, &[]).succeeds().json()["slos"][0]["events"], 36_000);
    let mock = Mock::start(|_| answer("429 Too Many Requests\r\nRetry-After: 0", ""));
    backtest(&mock.url, &[]).exits(2).says("429");
    assert_eq!(mock.requests().len(), 4);
}

#[test]
fn warnings_are_shown_once_and_nan_is_no_data() {
    let mock = Mock::start(|request| {
        let mut body = request.traffic(|minute| match minute {
            ..=20 => f64::NAN,
            21..=30 => f64::INFINITY,
            _ => 1.0,
        });
        body["warnings"] = json!([
            "PromQL info: metric might not be a counter",
            "remote query warning (query-2:10901): PromQL warning: quantile value should be between 0 and 1"
        ]);
        answer("200 OK", &body.to_string())
    });
    let run = backtest(&mock.url, &[]).succeeds();
    assert_eq!(run.stderr.matches("might not be a counter").count(), 1);
    let entry = &run.json()["slos"][0];
    assert_near(&entry["compliance"], 0.9, 1e-9);
    assert_near(&entry["coverage"], 0.5, 1e-9);

    let mock = Mock::start(|request| answer("200 OK", &request.traffic(|_| f64::NAN).to_string()));
    assert!(
        backtest(&mock.url, &[]).exits(1).says("has no data").json()["slos"][0]["compliance"]
            .is_null()
    );
}

#[test]
fn the_prefix_tenant_and_headers_are_sent() {
    let mock = Mock::start(|request| request.healthy());
    for suffix in ["/select/0/prometheus", "/select/0/prometheus/", "/select/0/prometheus/api/v1"] {
        backtest(&format!("{}{suffix}", mock.url), &["--tenant", "a|b", "--header", "X-Team: ml"])
            .succeeds();
    }
    for request in mock.requests() {
        assert_eq!(request.path, "/select/0/prometheus/api/v1/query_range");
        assert_eq!([&request.headers["x-scope-orgid"], &request.headers["x-team"]], ["a|b", "ml"]);
        assert_eq!(request.form["partial_response"], "false");
    }
}

#[test]
fn credentials_are_sent_and_never_shown() {
    let mock = Mock::start(|request| {
        answer(
            "401 Unauthorized",
            &format!("{} ({SECRET}) is wrong", request.headers["authorization"]),
        )
    });
    let sandbox = sandbox();
    sandbox.write("token", format!("\u{feff}{SECRET}\r\n"));
    sandbox.write("basic", format!("ann:{SECRET}\n"));
    let (bearer, basic) = (format!("Bearer {SECRET}"), "Basic YW5uOnMzY3IzdC12YWx1ZQ==");
    let with_user = mock.url.replace("//", &format!("//ann:{SECRET}@"));
    let header = format!("Authorization: {bearer}");
    let check = |url: &str, flags: &[&str], variables: &[(&str, &str)], sent: &str| {
        let mut command = sandbox.slocc_command();
        command.args(["status", "--prometheus", url]).args(flags);
        command.envs(
            variables.iter().map(|(name, value)| (format!("SLOCC_PROMETHEUS_{name}"), value)),
        );
        let run = Run::of(&mut command).exits(2).says("401");
        assert_eq!(mock.requests().last().unwrap().headers["authorization"], sent);
        assert!(!run.stderr.contains("s3cr3t") && !run.stderr.contains("YW5u"), "{run:?}");
    };
    check(&mock.url, &["--token-file", "token"], &[("TOKEN", "overridden")], &bearer);
    check(&mock.url, &["--basic-auth-file", "basic"], &[], basic);
    check(&mock.url, &[], &[("TOKEN", SECRET)], &bearer);
    check(&with_user, &[], &[], basic);
    check(&mock.url, &["--header", &header], &[], &bearer);
    check(&mock.url, &[], &[("USER", "ann"), ("PASSWORD", SECRET)], basic);
}

#[test]
fn a_period_is_checked_before_anything_is_asked() {
    let mock = Mock::start(|request| request.healthy());
    let run =
        |more: &[&str]| sandbox().slocc(&[&["backtest", "--prometheus", &mock.url], more].concat());
    run(&["--from", &time(10), "--to", &time(0)]).exits(2).says("is empty");
    run(&["--since", "9y"]).exits(2).says("longer than");
    run(&["--since", "1M"]).exits(2).says("months differ");
    run(&["--from", "2025-11-01T00:00:00"]).exits(2).says("no time zone");
    run(&["--slo", "availabilty"]).exits(2).says("did you mean `availability`");
    assert!(mock.requests().is_empty());
    assert_eq!(
        run(&["--since", "30m", "--format", "json"]).succeeds().json()["slos"][0]["events"],
        18_000
    );
}

#[test]
fn a_backfill_keeps_out_of_the_newest_three_hours_unless_told() {
    let mock = Mock::start(|request| request.healthy());
    let run = |more: &[&str]| {
        let run = sandbox()
            .slocc(&[&["backfill", "--prometheus", &mock.url, "--since", "4h"], more].concat());
        let last = run.stdout.lines().rfind(|line| line.starts_with("slo:events:rate5m{")).unwrap();
        let age = jiff::Timestamp::now().as_second()
            - last.rsplit(' ').next().unwrap().parse::<i64>().unwrap();
        (age / 3600, run.succeeds().stderr.contains("recent-backfill"))
    };
    assert_eq!(run(&[]), (3, false));
    assert_eq!(run(&["--to", "now"]), (0, true));
}

#[test]
fn a_backfill_replaces_only_an_earlier_history() {
    let (mock, sandbox) = (Mock::start(|request| request.healthy()), sandbox());
    let write = |file| over(&sandbox, "backfill", &mock.url, HOUR, &["--out", file]);
    let spec = sandbox.read("api.slo.yaml");
    write("api.slo.yaml").exits(2).says("was not written by `slocc backfill`");
    assert_eq!(sandbox.read("api.slo.yaml"), spec);
    write("history.om").succeeds();
    write("history.om").succeeds();
}
