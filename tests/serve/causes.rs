//! The Causes tab, on traffic with a restart, a new pod, a relabelled pod and a hostile label value.

use serde_json::json;

use crate::browser::{Browser, PHONE_WIDTH};
use crate::site::Site;
use crate::support::server::http;
use crate::support::{Engine, Prometheus, Sandbox, entry, spec};
use crate::traffic::{DAY, HOUR, Traffic};

const HOSTILE: &str = r#"<img src=x> "} or vector(1) # \ &only=a=b"#;

pub const SLOS: &str = r#"
slos:
  - name: success
    target: 99%
    exclusions: [{match: route="/health", reason: Probes.}]
    sli: {events: {metric: requests_total, bad: code="500", also_bad: [shed_total]}}
  - {name: routes, target: 99%, by: [route], sli: {events: {metric: requests_total, bad: code="500"}}}
  - {name: quick, target: 99%, sli: {latency: {histogram: wait_seconds, threshold: 500ms}}}
  - {name: copied, target: 99%, sli: {events: {metric: copied_total, bad: code="500"}}}
  - name: written
    target: 99%
    sli:
      ratio:
        bad: sum(rate(requests_total{code="500"}[{{window}}]))
        total: sum(rate(requests_total[{{window}}]))
"#;

/// The minutes of the range that most pages here show.
const RANGE: std::ops::Range<i64> = 10..120;

pub fn range(traffic: &Traffic) -> String {
    format!("from={}&to={}", traffic.time(RANGE.end), traffic.time(RANGE.start))
}

fn during(minutes: std::ops::Range<i64>, each: i64) -> impl Fn(i64) -> i64 {
    move |ago| if minutes.contains(&ago) { each } else { 0 }
}

/// A series that first shows `born` minutes ago with `first`, and then rises by `each` until `last`.
fn late_series(born: i64, first: i64, each: i64, last: i64) -> impl Fn(i64) -> Option<f64> {
    move |ago| (ago <= born).then(|| (first + each * (born - ago.max(last))) as f64)
}

/// In [`RANGE`], `success` has these bad events and events.
///
/// | pod | route | bad | events |
/// |---|---|---|---|
/// | a | /cart | 2 × 50 | 1000 × 110 |
/// | a | hostile | 7 × 10 | 10 × 110 |
/// | b, which restarts | /cart | 3 × 20 | 500 × 110 |
/// | c, which is new | /pay | 150 × 30 | 150 × 30 + 50 × 51 |
/// | d, which is relabelled | /cart | 0 | 100 × 40 |
/// | a | none, in `shed_total` | 4 × 5 | 4 × 5 |
pub fn unkind_traffic() -> Traffic {
    let mut traffic = Traffic::of_last(3 * HOUR);
    let series = |pod: &str, route: &str, code: u32| {
        format!(r#"requests_total{{job="api",pod="{pod}",route="{route}",code="{code}"}}"#)
    };
    traffic.requests(r#"job="api",pod="a",route="/cart""#, 1000, during(30..80, 2));
    traffic.requests(
        &format!(r#"job="api",pod="a",route={}"#, json!(HOSTILE)),
        10,
        during(60..70, 7),
    );
    traffic.requests(r#"job="api",pod="a",route="/health""#, 50, |_| 50);
    traffic.counter(r#"shed_total{job="api",pod="a",reason="full"}"#, during(40..45, 4));

    let starts = [traffic.time(DAY), traffic.time(41) + 1];
    let start_time = |ago| Some(starts[usize::from(ago <= 40)] as f64);
    traffic.gauge(r#"process_start_time_seconds{job="api",pod="b"}"#, start_time);
    let failing = during(30..50, 3);
    for code in [200, 500] {
        let added = |ago| if code == 500 { failing(ago) } else { 500 - failing(ago) };
        let since = |ago| if ago <= 40 { 41 } else { 3 * HOUR };
        let value = |ago| Some((ago..since(ago)).map(added).sum::<i64>() as f64);
        traffic.gauge(&series("b", "/cart", code), value);
    }
    // Its first values are plausible beside the SLO's traffic, though its pod and route have none yet.
    traffic.gauge(&series("c", "/pay", 500), late_series(60, 150, 150, 31));
    traffic.gauge(&series("c", "/pay", 200), late_series(60, 50, 50, 0));
    // Its first values are old events. Alone, those of its failures would pass for new ones.
    traffic.gauge(&series("d", "/cart", 200), late_series(50, 1_000_000, 100, 0));
    traffic.gauge(&series("d", "/old", 500), late_series(50, 60, 0, 0));

    for (model, each, slow) in [("small", 90, 0), ("large", 10, 6)] {
        let (slow, labels) = (during(20..70, slow), format!(r#"model="{model}""#));
        traffic.counter(&format!("wait_seconds_count{{{labels}}}"), |_| each);
        traffic.counter(&format!(r#"wait_seconds_bucket{{{labels},le="0.1"}}"#), |_| 1);
        traffic.counter(&format!(r#"wait_seconds_bucket{{{labels},le="0.5"}}"#), |ago| {
            each - slow(ago)
        });
    }
    for replica in ["0", "1"] {
        let copy = format!(r#"job="copied",prometheus_replica="{replica}""#);
        traffic.gauge(&format!("up{{{copy}}}"), |_| Some(1.0));
        traffic.counter(&format!(r#"copied_total{{{copy},zone="east",code="200"}}"#), |_| 100);
        traffic.counter(
            &format!(r#"copied_total{{{copy},zone="west",code="500"}}"#),
            during(20..30, 5),
        );
    }
    traffic
}

/// Waits for the tab's content, which a busy machine may not have at once.
fn open<'a>(browser: &'a Browser, url: &str) -> &'a Browser {
    browser.open(url).wait_until("document.querySelector('.causes')");
    browser
}

/// The rows of a table, shown or folded away, each as its cells with ` | ` between them.
fn rows(browser: &Browser, css: &str) -> Vec<String> {
    let script = format!(
        "return [...document.querySelectorAll({})].map(row => [...row.cells].map(it => it.textContent.trim()).join(' | '))",
        json!(format!("{css} tbody tr"))
    );
    serde_json::from_value(browser.run(&script)).unwrap()
}

#[test]
fn the_values_of_each_label_add_up_to_the_bad_events() {
    let (sandbox, traffic) = (Sandbox::with_spec(spec(SLOS)), unkind_traffic());
    let store = traffic.raw_store(&sandbox);
    let (site, browser) = (Site::start(&sandbox, &store.url, &[]), Browser::start());
    let causes = |slo: &str, more: &str| {
        open(&browser, &site.url(&format!("/slos/api/{slo}/causes?{}{more}", range(&traffic))))
    };

    assert!(causes("success", "").text("#totals").starts_with("4,750 of 177,170 events"));
    let (from, to) = (traffic.time(RANGE.end), traffic.time(RANGE.start));
    let line = format!("backtest --prometheus {} --from {from} --to {to} --format json", store.url);
    assert_eq!(entry(&sandbox.run(&line).json(), "success")["period"]["bad_events"], 4750);
    let pods = [
        "c | 4,500 | 94.7% | 3.98% | 63.8%",
        "a | 190 | 4% | 62.7% | 0.171%",
        "b | 60 | 1.26% | 31% | 0.109%",
        "d | 0 | 0% | 2.26% | 0%",
    ];
    assert_eq!(rows(&browser, "[data-label=pod]"), pods);
    let routes = [
        "/pay | 4,500 | 94.7% | 3.98% | 63.8%",
        "/cart | 160 | 3.37% | 95.4% | 0.0947%",
        &format!("{HOSTILE} | 70 | 1.47% | 0.621% | 6.36%"),
        "not set | 20 | 0.421% | <0.1% | 100%",
    ];
    assert_eq!(rows(&browser, "[data-label=route]"), routes);
    assert_eq!(browser.texts(".breakdown h3"), ["route", "pod"]);
    assert_eq!(browser.texts("#defining summary .label"), ["code", "reason"]);
    assert_eq!(browser.texts("#constant .label"), ["job=api"]);
    assert!(browser.text(".finding h2").starts_with("route=/pay has 94.7% of the bad events"));
    assert!(browser.click("#query summary").text("#query pre").contains(r#"route!="/health""#));
    assert!(!browser.width(PHONE_WIDTH).scrolls_sideways());

    browser.click("[data-label=route] tr:nth-child(3) a").wait_until("window.narrowed");
    assert!(browser.text("#narrowed").contains(HOSTILE));
    assert!(browser.text("#totals").starts_with("70 of 1,100 events"));
    browser.click("#narrowed a").wait_until("!window.narrowed && window.totals");
    assert!(browser.text("#totals").starts_with("4,750 of"));
    assert!(causes("success", "&only=pod=c").text("#totals").starts_with("4,500 of 7,050"));
    assert!(causes("success", "&only=route=").text("#totals").starts_with("20 of 20"));
    assert!(causes("success", "&only=route=/health").text(".finding").contains("no data"));

    assert!(causes("routes", "&group=route=/cart").text("#totals").starts_with("160 of 169,000"));
    assert!(causes("routes", "&group=route=/old").text(".finding").contains("no events"));
    let models = ["large | 300 | 100% | 10% | 27.3%", "small | 0 | 0% | 90% | 0%"];
    assert_eq!(rows(causes("quick", ""), ".breakdown"), models);
    assert!(causes("copied", "").text("#totals").starts_with("50 of 11,050"));
    let long = open(&browser, &site.url(&format!("/slos/api/quick/causes?range=30h&to={to}")));
    // 170 of 1,800 minutes, and the rest of the five in which they start.
    let shares = ["9.4%", "9.5%", "9.6%", "9.7%"];
    assert!(shares.contains(&long.text("#coverage b").as_str()));
    assert_eq!(long.run("return main.dataset.refresh"), "0");
    assert!(causes("written", "").text(".finding").contains("hand-written"));
    assert_eq!(browser.console_errors(), [""; 0]);

    for label in ["le", "__name__", "a%22%7D%20or%20up%7Bb"] {
        let (status, _, page) = site.get(&format!("/slos/api/success/causes?only={label}=1"));
        assert!(status == 400 && page.contains("cannot be told apart"), "{page}");
    }
}

#[test]
fn a_composite_names_its_costliest_member_and_an_exclusion_counts_for_nothing() {
    let mut traffic = Traffic::of_last(3 * HOUR);
    traffic.now -= traffic.now % 300;
    traffic.requests(r#"job="cart""#, 1000, during(30..41, 10));
    traffic.requests(r#"job="pay""#, 100, |ago| during(30..41, 3)(ago) + during(70..90, 50)(ago));
    let [from, to] = [90, 70].map(|ago| jiff::Timestamp::from_second(traffic.time(ago)).unwrap());
    let sandbox = Sandbox::with_spec(spec(&format!(
        r#"
exclusions: [{{during: {{from: "{from}", to: "{to}"}}, reason: Maintenance.}}]
slos:
  - {{name: cart, target: 99%, scope: job="cart", sli: &sli {{events: {{metric: requests_total, bad: code="500"}}}}}}
  - {{name: pay, target: 99%, scope: job="pay", sli: *sli}}
  - {{name: journey, target: 98%, sli: {{composite: {{method: serial, of: [cart, pay]}}}}}}"#
    )));
    let store = traffic.backfilled_store(&sandbox);
    let (site, browser) = (Site::start(&sandbox, &store.url, &[]), Browser::start());
    let range = format!("from={}&to={}", traffic.time(55), traffic.time(5));
    open(&browser, &site.url(&format!("/slos/api/journey/causes?{range}")));
    let members = ["api/pay | 75% | 33 | 5,000 | 0.66%", "api/cart | 25% | 110 | 50,000 | 0.22%"];
    assert_eq!(rows(&browser, "#members"), members);
    browser.click("#members a").wait_until("!window.members && window.totals");
    assert!(browser.url().ends_with(&format!("/slos/api/pay/causes?{range}")));
    assert!(browser.text("#totals").starts_with("33 of 5,000"));

    let (from, to) = (traffic.time(RANGE.end), traffic.time(RANGE.start));
    let line = format!("backtest --prometheus {} --from {from} --to {to} --format json", store.url);
    let events = entry(&sandbox.run(&line).json(), "pay")["events"].as_u64().unwrap();
    open(&browser, &site.url(&format!("/slos/api/pay/causes?from={from}&to={to}")));
    let expected = format!("33 of {events} events");
    assert!(browser.text("#totals").replace(',', "").starts_with(&expected), "{expected}");
}

#[test]
fn a_preset_on_a_native_histogram_is_split() {
    let sandbox = Sandbox::with_spec(spec(
        "slos: [{name: a, target: 99%, sli: {preset: {name: otel-genai/ttft, native: true, threshold: 1s}}}]",
    ));
    let flags = ["--web.enable-otlp-receiver", "--enable-feature=native-histograms"];
    let store = Prometheus::start_with(Engine::Prometheus3, &sandbox, "", &flags);
    let traffic = Traffic::of_last(0);
    for ago in (0..=40).rev() {
        // The buckets end at 1 s and 2 s. The large model restarts 20 minutes ago.
        let point = |(model, quick, slow, minutes): (&str, i64, i64, i64)| {
            json!({
                "attributes": [{"key": "model", "value": {"stringValue": model}}],
                "timeUnixNano": (traffic.time(ago) * 1_000_000_000).to_string(),
                "count": (quick + slow) * minutes, "sum": 1, "scale": 0,
                "positive": {"offset": -1, "bucketCounts": [quick * minutes, slow * minutes]},
            })
        };
        let since_start = if ago < 20 { 20 - ago } else { 41 - ago };
        let points = [("small", 89, 1, 41 - ago), ("large", 6, 4, since_start)].map(point);
        let metric = json!({
            "name": "gen_ai_server_time_to_first_token_seconds",
            "exponentialHistogram": {"aggregationTemporality": 2, "dataPoints": points},
        });
        let body = json!({"resourceMetrics": [{"scopeMetrics": [{"metrics": [metric]}]}]});
        let request = http().post(format!("{}/api/v1/otlp/v1/metrics", store.url));
        let answer = request.content_type("application/json").send(body.to_string()).unwrap();
        assert_eq!(answer.status(), 200);
    }
    let (site, browser) = (Site::start(&sandbox, &store.url, &[]), Browser::start());
    let path = format!("/slos/api/a/causes?from={}&to={}", traffic.time(35), traffic.time(5));
    let models = ["large | 120 | 80% | 10% | 40%", "small | 30 | 20% | 90% | 1.11%"];
    assert_eq!(rows(open(&browser, &site.url(&path)), "[data-label=model]"), models);
}
