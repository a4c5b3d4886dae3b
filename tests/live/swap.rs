//! The released rules are replaced by today's on a running server. The window's figures carry on,
//! a firing page stays firing, and none starts.

use crate::endpoint::now;
use crate::released::{self, Failures, REQUESTS_A_SECOND, Traffic, uptime};
use crate::ruler::{Ruler, wait_for};
use crate::support::{Engine, Sandbox};

const SLOS: [&str; 2] = ["checkout", "routes"];
/// SLOs and their `route` labels.
const FIRING: [(&str, &str); 3] = [("checkout", ""), ("routes", "checkout"), ("routes", "outage")];
const QUIET: [&str; 4] = ["healthy", "recovered", "flickering-even", "flickering-odd"];
/// After these, no five-minute series holds anything that the released rules counted.
const NEW_EVALUATIONS: usize = 6;

fn steadily(share: f64, time: f64) -> f64 {
    uptime(time) * REQUESTS_A_SECOND * share
}

/// `size` failures once every `period` seconds, one of them at `at`. Half of the requests fail
/// during a burst.
fn bursts(size: f64, period: f64, at: f64, time: f64) -> f64 {
    let elapsed = time - at + 1000.0 * period;
    (elapsed / period).floor() * size + (elapsed % period * REQUESTS_A_SECOND / 2.0).min(size)
}

/// 5% fail for half an hour, until just over five minutes before the first evaluation. That keeps
/// the last hour above the first tier's threshold, and six hours below the second's.
fn incident(time: f64) -> f64 {
    (time.clamp(-2110.0, -310.0) + 2110.0) * REQUESTS_A_SECOND * 0.04
}

/// The first tier pages when over 1.44% fail, both in an hour and in five minutes.
fn routes() -> Vec<(&'static str, Failures)> {
    // Under the threshold in any five minutes, and over it in every other minute.
    let flickering = |at: f64| -> Failures {
        Box::new(move |time| {
            steadily(0.0001, time) + incident(time) + bursts(12.0, 120.0, at, time.max(-3000.0))
                - bursts(12.0, 120.0, at, -3000.0)
        })
    };
    vec![
        // Any five minutes hold a burst, and the minute that the new rules count first holds none.
        // One burst is a burn rate of 16. They began an hour ago, so only the first tier fires.
        (
            "checkout",
            Box::new(|time| {
                bursts(48.0, 240.0, -85.0, time.max(-3900.0)) - bursts(48.0, 240.0, -85.0, -3900.0)
            }),
        ),
        ("outage", Box::new(|time| steadily(0.5, time))),
        ("healthy", Box::new(|time| steadily(0.0005, time))),
        ("recovered", Box::new(|time| incident(time) + time.max(-2110.0) * 0.1 + 211.0)),
        ("flickering-even", flickering(0.0)),
        ("flickering-odd", flickering(60.0)),
    ]
}

fn wait_for_evaluations(ruler: &Ruler, since: f64, fast: usize, slow: usize) {
    for slo in SLOS {
        for (pace, wanted) in [("fast", fast), ("slow", slow)] {
            wait_for("the rules to be evaluated", || {
                let times = ruler.evaluations("api", slo, pace);
                (times.iter().filter(|&&time| time > since).count() >= wanted).then_some(())
            });
        }
    }
}

fn assert_pages_stay_firing(ruler: &Ruler) {
    for (slo, route) in FIRING {
        let labels = format!(r#"slo_name="{slo}",route="{route}""#);
        let evaluations = ruler.evaluations("api", slo, "fast");
        let firing =
            ruler.times(&format!(r#"ALERTS{{severity="page",alertstate="firing",{labels}}}"#));
        assert!(
            firing.starts_with(&evaluations),
            "{labels} fired at {firing:?}, and was evaluated at {evaluations:?}. Burn rates: {:?}",
            ruler.points(&format!("slo:burn_rate:5m{{{labels}}}"))
        );
        // This holds the time since which the alert has been active.
        let since = ruler.points(&format!(r#"ALERTS_FOR_STATE{{severity="page",{labels}}}"#));
        assert!(since.iter().all(|point| point.value == since[0].value), "{labels}: {since:?}");
    }
}

fn assert_no_page_starts(ruler: &Ruler) {
    for route in QUIET {
        let burn_rates =
            |window| ruler.points(&format!(r#"slo:burn_rate:{window}{{route="{route}"}}"#));
        let pages = ruler.times(&format!(r#"ALERTS{{severity="page",route="{route}"}}"#));
        assert!(pages.is_empty(), "{route} paged at {pages:?}. Burn rates: {:?}", burn_rates("5m"));
        let hourly = burn_rates("1h");
        assert!(
            !hourly.is_empty()
                && hourly.iter().all(|point| (point.value > 14.4) == (route != "healthy")),
            "{route}: {hourly:?}"
        );
    }
}

/// Steady traffic adds the same to the window at each five-minute step, whichever rules count it.
/// The new rules start with one counted minute, so one step may be up to four minutes short.
fn assert_count_carries_on(ruler: &Ruler, name: &str, labels: &str, share: f64) {
    let per_minute = 60.0 * REQUESTS_A_SECOND * share;
    // Rounded, since a scrape that is answered late moves some requests to another minute.
    let minutes = |events: f64| (events / per_minute).round();

    let steps = ruler.points(&format!("slo:{name}:increase5m{{{labels}}}"));
    let lengths = steps.iter().map(|point| minutes(point.value));
    let short: Vec<f64> = lengths.filter(|&length| length != 5.0).collect();
    assert_eq!(short, [1.0, 2.0, 3.0, 4.0], "{name} {labels}: {steps:?}");

    let window = ruler.points(&format!("slo:{name}:increase{{{labels}}}"));
    let first = window[0];
    assert!(minutes(first.value) > 400.0, "{name} {labels} lacks the history: {first:?}");
    for point in &window {
        let steps = (point.time / 300.0).floor() - (first.time / 300.0).floor();
        let lost = steps * 5.0 - minutes(point.value - first.value);
        let allowed = if steps > 0.0 { 4.0 } else { 0.0 };
        assert!((0.0..=allowed).contains(&lost), "{name} {labels}: {window:?}");
    }
}

fn assert_figures_carry_on(ruler: &Ruler) {
    let (checkout, outage) = (r#"slo_name="checkout""#, r#"route="outage""#);
    assert_count_carries_on(ruler, "events", checkout, 1.0);
    assert_count_carries_on(ruler, "events", outage, 1.0);
    assert_count_carries_on(ruler, "bad_events", outage, 0.5);

    let evaluations = ruler.evaluations("api", "routes", "slow");
    for (name, expected, tolerance) in
        [("compliance", 0.9995, 0.00001), ("budget_remaining", 0.5, 0.01)]
    {
        let selector = format!(r#"slo:{name}:ratio{{route="healthy"}}"#);
        assert!(ruler.times(&selector).starts_with(&evaluations), "{selector} has a gap");
        let points = ruler.points(&selector);
        assert!(
            points.iter().all(|point| (point.value - expected).abs() < tolerance),
            "{selector}: {points:?}"
        );
    }
    for labels in [checkout, outage] {
        let coverage = ruler.points(&format!("slo:coverage:ratio{{{labels}}}"));
        let missed_steps: Vec<f64> = coverage
            .iter()
            .map(|point| (point.time / 300.0).floor() - (point.value * 8640.0).round())
            .collect();
        assert!(
            missed_steps.iter().all(|&missed| missed == missed_steps[0]),
            "{labels}: {coverage:?}"
        );
    }
}

pub fn keeps_figures_and_pages(engine: Engine) {
    let sandbox = Sandbox::with_spec(released::SPEC);
    sandbox.write("slocc.yaml", released::SETTINGS);
    sandbox.slocc(&["build", "--only", "rules"]).succeeds();
    let file = "generated/rules/api.yaml";
    let new_rules = sandbox.read(file);
    sandbox.write(file, released::RULES);
    let traffic = Traffic::new(routes());
    let ruler = traffic.start(engine, &sandbox, &["api"]);
    wait_for_evaluations(&ruler, traffic.history_end, 1, 1);

    let queries = || -> Vec<_> { ruler.rules().iter().map(|rule| rule["query"].clone()).collect() };
    let released_queries = queries();
    sandbox.write(file, new_rules);
    ruler.reload();
    assert!(queries() != released_queries, "the server still has the released rules");
    wait_for_evaluations(&ruler, now(), NEW_EVALUATIONS, NEW_EVALUATIONS);

    ruler.assert_rules_are_healthy();
    assert_pages_stay_firing(&ruler);
    assert_no_page_starts(&ruler);
    assert_figures_carry_on(&ruler);
}
