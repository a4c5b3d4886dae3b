//! A whole 30-day window on a real server. Each figure must be within 0.01% of the truth.

use std::fmt::Write;

use crate::recording::{is_counting, record};
use crate::support::{Engine, Prometheus, Sandbox};
use crate::{SUCCESS, one_slo};

/// Monday, 2026-01-05.
const START: i64 = 1_767_571_200;
const DAY: i64 = 1440;
const END: i64 = 32 * DAY;

/// Good and bad events in a minute.
fn traffic(minute: i64) -> (i64, i64) {
    let (day, time) = (minute / DAY, minute % DAY);
    match (day, time) {
        // Before the window.
        (0, 600..700) => (0, 900),
        // Inside the weekly slot, on Sundays.
        (6 | 13 | 20 | 27, 125..175) => (0, 500),
        (_, 110..200) => (0, 0),
        // A quiet bad night, and an outage at the peak.
        (10, 200..400) => (3, 3),
        (20, 700..730) => (0, 1000),
        (_, 480..1200) => (1000, i64::from(time % 10 == 0)),
        (_, 0..20 | 1420..) => (0, 0),
        _ => (10, 0),
    }
}

fn figures_are_right_on(engine: Engine) {
    let exclusion =
        "exclusions: [{weekly: {days: sun, from: '02:00', to: '03:00'}, reason: Announced.}]";
    let sandbox = Sandbox::with_spec(one_slo(&format!("target: 99.5%\n{SUCCESS}\n{exclusion}")));
    sandbox.slocc(&["build", "--only", "rules"]).succeeds();

    let (mut samples, mut counters, mut truth) = (String::new(), (0, 0), (0.0, 0.0));
    for minute in 0..END {
        let (good, bad) = traffic(minute);
        let is_restart = minute % (5 * DAY) == 150;
        counters = if is_restart { (good, bad) } else { (counters.0 + good, counters.1 + bad) };
        // Scrapes are not aligned with evaluations.
        let time = START + minute * 60 + 17;
        writeln!(samples, "requests_total{{status=\"ok\"}} {} {time}\nrequests_total{{status=\"error\"}} {} {time}", counters.0, counters.1).unwrap();
        if minute >= END - 30 * DAY
            && !(minute / DAY % 7 == 6 && (120..180).contains(&(minute % DAY)))
        {
            truth = (truth.0 + (good + bad) as f64, truth.1 + bad as f64);
        }
    }
    Prometheus::load(engine, &sandbox, &samples);

    let end = START + END * 60;
    let server =
        record(engine, &sandbox, |name| if is_counting(name) { START..=end } else { end..=end });
    let (events, bad) = truth;
    for (name, truth) in [
        ("slo:events:increase", events),
        ("slo:bad_events:increase", bad),
        ("slo:compliance:ratio", 1.0 - bad / events),
        ("slo:budget_remaining:ratio", 1.0 - bad / events / 0.005),
        ("slo:coverage:ratio", 1.0),
    ] {
        let [(_, value)] = server.query(name, Some(end))[..] else {
            panic!("{name} is not one series")
        };
        assert!((value / truth - 1.0).abs() < 1e-4, "{name} is {value}, not {truth}");
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn on_prometheus_2() {
    figures_are_right_on(Engine::Prometheus2);
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn on_prometheus_3() {
    figures_are_right_on(Engine::Prometheus3);
}
