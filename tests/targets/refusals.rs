//! Specs whose rules would not load, or would count nothing, on any target.

use crate::support::{Sandbox, spec};

#[test]
fn they_are_errors() {
    let also_bad = "sli: {events: {metric: a_total, also_bad: ['b_total{job=\"lb\"}']}}";
    let slice = |good: &str| format!("sli: {{timeslice: {{slice: 1m, good: '{good}'}}}}");
    let part = "min_over_time(up[{{window}}]) > 0";
    let validate = |keys: &str| {
        let slos = format!("slos:\n  - {{name: a, target: 99%, {keys}}}");
        Sandbox::with_spec(spec(&slos)).slocc(&["validate"])
    };
    for (keys, complaint) in [
        (format!("by: [Inf], {also_bad}"), "reads it as a number"),
        (format!("scope: 'job=\"api\"', {also_bad}"), "outside the scope"),
        (
            format!("exclusions: [{{match: 'job=~\"l.\"', reason: Why.}}], {also_bad}"),
            "is excluded",
        ),
        (also_bad.replace("b_total", ""), "starts with a metric's name"),
        (slice(&format!("count_values(\"a b\", {part}) > 0")), "is not a label name"),
        (slice(&[part; 7].join(" and ")), "more than 6 comparisons"),
    ] {
        validate(&keys).exits(1).says(complaint);
    }
    validate(&format!("scope: 'job=~\"api|lb\", env=\"prod\"', {also_bad}")).succeeds();
}
