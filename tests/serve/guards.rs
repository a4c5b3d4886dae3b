//! What the server refuses, and what it says about itself.

use std::io::Write;
use std::process::Stdio;

use crate::relay::{Mode, Relay};
use crate::site::Site;
use crate::support::server::wait_for;
use crate::support::{Engine, Sandbox};
use crate::traffic::Traffic;
use crate::unattended::api;

#[test]
fn a_visitor_gets_only_what_the_routes_offer() {
    let sandbox = Sandbox::with_spec(api("99%"));
    let store = Traffic::of_last(1).requests("", 1, |_| 0).raw_store(&sandbox);
    let relay = Relay::to(&store.url);
    let site = Site::start(&sandbox, &relay.url, &["--allow-host", "SLO.example.com"]);
    for (host, status) in [
        ("localhost:1", 200),
        ("127.0.0.1", 200),
        ("[::1]:9099", 200),
        ("slo.example.com:443", 200),
        ("example.com", 403),
        ("localhost.example.com", 403),
        ("127.0.0.1.example.com", 403),
    ] {
        for path in ["/", "/api/v1/slos"] {
            assert_eq!(site.get_with(path, &[("host", host)]).0, status, "{host}");
        }
    }
    for (path, status) in [
        ("/api/v1/query?query=marker", 404),
        ("/api/v1/slos?query=marker", 400),
        ("/static/x/..%2Fapi.slo.yaml", 404),
        ("/slos/marker/up", 404),
        ("/slos/api/marker", 404),
        ("/slos/api/%FF", 404),
        ("/slos/api/up/marker", 404),
        ("/slos/api/up?group=marker", 400),
        ("/slos/api/up?group=marker=1", 400),
        ("/slos/api/up?range=marker", 400),
        ("/slos/api/up?from=marker", 400),
        ("/slos/api/up?from=9999999999", 400),
        ("/slos/api/up?range=93d", 200),
        ("/slos/api/up?range=94d", 400),
        ("/slos/api/up?from=2001-01-01", 400),
        ("/slos/api/up?range=1m", 400),
        ("/?state=marker", 400),
        ("/?page=-1", 200),
        ("/slos/api/up/", 307),
        ("/slos/api/up/try?target=99.5&format=patch", 200),
        ("/slos/api/up/try?target=101&format=patch", 400),
        (&format!("/?q={}", "x".repeat(9000)), 414),
    ] {
        let (found, headers, _) =
            wait_for("an answer", || Some(site.get(path)).filter(|it| it.0 != 202));
        assert_eq!(found, status, "{path}");
        let policy = headers["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    }
    assert!(relay.requests().iter().all(|it| !it.form["query"].contains("marker")));

    let mut check = sandbox.command(Engine::Prometheus3.program("promtool"));
    let mut check = check.args(["check", "metrics"]).stdin(Stdio::piped()).spawn().unwrap();
    let metrics = site.get("/metrics").2;
    check.stdin.take().unwrap().write_all(metrics.as_bytes()).unwrap();
    assert!(check.wait().unwrap().success());
    assert!(metrics.contains("slocc_http_requests_total{code=\"403\"} 6\n"), "{metrics}");
}

#[test]
fn only_a_few_pages_ask_the_store_at_once() {
    let relay = Relay::to("");
    relay.be(Mode::Silent);
    let sandbox = Sandbox::with_spec(api("99%"));
    let site = Site::launch(&sandbox, &relay.url, &[]);
    assert_eq!([site.get("/-/healthy").0, site.get("/-/ready").0], [200, 503]);
    let statuses = std::thread::scope(|scope| {
        let site = &site;
        // Each range is asked for twice, and the two share a job.
        let ask = |index: i32| {
            scope.spawn(move || site.get(&format!("/slos/api/up?range={}m", 10 + index / 2)).0)
        };
        Vec::from_iter(Vec::from_iter((0..70).map(ask)).into_iter().map(|it| it.join().unwrap()))
    });
    let count = |status| statuses.iter().filter(|it| **it == status).count();
    assert_eq!([count(202), count(503)], [60, 10]);
    // Three jobs and three feeds, each with at most two threads.
    assert!(relay.requests().len() <= 12);
}

#[test]
fn a_mistake_in_the_command_stops_it_at_once() {
    let relay = Relay::to("");
    let sandbox = Sandbox::with_spec(api("99%"));
    let serve =
        |more: &str| sandbox.run(&format!("serve --prometheus {} {more}", relay.url)).exits(2);
    sandbox.run("serve").exits(2).says("`--prometheus URL`");
    serve(&format!("--listen {}", relay.url.trim_start_matches("http://")))
        .says("cannot listen on");
    serve("--listen 9099").says("an address and a port");
    serve("--path-prefix /{x}").says("such as `/slo`");
    serve("--allow-host https://slo.example.com").says("a name alone");
    serve("--refresh 10ms").says("from `1s` to `1h`");
    serve("--env prod").says("no spec defines the environment");
    serve("missing").says("missing");
}
