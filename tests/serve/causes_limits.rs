//! The limits on what the Causes tab reads.

use crate::site::Site;
use crate::support::server::wait_for;
use crate::support::{Prometheus, Sandbox, spec};
use crate::traffic::{DAY, HOUR, Traffic};

const SLOS: &str =
    r#"slos: [{name: a, target: 99%, sli: {events: {metric: requests_total, bad: code="500"}}}]"#;

/// A store whose `requests_total` has these label sets, each of which fails once ten minutes ago.
fn site_of(label_sets: impl Iterator<Item = String>) -> (Site, Prometheus, Sandbox) {
    let sandbox = Sandbox::with_spec(spec(SLOS));
    let mut traffic = Traffic::of_last(11);
    for labels in label_sets {
        let value = |ago| (ago >= 10).then(|| (11 - ago) as f64);
        traffic.gauge(&format!(r#"requests_total{{{labels},code="500"}}"#), value);
    }
    let store = traffic.raw_store(&sandbox);
    (Site::start(&sandbox, &store.url, &[]), store, sandbox)
}

fn finished(site: &Site, path: &str) -> (u16, String) {
    wait_for("the page", || {
        Some(site.get(path)).filter(|it| it.0 != 202).map(|(status, _, page)| (status, page))
    })
}

#[test]
fn too_many_series_are_refused_and_too_many_values_or_labels_are_named() {
    let users = (0..10_001).map(|user| format!(r#"user="{user}",part="{}""#, user / 2001));
    let labels = Vec::from_iter((0..41).map(|index| format!(r#"l{index:02}="x""#))).join(",");
    let (site, _store, _sandbox) = site_of(users.chain([labels + r#",part="wide""#]));
    let causes = |more: &str| finished(&site, &format!("/slos/api/a/causes?range=15m{more}"));

    let (status, page) = causes("");
    assert!(status == 400 && page.contains("There are 10,002 raw series"), "{page}");
    let (status, page) = causes("&only=part=0");
    assert!(status == 200 && page.contains("<b>2,001</b> of <b>2,001</b>"), "{page}");
    assert!(page.contains("with more than 2,000 values: user."), "{page}");
    assert!(causes("&only=part=wide").1.contains("Left out: l39, l40."));
}

#[test]
fn a_range_that_is_too_long_for_its_series_is_refused() {
    let sandbox = Sandbox::with_spec(spec(SLOS));
    // Over 48 days, the series are counted every four hours.
    let (mut traffic, days) = (Traffic::of_last(48 * DAY), 48);
    for pod in 0..250 {
        let series = format!(r#"requests_total{{pod="{pod}"}}"#);
        traffic.gauge(&series, |ago| (ago % (4 * HOUR) == 0).then_some(1.0));
    }
    let store = traffic.raw_store(&sandbox);
    let site = Site::start(&sandbox, &store.url, &[]);
    let (status, page) =
        finished(&site, &format!("/slos/api/a/causes?range={days}d&to={}", traffic.now));
    assert!(status == 400 && page.contains("too long to read 250 raw series"), "{page}");
    assert!(page.contains("Pick one under 20d"), "{page}");
}
