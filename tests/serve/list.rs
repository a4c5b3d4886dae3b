//! The list in Chromium, and the API beside it.

use serde_json::Value;

use crate::browser::{Browser, ENTER, PHONE_WIDTH, TAB};
use crate::site::Site;
use crate::support::server::wait_for;
use crate::support::{Sandbox, items};
use crate::traffic::{HOUR, Traffic};

const HOSTILE: &str = "<img src=x onerror=alert(1)>&\"'";

const SPECS: &str = r#"
apiVersion: slocc/v1
service: chat
version: 1.0.0
owner: <b>ml</b>
labels: {tier: gold}
slos:
  - name: success
    target: 99%
    by: [model]
    scope: job="chat"
    sli: {events: {metric: requests_total, bad: code="500"}}
  - {name: quality, target: 90%, sli: {unmeasured: {needs: a judge}}}
---
apiVersion: slocc/v1
service: shop
version: 1.0.0
owner: storefront
window: 1d
slos:
  - name: checkout
    target: 99%
    scope: job="shop"
    alerts: {page: off, ticket: off}
    budget: {policy: [{below: 0%, action: Ship only fixes., block: true}]}
    sli: {events: {metric: requests_total, bad: code="500"}}
  - {name: search, target: 99%, sli: {events: {metric: searches_total, bad: code="500"}}}
"#;

fn outage(ago: i64) -> i64 {
    if ago < 30 { 500 } else { 0 }
}

#[test]
fn the_list_shows_what_needs_attention() {
    let sandbox = Sandbox::with_spec(SPECS);
    let mut traffic = Traffic::of_last(3 * HOUR);
    traffic.requests(r#"job="chat",model="large""#, 1000, outage);
    traffic.requests(r#"job="chat",model="small""#, 1000, |_| 2);
    traffic.requests(&format!(r#"job="chat",model={HOSTILE:?}"#), 1000, |_| 5);
    traffic.requests(r#"job="shop""#, 100, |_| 3);
    let store = traffic.store(&sandbox);
    let site = Site::start(&sandbox, &store.url, &["--refresh", "1s"]);
    wait_for("the plots", || site.get("/").2.contains("class=\"above\"").then_some(()));
    let browser = Browser::start();
    browser.time_zone("Asia/Tokyo").open(&site.url("/"));

    let names =
        || Vec::from_iter(browser.texts(".slos .name a").iter().map(|it| it.trim().to_owned()));
    let hostile = format!("chat / success model={HOSTILE}");
    let (large, small) = ("chat / success model=large", "chat / success model=small");
    assert_eq!(
        names(),
        [large, "shop / checkout", "shop / search", &hostile, small, "chat / quality"]
    );
    let states = browser.texts(".slos .state");
    let states = Vec::from_iter(states.iter().map(|it| it.replace('\n', "")));
    assert_eq!(states, ["▲overspent", "■blocked", "?no data", "✓ok", "✓ok", "–unmeasured"]);
    let left = 1.0 - traffic.counted(outage) as f64 / traffic.counted(|_| 10) as f64;
    let left = format!("{:.1}%", left * 100.0);
    assert_eq!(browser.texts(".slos .budget b"), [&left, "-200.0%", "-", "50.0%", "80.0%", "-"]);
    assert_eq!(
        browser.texts(".slos .compliance b")[1..],
        ["97.00%", "no data", "99.50%", "99.80%", "-"]
    );
    assert_eq!(browser.texts(".slos .burn b")[1..], ["3.0×", "-", "0.5×", "0.2×", "-"]);
    let firing = browser.texts(".slos td.firing");
    assert!(firing[0].contains("PAGE SLOBudgetBurn"), "{firing:?}");
    assert_eq!(firing[3..], ["", "", ""]);
    let plots = "return [...document.querySelectorAll('.slos .trend')].map(cell => cell.querySelector('.above')?.getBBox().height > 0)";
    assert_eq!(browser.run(plots), serde_json::json!([true, true, false, false, false, false]));
    let counts = ["paging", "blocked", "overspent", "no_data", "ok", "unmeasured"];
    assert_eq!(
        counts.map(|state| browser.text(&format!("#count-{state} b"))),
        ["1", "1", "1", "1", "2", "1"]
    );
    assert!(browser.text(".slos .name small").starts_with("<b>ml</b>"));

    assert_eq!(browser.text("#zone"), "Asia/Tokyo");
    let shown = browser.run(
        "const it = document.querySelector('#updated time'); return [it.dateTime, it.textContent]",
    );
    let time: jiff::Timestamp = shown[0].as_str().unwrap().parse().unwrap();
    let in_tokyo = (time + jiff::SignedDuration::from_hours(9)).strftime("%H:%M").to_string();
    assert!(shown[1].as_str().unwrap().ends_with(&in_tokyo), "{shown}");

    // Without a mouse: search, and open what is found.
    browser.keys("/SMALL");
    browser.wait_until("document.querySelectorAll('.slos tbody tr').length == 1");
    assert_eq!(browser.url(), site.url("/?q=SMALL"));
    browser.keys(&format!("{}{ENTER}", TAB.repeat(4)));
    browser.wait_until("document.querySelector('#budget')");
    assert_eq!(browser.url(), site.url("/slos/chat/success?group=model%3Dsmall"));
    assert_eq!(browser.text("#budget dd"), "80.0%");

    for (query, expected) in [
        ("owner=storefront", &["shop / checkout", "shop / search"][..]),
        ("label=tier%3Dgold&state=ok", &[&hostile, small]),
        ("label=model%3Dlarge", &[large]),
        ("state=no_data", &["shop / search"]),
        ("q=nothing", &[]),
    ] {
        browser.open(&site.url(&format!("/?{query}")));
        assert_eq!(names(), expected, "{query}");
    }
    let background = || browser.run("return getComputedStyle(document.body).backgroundColor");
    let light = background();
    browser.color_scheme("dark").width(PHONE_WIDTH).open(&site.url("/"));
    assert_ne!(background(), light);
    assert!(!browser.scrolls_sideways());
    assert_eq!(browser.console_errors(), [""; 0]);

    let ask = |path: &str| {
        let (status, _, body) = site.get(&format!("/api/v1/{path}"));
        let json: Value = serde_json::from_str(&body).unwrap();
        (status, json["passed"] == true, json.get("slos").map_or(0, |it| items(it).len()))
    };
    assert_eq!(ask("slos"), (200, false, 6));
    assert_eq!(ask("slos?owner=storefront"), (200, false, 2));
    assert_eq!(ask("slos?service=chat&slo=success"), (200, true, 3));
    assert_eq!(ask("gate"), (412, false, 6));
    assert_eq!(ask("gate?service=chat"), (200, true, 4));
    assert_eq!(ask("gate?label=tier=gold"), (200, true, 4));
    assert_eq!(ask("gate?slo=shop/checkout"), (412, false, 1));
    assert_eq!(ask("gate?slo=search"), (412, false, 1));
    assert_eq!(ask("gate?service=chta"), (404, false, 0));
    assert_eq!(ask("gate?service=chat&owner=storefront"), (404, false, 0));
    assert_eq!(ask("gate?servce=chat"), (400, false, 0));
    assert_eq!(ask("gate?service="), (400, false, 0));
}
