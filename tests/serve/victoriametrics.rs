//! The API and the History, Causes and Try tabs on VictoriaMetrics, with the traffic of causes.rs.

use crate::browser::Browser;
use crate::causes::{SLOS, range, unkind_traffic};
use crate::site::Site;
use crate::support::{Sandbox, entry, spec};

#[test]
fn the_api_and_the_tabs_have_the_bad_events_of_the_traffic() {
    let (sandbox, traffic) = (Sandbox::with_spec(spec(SLOS)), unkind_traffic());
    sandbox.write("slocc.yaml", "apiVersion: slocc/v1\ntarget: victoriametrics\n");
    let store = traffic.backfilled_victoriametrics(&sandbox);
    let (site, browser) = (Site::start(&sandbox, store.url(), &[]), Browser::start());
    let open = |tab: &str, query: &str, content: &str| {
        browser.open(&site.url(&format!("/slos/api/success{tab}?{}{query}", range(&traffic))));
        browser.wait_until(&format!("document.querySelector('{content}')"));
        &browser
    };

    let listed = site.json("/api/v1/slos");
    for (slo, bad) in [("success", 4750), ("quick", 300), ("copied", 50)] {
        assert_eq!(entry(&listed, slo)["bad_events"], bad, "{listed}");
    }
    assert_eq!(site.get("/api/v1/gate?slo=success").0, 200);
    assert_eq!(open("", "", ".in-range").texts(".in-range dt + dd")[1], "4,750");
    assert!(open("/causes", "", ".causes").text("#totals").starts_with("4,750 of 177,170 events"));
    assert!(browser.text(".finding h2").starts_with("route=/pay has 94.7% of the bad events"));
    assert_eq!(open("/try", "&target=95%25", "#figures").texts("#row-bad td"), ["4,750", "4,750"]);
    assert_eq!(browser.console_errors(), [""; 0]);
}
