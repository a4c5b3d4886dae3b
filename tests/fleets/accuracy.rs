//! The cases that cannot be exact, with the figures that the manual's accuracy table gives.
//!
//! A process serves ten requests a second from 00:10 to 01:10, and one in a hundred fails. It is
//! scraped every 15 seconds. So the truth is 36,000 events and 360 bad ones, unless a test says
//! otherwise. Each test states how far the rules' figures are from the truth.

use serde_json::json;

use crate::MINUTE;
use crate::notation::{Exposition, Samples, between};
use crate::plan::{BUSY, END};
use crate::slos::{OBJECTIVE, PLAIN};
use crate::support::{Ruler, Scenario, spec};

const TRUTH: Counts = Counts { events: 36_000, bad: 360 };
const MONTH: i64 = 30 * 24 * 60 * MINUTE;

#[derive(Clone, Copy)]
struct Counts {
    events: i64,
    bad: i64,
}

/// The requests served between two times.
fn served(from: i64, to: i64) -> Counts {
    let seconds = |time: i64| time.clamp(BUSY.start, BUSY.end) - BUSY.start;
    Counts {
        events: 10 * (seconds(to) - seconds(from)),
        bad: seconds(to) / 10 - seconds(from) / 10,
    }
}

/// What a scrape finds.
#[derive(Clone, Copy)]
struct Process {
    labels: &'static str,
    started: Option<i64>,
    counts: Counts,
}

const POD: &str = r#"job="api",instance="a""#;
const RELABELLED_POD: &str = r#"job="api",instance="a",zone="west""#;
const OTHER_POD: &str = r#"job="api",instance="b""#;

impl Process {
    fn started_at(start: i64, now: i64) -> Self {
        Self { labels: POD, started: Some(start), counts: served(start, now) }
    }

    /// A month old, with a million requests behind it.
    fn old(now: i64) -> Self {
        Self::started_at(-MONTH, now).plus(1_000_000, 10_000)
    }

    fn plus(self, events: i64, bad: i64) -> Self {
        Self {
            counts: Counts { events: self.counts.events + events, bad: self.counts.bad + bad },
            ..self
        }
    }

    fn without_start_time(self) -> Self {
        Self { started: None, ..self }
    }

    fn labelled_if(self, has_changed: bool, labels: &'static str) -> Self {
        if has_changed { Self { labels, ..self } } else { self }
    }

    fn exposition(self) -> Exposition {
        let Self { labels, started, counts: Counts { events, bad } } = self;
        let counter = |(code, count): (u16, i64)| {
            (count > 0).then(|| (format!(r#"requests_total{{{labels},code="{code}"}}"#), count))
        };
        let started = started.map(|time| (format!("process_start_time_seconds{{{labels}}}"), time));
        let counters = [(200, events - bad), (500, bad)].into_iter().filter_map(counter);
        counters.chain(started).map(|(series, value)| (series, value.to_string())).collect()
    }
}

/// Asserts that the rules report `truth` plus the two errors, for an SLO with these further keys.
#[track_caller]
fn assert_error_with<Found: IntoIterator<Item = Process>>(
    keys: &str,
    truth: Counts,
    (events, bad): (i64, i64),
    scrape: impl Fn(i64) -> Found,
) {
    let (mut samples, mut previous) = (Samples::default(), Exposition::new());
    for time in (0..END).step_by(15) {
        let current = scrape(time).into_iter().flat_map(Process::exposition).collect();
        samples.store(time, &previous, &current);
        previous = current;
    }
    let check = |name: &str, truth: i64, error: i64| {
        between(&format!("(sum(slo:{name}:increase) - {truth})"), error as f64, error as f64)
    };
    let checks = [check("events", truth.events, events), check("bad_events", truth.bad, bad)];
    let scenario = [Scenario {
        name: "the error".into(),
        spec: spec(&format!("slos:\n  - {{{OBJECTIVE}, {}, {keys}}}", PLAIN.keys)),
        settings: json!({}),
        test: samples.test(&checks, END / MINUTE),
    }];
    Ruler::Prometheus2.assert_all_hold(&scenario);
    Ruler::Prometheus3.assert_all_hold(&scenario);
}

#[track_caller]
fn assert_error<Found: IntoIterator<Item = Process>>(
    truth: Counts,
    error: (i64, i64),
    scrape: impl Fn(i64) -> Found,
) {
    assert_error_with("", truth, error, scrape);
}

/// Just after the third scrape of a minute, which is the worst moment for a restart.
const LATE_IN_A_MINUTE: i64 = 40 * MINUTE + 45;
/// The first scrape of a minute, which is the worst moment for new labels.
const EARLY_IN_A_MINUTE: i64 = 40 * MINUTE + 15;

fn restarting_at(restart: i64, now: i64) -> Process {
    if now <= restart { Process::old(now) } else { Process::started_at(restart, now) }
}

#[test]
fn a_restart_in_place() {
    assert_error(TRUTH, (-450, -4), |now| Some(restarting_at(LATE_IN_A_MINUTE, now)));
}

#[test]
fn a_restart_in_place_without_start_times() {
    assert_error(TRUTH, (-450, -4), |now| {
        Some(restarting_at(LATE_IN_A_MINUTE, now).without_start_time())
    });
}

#[test]
fn a_relabelling_of_an_old_process() {
    for labels in [RELABELLED_POD, OTHER_POD] {
        assert_error(TRUTH, (-600, -6), |now| {
            Some(Process::old(now).labelled_if(now >= EARLY_IN_A_MINUTE, labels))
        });
    }
}

#[test]
fn a_relabelling_of_a_process_under_five_minutes_old() {
    let start = 37 * MINUTE;
    assert_error(served(start, END), (1800, 18), |now| {
        let process = Process::started_at(start, now);
        (now > start).then(|| process.labelled_if(now >= EARLY_IN_A_MINUTE, RELABELLED_POD))
    });
}

#[test]
fn a_relabelling_without_start_times_of_a_lifetime_under_100() {
    // The process is idle, so that only the bound of 100 applies.
    for (lifetime, error) in [(100, (100, 10)), (101, (0, 0))] {
        assert_error(Counts { events: lifetime, bad: 10 }, error, |now| {
            let counts = match now / MINUTE {
                ..20 => Counts { events: 1, bad: 0 },
                _ => Counts { events: lifetime, bad: 10 },
            };
            let process = Process { labels: POD, started: None, counts };
            (now >= BUSY.start)
                .then(|| process.labelled_if(now >= EARLY_IN_A_MINUTE, RELABELLED_POD))
        });
    }
}

#[test]
fn a_relabelling_without_start_times_of_a_lifetime_under_the_recent_traffic() {
    // An idle process is relabelled. Its neighbour served 3,600 requests in that minute and the five before.
    for (lifetime, error) in [(3600, (3600, 36)), (3601, (0, 0))] {
        assert_error(TRUTH, error, |now| {
            let idle = Process {
                labels: POD,
                started: None,
                counts: Counts { events: lifetime, bad: 36 },
            };
            let busy = Process { labels: OTHER_POD, ..Process::old(now).without_start_time() };
            [idle.labelled_if(now >= EARLY_IN_A_MINUTE, RELABELLED_POD), busy]
        });
    }
}

#[test]
fn a_lone_new_process_without_start_times() {
    // Its first minute is over 100, and there is no other traffic to raise the bound.
    assert_error(TRUTH, (-600, -6), |now| {
        (now > BUSY.start).then(|| Process::started_at(BUSY.start, now).without_start_time())
    });
}

#[test]
fn a_gap_of_over_30_minutes() {
    for (minutes, error) in [(30, (0, 0)), (35, (-21_000, -210))] {
        let gap = 20 * MINUTE + 1..(20 + minutes) * MINUTE;
        assert_error(TRUTH, error, |now| (!gap.contains(&now)).then(|| Process::old(now)));
    }
}

#[test]
fn a_process_that_is_first_scraped_over_five_minutes_after_its_start() {
    for (minutes, error) in [(4, (0, 0)), (6, (-3600, -36))] {
        let first_scrape = BUSY.start + minutes * MINUTE;
        assert_error(TRUTH, error, |now| {
            (now >= first_scrape).then(|| Process::started_at(BUSY.start, now))
        });
    }
}

#[test]
fn a_first_error_series_that_is_born_in_a_gap_of_ten_minutes() {
    let gap = 30 * MINUTE + 1..40 * MINUTE;
    // The gap holds 6,000 requests. Its failures count only if its successes are as many.
    for (failures, error) in [(3000, (0, 0)), (3001, (-3001, -3001)), (6000, (-6000, -6000))] {
        assert_error(Counts { bad: failures, ..TRUTH }, error, |now| {
            let (process, bad) = (Process::old(now), if now < gap.start { 0 } else { failures });
            let counts = Counts { bad, ..process.counts };
            (!gap.contains(&now)).then_some(Process { counts, ..process })
        });
    }
}

#[test]
fn an_exporter_that_restarts_while_its_counters_carry_on() {
    let restarting = |process: Process, now| {
        Some(if now > LATE_IN_A_MINUTE {
            Process { started: Some(LATE_IN_A_MINUTE), ..process }
        } else {
            process
        })
    };
    assert_error(TRUTH, (0, 0), |now| restarting(Process::old(now), now));
    // Counters within the bound cannot be told from those of a process that began again.
    let start = 36 * MINUTE;
    assert_error(served(start, END), (2400, 24), |now| {
        restarting(Process::started_at(start, now), now).filter(|_| now > start)
    });
}

#[test]
fn steady_traffic_across_a_time_exclusion() {
    // The window leaves out whole steps of five minutes. These are the best and the worst fit.
    for (from, to, minutes_lost) in [(30, 40, 5), (34, 41, 13)] {
        let error = (-600 * minutes_lost, -6 * minutes_lost);
        let keys = format!(
            "exclusions: [{{during: {{from: 1970-01-01T00:{from}:00Z, to: 1970-01-01T00:{to}:00Z}}, reason: Announced.}}]"
        );
        let excluded = served(from * MINUTE, to * MINUTE);
        let truth =
            Counts { events: TRUTH.events - excluded.events, bad: TRUTH.bad - excluded.bad };
        assert_error_with(&keys, truth, error, |now| Some(Process::old(now)));
    }
}
