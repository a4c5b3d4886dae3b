//! `validate --prometheus`, on real servers.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::scrapes::{SCRAPE, cases};
use crate::support::server::{Process, free_port, http, wait_for};
use crate::support::{Engine, Prometheus, Sandbox};
use crate::{assert_findings, findings, one_slo};

/// Serves `SCRAPE` on loopback until the test ends.
fn exporter() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = write!(
                stream,
                "HTTP/1.0 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\n\r\n{SCRAPE}"
            );
        }
    });
    address
}

fn ask(url: &str, keys: &str) -> Vec<String> {
    findings(&Sandbox::with_spec(one_slo(keys)), &["--prometheus", url])
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_server_gives_the_same_findings_as_the_scrape() {
    for engine in Engine::BOTH {
        let sandbox = Sandbox::default();
        let job = format!(
            "{{job_name: api, scrape_interval: 2s, static_configs: [{{targets: ['{}']}}]}}",
            exporter()
        );
        let server = Prometheus::start(engine, &sandbox, &format!("scrape_configs: [{job}]"));
        wait_for("two scrapes", || {
            server.query("count_over_time(shed_total[1h]) >= 2", None).pop()
        });
        // Nothing moves in this scrape, which matters only to an SLO that alerts.
        for (keys, expected) in cases() {
            assert_findings(
                &ask(&server.url, &format!("target: 99%\nalerts: off\n{keys}")),
                &expected,
                &keys,
            );
        }
        let elsewhere = "target: 99%\nalerts: off\nscope: namespace=\"b\"\nsli: {events: {metric: shed_total, bad: reason=\"full\"}}";
        assert_findings(&ask(&server.url, elsewhere), &["error missing-label…`namespace`"], "");
    }
}

/// The last 90 minutes: `busy` has 600 events an hour, `quiet` 6, and `rare` is scraped every 5m.
fn history() -> String {
    let now = jiff::Timestamp::now().as_second();
    let mut samples = String::new();
    for minute in 0..=90 {
        let time = now - (90 - minute) * 60;
        let mut add = |labels: &str, value: i64| {
            writeln!(samples, "r_total{{s=\"ok\",{labels}}} {} {time}", 1000 + value).unwrap()
        };
        add(r#"job="api",model="busy""#, minute * 10);
        add(r#"job="api",model="quiet""#, minute / 10);
        if minute % 5 == 0 {
            add(r#"job="rare""#, minute * 10);
        }
        if minute > 85 {
            (0..10_001).for_each(|user| {
                add(&format!(r#"job="wide",team="{}",user="{user}""#, user % 501), minute)
            });
        }
    }
    samples
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn traffic_series_scrape_interval_and_retention() {
    for engine in Engine::BOTH {
        let sandbox = Sandbox::default();
        Prometheus::load(engine, &sandbox, &history());
        sandbox.write("prometheus.yml", "");
        // Unlike the other tests' servers, this one has the default retention.
        let address = format!("127.0.0.1:{}", free_port());
        let mut command = sandbox.command(engine.program("prometheus"));
        command.args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]);
        let _process = Process::start(
            command.arg(format!("--web.listen-address={address}")),
            File::create(sandbox.path("log")).unwrap(),
        );
        let url = format!("http://{address}");
        wait_for("Prometheus", || {
            http().get(format!("{url}/-/ready")).call().ok().filter(|answer| answer.status() == 200)
        });

        let sli = "sli: {events: {metric: r_total, good: s=\"ok\"}}";
        for (keys, expected) in [
            ("window: 14d\nscope: job=\"api\"", &[][..]),
            (
                "window: 14d\nscope: job=\"api\"\nby: [model]",
                &["warning low-traffic…model=\"quiet\"…149 events an hour"],
            ),
            (
                "window: 14d\nscope: job=\"rare\"\nalerts: off",
                &["warning slow-scrape…`rare` is 5m"],
            ),
            (
                "window: 14d\nscope: job=\"wide\"\nalerts: off\nby: [team]",
                &["warning many-series…501 groups", "warning many-series…10,001 series"],
            ),
            ("scope: job=\"api\"", &["warning short-retention…15d…30d"]),
        ] {
            assert_findings(&ask(&url, &format!("target: 99.9%\n{keys}\n{sli}")), expected, keys);
        }
        let shown =
            Sandbox::with_spec(one_slo(&format!("target: 99%\nscope: model=\"busy\"\n{sli}")))
                .slocc(&["validate", "--prometheus", &url]);
        let row: Vec<&str> = shown
            .stderr
            .lines()
            .find(|line| line.starts_with("api/a"))
            .unwrap()
            .split_whitespace()
            .collect();
        assert_eq!([row[1], row[2], row[4]], ["1", "1", "1m"]);
        assert!((540.0..=600.0).contains(&row[3].parse::<f64>().unwrap()), "{row:?}");
    }
}

#[test]
fn a_server_that_cannot_be_reached_is_not_a_pass() {
    let closing = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", closing.local_addr().unwrap());
    std::thread::spawn(move || closing.incoming().for_each(drop));
    Sandbox::with_spec(one_slo("target: 99%\nsli: {preset: vllm/success}"))
        .slocc(&["validate", "--prometheus", &url])
        .exits(2);
}
