//! A slow target that restarts is counted exactly. Prometheus stamps a sample with the time its
//! scrape began, and stores it when the answer arrives. promtool cannot imitate that.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::iter::{Peekable, repeat_n};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::endpoint::{self, now};
use crate::ruler::{Ruler, wait_for};
use crate::support::{Engine, Sandbox, spec};

/// Scrapes shift by four seconds against each minute, and leave only three seconds idle.
/// So of any two evaluations in a row, at least one happens during a scrape.
const SCRAPE_SECONDS: u32 = 8;
const ANSWER_TIME: Duration = Duration::from_secs(5);

const SLO: &str = r#"
scope: job="api"
slos:
  - name: success
    target: 99.9%
    sli: {events: {metric: requests_total, bad: code=~"5.."}}
"#;

/// What happens between one scrape and the next.
#[derive(Clone, Copy)]
enum Step {
    /// Requests by status code.
    Serve(&'static [(u16, u32)]),
    /// The same, and the scrape fails.
    ServeUnscraped(&'static [(u16, u32)]),
    /// Requests at every scrape, until one that brought a change has spanned an evaluation.
    ServeUntilStoredLate,
    Restart,
}

fn script() -> impl Iterator<Item = Step> {
    use Step::{Restart, Serve, ServeUnscraped, ServeUntilStoredLate};
    [
        (3, Serve(&[(200, 211)])),
        (1, Serve(&[(200, 190), (500, 3)])),
        (4, Serve(&[(200, 307), (502, 17)])),
        (2, ServeUnscraped(&[(200, 101), (502, 29), (504, 2)])),
        (6, Serve(&[(200, 263), (502, 5)])),
        (1, ServeUntilStoredLate),
        // A restart may lose what a series counted in its last minute, so that minute is idle.
        (8, Serve(&[])),
        (1, Restart),
        (1, ServeUnscraped(&[(200, 13)])),
        // 200 comes back lower, and 503 is new. 500 comes back higher than it was, so that only the
        // start time shows its reset. 504 never comes back.
        (1, Serve(&[(200, 19), (500, 7), (503, 1)])),
        (7, Serve(&[(200, 23), (500, 1)])),
        // This one comes back over a minute after the restart.
        (1, Serve(&[(200, 31), (502, 11)])),
    ]
    .into_iter()
    .flat_map(|(times, step)| repeat_n(step, times))
}

#[derive(Default)]
struct Target {
    started: f64,
    /// A counter is created by its first request.
    counters: BTreeMap<u16, u32>,
    served: u32,
    failed: u32,
    /// When a scrape first found the script at its end.
    finished: Option<f64>,
    /// When the rules were first evaluated. Every counted minute begins at that second.
    evaluated: Option<f64>,
    was_stored_late: bool,
}

impl Target {
    fn serve(&mut self, requests: &[(u16, u32)]) {
        for &(code, count) in requests {
            *self.counters.entry(code).or_default() += count;
            self.served += count;
            self.failed += if code >= 500 { count } else { 0 };
        }
    }

    /// Whether the last evaluation was so many seconds ago.
    fn is_into_minute(&self, seconds: Range<f64>) -> bool {
        self.evaluated.is_some_and(|evaluated| seconds.contains(&((now() - evaluated) % 60.0)))
    }

    fn is_ready_for(&self, step: Step) -> bool {
        match step {
            // The counted minute then holds samples of both processes, which is the hardest case.
            Step::Restart => self.is_into_minute(12.0..40.0),
            Step::ServeUntilStoredLate => self.was_stored_late,
            Step::Serve(_) | Step::ServeUnscraped(_) => true,
        }
    }

    /// Serves requests that the scrape which has just begun will bring.
    fn serve_scraped(&mut self, requests: &[(u16, u32)]) {
        self.serve(requests);
        self.was_stored_late |= !requests.is_empty() && self.is_into_minute(55.8..60.0);
    }

    /// Takes the next step, and returns what the scrape gets.
    fn advance(&mut self, steps: &mut Peekable<impl Iterator<Item = Step>>) -> Option<String> {
        match steps.next_if(|&step| self.is_ready_for(step)) {
            Some(Step::Serve(requests)) => self.serve_scraped(requests),
            Some(Step::ServeUntilStoredLate) => {}
            Some(Step::ServeUnscraped(requests)) => {
                self.serve(requests);
                return None;
            }
            Some(Step::Restart) => {
                (self.started, self.counters) = (now(), BTreeMap::new());
                return None;
            }
            None => match steps.peek() {
                Some(Step::ServeUntilStoredLate) => self.serve_scraped(&[(200, 97)]),
                Some(_) => {}
                None => _ = self.finished.get_or_insert_with(now),
            },
        }
        let mut text = format!("process_start_time_seconds {}\n", self.started);
        for (code, count) in &self.counters {
            writeln!(text, r#"requests_total{{code="{code}"}} {count}"#).unwrap();
        }
        Some(text)
    }
}

/// All that a five-minute series has counted up to the evaluation at `end`.
fn total(ruler: &Ruler, series: &str, end: f64) -> f64 {
    let points = ruler.points(series);
    let tiles = points.iter().filter(|point| {
        let before_end = (end - point.time).round();
        before_end >= 0.0 && before_end % 300.0 == 0.0
    });
    tiles.map(|point| point.value).sum()
}

/// Without such a sample, the test would pass on rules that lose late samples.
fn assert_a_change_was_stored_late(ruler: &Ruler, evaluations: &[f64]) {
    let samples = ruler.points(r#"requests_total{code="200"}"#);
    let changes = samples.windows(2).filter(|pair| pair[1].value != pair[0].value);
    let mut scrapes = changes.map(|pair| pair[1].time..pair[1].time + ANSWER_TIME.as_secs_f64());
    assert!(
        scrapes.any(|scrape| evaluations.iter().any(|time| scrape.contains(time))),
        "no evaluation of {evaluations:?} was during a scrape of {samples:?}"
    );
}

pub fn is_counted_exactly(engine: Engine) {
    let sandbox = Sandbox::with_spec(spec(SLO));
    sandbox.slocc(&["build", "--only", "rules"]).succeeds();
    let target = Arc::new(Mutex::new(Target { started: now(), ..Target::default() }));
    let (scraped, mut steps) = (target.clone(), script().peekable());
    let scrape_configs = endpoint::serve(SCRAPE_SECONDS, move || {
        let text = scraped.lock().unwrap().advance(&mut steps);
        std::thread::sleep(ANSWER_TIME);
        text
    });
    let ruler = Ruler::start(engine, &sandbox, &scrape_configs);

    let first = wait_for("an evaluation", || ruler.evaluations("api", "success", "fast").pop());
    target.lock().unwrap().evaluated = Some(first);
    let finished = wait_for("the script to end", || target.lock().unwrap().finished);
    let last_counter = wait_for("the last counter to be stored", || {
        let samples = ruler.points(r#"requests_total{code="502"}"#);
        let value = f64::from(target.lock().unwrap().counters[&502]);
        samples.into_iter().find(|point| point.time > finished - 60.0 && point.value == value)
    });
    // The rules count a minute one minute late.
    let evaluations = wait_for("the last request to be counted", || {
        let times = ruler.evaluations("api", "success", "fast");
        Some(times).filter(|times| times.last().is_some_and(|&end| end > last_counter.time + 60.0))
    });
    let end = evaluations[evaluations.len() - 1];

    assert_a_change_was_stored_late(&ruler, &evaluations);
    let target = target.lock().unwrap();
    for (name, truth) in [("events", target.served), ("bad_events", target.failed)] {
        let increase = format!("slo:{name}:increase5m");
        let counted = total(&ruler, &increase, end);
        assert_eq!(counted, f64::from(truth), "{increase}: {:?}", ruler.points(&increase));
        let by_rate = total(&ruler, &format!("slo:{name}:rate5m"), end) * 300.0;
        assert!((by_rate - counted).abs() < 1e-6, "slo:{name}:rate5m adds up to {by_rate}");
    }
}
