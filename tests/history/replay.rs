//! The backtest against promtool's own alerts, and on the other kinds of SLI and of data.

use serde_json::{Value, json};

use crate::mock::{Mock, answer};
use crate::support::{Engine, RuleTest, Run, Sandbox, spec};
use crate::{AVAILABILITY, DAY, HOUR, alerts, assert_near, browser, counter, over, samples, serve};

/// promtool starts at the epoch, which like [`crate::START`] is a midnight.
fn promtool_values(samples: &str, last: i64) -> String {
    let mut values = vec!["_"; last as usize + 1];
    for line in samples.lines() {
        let [time, value] = line.rsplit(' ').collect::<Vec<_>>()[..2] else { unreachable!() };
        values[((time.parse::<i64>().unwrap() - crate::START) / 60) as usize] = value;
    }
    values.join(" ")
}

fn backtest(sandbox: &Sandbox, samples: &str, last: i64) -> Value {
    let server = serve(Engine::Prometheus3, sandbox, samples);
    over(sandbox, "backtest", &server.url, last, &["--format", "json"]).succeeds().json()
}

/// Sparse failures, restarts and a series that is born late, so that floors, `for` and first
/// values all decide something.
#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn random_traffic_fires_as_in_promtool() {
    const LAST: i64 = 7 * HOUR;
    let text = spec(&format!(
        "window: 1d{AVAILABILITY}
    alerts:
      page: {{for: 2m, min_bad_events: 8, min_events: 100}}
      ticket: {{for: 10m}}"
    ));
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut test, mut data) = (RuleTest::new(&text), String::new());
        let restart = random.i64(100..300);
        for code in [200, 500] {
            let series = format!("requests_total{{code=\"{code}\",instance=\"a\"}}");
            let mut total = 0;
            let values = samples(&series, LAST, |minute| {
                total = if minute == restart { 0 } else { total };
                let is_burst = minute > 40 && random.u32(0..30) == 0;
                total += if code == 200 {
                    random.u32(20..60)
                } else {
                    u32::from(is_burst) * random.u32(1..16)
                };
                (total > 0).then_some(f64::from(total))
            });
            test.series(&series, &promtool_values(&values, LAST));
            data += &values;
        }
        let entry = &backtest(&Sandbox::with_spec(&text), &data, LAST)["slos"][0];
        for severity in ["page", "ticket"] {
            let spans = alerts(entry, severity);
            assert!(!spans.is_empty(), "seed {seed} fires no {severity}");
            let matchers = format!("alertname=\"SLOBudgetBurn\", severity=\"{severity}\"");
            for minute in 1..LAST {
                match spans.iter().any(|(start, end)| (*start..*end).contains(&minute)) {
                    true => test.fires(&matchers, minute as u32),
                    false => test.is_silent(&matchers, minute as u32),
                };
            }
        }
        for (rule, key) in
            [("slo:events:increase", "events"), ("slo:bad_events:increase", "bad_events")]
        {
            test.near(rule, LAST as u32, entry[key].as_f64().unwrap(), 1e-5);
        }
        test.passes_on(Engine::Prometheus3);
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn every_kind_of_sli_is_counted_or_shown_as_a_gap() {
    const LAST: i64 = 10 * HOUR;
    let sandbox = Sandbox::with_spec(spec(
        "
window: 1d
slos:
  - name: latency
    target: 99%
    sli:
      latency: {histogram: wait_seconds, threshold: 500ms}
  - name: ratio
    target: 99%
    sli:
      ratio:
        good: sum(rate(wait_seconds_bucket{le=\"0.5\"}[{{window}}]))
        total: sum(rate(wait_seconds_count{pod=\"\"}[{{window}}]))
  - name: slices
    target: 99%
    sli:
      timeslice: {slice: 5m, good: 'min_over_time(probe_success[{{window}}]) == 1'}
  - name: silent
    target: 99%
    sli:
      events: {metric: missing_total, bad: code=\"500\"}
  - name: unknown
    target: 99%
    sli:
      unmeasured: {needs: a probe}",
    ));
    let is_down = |minute| (121..=140).contains(&minute);
    let data =
        counter("wait_seconds_count", LAST, |_| 100)
            + &counter("wait_seconds_count{pod=\"without-buckets\"}", 7 * HOUR + 11, |_| 100)
            + &counter("wait_seconds_bucket{le=\"0.5\"}", LAST, |minute| {
                if is_down(minute) { 40 } else { 100 }
            })
            + &samples("probe_success", LAST, |minute| {
                (!(301..=360).contains(&minute)).then_some(f64::from(!is_down(minute)))
            });
    let result = backtest(&sandbox, &data, LAST);
    let slos =
        ["latency", "ratio", "slices", "silent", "unknown"].map(|name| crate::entry(&result, name));
    // The ratio's `rate` misses the first minute's events.
    for (counted, tightest) in [(slos[0], 0.98), (slos[1], 0.9799)] {
        assert_near(&counted["events"], 60_000.0, 0.01);
        assert_near(&counted["bad_events"], 1200.0, 1e-6);
        assert_eq!((alerts(counted, "page").len(), &counted["met"]), (1, &json!(false)));
        assert_near(&counted["tightest_target"], tightest, 1e-9);
    }
    assert_eq!((&slos[0]["field"], &slos[1]["field"]), (&json!("latency"), &Value::Null));
    assert_near(&slos[2]["bad_events"], 4.0, 1e-6);
    assert_near(&slos[2]["budget_remaining"], 1.0 - 4.0 / 2.88, 1e-6);
    assert_eq!(slos[2]["gaps"].as_array().unwrap().len(), 1);
    for key in ["events", "bad_events", "compliance", "budget_remaining", "met", "tightest_target"]
    {
        assert!(slos[3][key].is_null() && slos[4][key].is_null(), "{key}");
    }
    assert_eq!(
        (&slos[3]["unmeasured"], &slos[4]["unmeasured"]),
        (&Value::Null, &json!("needs a probe"))
    );
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_long_period_reports_its_last_window_and_the_target_that_all_of_them_met() {
    const LAST: i64 = 3 * DAY;
    let sandbox = Sandbox::with_spec(spec(&format!("window: 1d{AVAILABILITY}")));
    let bad = |minute| if (2001..=2010).contains(&minute) || minute > LAST - 3 { 72 } else { 0 };
    let data = counter("requests_total{code=\"200\"}", LAST, |minute| 100 - bad(minute))
        + &counter("requests_total{code=\"500\"}", LAST, |minute| {
            bad(minute) + 1000 * i64::from(minute == 0)
        });
    let entry = &backtest(&sandbox, &data, LAST)["slos"][0];
    assert_near(&entry["events"], 144_000.0, 1e-3);
    assert_near(&entry["period"]["events"], 432_000.0, 1e-3);
    assert_near(&entry["tightest_target"], 1.0 - 720.0 / 144_000.0, 2e-5);
    let last = entry["alerts"]
        .as_array()
        .unwrap()
        .iter()
        .rfind(|alert| alert["severity"] == "page")
        .unwrap();
    assert_eq!((&last["ongoing"], crate::minute(&last["end"])), (&json!(true), LAST));
    let burn_down = entry["burn_down"].as_array().unwrap();
    assert_eq!(burn_down[0]["budget_remaining"], 1.0);
    assert_eq!(burn_down.last().unwrap()["budget_remaining"], entry["budget_remaining"]);
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn label_values_stay_text_in_a_backfill_and_on_a_page() {
    const MODEL: &str = "<img src=x onerror=alert(1)>\"\\\n{{ 1 }}é";
    let sandbox = Sandbox::with_spec(spec(&format!("window: 1d{AVAILABILITY}\n    by: [model]")));
    let data = counter(&format!("requests_total{{model={}}}", json!(MODEL)), 2 * HOUR, |_| 60);
    let server = serve(Engine::Prometheus2, &sandbox, &data);
    over(&sandbox, "backtest", &server.url, 4 * HOUR, &["--html", "page.html"]).succeeds();
    assert!(
        browser::look_at(&sandbox, "page.html", 800)["text"]
            .as_str()
            .unwrap()
            .contains("<img src=x")
    );

    // The series ends half way, and the format has no way to say so.
    let history = over(&sandbox, "backfill", &server.url, 4 * HOUR, &[]).succeeds().stdout;
    let counted = over(&sandbox, "backtest", &server.url, 4 * HOUR, &["--format", "json"]).json();
    let other = Sandbox::default();
    let server = serve(Engine::Prometheus2, &other, history.strip_suffix("# EOF\n").unwrap());
    for query in [
        "sum_over_time(slo:events:increase5m[1d:5m])",
        "sum_over_time(slo:events:rate5m[1d:1m]) * 60",
    ] {
        let found = server.query(query, Some(crate::START + 4 * 3600));
        assert_eq!(found[0].0["model"], MODEL);
        assert_near(&counted["slos"][0]["events"], found[0].1, 0.005);
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn the_old_spec_is_replayed_beside_the_new() {
    const LAST: i64 = 2 * DAY;
    let sandbox = Sandbox::with_spec(spec(AVAILABILITY));
    let git = |arguments: &[&str]| {
        let identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ];
        Run::of(sandbox.command("git").args(identity).args(arguments)).succeeds()
    };
    git(&["init", "-q"]);
    git(&["add", "api.slo.yaml"]);
    git(&["commit", "-qm", "Add the spec"]);
    sandbox.write(
        "api.slo.yaml",
        spec(&AVAILABILITY.replace("99.9%", "99%")).replace("1.0.0", "1.1.0"),
    );
    sandbox.write(
        "incidents.yaml",
        format!("- {{start: {}, end: {}}}", crate::time(2000), crate::time(2030)),
    );
    let bad = |minute| match minute {
        601..=610 | 1201..=1210 => 20,
        2001..=2030 => 90,
        _ => 0,
    };
    let data = counter("requests_total{code=\"200\"}", LAST, |minute| 100 - bad(minute))
        + &counter("requests_total{code=\"500\"}", LAST, bad);
    let server = serve(Engine::Prometheus3, &sandbox, &data);
    let more = ["--base", "HEAD", "--incidents", "incidents.yaml"];
    let sentence = "would have paged 1 time instead of 3, and still caught the 1 incident";
    over(&sandbox, "backtest", &server.url, LAST, &more).succeeds().says(sentence);
    let json =
        over(&sandbox, "backtest", &server.url, LAST, &[&more[..], &["--format", "json"]].concat())
            .json();
    let compared = &json["evidence"][0];
    assert_eq!(compared["old"]["incidents"]["pages_without_incident"], 2);
    assert_eq!(compared["new"]["incidents"]["pages_without_incident"], 0);

    let blind = AVAILABILITY.replace("500", "503");
    sandbox.write("api.slo.yaml", spec(&blind).replace("1.0.0", "1.1.0"));
    over(&sandbox, "backtest", &server.url, LAST, &more)
        .says("0 times instead of 3, and caught 0 of 1 incident instead of 1; it now misses");
}

#[test]
fn the_first_window_starts_with_the_data() {
    let mock = Mock::start(|request| {
        let bad = |minute| match minute - DAY {
            ..=0 => f64::NAN,
            1..=5 => 10.0,
            _ => 0.0,
        };
        answer("200 OK", &request.traffic(bad).to_string())
    });
    let text = format!("window: 1d{}", AVAILABILITY.replace("99.9%", "99%"));
    let sandbox = Sandbox::with_spec(spec(&text));
    let json = over(&sandbox, "backtest", &mock.url, 3 * DAY, &["--format", "json"]).json();
    let entry = &json["slos"][0];
    // Five minutes of a day are 0.3472%.
    assert_near(&entry["tightest_target"], 0.99652, 1e-9);
    let points = entry["burn_down"].as_array().unwrap().iter();
    let least = points.filter_map(|point| point["budget_remaining"].as_f64()).fold(1.0, f64::min);
    assert_near(&json!(least), 1.0 - 5.0 / 14.4, 1e-3);
}

#[test]
fn a_period_stops_at_the_present() {
    let mock = Mock::start(crate::mock::Request::healthy);
    let sandbox = Sandbox::with_spec(spec(AVAILABILITY));
    let run = |to| {
        let server = ["backtest", "--prometheus", &mock.url, "--format", "json"];
        sandbox.slocc(&[&server[..], &["--since", "1h", "--to", to]].concat())
    };
    let now = || (jiff::Timestamp::now().as_second() - crate::START) / 60;
    let before = now();
    let json = run("2200-01-01").succeeds().says("in the future").json();
    assert!((before..=now()).contains(&crate::minute(&json["to"])));
    assert_near(&json["slos"][0]["events"], 36_000.0, 1e-6);
    run("20251101").exits(2).says("Unix time in seconds");
}
