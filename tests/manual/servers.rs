//! What stands in for the servers that the manual names. All listen on loopback.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::{Engine, Prometheus, Sandbox};

const HOUR: i64 = 60;
const DAY: i64 = 24 * HOUR;
/// 2025-11-01, in minutes of Unix time like all times here.
const NOVEMBER: i64 = 1_761_955_200 / 60;

pub struct Servers {
    pub prometheus: Prometheus,
    /// The URL of a service that has `/metrics` and nothing else.
    pub service: String,
    _data: Sandbox,
}

impl Servers {
    pub fn start() -> Self {
        let now = jiff::Timestamp::now().as_second() / 60;
        let data = Sandbox::default();
        Prometheus::load(Engine::Prometheus2, &data, &november());
        // The samples run on into the future, for as long as the test may take.
        let recent = traffic(now - DAY, now + HOUR, |_| 3) + &recorded(now - HOUR, now + HOUR);
        Prometheus::load(Engine::Prometheus2, &data, &recent);
        let prometheus = Prometheus::start(Engine::Prometheus2, &data, "");
        Self { prometheus, service: serve_scrape(), _data: data }
    }
}

/// A week with the two incidents of docs/backtest.md, and a blip that was none.
fn november() -> String {
    let outages =
        [(2 * DAY + 2 * HOUR, 40, 1200), (4 * DAY + 14 * HOUR, 25, 900), (6 * DAY, 10, 720)];
    traffic(NOVEMBER, NOVEMBER + 7 * DAY, |minute| {
        let is_on =
            |(start, length, _): &&_| (*start..start + length).contains(&(minute - NOVEMBER));
        outages.iter().find(is_on).map_or(0, |(_, _, failed)| *failed)
    })
}

/// The raw metrics of api.slo.yaml at 6,000 requests a minute, of which 12 successes are slow.
fn traffic(from: i64, to: i64, failed: impl Fn(i64) -> i64) -> String {
    let (histogram, ok) = ("http_request_duration_seconds", r#"job="api",code="200""#);
    let series = [
        (format!("http_requests_total{{{ok}}}"), 6000, -1),
        (r#"http_requests_total{job="api",code="500"}"#.into(), 0, 1),
        (format!("{histogram}_bucket{{{ok},le=\"0.5\"}}"), 5988, -1),
        (format!("{histogram}_bucket{{{ok},le=\"+Inf\"}}"), 6000, -1),
        (format!("{histogram}_count{{{ok}}}"), 6000, -1),
    ];
    let mut text = String::new();
    for (name, base, sign) in series {
        let mut total = 1000;
        for minute in from..=to {
            writeln!(text, "{name} {total} {}", minute * 60).unwrap();
            total += base + sign * failed(minute);
        }
    }
    text
}

/// What its rules would hold with one budget overspent and the other low.
fn recorded(from: i64, to: i64) -> String {
    let mut text = String::new();
    for (slo, bad, bad_rate) in [("availability", 1_100.0, 0.05), ("latency", 8_000.0, 2.0)] {
        for (metric, value) in [
            ("events:increase", 1e6),
            ("bad_events:increase", bad),
            ("coverage:ratio", 1.0),
            ("events:rate5m", 100.0),
            ("bad_events:rate5m", bad_rate),
        ] {
            for time in (from..=to).map(|minute| minute * 60) {
                let labels = format!(r#"slo_service="api",slo_name="{slo}""#);
                writeln!(text, "slo:{metric}{{{labels}}} {value} {time}").unwrap();
            }
        }
    }
    text
}

fn serve_scrape() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || {
                let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let (status, body) = match lines.next() {
                    Some(line) if line.starts_with("GET /metrics ") => {
                        ("200 OK", include_str!("scrape.txt"))
                    }
                    _ => ("404 Not Found", ""),
                };
                let head = format!("Connection: close\r\nContent-Length: {}", body.len());
                let _ = write!(&stream, "HTTP/1.1 {status}\r\n{head}\r\n\r\n{body}");
                // Closing with the request unread would reset the connection.
                lines.for_each(drop);
            });
        }
    });
    url
}
