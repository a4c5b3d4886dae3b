//! "Promise": the document stays text, the versions are the lock's, and drift has three answers.

use serde_json::json;

use crate::browser::{Browser, PHONE_WIDTH};
use crate::site::Site;
use crate::support::{Sandbox, spec};
use crate::traffic::{HOUR, Traffic};

const PROSE: &str = "<img src=x onerror=alert(1)> ![a](https://example.com/a.png) [b](javascript:alert(1)) <script>alert(1)</script> *c*";

#[test]
fn the_promise_shows_its_document_its_versions_and_any_drift() {
    let sandbox = Sandbox::with_spec(spec(&format!(
        r#"
description: "{PROSE}"
slos:
  - name: up
    description: "{PROSE}"
    runbook: "javascript:alert(1)"
    target: 99%
    sli: {{events: {{metric: requests_total, bad: code="500"}}}}
  - {{name: other, target: 90%, sli: {{events: {{metric: others_total, bad: code="500"}}}}}}"#
    )));
    let retarget = |old, new| {
        sandbox.write("api.slo.yaml", sandbox.read("api.slo.yaml").replace(old, new));
    };
    let fingerprint = || {
        let lock: serde_json::Value = serde_json::from_str(&sandbox.read("api.slo.lock")).unwrap();
        lock["fingerprint"].as_str().unwrap().to_owned()
    };
    sandbox.run("build --only rules").succeeds();
    let first = fingerprint();
    retarget("99%", "99.5%");
    sandbox.run("bump").succeeds();
    let mut traffic = Traffic::of_last(10 * HOUR);
    for (version, fingerprint, ran) in
        [("1.0.0", first, 300..601), ("1.1.0", fingerprint(), 0..300)]
    {
        let labels = format!(r#"version="{version}",fingerprint="{fingerprint}""#);
        let series = format!(r#"slo:info{{slo_service="api",slo_name="up",{labels}}}"#);
        traffic.gauge(&series, |ago| ran.contains(&ago).then_some(1.0));
    }
    let store = traffic.requests("", 100, |_| 0).raw_store(&sandbox);
    let (site, browser) =
        (Site::start(&sandbox, &store.url, &["--refresh", "1s"]), Browser::start());
    let wait_for_drift = |words: &str| {
        browser
            .wait_until(&format!("document.querySelector('#drift').innerText.includes('{words}')"))
    };

    browser.open(&site.url("/slos/api/other/promise"));
    assert_eq!(browser.text("#drift h3"), "? Drift is unknown");
    browser.open(&site.url("/slos/api/up/promise"));
    assert_eq!(browser.text("#drift h3"), "✓ The deployed rules match");
    let document = browser.text("#document");
    assert!(document.contains("99.5% of events are good over a rolling 30d"), "{document}");
    assert!(!document.contains("others_total"));
    assert_eq!(document.matches(PROSE).count(), 2, "{document}");
    assert_eq!(
        browser.run("return document.querySelector('#document :is(img, script, a, em)')"),
        json!(null)
    );
    assert_eq!(browser.texts("#history li b"), ["1.1.0", "1.0.0"]);
    assert_eq!(browser.texts("#history .change"), ["minor up: target 99% → 99.5%"]);
    let since =
        browser.run("return Date.parse(document.querySelector('.served time').dateTime) / 1000");
    assert_eq!(since, (traffic.time(299) - 1) / 3600 * 3600);
    assert!(!browser.width(PHONE_WIDTH).scrolls_sideways());
    assert_eq!(browser.console_errors(), [""; 0]);

    retarget("99.5%", "99.9%");
    wait_for_drift("have drifted");
    assert!(browser.text("#history .served").contains("not in the lock"));
    assert!(browser.text("#history .served").contains("99.5% → 99.9%"));

    drop(store);
    wait_for_drift("Drift is unknown");
    assert!(browser.text("#document").contains("99.9% of events are good"));
    assert_eq!(browser.texts("#history li b"), ["1.1.0", "1.1.0", "1.0.0"]);
}
