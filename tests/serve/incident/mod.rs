//! The History tab and its plots, on traffic whose figures are worked out here.

mod scene;
mod visitor;

use scene::{HOSTILE, instant, sandbox, traffic};
use serde_json::{Value, json};
use visitor::Visitor;

use crate::browser::{ARROW_LEFT, Browser, ENTER, PHONE_WIDTH};
use crate::site::Site;
use crate::support::items;
use crate::traffic::{DAY, HOUR};

#[track_caller]
fn assert_near(value: Option<f64>, truth: f64) {
    assert!(value.is_some_and(|it| (it - truth).abs() < 1e-4), "{value:?} is not {truth}");
}

/// One test, since a store and a browser are slow to start.
#[test]
fn the_history_tab_shows_what_the_traffic_did() {
    let traffic = traffic();
    let sandbox = sandbox(&traffic);
    let store = traffic.backfilled_store(&sandbox);
    let (site, browser) =
        (Site::start(&sandbox, &store.url, &["--refresh", "5s"]), Browser::start());
    let visitor = Visitor { browser: &browser, site: &site, traffic: &traffic };

    // The plot counts 12:00 to 12:05 from 12:05 on, but `status` only once that is recorded, at 12:06.
    // So the two are compared at a time like 12:07.
    let ago = 20 + (traffic.now / 60 + 3) % 5;
    let status =
        format!("status --prometheus {} --at {} --format json", store.url, traffic.time(ago));
    the_burn_down_is_the_whole_windows(&visitor, &sandbox.run(&status).json(), ago);
    alerts_exclusions_and_releases_are_marked(&visitor);
    every_kind_of_slo_has_its_figures(&visitor);
    panels_are_bounded_and_text_stays_text(&visitor);
    plots_are_read_and_zoomed(&visitor);
    plots_follow_the_reader(&visitor);

    let split = Site::start(&sandbox, &store.url, &["--by", "cluster"]);
    let visitor = Visitor { site: &split, ..visitor };
    assert_eq!(visitor.open("moved", "cluster=eu", [200, 20]).figures()[..2], ["18,000", "90"]);
    assert_eq!(browser.console_errors(), [""; 0]);
}

fn the_burn_down_is_the_whole_windows(visitor: &Visitor<'_>, status: &Value, ago: i64) {
    let left = |name: &str, group: Value| {
        let is_it = |it: &&Value| it["name"] == name && it["labels"] == group;
        items(&status["slos"]).iter().find(is_it).unwrap_or_else(|| panic!("{status}"))["budget_remaining"].as_f64().unwrap()
    };
    // A day's 144,000 requests allow 7,200 bad ones.
    assert_eq!(
        visitor.open("daily", "model=a", [200, 20]).figures()[..3],
        ["18,000", "1,500", "20.8%"]
    );
    // Two outages before the range, one in it, and then the oldest leaves the window.
    for (ago, bad) in [(180, 2600.0), (80, 4100.0), (20, 3500.0)] {
        assert_near(visitor.drawn("burn-down", ago), 1.0 - bad / 7200.0);
    }
    assert_near(visitor.drawn("burn-down", ago), left("daily", json!({"model": "a"})));
    assert_near(visitor.drawn("events", 110), 100.0 / 60.0);
    assert_near(visitor.drawn("bad-events", 110), 50.0 / 60.0);
    assert_near(visitor.drawn("bad-events", 60), 0.0);

    // A week that has just begun has no events yet.
    if visitor.open("weekly", "", [200, 20]).drawn("burn-down", ago).is_some() {
        assert_near(visitor.drawn("burn-down", ago), left("weekly", json!({})));
    } else {
        assert!(instant(visitor.traffic.time(ago))[11..] < *"00:10");
    }
}

fn alerts_exclusions_and_releases_are_marked(visitor: &Visitor<'_>) {
    let (browser, traffic) = (visitor.browser, visitor.traffic);
    let figures = visitor.open("excused", "", [400, 20]).figures();
    assert_eq!([&figures[1], &figures[3]], ["1,500", "1"], "the excluded outage must not count");
    // The hour that ends then holds the whole outage: 1,500 of 6,000 against 1%.
    assert_near(visitor.drawn("tier-1", 80), 25.0);
    let tier = visitor.given("tier-1");
    assert_eq!(tier["levels"], json!([[14.4, "page above 14.4×", "bad"]]));
    // 864 bad requests take 18 minutes, and the rules read them a few minutes later.
    let (from, to, _) = visitor.span(&visitor.given("time-line")["lanes"][0]["spans"][0]);
    assert!((107..=112).contains(&from) && (93..=100).contains(&to), "{from} {to}");
    let shades = Vec::from_iter(items(&tier["shades"]).iter().map(|it| visitor.span(it)));
    assert_eq!(
        shades,
        [(330, 290, "Excluded: <u>Upgrade</u>".into()), (from, to, "page due".into())]
    );
    assert_eq!(tier["moments"], json!([[traffic.time(150), "v1.0.0"]]));
    assert_eq!(browser.texts("#burn-down .annotation-text"), ["v1.0.0"]);
    assert_eq!(
        browser.texts("#burn-down .shapelayer path").len(),
        3,
        "a shade, a level and a release"
    );
    assert_eq!(browser.text("#marks li"), "Excluded: <u>Upgrade</u>");

    let shades = visitor.open("office", "", [DAY, 0]).given("events")["shades"].take();
    let minutes = |reason: &str| {
        let spans =
            items(&shades).iter().map(|it| visitor.span(it)).filter(|it| it.2.contains(reason));
        spans.map(|(from, to, _)| from - to).sum::<i64>()
    };
    assert_eq!(
        ["Counted only", "Lunch", "Holiday"].map(minutes),
        [16 * HOUR, 30, traffic.now / 60 % DAY]
    );
}

fn every_kind_of_slo_has_its_figures(visitor: &Visitor<'_>) {
    let (browser, range) = (visitor.browser, [200, 20]);
    assert_eq!(visitor.open("fast", "", range).figures()[..2], ["18,000", "360"]);
    assert_eq!(visitor.open("jobs", "", range).figures()[..2], ["18,000", "1,500"]);
    // 1% of a month is 432 minutes.
    assert_eq!(visitor.open("up", "", range).figures()[..3], ["180", "10", "2.3%"]);
    // In series, 98% and 50% make 49%.
    assert_near(
        visitor.open("both", "", range).given("tier-1")["series"][1]["y"][89].as_f64(),
        51.0,
    );

    // Three events a second for 150 minutes.
    assert_eq!(visitor.open("moved", "", range).figures()[..2], ["27,000", "180"]);
    assert_eq!([150, 75, 30].map(|ago| visitor.drawn("events", ago)), [Some(3.0), None, Some(3.0)]);
    assert_eq!(
        visitor.span(&visitor.given("time-line")["lanes"][2]["spans"][0]),
        (90, 60, "No data".into())
    );
    assert!(browser.text("#combined").contains("cluster"));
    assert_eq!(visitor.open("moved", "", [85, 65]).figures(), ["-"; 5]);

    assert!(visitor.open("silent", "", range).figures().is_empty());
    assert!(browser.text("#no-history").starts_with("Nothing was recorded"));
    visitor.open("kind", "", range);
    assert!(browser.text("#unmeasured").ends_with("needs: a survey"));
    assert_eq!(browser.run("return 'Plotly' in window"), false);
}

fn panels_are_bounded_and_text_stays_text(visitor: &Visitor<'_>) {
    let browser = visitor.browser;
    assert_eq!(
        visitor.open("daily", &format!("model={HOSTILE}"), [200, 20]).figures()[..2],
        ["1,800", "180"]
    );
    assert!(browser.text("#panel-1 .failed").contains("duplicate series"));
    assert_eq!(browser.texts("#panel-2 :is(h3, .legend li)"), ["<i>Errors</i>", HOSTILE]);
    assert_near(visitor.drawn("panel-2", 110), 1.0 / 60.0);
    browser.click("#panel-2-query summary");
    assert!(browser.text("#panel-2 pre").contains(&format!("model={}", json!(HOSTILE))));
    browser.click("#panel-2-stage");
    assert!(browser.text("#panel-2 .reading").contains(HOSTILE));

    assert_eq!(browser.texts("#panel-3 .legend li"), ["35", "36", "37", "38", "39", "40"]);
    assert_eq!(browser.text("#panel-3 .note"), "The 6 highest of 30 or more series.");
    assert_eq!([150, 110].map(|ago| visitor.drawn("panel-3", ago)), [Some(35.0), None]);

    // A preset's panels are of the group, but keep a gauge that lacks its label.
    visitor.open("served", "model=a", [200, 20]);
    assert_eq!(browser.texts("#panel-2 :is(h3, .legend li)"), ["Bad events by reason", "abort"]);
    assert_near(visitor.drawn("panel-2", 110), 0.1);
    assert_eq!(browser.texts("[aria-label^='waiting: between 7 and 7, last 7.']").len(), 1);

    visitor.open("daily", "model=.*", [200, 20]);
    assert_eq!(browser.texts("#no-history").len(), 1, "a group's value is no regex");
    visitor.open("daily", "model=a", [2 * DAY + 1, 0]);
    assert!(browser.texts("#panel-2").is_empty());
    browser.click("#panels").wait_until("document.querySelector('#panel-2 [data-drawn]')");
}

fn plots_are_read_and_zoomed(visitor: &Visitor<'_>) {
    let browser = visitor.browser;
    visitor.open("daily", "model=a", [200, 20]);
    // The middle of the plot is in the outage.
    browser.click("#events-stage");
    assert_eq!(
        ["#events", "#bad-events"].map(|it| browser.text(&format!("{it} .reading p + p"))),
        ["1.667", "0.8333"]
    );

    // plotly.js says where it has put those times.
    let share = |ago: i64| {
        let script = format!(
            "const canvas = document.querySelector('#events .canvas'), axis = canvas._fullLayout.xaxis;
            return (axis._offset + axis.l2p({})) / canvas.clientWidth",
            visitor.traffic.time(ago) as f64 + if ago > 100 { 30.0 } else { -30.0 }
        );
        browser.run(&script).as_f64().unwrap()
    };
    browser
        .drag("#events-stage", share(140), share(80))
        .wait_until("location.search.includes('Z')");
    let [from, to] = [140, 80].map(|ago| instant(visitor.traffic.time(ago)));
    let query = browser.run("return Object.fromEntries(new URLSearchParams(location.search))");
    assert_eq!(query, json!({"group": "model=a", "from": from, "to": to}));
    assert_eq!(visitor.wait().figures()[..2], ["6,000", "1,500"]);

    browser.run("document.getElementById('events-stage').focus()");
    let select = "document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowLeft', shiftKey: true, bubbles: true}))";
    browser.keys(&ARROW_LEFT.repeat(5)).run(&format!("for (let i = 0; i < 10; i++) {select}"));
    browser
        .keys(ENTER)
        .wait_until("document.querySelector('#range-events dd').textContent === '1,000'");
}

fn plots_follow_the_reader(visitor: &Visitor<'_>) {
    let browser = visitor.browser;
    browser.time_zone("Europe/Berlin");
    visitor.open("fast", "", [200, 20]);
    // At 01:00 UTC on 2026-10-25 the clocks go back.
    let ticks = "return import(document.querySelector('script[src$=\"plots.js\"]').src.replace('plots.js', 'plots-ticks.js'))
        .then(it => it.timeTicks(1792882800, 1792893600, 4).map(([time, label]) => [(time - 1792882800) / 3600, label]))";
    assert_eq!(browser.run(ticks), json!([[0, "01:00"], [1, "02:00"], [2, "02:00"], [3, "03:00"]]));

    let count = "document.querySelectorAll('#content *, body > *, head > *').length";
    let elements = browser.run(&format!(
        "window.old = [main, document.querySelector('#events .main-svg')]; return {count}"
    ));
    browser.wait_until("main !== old[0]");
    assert_eq!(
        browser.run(&format!("return [old[1].isConnected, {count}]")),
        json!([true, elements])
    );

    let stroke = "document.querySelector('#events .js-line').style.stroke";
    let light = browser.run(&format!("return {stroke}"));
    browser.color_scheme("dark").wait_until(&format!("{stroke} !== {light}"));
    browser.color_scheme("light").wait_until(&format!("{stroke} === {light}"));
    browser.click("#theme").wait_until(&format!("{stroke} !== {light}"));

    browser.width(PHONE_WIDTH).wait_until(&format!("old[1].clientWidth < {PHONE_WIDTH}"));
    assert!(!browser.scrolls_sideways());
}
