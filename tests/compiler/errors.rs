//! What a user sees for each kind of mistake. Each snapshot holds the input above the message.

use crate::support::{Sandbox, spec};
use crate::{SUCCESS, one_slo};

fn check(name: &str, text: &str) {
    let sandbox = Sandbox::with_spec(text);
    let run = sandbox.slocc(&["build"]).exits(1);
    assert_eq!(run.stdout, "");
    assert_eq!(sandbox.files("").len(), 1, "a failed build wrote something");
    insta::with_settings!({omit_expression => true, prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!(name, format!("{text}\n{}", run.stderr));
    });
}

#[test]
fn keys() {
    check(
        "keys",
        &one_slo(
            "traget: 99%\nwindow: 28d\nwindow: 30d\ncolour: red\nsli: {events: {good: status=\"ok\", bad: status=\"no\"}}",
        ),
    );
}

#[test]
fn values() {
    let slo = |name: &str, keys: &str| format!("  - {{name: {name}, {keys}, {SUCCESS}}}\n");
    let slos = [
        slo("a", "target: 1"),
        slo("b", "target: 100%, window: 1M"),
        slo("c", "target: '99,5%', window: 30m"),
        slo("a", "target: 99%, budget: {allowed: 2%}"),
    ];
    check("values", &spec(&format!("slos:\n{}", slos.concat())).replace("1.0.0", "1.10"));
}

#[test]
fn matchers() {
    let keys = "target: 99%\nscope: env=prod\nexclusions:\n  - match: path=~\"(a\"\n    reason: r\n  - match: a=“b”\n  - {during: {from: 2027-01-09T02:00:00, to: 2027-01-09}, reason: r}\nsli: {events: {metric: 'r_total{a=\"b\"}', bad: code=\"500\" or code=\"503\"}}";
    check("matchers", &one_slo(keys));
}

#[test]
fn queries() {
    let keys = "target: 99%\nby: [model]\nscope: env=\"prod\"\nexclusions: [{match: a=\"b\", reason: r}]\nsli:\n  ratio:\n    bad: sum(rate(errors_total[5m]))\n    total: sum by (model) (rat(all_total[{{window}}]))";
    check("queries", &one_slo(keys));
}

#[test]
fn slices() {
    check(
        "slices",
        &one_slo(
            "target: 99%\nsli:\n  timeslice:\n    slice: 7m\n    good: avg_over_time(up[{{window}}])\n    missing: bda",
        ),
    );
}

#[test]
fn histograms() {
    let slo = |name: &str, keys: &str| {
        format!("  - {{name: {name}, target: 99%, sli: {{latency: {{{keys}}}}}}}\n")
    };
    let slos = [
        slo("a", "histogram: wait_seconds, threshold: 2s, buckets: [1, 2.5, +Inf]"),
        slo("b", "histogram: wait_seconds_bucket, threshold: 1s"),
        slo("c", "histogram: wait, threshold: 500, also_bad: [shed_total, 'shed_total{a=\"b\"}']"),
    ];
    check("histograms", &spec(&format!("slos:\n{}", slos.concat())));
}

#[test]
fn labels() {
    check(
        "labels",
        &one_slo(&format!(
            "target: 99%\nby: [le, model]\nlabels: {{slo_name: x, severity: high, model: m}}\n{SUCCESS}"
        )),
    );
}

#[test]
fn score_and_siblings() {
    let score = "score:\n  terms:\n    latency: {weight: 0.5, best: 10s, worst: 2s}\n    accuracy: {weight: 0.4}";
    check(
        "score_and_siblings",
        &spec(&format!(
            "slos:\n  - {{name: fast, target: 99%, {SUCCESS}}}\n  - {{name: both, target: 99%, sli: {{all_of: [fast, fsat]}}}}\n{score}"
        )),
    );
}

#[test]
fn documents() {
    let valid = spec("slos: [{name: a, target: 99%, sli: {unmeasured: {needs: x}}}]");
    check(
        "documents",
        &format!(
            "{valid}---\n{}---\napiVersion: slocc/v2\n---\nslos:\n\t- name: a\n",
            valid.replace("api\n", "API\n")
        ),
    );
}

#[test]
fn finding_no_spec_is_an_error() {
    Sandbox::default().slocc(&["validate"]).exits(2).says("no-spec");
    Sandbox::default().slocc(&["build", "missing.yaml"]).exits(2).says("missing.yaml");
    Sandbox::with_spec("# nothing yet\n").slocc(&["validate"]).exits(1).says("no-spec");
}
