//! An SLO of each kind, and their traffic. Times are minutes ago.

use serde_json::json;

use crate::support::{Sandbox, spec};
use crate::traffic::{DAY, HOUR, Traffic};

pub const HOSTILE: &str = r#"<b>%{x}</b>"}|.*\{{window}}"#;

const SLOS: &str = r#"
slos:
  - name: daily
    target: 95%
    window: 1d
    by: [model]
    sli: &requests {events: {metric: requests_total, bad: code="500"}}
    diagnostics:
      - {title: Broken, query: 'requests_total / on (nothing) requests_total'}
      - title: <i>Errors</i>
        query: sum by (model) (rate(requests_total{code="500", {{scope}}}[{{window}}]))
      - {title: Queues, query: queue_length}
  - {name: weekly, target: 95%, window: {calendar: week}, scope: model="a", sli: *requests}
  - name: excused
    target: 99%
    scope: model="a"
    sli: *requests
    exclusions: [{during: {from: FROM, to: TO}, reason: <u>Upgrade</u>}]
  - name: office
    target: 99%
    scope: model="a"
    sli: *requests
    only_during: {days: [mon, tue, wed, thu, fri, sat, sun], from: "09:00", to: "17:00"}
    exclusions:
      - weekly: {days: [mon, tue, wed, thu, fri, sat, sun], from: "12:00", to: "12:30"}
        reason: Lunch
      - {dates: [DATE], reason: Holiday}
  - {name: fast, target: 99%, sli: {latency: {histogram: wait_seconds, threshold: 1s}}}
  - name: jobs
    target: 99%
    sli:
      ratio:
        bad: sum(rate(requests_total{model="a", code="500"}[{{window}}]))
        total: sum(rate(requests_total{model="a"}[{{window}}]))
  - {name: up, target: 99%, sli: {timeslice: {slice: 1m, good: 'min(min_over_time(probe[{{window}}])) == 1'}}}
  - {name: served, target: 99%, by: [model], sli: {preset: vllm/success}}
  - {name: both, target: 99%, sli: {composite: {method: serial, of: [fast, jobs]}}}
  - {name: moved, renamed_from: old, target: 99%, sli: &none {events: {metric: none_total, bad: code="500"}}}
  - {name: silent, target: 99%, sli: *none}
  - {name: kind, target: 99%, sli: {unmeasured: {needs: a survey}}}
"#;

/// Of 100 requests a minute.
fn bad(ago: i64) -> i64 {
    match ago {
        100..130 => 50,
        300..320 => 100,
        1480..1500 => 30,
        _ => 0,
    }
}

pub fn instant(time: i64) -> String {
    jiff::Timestamp::from_second(time).unwrap().to_string()
}

pub fn traffic() -> Traffic {
    let mut traffic = Traffic::of_last(DAY + 6 * HOUR);
    traffic.requests(r#"model="a""#, 100, bad);
    traffic.requests(&format!("model={}", json!(HOSTILE)), 10, |_| 1);
    traffic.counter(r#"wait_seconds_bucket{le="1"}"#, |_| 98);
    traffic.counter(r#"wait_seconds_bucket{le="+Inf"}"#, |_| 100);
    traffic.counter("wait_seconds_count", |_| 100);
    traffic.gauge("probe", |ago| Some(f64::from(!(100..110).contains(&ago))));
    for (model, each) in [("a", 6), ("b", 60)] {
        let labels = format!(r#"model="{model}",finished_reason="abort""#);
        traffic.counter(&format!("vllm:request_success_total{{{labels}}}"), |_| each);
    }
    traffic.gauge("vllm:num_requests_waiting", |_| Some(7.0));
    for queue in 1..=40 {
        let length = |ago| (ago < 200 && !(100..130).contains(&ago)).then_some(f64::from(queue));
        traffic.gauge(&format!(r#"queue_length{{queue="{queue}"}}"#), length);
    }
    for (version, is_new) in [("0.9.0", false), ("1.0.0", true)] {
        let labels = format!(r#"slo_name="excused",version="{version}",fingerprint="{version}""#);
        let info = format!(r#"slo:info{{slo_service="api",{labels}}}"#);
        traffic.gauge(&info, |ago| (is_new == (ago <= 150)).then_some(1.0));
    }
    // Two clusters, one of them with two replicas, which all lose half an hour and rename the SLO.
    for (cluster, replica, events) in [("eu", 1, 2.0), ("eu", 2, 2.0), ("us", 1, 1.0)] {
        for (name, is_new) in [("old", false), ("moved", true)] {
            let ruler = format!(r#"cluster="{cluster}",prometheus_replica="{replica}""#);
            for (series, rate) in [("events", events), ("bad_events", 0.01)] {
                let series = format!(
                    r#"slo:{series}:rate5m{{slo_service="api",slo_name="{name}",{ruler}}}"#
                );
                traffic.gauge(&series, |ago| {
                    (is_new == (ago < 120) && !(60..90).contains(&ago)).then_some(rate)
                });
            }
        }
    }
    traffic
}

pub fn sandbox(traffic: &Traffic) -> Sandbox {
    let [from, to, now] = [330, 290, 0].map(|ago| instant(traffic.time(ago)));
    let slos = SLOS.replace("FROM", &from).replace("TO}", &(to + "}")).replace("DATE", &now[..10]);
    Sandbox::with_spec(spec(&slos))
}
