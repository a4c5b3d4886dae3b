//! The rules of an old name run, and then those of the new one.

use std::ops::Range;

use crate::ruler::{Ruler, Schedule};
use crate::support::{Engine, Prometheus, Sandbox, spec};
use crate::{START, assert_near, counter, entry, time};

const LAST: i64 = 120;

fn slo(keys: &str) -> String {
    spec(&format!(
        "slos: [{{{keys}, target: 99%, window: 1d, sli: {{events: {{metric: requests_total, bad: code=\"500\"}}}}}}]"
    ))
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn the_window_and_status_count_each_event_once_across_a_rename() {
    // The old rules stop at minute 70. The new ones start then, or 20 minutes before.
    for (engine, first_new, lost) in
        [(Engine::Prometheus2, 50, 0.0), (Engine::Prometheus3, 70, 500.0)]
    {
        let sandbox = Sandbox::with_spec(slo("name: old"));
        let during = |minutes: Range<i64>, step| {
            move |it| if it == 0 { 1000 } else { step * i64::from(minutes.contains(&it)) }
        };
        let good = counter(r#"requests_total{code="200"}"#, LAST, during(11..101, 100));
        let bad = counter(r#"requests_total{code="500"}"#, LAST, during(21..31, 30));
        Prometheus::load(engine, &sandbox, &(good + &bad));
        let run = |start, end| {
            let schedule = Schedule { last: LAST, second: 0, holes: &[Range { start, end }] };
            Ruler::run_on(engine, &sandbox, schedule, |_| true).server
        };
        run(70, LAST + 1);
        let renamed = slo("name: new, renamed_from: old")
            .replace("service: api", "service: shop\nrenamed_from: api");
        sandbox.write("api.slo.yaml", renamed.replace("1.0.0", "2.0.0"));
        let server = run(0, first_new);

        let status = |minute, more: &str| {
            sandbox
                .run(&format!(
                    "status --prometheus {} --at {} --format json {more}",
                    server.url,
                    time(minute)
                ))
                .succeeds()
                .json()
        };
        for result in [status(LAST, ""), status(LAST, "--month 2025-11")] {
            let entry = entry(&result, "new");
            let events = entry["events"].as_f64().unwrap();
            assert!((9300.0 - lost..=9300.0).contains(&events), "{entry}");
            assert_near(&entry["bad_events"], 300.0, 1e-6);
            assert_eq!(entry["gaps"], serde_json::json!([]));
        }
        // Before the new rules are deployed, the gate goes by the old ones.
        assert_near(&entry(&status(45, ""), "new")["bad_events"], 300.0, 1e-6);
        let burn = server.query("slo:burn_rate:3h30m", Some(START + LAST * 60));
        assert!(burn.len() == 1 && (3.22..3.41).contains(&burn[0].1), "{burn:?}");
    }
}
