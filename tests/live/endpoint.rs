//! An HTTP target on loopback for Prometheus to scrape.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::{SystemTime, UNIX_EPOCH};

/// Unix seconds, by the clock that Prometheus stamps its samples with.
pub fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64()
}

/// Answers each scrape with the text from `metrics`, or hangs up if there is none.
/// Returns the `scrape_configs` line that scrapes it as the job `api`.
pub fn serve(
    scrape_seconds: u32,
    mut metrics: impl FnMut() -> Option<String> + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            let Some(body) = metrics() else { continue };
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                body.len()
            );
        }
    });
    format!(
        "scrape_configs: [{{job_name: api, scrape_interval: {scrape_seconds}s, \
         static_configs: [{{targets: ['{address}'], labels: {{instance: pod}}}}]}}]"
    )
}
