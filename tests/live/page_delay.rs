//! Beside the released rules, today's page for the same outage at most one evaluation later.

use std::sync::{Arc, OnceLock};

use crate::released::{self, REQUESTS_A_SECOND, Traffic};
use crate::ruler::wait_for;
use crate::support::{Engine, Sandbox};

const INTERVAL: f64 = 60.0;

pub fn is_at_most_one_interval(engine: Engine) {
    let sandbox = Sandbox::with_spec(released::SPEC.replace("service: api", "service: new"));
    sandbox.slocc(&["build", "--only", "rules"]).succeeds();
    sandbox.write("generated/rules/api.yaml", released::RULES);
    let outage_start = Arc::new(OnceLock::<f64>::new());
    let failing_since = outage_start.clone();
    let failures = move |time: f64| {
        failing_since.get().map_or(0.0, |since| (time - since).max(0.0) * REQUESTS_A_SECOND * 0.95)
    };
    let traffic = Traffic::new(vec![("checkout", Box::new(failures))]);
    let ruler = traffic.start(engine, &sandbox, &["api", "new"]);

    // 95% fail from just after an evaluation. The hourly burn rate is then about 9 two
    // evaluations later and 19 after three, so no scrape's timing decides when it passes 14.4.
    let evaluated = wait_for("the released rules to be evaluated", || {
        ruler.evaluations("api", "checkout", "fast").pop()
    });
    outage_start.set(evaluated + 2.0 - traffic.history_end).unwrap();

    let [released, new] = ["api", "new"].map(|service| {
        let labels = format!(r#"slo_service="{service}",slo_name="checkout""#);
        let page = format!(r#"ALERTS{{severity="page",alertstate="firing",{labels}}}"#);
        wait_for("the page", || ruler.times(&page).first().copied())
    });
    // Prometheus gives each group its own place in the minute.
    let phase_difference = (new - released).rem_euclid(INTERVAL);
    let evaluations_later = ((new - released - phase_difference) / INTERVAL).round();
    assert!(new > evaluated, "the page at {new} came before the outage at {evaluated}");
    assert!(evaluations_later <= 1.0, "the released rules paged at {released}, the new at {new}");
}
