//! `slocc init --prometheus`.

use std::fmt::Write;

use serde_json::json;

use crate::support::{Engine, Sandbox, entry, parse_yaml};
use crate::{assert_near, serve};

/// Three hours up to now of two jobs that share their metrics. Of `checkout`'s 1,000 requests a
/// minute 3 fail, and the rest take up to 100 ms (900), 250 ms (95) or a second (2).
fn history() -> String {
    let now = jiff::Timestamp::now().as_second() / 60 * 60;
    let mut text = String::new();
    for (job, good, bad) in
        [("shop/checkout", [900, 995, 997, 997], 3), ("search", [0, 0, 10, 500], 500)]
    {
        for (code, within) in [(200, good), (500, [bad; 4])] {
            let mut add = |name: &str, more: &str, step: i64| {
                for minute in 0..=180 {
                    let (value, time) = (step * (1000 + minute), now - (180 - minute) * 60);
                    writeln!(text, "{name}{{job=\"{job}\",code=\"{code}\"{more}}} {value} {time}")
                        .unwrap();
                }
            };
            add("http_requests_total", "", within[3]);
            add("http_request_duration_seconds_count", "", within[3]);
            for (le, step) in ["0.1", "0.25", "1.0", "+Inf"].into_iter().zip(within) {
                add("http_request_duration_seconds_bucket", &format!(",le=\"{le}\""), step);
            }
        }
    }
    text
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn it_scopes_the_spec_and_proposes_what_history_would_have_met() {
    let sandbox = Sandbox::default();
    let server = serve(Engine::Prometheus3, &sandbox, &history());
    let init = |words: &str| sandbox.run(&format!("init {words} --prometheus {}", server.url));

    let result = init("checkout --since 2h --format json").succeeds().json();
    let spec = parse_yaml(&sandbox.read("checkout.slo.yaml"));
    assert_eq!([&spec["scope"], &result["scope"]], [r#"job="shop/checkout""#; 2]);
    let (slos, latency) = (&spec["slos"], &spec["slos"][1]["sli"]["latency"]);
    assert_eq!(
        json!([slos[0]["target"], slos[1]["target"], latency["threshold"]]),
        json!(["99.5%", "99%", "250ms"])
    );
    assert_near(&entry(&result, "availability")["compliance"], 0.997, 1e-9);
    assert_near(&entry(&result, "latency")["compliance"], 0.995, 1e-9);
    assert!(
        sandbox
            .read("checkout.slo.yaml")
            .contains("# In 2h of history, 99.700% of 120,000 events were good.")
    );
    assert_eq!(sandbox.run("build").succeeds().stderr, "");

    // Half of these requests fail, which no usual target allows.
    init("--match job=\"search\"").succeeds().says("Wrote search.slo.yaml").says("50.000% of");
    init("chekout").exits(2).says(r#"`job="shop/checkout"`"#);
    init("api --match job=\"api\"").exits(2).says("no recent series");
    assert!(!sandbox.path("api.slo.yaml").exists());
}

#[test]
fn without_a_server_an_open_scope_is_said_to_be() {
    let sandbox = Sandbox::default();
    sandbox.run("init a").succeeds().says("The spec's scope is open");
    sandbox.run("init b --preset vllm --format json").succeeds().says("The spec's scope is open");
    assert_eq!(sandbox.run("init c --match job=\"c\"").succeeds().stderr, "");
    assert_eq!(parse_yaml(&sandbox.read("c.slo.yaml"))["scope"], r#"job="c""#);
}
