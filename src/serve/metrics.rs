//! Says how the server itself is doing, at `/-/ready` and `/metrics`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::State;
use axum::response::IntoResponse;
use http::{StatusCode, header};

use super::App;
use super::feed::Feed;

/// How many answers had each status code.
#[derive(Default)]
pub struct Answered(Mutex<BTreeMap<u16, u64>>);

impl Answered {
    pub fn count(&self, status: StatusCode) {
        *self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(status.as_u16())
            .or_default() += 1;
    }
}

/// It stays ready while the store is down, so that people can still read why there are no new figures.
pub(super) async fn ready(State(app): State<Arc<App>>) -> (StatusCode, &'static str) {
    let board = app.board.reading();
    let has_gaps = board.value.is_some_and(|(board, _)| board.gap_searches > 0);
    // A search for gaps that drags on is no reason to keep the figures from anyone.
    match has_gaps || board.attempts[1] > 0 || board.attempts[0] > 1 {
        true => (StatusCode::OK, "slocc is ready.\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "slocc is still asking the store.\n"),
    }
}

/// A feed's name, and its value for each of [`OF_FEEDS`].
fn of_feed<T>(feed: &Feed<T>) -> (&'static str, [f64; 4]) {
    let reading = feed.reading();
    let time = reading.value.map_or(0, |(_, time)| time);
    let [read, failed] = reading.attempts.map(|count| count as f64);
    (feed.name, [read + failed, failed, time as f64, reading.took.as_secs_f64()])
}

const OF_FEEDS: [(&str, &str); 4] = [
    ("refreshes_total", "Attempts to read from the store."),
    ("refresh_failures_total", "Attempts to read from the store that failed."),
    ("refresh_success_timestamp_seconds", "When the last successful attempt began, or 0."),
    ("refresh_duration_seconds", "How long the last attempt took."),
];

pub(super) async fn all(State(app): State<Arc<App>>) -> impl IntoResponse {
    let mut text = String::new();
    let mut family = |name: &str, help: &str, samples: Vec<(String, f64)>| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        // Writing to a `String` cannot fail.
        let _ = writeln!(text, "# HELP slocc_{name} {help}\n# TYPE slocc_{name} {kind}");
        for (labels, value) in samples {
            let _ = writeln!(text, "slocc_{name}{labels} {value}");
        }
    };
    let (specs, only) = (app.specs(), |value: usize| vec![(String::new(), value as f64)]);
    let (version, commit) = (env!("CARGO_PKG_VERSION"), env!("BUILT_COMMIT"));
    let build = format!("{{version=\"{version}\",commit=\"{commit}\"}}");
    family("build_info", "The version and commit of slocc.", vec![(build, 1.0)]);
    family("services", "Services that are loaded.", only(specs.project.specs.len()));
    family("broken_specs", "Specs that have an error.", only(specs.broken.len()));
    let feeds = [of_feed(&app.board), of_feed(&app.trends), of_feed(&app.gaps)];
    for (index, (name, help)) in OF_FEEDS.into_iter().enumerate() {
        let sample =
            |(feed, values): &(&str, [f64; 4])| (format!("{{feed=\"{feed}\"}}"), values[index]);
        family(name, help, feeds.iter().map(sample).collect());
    }
    let answered = app.answered.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let answered =
        answered.into_iter().map(|(code, count)| (format!("{{code=\"{code}\"}}"), count as f64));
    family("http_requests_total", "Requests that were answered.", answered.collect());
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}
