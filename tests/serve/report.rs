//! The reports, against known traffic and against `slocc status`.

use crate::browser::{Browser, PHONE_WIDTH};
use crate::site::Site;
use crate::support::server::wait_for;
use crate::support::{Sandbox, spec};
use crate::traffic::{DAY, Traffic};

const SLI: &str = r#"sli: {events: {metric: requests_total, bad: code="500"}}"#;

fn download(site: &Site, path: &str) -> String {
    let (status, headers, body) = site.get(path);
    assert_eq!(status, 200, "{body}");
    assert!(headers["content-disposition"].to_str().unwrap().contains("slo-report-2025-"));
    body
}

#[test]
fn a_report_has_the_figures_and_downloads_of_status() {
    let sandbox = Sandbox::with_spec(spec(&format!(
        "slos: [{{name: routes, target: 99%, scope: job=\"api\", by: [route], {SLI}}}]"
    )));
    let shop = spec(&format!(
        "zone: Asia/Tokyo\nslos: [{{name: a, target: 99%, scope: job=\"shop\", {SLI}}}]"
    ));
    let shop = shop.replace("service: api", "service: shop").replace("platform", "sales");
    sandbox.write("shop.slo.yaml", &shop);
    // The last day of January 2025, and the first of February.
    let mut traffic = Traffic::of_last(2 * DAY);
    traffic.now = "2025-02-02T00:00:00Z".parse::<jiff::Timestamp>().unwrap().as_second();
    let outage = |ago| if (DAY + 600..DAY + 660).contains(&ago) { 48 } else { 0 };
    traffic.requests(r#"job="api",route="<b>pay""#, 100, outage);
    traffic.requests(r#"job="api",route="cart""#, 1000, |_| 1);
    traffic.requests(r#"job="shop""#, 100, |_| 0);
    let store = traffic.backfilled_store(&sandbox);
    let (site, browser) = (Site::start(&sandbox, &store.url, &[]), Browser::start());
    let open = |path: &str| browser.open(&site.url(path)).wait_until("window.period");

    open("/reports/2025-01");
    assert_eq!(browser.text("h1"), "SLO report for January 2025");
    assert!(browser.text("#period").ends_with("in each SLO's zone."));
    assert_eq!(browser.texts(".results .state"), ["▲\nmissed", "✓\nmet", "✓\nmet"]);
    assert_eq!(browser.text(".results th[scope=row]"), "api / routes route=<b>pay");
    assert_eq!(browser.texts("[data-title=Compliance]"), ["98.00%", "99.90%", "100.00%"]);
    assert_eq!(browser.texts("[data-title='Budget left']"), ["-100.0%", "90.0%", "100.0%"]);
    assert_eq!(browser.texts("[data-title=Start]"), ["2025-01-31 13:00 UTC"]);
    assert_eq!(browser.texts("[data-title=Bad]"), ["2,880"]);
    assert_eq!(browser.run("return main.dataset.refresh"), "0");
    assert!(!browser.width(PHONE_WIDTH).scrolls_sideways());
    // January in Tokyo.
    let link = browser.run("return document.querySelector('[data-owner=sales] a').href");
    assert_eq!(link, site.url("/slos/shop/a?from=1735657200&to=1738335600"));
    browser.click(".details a").wait_until("window.totals");
    assert!(browser.text("#totals").starts_with("2,880 of"));

    open("/reports/2025-01");
    browser.click("#owner [value=sales]").click(".filters button");
    browser.wait_until("location.search && window.period");
    browser
        .click("[rel=next]")
        .wait_until("location.href.endsWith('2025-02?owner=sales') && window.period");
    assert_eq!(browser.texts(".results th[scope=row]"), ["shop / a"]);
    assert_eq!(browser.run("return csv.href"), site.url("/reports/2025-02?owner=sales&format=csv"));
    assert_eq!(browser.console_errors(), [""; 0]);

    for (path, flags) in [
        ("2025-01?format=csv", "--month 2025-01 --format csv"),
        ("2025-02?format=markdown", "--month 2025-02 --format markdown"),
        ("2025-Q1?format=csv&owner=sales", "--quarter 2025-Q1 --format csv --owner sales"),
        ("2025-W05?format=markdown&service=api", "--week 2025-W05 --format markdown --service api"),
    ] {
        let status = sandbox.run(&format!("status --prometheus {} {flags}", store.url)).succeeds();
        assert_eq!(download(&site, &format!("/reports/{path}")), status.stdout);
    }

    sandbox.write("shop.slo.yaml", shop.replace("99%", "199%"));
    wait_for("the reload", || site.log().contains("1 broken spec").then_some(()));
    let warning = "The spec of shop is broken, so this report lacks its SLOs.";
    wait_for("the new specs", || site.get("/reports/2025-01").2.contains(warning).then_some(()));
    assert!(download(&site, "/reports/2025-01?format=markdown").contains(warning));
    assert!(
        download(&site, "/reports/2025-01?format=csv").contains("\nsales,shop,,,,,,,broken spec,")
    );
    let (status, _, page) = site.get("/reports/2025-01?service=shop");
    assert!(status == 409 && page.contains(warning), "{page}");
}

#[test]
fn a_report_that_is_malformed_unbegun_or_too_large_is_refused() {
    let slos = (0..201).map(|index| format!("  - {{name: slo{index}, target: 99%, {SLI}}}\n"));
    let sandbox = Sandbox::with_spec(spec(&format!("slos:\n{}", String::from_iter(slos))));
    let mut traffic = Traffic::of_last(1);
    let store = traffic.requests("", 1, |_| 0).raw_store(&sandbox);
    let site = Site::launch(&sandbox, &store.url, &[]);
    for (path, expected, message) in [
        ("2025-13", 404, "is not a month, a quarter or a week"),
        ("2025-Q5", 404, "is not a month, a quarter or a week"),
        ("2199-12", 404, "That month has not begun"),
        ("2025-01?format=pdf", 400, "There is no format"),
        ("2025-01?owner=nobody", 404, "There is no service with the owner"),
        ("1970-01", 400, "would read 201 groups, and the limit is 200"),
        ("2025-01?format=csv", 400, "would read 201 groups, and the limit is 200"),
    ] {
        let (status, _, page) = site.get(&format!("/reports/{path}"));
        assert!(status == expected && page.contains(message), "{path}: {status} {page}");
    }

    drop(store);
    let (status, _, page) = site.get("/reports?owner=platform");
    let month = jiff::Timestamp::from_second(traffic.now - 1).unwrap().strftime("%Y-%m");
    assert!(status == 200 && page.contains(&format!("{month}?owner=platform")), "{page}");
}
