use serde_json::json;

use crate::support::{Engine, RuleTest};
use crate::{Import, error_ratio, fixture};

fn import() -> Import {
    Import::of(&[&fixture("pyrra.yaml"), "--as-service", "api"])
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn indicators_give_their_ratios_and_alerts_keep_their_labels() {
    let labels = r#"alertname="ApiBurn", slo="success", job="api", team="payments", role="""#;
    import()
        .on_steady_traffic()
        .near(r#"1 - slo:compliance:ratio{slo_name="success", route="poor"}"#, 30, 0.007, 0.0)
        .near(&error_ratio("fast"), 30, 0.2, 0.0)
        .near(&error_ratio("reachable"), 30, 0.25, 0.0)
        .fires(&format!(r#"{labels}, severity="wake", route="broken""#), 10)
        // A burn rate of 2.5 is a warning, which waits an hour.
        .is_silent(r#"route="shaky""#, 55)
        .fires(&format!(r#"{labels}, severity="warning", route="shaky""#), 70)
        .never_fires(r#"route="fine""#, 70)
        .never_fires(r#"slo_name="fast""#, 70)
        .passes();
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_native_histogram_and_the_absent_alert() {
    let mut test = RuleTest::new(&import().text());
    // Buckets up to 0.5 and up to 1.
    let minute = "{{schema:0 count:10 sum:5 offset:-1 buckets:[9 1]}}";
    test.series(r#"call_seconds{job="api"}"#, &format!("{minute}+{minute}x20"))
        .near(&error_ratio("native"), 15, 0.1, 0.0)
        // 14 × 0.1% × 1h is about a minute, and the page waits two.
        .is_silent(r#"alertname="ApiSilent""#, 2)
        .fires(r#"alertname="ApiSilent", severity="info", slo="success""#, 4)
        .passes_on(Engine::Prometheus3);
}

#[test]
fn tiers_scale_with_the_window_as_in_pyrra() {
    let import = import();
    let tiers = &import.slo("reachable")["alerts"]["tiers"];
    assert_eq!(
        tiers[0],
        json!({"severity": "page", "burn_rate": 14, "long": "15m", "short": "5m", "for": "1m"})
    );
    assert_eq!(
        tiers[3],
        json!({"severity": "ticket", "burn_rate": 1, "long": "1d", "short": "1h30m", "for": "45m"})
    );
    assert!(import.notes("reachable", "tiers").contains("15m and 1m"));
    assert!(import.notes("success", "labels").contains("`mediumBurn`"));
    let summary = &import.slo("success")["alerts"]["page"]["annotations"]["summary"];
    assert_eq!(summary, "success of api fails on {{ $labels.route }}");
}

#[test]
fn each_objective_is_a_service_unless_told_otherwise() {
    let files = Import::of(&[&fixture("pyrra.yaml")]).specs();
    let names: Vec<&str> = files.keys().map(|name| name.trim_end_matches(".slo.yaml")).collect();
    assert_eq!(names, ["fast", "native", "reachable", "success"]);
    assert!(files["success.slo.yaml"].contains("owner: payments\n"));
    assert!(files["fast.slo.yaml"].contains("owner: TODO # A placeholder"));
}
