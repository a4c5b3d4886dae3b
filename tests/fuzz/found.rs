//! An input for each kind of fault that the fuzzer has found, and what must become of it.

use super::oracles;
use super::promtool::Batch;
use super::runner::Verdict;
use crate::promql::{MatchOp, Matcher};

/// Each case has a part of the message that refuses it, or `""` if it is accepted.
#[track_caller]
fn assert_verdicts(oracle: fn(&[u8]) -> Verdict, cases: &[(&str, &str)]) {
    let mut batch = Batch::default();
    for (input, refusal) in cases {
        match oracle(input.as_bytes()) {
            Verdict::Accepted(files) if refusal.is_empty() => batch.add(input.as_bytes(), files),
            Verdict::Refused(message) if !refusal.is_empty() && message.contains(refusal) => {}
            Verdict::Accepted(_) => panic!("{input} is accepted"),
            Verdict::Refused(message) => panic!("{input}: {message}"),
        }
    }
    assert_eq!(batch.finish().1, [""; 0]);
}

fn spec(keys: &str) -> String {
    format!(
        "{{apiVersion: slocc/v1, service: a, version: 1.0.0, owner: b, slos: [{{name: c, target: 99%, {keys}}}]}}"
    )
}

const SLI: &str = "sli: {events: {metric: x, good: a='b'}}";

#[test]
fn regexes_that_go_refuses() {
    let (repeats, class) = ("repeats more than", "Unicode class");
    assert_verdicts(
        oracles::regex,
        &[
            (r"\b{1001}", repeats),
            (r"(){1001}", repeats),
            (r"(^{40}){40}", repeats),
            (r"\p{Kawi}", class),
            (r"\p{Grek}", class),
            (r"\p{OldItalic}", class),
            (r"\p{Cn}", class),
            (r"\p{Old_Italic}\P{^Lu}\p{Any}\b{1000}", ""),
        ],
    );
}

#[test]
fn every_unicode_class_that_is_accepted_loads() {
    let names = include_str!("../../src/promql/unicode.rs").split('"').skip(1).step_by(2);
    let names = names.flat_map(str::split_whitespace).filter(|name| *name != "\\");
    let patterns: Vec<String> = names.map(|name| format!(r"\p{{{name}}}")).collect();
    assert!(patterns.len() > 150);
    for pattern in patterns.chunks(100).map(<[String]>::concat) {
        assert_verdicts(oracles::regex, &[(&pattern, "")]);
        let matcher = Matcher::new("a", MatchOp::Regex, pattern);
        assert!(matcher.value_test().is_some(), "{matcher}");
    }
}

/// The oracle compares the answer for a missing label with that of the compiled pattern.
#[test]
fn patterns_with_a_part_that_matches_nothing() {
    assert_verdicts(oracles::regex, &[(r"[^\x00-\x{10FFFF}]*|()", ""), (r"\P{Any}?", "")]);
}

#[test]
fn text_that_runs_into_the_parser_s_own_marks() {
    assert_verdicts(
        oracles::query,
        &[
            ("rate(x[1y{{window}}])", "invalid PromQL"),
            ("rate(x[{{window}}1s])", "invalid PromQL"),
            ("max_over_time(x[{{window}}:{{window}}] offset -{{window}})", ""),
            (r#"x{__slocc_filler__="a"}"#, "reserved"),
            (r#"x{"__slocc_scope__"="a"}"#, "reserved"),
        ],
    );
}

#[test]
fn labels_that_cannot_be_listed() {
    let refusal = "cannot be listed";
    assert_verdicts(
        oracles::query,
        &[(r#"sum by ("without") (x)"#, refusal), (r#"x and on ("Inf") y"#, refusal)],
    );
    assert_verdicts(
        oracles::project,
        &[
            (&spec(&format!("by: Without, {SLI}")), refusal),
            (&spec(&format!("by: [by, on, bool, offset, sum, step], {SLI}")), ""),
        ],
    );
}

#[test]
fn characters_that_yaml_cannot_hold() {
    let text = spec(&format!(r#"description: "\ufffe", {SLI}"#));
    assert_verdicts(oracles::project, &[(&text, "control character")]);
    let pyrra = r#"{apiVersion: pyrra.dev/v1alpha1, kind: ServiceLevelObjective, metadata: {name: a, labels: {pyrra.dev/team: "a\uffff"}}, spec: {target: 99, window: 4w, indicator: {bool_gauge: {metric: up}}}}"#;
    assert_verdicts(oracles::import, &[(pyrra, "")]);
}

#[test]
fn a_lock_with_metricsql_reads_back() {
    let query = "{metricsql: 'rate(x[{{window}}]) default 0'}";
    let panels = format!("diagnostics: [{{title: a, query: {query}}}]");
    let total = query.replace("x[", "y[");
    let ratio = spec(&format!("{panels}, sli: {{ratio: {{bad: {query}, total: {total}}}}}"));
    let joined = spec(&format!("scope: {{join: {{on: a, query: {query}}}}}, {SLI}"));
    for spec in [ratio, joined] {
        assert_verdicts(oracles::project, &[(&format!("target: vmrule\n===\n{spec}"), "")]);
    }
}

#[test]
fn an_import_that_a_lint_would_refuse() {
    let pyrra = r#"{apiVersion: pyrra.dev/v1alpha1, kind: ServiceLevelObjective, metadata: {name: a}, spec: {target: 99, window: 4w, indicator: {ratio: {errors: {metric: 'x{a="1", a="2", b="3"}'}, total: {metric: 'x{a="1", a="2"}'}}}}}"#;
    assert_verdicts(oracles::import, &[(pyrra, "no event can meet the scope")]);
}

#[test]
fn queries_whose_printed_form_is_past_a_limit() {
    let (negated, powers) = ("-".repeat(70) + "x", "x ^ ".repeat(70) + "x");
    for oracle in [oracles::query, oracles::metricsql] {
        assert_verdicts(oracle, &[(&negated, "nested brackets"), (&powers, "nested brackets")]);
    }
}

#[test]
fn a_slice_of_no_length() {
    let text = spec("sli: {timeslice: {slice: 0, good: 'rate(x[{{window}}]) > 1'}}");
    assert_verdicts(oracles::project, &[(&text, "a slice of 0s")]);
}

#[test]
fn a_join_on_the_metric_s_name() {
    let sli = "sli: {events: {metric: x, also_bad: y}}";
    let text = spec(&format!("scope: {{join: {{on: __name__, query: z}}}}, {sli}"));
    assert_verdicts(oracles::project, &[(&text, "the metric's name")]);
}

/// promtool loads these, and Prometheus 3 fails at each evaluation.
#[test]
fn the_replacement_character_in_a_query() {
    assert_verdicts(oracles::query, &[(r#"x{a="\ufffd"}"#, "U+FFFD"), (r"x{a=~`\x{FFFD}`}", "")]);
    assert_verdicts(oracles::settings, &[(r#"series_labels: {env: "caf\ufffd"}"#, "U+FFFD")]);
}
