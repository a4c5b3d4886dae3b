//! Each edit of a spec, with the bump that it needs and what a reviewer is told.

use crate::version::changes::between;
use crate::version::effects::effects;
use crate::version::{CanonicalSpec, canonical_text};

const SPEC: &str = r#"
slos:
  - name: fast
    target: 99%
    by: [route]
    sli: {latency: {histogram: wait_seconds, threshold: 250ms}}
  - name: later
    target: 95%
    sli: {unmeasured: {needs: A probe.}}
  - name: success
    target: 99.9%
    scope: job="api"
    exclusions: [{match: route="/healthz", reason: Probes.}, {match: user="test", reason: Ours.}]
    budget: {policy: [{below: 25%, action: Slow down.}, {below: 0%, action: Stop.}]}
    sli: {events: {metric: r_total, bad: code="500"}}
score: {terms: {latency: {weight: 1, best: 100ms, worst: 2s}}}
"#;

const EDITS: &[(&str, &str)] = &[
    ("99.9%", "99.5%"),
    ("99.9%", "99.95%"),
    ("99.9%", "99.92%"),
    ("99.9%", "99.87%"),
    ("99.9%", "99%; window: 7d"),
    ("99.9%", "99.9%; description: New.; runbook: https://example.com"),
    ("99.9%", "99.9%; alerts: {page: off}"),
    ("99.9%", "90%; alerts: {page: off}"),
    ("99.9%", "99.9%; alerts: {page: {for: 2m}}"),
    ("99.9%", "99.9%; alerts: {page: {for: 3h}}"),
    ("99.9%", "99.9%; alerts: {ticket: {for: 2m}}"),
    ("99.9%", "99.9%; alerts: {page: {min_events: 9, annotations: {a: b}, labels: {c: d}}}"),
    ("99.9%", "99.9%; alerts: {tiers: [{severity: ticket, long: 1h, burn_rate: 2, for: 1m}]}"),
    ("99.9%", "99.9%; sla: {target: 99%, credits: [{below: 99%, credit: 10%}]}"),
    ("95%", "90%"),
    ("95%", "95%; by: zone"),
    ("250ms", "500ms"),
    ("250ms", "100ms"),
    ("250ms", "250ms, field: ttft"),
    ("250ms", "250ms, first_values: off"),
    ("250ms", "250ms, first_values: {target_labels: [pod]}"),
    ("[route]", "[route, zone]"),
    ("by: [route]", "by: []"),
    ("name: success", "name: worked"),
    ("name: later", "name: soon"),
    ("name: fast; target: 99%", "name: quick; target: 98%"),
    ("name: later; target: 95%", "name: soon; target: 90%"),
    ("name: success", "name: worked; renamed_from: success"),
    ("name: success", "name: success; renamed_from: worked"),
    ("name: later", "name: later; by: zone; alerts: {page: off}"),
    ("99.9%", "99.9%; alerts: {page: {for: 1m, min_events: 3}}"),
    (
        "sli: {latency: {histogram: wait_seconds, threshold: 250ms}}",
        "sli: {unmeasured: {needs: x}}; window: 7d",
    ),
    (
        "by: [route]; sli: {latency: {histogram: wait_seconds, threshold: 250ms}}",
        "sli: {unmeasured: {needs: x}}",
    ),
    ("99.9%", "99.9%; sla: {target: 99%}; alerts: {page: {for: 1m}}; window: 28d"),
    ("score:", "series_labels: {namespace: a}\nscore:"),
    (
        "score:",
        "environments: {lab: {slos: [{name: fast, target: 90%}], score: {pass: 0.5}}}\nscore:",
    ),
    ("A probe.", "A better probe."),
    (
        "unmeasured: {needs: A probe.}",
        "timeslice: {slice: 1m, good: 'min_over_time(up[{{window}}]) == 1'}",
    ),
    ("unmeasured: {needs: A probe.}", "all_of: [fast, success]"),
    ("latency: {histogram: wait_seconds, threshold: 250ms}", "unmeasured: {needs: More.}"),
    ("latency: {histogram: wait_seconds, threshold: 250ms}", "events: {metric: a, good: b=\"c\"}"),
    ("job=\"api\"", "job=\"web\""),
    ("code=\"500\"", "code=\"503\""),
    ("r_total", "s_total"),
    ("Probes.", "Health checks."),
    ("/healthz", "/ready"),
    ("Ours.}", "Ours.}, {weekly: {days: sun, from: '02:00', to: '03:00'}, reason: Patching.}"),
    ("below: 25%", "below: 50%"),
    ("action: Stop.", "action: Stop all releases."),
    ("{below: 25%, action: Slow down.}, ", ""),
    ("best: 100ms", "best: 200ms"),
    ("latency: {weight: 1,", "cost: {weight: 0.5, best: 0, worst: 1}, latency: {weight: 0.5,"),
    ("worst: 2s}}", "worst: 2s}}, pass: 0.8"),
];

#[test]
fn edits() {
    let (old, mut told) = (super::spec("1.0.0", SPEC), String::new());
    for (from, to) in EDITS {
        let [old_text, new_text] = [from, to].map(|text| text.replace("; ", "\n    "));
        let new = super::spec("1.0.0", &SPEC.replacen(&old_text, &new_text, 1));
        assert_ne!(canonical_text(&old), canonical_text(&new), "{to}");
        told += &format!("{from}  =>  {to}\n");
        for (direction, old, new) in [("", &old, &new), ("undone, ", &new, &old)] {
            let changes = between(&CanonicalSpec::of(old), &CanonicalSpec::of(new));
            for (change, effects) in changes.iter().zip(effects(&changes, old, new)) {
                let mixes = if change.mixes_history { " (mixes history)" } else { "" };
                told += &format!("    {direction}{}{mixes}\n", change.line());
                told.extend(effects.iter().map(|effect| format!("        {effect}\n")));
            }
        }
    }
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(told);
    });
}

#[test]
fn a_list_that_is_only_reordered_is_told_whole() {
    let old = CanonicalSpec::of(&super::spec("1.0.0", SPEC));
    let mut new = old.clone();
    new.spec["slos"][2]["budget"]["policy"].as_array_mut().unwrap().reverse();
    assert_eq!(between(&old, &new)[0].field, "budget.policy");
}

#[test]
fn the_same_meaning_has_no_changes() {
    let canonical = CanonicalSpec::of(&super::spec("1.0.0", SPEC));
    assert!(between(&canonical, &canonical).is_empty());
}

#[test]
fn a_change_that_no_key_explains_still_needs_a_bump() {
    let old = CanonicalSpec::of(&super::spec("1.0.0", SPEC));
    let mut new = old.clone();
    new.spec["slos"].as_array_mut().unwrap().reverse();
    assert_eq!(between(&old, &new)[0].line(), "minor: the definition changed");
}
