//! The list asks about all services at once, and must still give each what `status` gives it.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::relay::Relay;
use crate::site::Site;
use crate::support::server::wait_for;
use crate::support::{Sandbox, items};
use crate::traffic::{HOUR, Traffic};

fn service(name: &str, more: &str) -> String {
    format!(
        "---\napiVersion: slocc/v1\nservice: {name}\nversion: 1.0.0\nowner: team\nscope: job=\"{name}\"\n\
        budget: {{policy: [{{while: page, action: Stop., block: true}}, {{while: ticket, action: Look.}}]}}\n\
        slos:\n  - {{name: up, target: 99%, by: [model], sli: {{events: {{metric: requests_total, bad: code=\"500\"}}}}}}\n{more}"
    )
}

/// What moves with the clock is left out.
fn steady(mut result: Value) -> Vec<Value> {
    for entry in result["slos"].as_array_mut().unwrap() {
        let moving = ["from", "to", "burn_rate", "time_to_exhaustion_seconds", "coverage"];
        entry.as_object_mut().unwrap().retain(|key, _| !moving.contains(&key.as_str()));
    }
    items(&result["slos"]).to_vec()
}

#[test]
fn each_service_gets_its_own_figures() {
    let journey = "---\napiVersion: slocc/v1\nservice: journey\nversion: 1.0.0\nowner: team\n\
        budget: {policy: [{while: page, action: Stop., block: true}]}\n\
        slos: [{name: up, target: 99%, sli: {composite: {method: serial, of: [burning/up, calm/up]}}}]\n";
    let sandbox = Sandbox::with_spec(
        [
            service("burning", ""),
            service("calm", "window: 7d\n"),
            // It burns as fast, but has too few failures for a page.
            service("tiny", ""),
            service("labelled", "series_labels: {env: prod}\n"),
            service("renamed", "renamed_from: old\n"),
            service("silent", ""),
            journey.into(),
        ]
        .concat(),
    );
    let mut traffic = Traffic::of_last(2 * HOUR);
    let labels = |job| format!("job=\"{job}\",model=\"m\"");
    traffic.requests(&labels("burning"), 100, |_| 50).requests(&labels("calm"), 200, |_| 0);
    traffic.requests(&labels("labelled"), 300, |_| 1).requests(&labels("renamed"), 400, |_| 200);
    let rare = |ago| i64::from(ago == 8);
    traffic.counter(r#"requests_total{job="tiny",model="m",code="500"}"#, rare);
    traffic.counter(r#"requests_total{job="tiny",model="m",code="200"}"#, |_| 0);
    for metric in ["events:increase", "bad_events:increase", "events:rate5m", "bad_events:rate5m"] {
        let owner = r#"slo_service="labelled",slo_name="up",model="m",env="staging""#;
        traffic.gauge(&format!("slo:{metric}{{{owner}}}"), |_| Some(1e6));
    }
    // The store leaves the base series to a backfill, which writes none for a composite.
    for (metric, rate) in [("events", 5.0), ("bad_events", 2.5)] {
        let series = format!(r#"slo:{metric}:rate5m{{slo_service="journey",slo_name="up"}}"#);
        traffic.gauge(&series, |_| Some(rate));
    }
    // Only this service's rules ran before, and they stopped for a while.
    let ran = |ago| (!(50..70).contains(&ago)).then_some(0.99);
    traffic.gauge(r#"slo:target:ratio{slo_service="silent",slo_name="up"}"#, ran);
    let store = traffic.store(&sandbox);
    let site = Site::start(&sandbox, &store.url, &["--refresh", "1s"]);

    let served = steady(site.json("/api/v1/slos"));
    let states = Vec::from_iter(served.iter().map(|it| it["state"].as_str().unwrap()));
    assert_eq!(states, ["blocked", "ok", "overspent", "ok", "blocked", "no_data", "blocked"]);
    let gaps = Vec::from_iter(served.iter().map(|it| items(&it["gaps"]).len()));
    assert_eq!(gaps, [0, 0, 0, 0, 0, 1, 0]);
    let per_minute = |index: usize| {
        served[index]["events"].as_f64().unwrap() / served[0]["events"].as_f64().unwrap()
    };
    assert_eq!([1, 3, 4].map(per_minute), [2.0, 3.0, 4.0]);
    // The figures may move on between two readings, but not between every two.
    let is_the_same = |_| {
        let printed =
            sandbox.run(&format!("status --prometheus {} --format json", store.url)).json();
        let gate = serde_json::from_str(&site.get("/api/v1/gate").2).unwrap();
        std::thread::sleep(std::time::Duration::from_secs(1));
        [site.json("/api/v1/slos"), gate].map(steady) == [(); 2].map(|()| steady(printed.clone()))
    };
    assert!((0..5).any(is_the_same));
}

#[test]
fn the_queries_do_not_grow_with_the_slos_or_the_viewers() {
    let mut traffic = Traffic::of_last(10);
    for index in 0..120 {
        let owner = format!(r#"slo_service="service-{index}",slo_name="up",shard="{index}""#);
        traffic.gauge(&format!("slo:target:ratio{{{owner}}}"), |_| Some(0.99));
        for (metric, value) in [("events", 1000.0), ("bad_events", f64::from(index) / 20.0)] {
            for form in ["increase", "rate5m"] {
                traffic
                    .gauge(&format!("slo:{metric}:{form}{{{owner},model=\"m\"}}"), |_| Some(value));
            }
        }
    }
    let folder = Sandbox::default();
    let store = traffic.raw_store(&folder);
    let count = |services: usize| {
        let one = |index| {
            service(&format!("service-{index}"), &format!("series_labels: {{shard: '{index}'}}\n"))
        };
        let sandbox = Sandbox::with_spec(String::from_iter((0..services).map(one)));
        let relay = Relay::to(&store.url);
        let site = Site::start(&sandbox, &relay.url, &["--refresh", "1h"]);
        let has_read = |feed| {
            !site.get("/metrics").2.contains(&format!("slocc_refreshes_total{{feed=\"{feed}\"}} 0"))
        };
        wait_for("the first readings", || has_read("trends").then_some(()));
        let asked = relay.requests();
        for _ in 0..20 {
            assert_eq!(site.get("/").0, 200);
            assert_eq!(items(&site.json("/api/v1/slos")["slos"]).len(), services);
        }
        assert_eq!(relay.requests().len(), asked.len());
        let worst = format!("data-slo=\"service-{}/up\"", services - 1);
        assert!(site.get("/").2.split("<tr class").nth(1).unwrap().contains(&worst));
        let last_page = site.get("/?page=99").2;
        assert_eq!(last_page.matches("data-slo=").count(), services % 50);
        assert!(last_page.contains("data-slo=\"service-0/up\""));
        // The figures are read a second time if the gaps are found after them.
        assert!(asked.len() < 30, "{}", asked.len());
        BTreeSet::from_iter(asked.iter().map(|it| it.form["query"].clone())).len()
    };
    assert_eq!(count(2), count(120));
}
