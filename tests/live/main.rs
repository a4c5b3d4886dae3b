//! The FlexInfer example's rules, unchanged, on a Prometheus that scrapes a live endpoint. The
//! rules keep their real intervals, so this takes about four minutes, nearly all of it waiting.

#[path = "../support/mod.rs"]
pub mod support;

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use support::server::wait_for;
use support::{Engine, Prometheus, Sandbox, repository};

fn metrics(succeeded: u64, failed: u64) -> String {
    let mut text = format!(
        "flexinfer_proxy_requests_total{{model=\"m\",status=\"success\"}} {succeeded}\n\
         flexinfer_proxy_requests_total{{model=\"m\",status=\"error\"}} {failed}\n\
         flexinfer_proxy_queue_rejected_total{{model=\"m\"}} 0\n\
         model_min_replicas{{model=\"m\"}} 0\n\
         model_evaluations_total{{result=\"pass\"}} {succeeded}\n"
    );
    for (name, labels, le) in
        [("request", "model=\"m\"", 5), ("activation", "model=\"m\",result=\"success\"", 120)]
    {
        let name = format!("flexinfer_proxy_{name}_duration_seconds");
        writeln!(
            text,
            "# TYPE {name} histogram\n{name}_bucket{{{labels},le=\"{le}\"}} {succeeded}"
        )
        .unwrap();
        writeln!(text, "{name}_bucket{{{labels},le=\"+Inf\"}} {succeeded}\n{name}_sum{{{labels}}} 1\n{name}_count{{{labels}}} {succeeded}").unwrap();
    }
    text
}

/// Serves a hundred more requests at each scrape, and returns its address.
fn start_endpoint(is_failing: Arc<AtomicBool>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        let mut counts = [0, 0];
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            counts[usize::from(is_failing.load(Ordering::Relaxed))] += 100;
            let body = metrics(counts[0], counts[1]);
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                body.len()
            );
        }
    });
    address
}

fn pages(server: &Prometheus) -> Vec<Value> {
    let alerts = server.api("alerts", &[])["alerts"].as_array().unwrap().clone();
    alerts
        .into_iter()
        .filter(|alert| alert["state"] == "firing" && alert["labels"]["severity"] == "page")
        .collect()
}

fn failing_pages_on(engine: Engine) {
    let sandbox =
        Sandbox::with_spec(std::fs::read(repository("examples/flexinfer.slo.yaml")).unwrap());
    sandbox.slocc(&["build"]).succeeds();
    let is_failing = Arc::new(AtomicBool::new(false));
    let endpoint = start_endpoint(is_failing.clone());
    let scrape = format!(
        "{{job_name: proxy, scrape_interval: 2s, static_configs: [{{targets: ['{endpoint}']}}]}}"
    );
    let server = Prometheus::start(
        engine,
        &sandbox,
        &format!("rule_files: [generated/rules/*.yaml]\nscrape_configs: [{scrape}]\n"),
    );

    wait_for("all four measured SLOs to report", || {
        Some(()).filter(|()| server.query("slo:burn_rate:5m == 0", None).len() == 4)
    });
    assert_eq!(pages(&server), [(); 0].map(|()| Value::Null));

    is_failing.store(true, Ordering::Relaxed);
    let fired = wait_for("the page", || Some(pages(&server)).filter(|pages| !pages.is_empty()));
    let [page] = &fired[..] else { panic!("{fired:?}") };
    assert_eq!(
        (&page["labels"]["slo_name"], &page["labels"]["model"]),
        (&"request-success".into(), &"m".into())
    );
    assert!(
        page["annotations"]["summary"]
            .as_str()
            .unwrap()
            .starts_with("flexinfer request-success (model m) is burning")
    );
    assert!(!page["annotations"].to_string().contains("error expanding"));

    let rules = wait_for("every rule to be evaluated", || {
        let groups = server.api("rules", &[]);
        let rules: Vec<Value> = groups["groups"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|group| group["rules"].as_array().unwrap().clone())
            .collect();
        Some(rules).filter(|rules| rules.iter().all(|rule| rule["health"] != "unknown"))
    });
    assert!(rules.len() > 80);
    rules.iter().for_each(|rule| assert_eq!(rule["health"], "ok", "{rule}"));
}

#[test]
fn on_prometheus_2() {
    failing_pages_on(Engine::Prometheus2);
}

#[test]
fn on_prometheus_3() {
    failing_pages_on(Engine::Prometheus3);
}
