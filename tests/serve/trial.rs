//! "Try a change": its figures are those of the events and of `backtest`, and its diff applies.

use serde_json::json;

use crate::browser::{Browser, ENTER, PHONE_WIDTH};
use crate::site::Site;
use crate::support::server::free_port;
use crate::support::{Run, Sandbox, items, spec};
use crate::traffic::{HOUR, Traffic};

const SLOS: &str = r#"
slos:
  - name: up
    target: 99%  # agreed
    by: tier
    sli: {events: {metric: requests_total, bad: code="500"}}
  - name: fast
    target: 95%
    sli: {latency: {histogram: wait_seconds, threshold: 1s}}
  - name: written
    target: 99%
    by: tier
    sli:
      ratio:
        bad: sum by (tier) (rate(requests_total{code="500"}[{{window}}]))
        total: sum by (tier) (rate(requests_total[{{window}}]))
  - {name: journey, target: 40%, sli: {composite: {method: pooled, of: [up, fast]}}}
  - {name: many, target: 99%, by: n, sli: {events: {metric: many_total, bad: code="500"}}}
  - {name: wide, target: 90%, sli: {composite: {method: pooled, of: [many, fast]}}}
"#;

/// Today's value and the tried one, in each of these rows.
fn rows<const N: usize>(browser: &Browser, names: [&str; N]) -> [String; N] {
    names.map(|name| {
        let cell = if name == "budget" { "b" } else { "td" };
        browser.texts(&format!("#row-{name} {cell}")).join(" | ")
    })
}

/// What the button puts on the clipboard.
fn copied(browser: &Browser) -> String {
    browser.run("navigator.clipboard.writeText = async (text) => { window.copied = text }");
    browser.click("#copy").wait_until("window.copied").as_str().unwrap().into()
}

#[test]
fn a_trial_gives_the_figures_of_the_events_and_of_backtest() {
    let sandbox = Sandbox::with_spec(spec(SLOS));
    let mut traffic = Traffic::of_last(12 * HOUR);
    let outage = 5 * HOUR..6 * HOUR;
    traffic.requests(r#"tier="gold""#, 100, |ago| if outage.contains(&ago) { 5 } else { 0 });
    traffic.requests(r#"tier="a$1""#, 100, |_| 50);
    for (bound, each) in [("0.5", 90), ("1", 99), ("+Inf", 100)] {
        traffic.counter(&format!(r#"wait_seconds_bucket{{le="{bound}"}}"#), |_| each);
    }
    traffic.counter("wait_seconds_count", |_| 100);
    for group in 0..21 {
        traffic.gauge(&format!(r#"many_total{{n="{group}"}}"#), |ago| (ago < HOUR).then_some(1.0));
    }
    let added_late = |ago| (ago < 2 * HOUR).then_some((100 * (12 * HOUR - ago)) as f64);
    let store = traffic.gauge(r#"wait_seconds_bucket{le="2"}"#, added_late).raw_store(&sandbox);
    sandbox.run("build --only rules").succeeds();
    let specs = || ["api.slo.yaml", "api.slo.lock"].map(|name| sandbox.read(name));
    let before = specs();
    let (site, browser) = (Site::start(&sandbox, &store.url, &[]), Browser::start());
    // Ten hours, which hold 60,000 events of each kind.
    let to = traffic.now / 300 * 300 - 300;
    let from = to - 600 * 60;
    let open = |slo: &str, query: &str| {
        browser.open(&site.url(&format!("/slos/api/{slo}/try?from={from}&to={to}&{query}")));
        browser.wait_until("document.querySelector('#trial')");
    };

    open("fast", "threshold=500ms");
    assert_eq!(rows(&browser, ["bad", "budget"]), ["600 | 6,000", "80.0% | -100.0%"]);
    assert!(browser.text("#bump").contains("between 500ms and 1s are now late"));
    open("fast", "threshold=300ms");
    assert!(browser.text(".remark").contains("no bucket at 300ms: its lowest is 500ms"));
    assert_eq!(browser.run("return document.querySelector('#try-threshold').value"), "300ms");
    assert!(browser.texts("#figures, #patch").is_empty());
    open("fast", "threshold=2s");
    assert!(browser.text("#lost").contains("of today's 60,000 events"));
    assert_eq!(browser.texts("#row-budget small"), ["✓ met", "not known"]);

    open("up", "group=tier=gold&window=4h");
    assert_eq!(rows(&browser, ["events", "budget"]), ["60,000 | 24,000", "50.0% | 100.0%"]);
    open("written", "group=tier=a$1&target=40%25");
    assert_eq!(rows(&browser, ["bad", "budget"]), ["30,000 | 30,000", "-4900.0% | 16.7%"]);
    open("journey", "target=50%25");
    assert_eq!(rows(&browser, ["events", "bad"]), ["180,000 | 180,000", "30,900 | 30,900"]);
    browser.open(&site.url("/slos/api/wide/try?window=366d"));
    let refusal = browser.text("#no-replay");
    assert!(refusal.contains("22 groups") && refusal.contains("Pick 90d or less"), "{refusal}");
    open("up", "group=tier=a$1&target=40%25");
    assert_eq!(browser.text("#missed"), "It would have been silent during 1 of today's pages.");
    // No rules run, so the groups are found in the raw metrics.
    open("up", "target=40%25");
    assert_eq!(browser.texts(".found a"), ["tier=a$1", "tier=gold"]);
    assert_eq!(rows(&browser, ["bad"]), ["30,000 | 30,000"]);
    open("up", "group=tier=none&target=40%25");
    assert!(browser.text("#no-replay").starts_with("No data."));

    open("up", "group=tier=gold");
    assert!(browser.texts("#figures, #patch").is_empty() && browser.texts("#blank").len() == 1);
    browser
        .fill("#try-target", "99.9")
        .keys(ENTER)
        .wait_until("document.querySelector('#figures')");
    assert!(browser.url().contains("target=99.9"));
    let shown = rows(&browser, ["events", "bad", "budget", "pages"]);
    assert_eq!(shown, ["60,000 | 60,000", "300 | 300", "50.0% | -400.0%", "0 | 1"]);
    assert_eq!(browser.text("#versions"), "1.0.0 → 1.1.0");
    browser.wait_until("document.querySelector('#plot-budget .canvas[data-drawn]')");
    let lines = "document.querySelector('#plot-budget .canvas').data.filter(it => !it.fill)";
    let ends = browser.run(&format!("return {lines}.map(it => it.y.at(-1))"));
    assert_eq!(ends, json!([0.5, -4]));
    let starts =
        "return [...document.querySelectorAll('#alerts-tried time')].map(it => it.dateTime)";
    let (starts, patch) = (browser.run(starts), copied(&browser));
    assert_eq!(browser.texts("#alerts-tried td small"), ["new", "new"]);
    assert!(!browser.width(PHONE_WIDTH).scrolls_sideways());
    assert_eq!(browser.console_errors(), [""; 0]);
    assert_eq!(specs(), before);

    sandbox.write("change.patch", patch);
    Run::of(sandbox.command("git").args(["apply", "change.patch"])).succeeds();
    assert!(sandbox.read("api.slo.yaml").contains("    target: 99.9%  # agreed\n"));
    sandbox.run("bump").succeeds().says("No version needs raising");
    sandbox.run("validate --locked").succeeds();
    let line = format!("backtest --slo up --from {from} --to {to} --format json --prometheus");
    let result = sandbox.run(&format!("{line} {}", store.url)).json();
    let gold = &result["slos"][1];
    assert!((gold["budget_remaining"].as_f64().unwrap() + 4.0).abs() < 1e-6, "{gold}");
    let alerts = items(&gold["alerts"]);
    assert_eq!(starts, json!(Vec::from_iter(alerts.iter().rev().map(|alert| &alert["start"]))));
    // A burn of 50 lifts the hour's over 14.4 in 18 minutes, and the rates lag by up to five.
    let page = alerts.iter().find(|alert| alert["severity"] == "page").unwrap();
    let start = page["start"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second();
    assert!((18..=23).contains(&((start - traffic.time(outage.end)) / 60)), "{page}");
}

#[test]
fn the_patch_needs_no_store_and_takes_no_text_from_a_visitor() {
    let sandbox = Sandbox::default();
    let text = format!("\u{feff}{}", spec(SLOS).trim_end().replace('\n', "\r\n"));
    sandbox.write("my specs/api.slo.yaml", &text);
    let site = Site::launch(&sandbox, &format!("http://127.0.0.1:{}", free_port()), &[]);
    let page = |query: &str| site.get(&format!("/slos/api/up/try?{query}")).2;
    for (query, refusal) in [
        ("target=99%25%0Aowner:+%3Cb%3E", "is not a number"),
        ("target=100%25", "leaves no error budget"),
        ("window=1d%5D)+or+vector(1", "is not a duration"),
        ("window=400d", "is not supported"),
        ("threshold=1s", "has no threshold"),
    ] {
        let page = page(query);
        assert!(page.contains(refusal) && !page.contains("id=\"patch\""), "{page}");
        assert!(!page.contains("owner: <b>"));
    }
    assert!(!page("").contains("could not be replayed"));

    let browser = Browser::start();
    browser.open(&site.url("/slos/api/journey/try?target=50%25&window=30d"));
    assert!(browser.text("#no-replay").contains("could not be replayed"));
    let patch = copied(&browser);
    assert_eq!(site.get("/slos/api/journey/try?target=50%25&format=patch").2, patch);
    assert_eq!(sandbox.read("my specs/api.slo.yaml"), text);
    sandbox.write("change.patch", patch);
    Run::of(sandbox.command("git").args(["apply", "change.patch"])).succeeds();
    let changed = text.replace("40%", "50%").replace("1.0.0", "1.1.0");
    assert_eq!(sandbox.read("my specs/api.slo.yaml"), changed);
}
