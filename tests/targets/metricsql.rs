//! Hand-written MetricsQL.

use serde_json::json;

use crate::groups;
use crate::support::{Engine, Ruler, Run, Sandbox, Scenario, spec, tool};

fn with_total(query: &serde_json::Value) -> Sandbox {
    let sli = json!({"ratio": {"bad": "sum(rate(errors_total[{{window}}]))", "total": query}});
    Sandbox::with_spec(spec(&format!("slos:\n  - name: a\n    target: 99%\n    sli: {sli}")))
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn it_counts_on_victoriametrics_within_the_scope() {
    let growth = "increase_pure(wait_seconds_bucket{ {{scope}} }[{{window}}])";
    let total = format!("sum({growth}) / 300 default 0");
    let good = format!("histogram_share(1, sum({growth}) by (vmrange)) * ({total})");
    let sli = json!({"ratio": {"good": {"metricsql": good}, "total": {"metricsql": total}}});
    let series = [
        (r#"wait_seconds_bucket{env="prod",vmrange="0.5...1"}"#, "0+0x10 90+90x19 1800+0x30"),
        (r#"wait_seconds_bucket{env="prod",vmrange="2...4"}"#, "0+0x10 10+10x19 200+0x30"),
        (r#"wait_seconds_bucket{env="test",vmrange="2...4"}"#, "0+50x60"),
    ];
    let keys = format!("scope: 'env=\"prod\"', sli: {sli}");
    Ruler::Vmalert.assert_all_hold(&[Scenario::counting("share", &keys, &series, 2000.0, 200.0)]);
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn it_keeps_its_meaning_when_printed() {
    for (written, printed) in [
        ("vector(1)[{{window}}]", "default_rollup(vector(1)[5m:])"),
        ("SUM(rate(a[{{window}}])) BY (x) default 0", "sum by (x) (rate(a[5m])) default 0"),
        (
            "rate(a[{{window}}]) if b > 1 or c default 1e-3",
            "(rate(a[5m]) if (b > 1 or c)) default 0.001",
        ),
        (
            "rate(a[{{window}}] offset -1m) / on (x) group_left rate(b)",
            "rate(a[5m] offset -1m) / on (x) group_left () rate(b)",
        ),
        ("-rate(a[{{window}}]) ^ 2 ^ 3 - 1 - 2", "-(rate(a[5m]) ^ (2 ^ 3)) - 1 - 2"),
        (
            "label_set(rate((a + b)[{{window}}]), 'x', \"}]\")",
            "label_set(rate((a + b)[5m:]), \"x\", \"}]\")",
        ),
        ("(rate(a[{{window}}]), {__name__='b'},)", "union(rate(a[5m]), {__name__=\"b\"})"),
    ] {
        let sandbox = with_total(&json!({"metricsql": written}));
        sandbox.slocc(&["build", "--target", "victoriametrics"]).succeeds();
        let expr = groups(&sandbox)[0]["rules"][0]["expr"].clone();
        assert!(expr.as_str().unwrap().contains(printed), "{expr}");
        let arguments =
            ["-dryRun", "-httpListenAddr=127.0.0.1:0", "-rule=generated/rules/api.yaml"];
        Run::of(sandbox.command(tool("vmalert")).args(arguments)).succeeds();
        Engine::Prometheus2.check_rules(&sandbox, "generated/tests/api.rules");
    }
}

#[test]
fn it_needs_its_key_and_its_target() {
    let query = "sum(increase_pure(a[{{window}}])) / 300";
    let validate = ["validate", "--target", "victoriametrics"];
    with_total(&json!(query)).slocc(&validate).exits(1).says("`metricsql`");

    let sandbox = with_total(&json!({"metricsql": query}));
    sandbox.slocc(&validate).succeeds();
    sandbox.slocc(&["fingerprint"]).succeeds();
    sandbox.slocc(&["build"]).exits(1).says("unsupported-by-target").says("api.slo.yaml:8:");
    assert!(sandbox.files("generated").is_empty());
}

#[test]
fn mistakes_are_errors() {
    for (query, complaint) in [
        ("increse_pure(a[{{window}}])".to_owned(), "did you mean `increase_pure`"),
        ("WITH (f = a) rate(f[{{window}}])".into(), "`WITH` is out of place"),
        ("rate(a[{{window}}]) keep_metric_names".into(), "is out of place"),
        ("rate(a[{{window}}]) default".into(), "ends too early"),
        ("sum(rate(a[{{window}}])) by (,)".into(), "is not a label name"),
        ("sum(rate(a[{{window}}])) offset 1m".into(), "must follow a selector"),
        ("rate(a)".into(), "missing-window"),
        ("a default ".repeat(5000) + "a", "operators"),
        ("-".repeat(50_000) + "a", "operators"),
    ] {
        with_total(&json!({"metricsql": query}))
            .slocc(&["validate", "--target", "vmrule"])
            .exits(1)
            .says(complaint);
    }
}
