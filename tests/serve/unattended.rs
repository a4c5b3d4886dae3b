//! What happens while nobody looks after the server: specs change, and the store fails.

use serde_json::Value;

use crate::browser::Browser;
use crate::relay::{Mode, Relay};
use crate::site::Site;
use crate::support::server::wait_for;
use crate::support::{Prometheus, Sandbox, items, spec};
use crate::traffic::{HOUR, Traffic};

pub fn api(target: &str) -> String {
    spec(&format!(
        "budget: {{min_coverage: 0%, policy: [{{below: 0%, action: Stop., block: true}}]}}
slos: [{{name: up, target: {target}, sli: {{events: {{metric: requests_total, bad: code=\"500\"}}}}}}]"
    ))
}

/// Two of a thousand requests fail.
pub fn store(sandbox: &Sandbox) -> Prometheus {
    Traffic::of_last(HOUR).requests("", 1000, |_| 2).store(sandbox)
}

fn gate(site: &Site, query: &str) -> u16 {
    site.get(&format!("/api/v1/gate{query}")).0
}

#[track_caller]
fn wait_to_show(site: &Site, text: &str) {
    wait_for(text, || site.get("/").2.contains(text).then_some(()));
}

#[test]
fn changed_specs_are_reloaded_and_a_broken_one_stops_no_other() {
    let sandbox = Sandbox::with_spec(api("99%"));
    let web = api("99.5%").replace("service: api", "service: web").replace("platform", "frontend");
    sandbox.write("web.slo.yaml", &web);
    let store = store(&sandbox);
    let site = Site::start(&sandbox, &store.url, &[]);
    assert_eq!(gate(&site, ""), 200);

    sandbox.write("api.slo.yaml", api("99.9%"));
    wait_to_show(&site, "-100.0%");
    assert_eq!([gate(&site, "?service=api"), gate(&site, "?service=web")], [412, 200]);
    assert!(site.get("/").2.contains("rules have drifted"));

    for (broken, message) in
        [(api("101%"), "Broken spec: api."), ("slos: [".into(), "Broken spec: api.slo.yaml.")]
    {
        sandbox.write("api.slo.yaml", broken);
        wait_to_show(&site, message);
        assert!(site.get("/").2.contains("60.0%"));
        let result = site.json("/api/v1/slos");
        assert_eq!((items(&result["slos"]).len(), &result["passed"]), (1, &Value::from(false)));
        assert!(
            result["broken_specs"][0]["errors"][0].as_str().unwrap().starts_with("api.slo.yaml:")
        );
        let queries =
            ["", "?service=api", "?slo=up", "?owner=platform", "?service=web", "?slo=web/up"];
        assert_eq!(queries.map(|query| gate(&site, query)), [412, 412, 412, 412, 200, 200]);
        assert!(site.get("/metrics").2.contains("slocc_broken_specs 1\n"));
    }

    sandbox.write("api.slo.yaml", api("99%"));
    sandbox.write("twin.slo.yaml", &web);
    wait_to_show(&site, "Broken spec: web.");
    wait_to_show(&site, "80.0%");
    assert_eq!([gate(&site, "?service=api"), gate(&site, "?service=web")], [200, 412]);
    assert_eq!(site.get("/slos/web/up").0, 409);

    std::fs::remove_file(sandbox.path("twin.slo.yaml")).unwrap();
    sandbox.write("slocc.yaml", "selectr: x");
    wait_to_show(&site, "The specs are broken.");
    assert_eq!(gate(&site, "?service=api"), 412);
    std::fs::remove_file(sandbox.path("slocc.yaml")).unwrap();
    wait_for("the gate to open", || (gate(&site, "") == 200).then_some(()));
}

#[test]
fn a_mounted_config_map_is_followed() {
    let sandbox = Sandbox::default();
    let link = |to: &str, name: &str| std::os::unix::fs::symlink(to, sandbox.path(name)).unwrap();
    sandbox.write("..first/api.slo.yaml", api("99%"));
    sandbox.write("..second/api.slo.yaml", api("99.25%"));
    link("..first", "..data");
    link("..data/api.slo.yaml", "api.slo.yaml");
    let store = Traffic::of_last(1).requests("", 1, |_| 0).raw_store(&sandbox);
    let site = Site::start(&sandbox, &store.url, &[]);
    link("..second", "..next");
    std::fs::rename(sandbox.path("..next"), sandbox.path("..data")).unwrap();
    wait_to_show(&site, "99.25%");
    assert!(!site.get("/").2.contains("Broken"));
}

#[test]
fn a_failing_store_is_told_and_never_opens_the_gate() {
    let sandbox = Sandbox::with_spec(api("99%"));
    let store = store(&sandbox);
    let relay = Relay::to(&store.url);
    relay.be(Mode::Down);
    sandbox.write("token", "first-secret");
    let mut site = Site::start(&sandbox, &relay.url, &["--refresh", "1s", "--token-file", "token"]);
    let browser = Browser::start();
    browser.open(&site.url("/"));
    assert!(browser.text("#store").contains("There are no figures yet"));
    assert!(browser.text(".slos .state").ends_with("unknown"));
    assert_eq!([gate(&site, ""), site.get("/api/v1/slos").0], [502, 502]);

    sandbox.write("token", "second-secret");
    for mode in [Mode::Down, Mode::Partial] {
        relay.be(Mode::Up);
        browser.wait_until("!document.querySelector('#store')");
        assert_eq!((gate(&site, ""), site.get("/slos/api/up").0), (200, 200));
        relay.be(mode);
        assert_eq!(gate(&site, ""), 502);
        browser.wait_until("document.querySelector('#store')");
        let banner = browser.text("#store");
        assert!(banner.contains("cannot be asked") && banner.contains(" ago."), "{banner}");
        assert_eq!(browser.text(".slos .budget b"), "80.0%");
        for path in ["/", "/slos/api/up", "/api/v1/slos", "/api/v1/gate", "/metrics"] {
            assert!(!site.get(path).2.contains("-secret"), "{path}");
        }
        assert!(site.get("/slos/api/up").2.contains("These figures are from"));
        assert_eq!(site.get("/-/ready").0, 200);
    }
    assert_eq!(relay.requests().last().unwrap().headers["authorization"], "Bearer second-secret");
    assert!(
        site.log().contains("The figures are current again.") && !site.log().contains("-secret")
    );

    relay.be(Mode::Up);
    browser.wait_until("!document.querySelector('#store')");
    relay.be(Mode::Silent);
    browser.wait_until("document.querySelector('#store')?.innerText.includes('The store is slow')");
    assert_eq!(site.get("/api/v1/slos").0, 502);

    // Its threads are still waiting for the store.
    assert_eq!(site.terminate().code(), Some(0));
    browser.wait_until("!document.querySelector('#offline').hidden");
}

#[test]
fn a_store_that_does_not_answer_fails_the_gate() {
    let relay = Relay::to("");
    relay.be(Mode::Silent);
    let sandbox = Sandbox::with_spec(api("99%"));
    let site = Site::start(&sandbox, &relay.url, &["--timeout", "1s"]);
    let (status, _, body) = site.get("/api/v1/gate");
    assert_eq!(status, 502);
    assert!(body.contains("timed out"), "{body}");
}
