//! What cannot work is named, with the way out.

use crate::support::Sandbox;
use crate::{SUCCESS, one_slo};

#[test]
fn a_query_in_another_language_or_without_its_range_gets_its_own_hint() {
    for (query, hint) in [
        ("(a > bool 1)[{{window}}]", "[{{window}}:1m]"),
        ("sum_over_time((a > bool 1)[{{window}}])", "[{{window}}:1m]"),
        ("sum(rate(a_total))", "give it a range"),
        (r#"sum(rate({app="a"} |= "error" [{{window}}]))"#, "Loki's ruler"),
        ("sum(increase_pure(a_total[{{window}}]))", "under the key `metricsql`"),
    ] {
        let sli = format!("sli:\n  ratio:\n    bad: '{query}'\n    total: rate(b[{{{{window}}}}])");
        let run = Sandbox::with_spec(one_slo(&format!("target: 99%\n{sli}"))).slocc(&["validate"]);
        run.exits(1).says("api.slo.yaml:10:").says(hint);
    }
}

#[test]
fn an_alert_that_cannot_fire_is_a_warning() {
    let slices = "sli: {timeslice: {slice: 5m, good: 'min_over_time(up[{{window}}]) == 1'}}";
    let ticket = "tiers: [{severity: ticket, budget: 10%, long: 1d}]";
    for (sli, alerts, warning) in [
        (slices, "page: {min_bad_events: 12}".into(), None),
        (slices, "page: {min_bad_events: 13}".into(), Some("the page over 1h can never fire")),
        (slices, "ticket: {min_events: 900}".into(), Some("the ticket over 3d can never fire")),
        (SUCCESS, format!("page: {{for: 2m}}, {ticket}"), Some("no tier has `severity: page`")),
        (SUCCESS, format!("page: off, {ticket}"), None),
    ] {
        let spec = one_slo(&format!("target: 99%\n{sli}\nalerts: {{{alerts}}}"));
        let run = Sandbox::with_spec(spec).slocc(&["validate"]).succeeds();
        assert_eq!(run.stderr.contains("[alert-never-fires]"), warning.is_some(), "{alerts}");
        run.says(warning.unwrap_or_default());
    }
}

#[test]
fn another_tools_habit_gets_our_spelling() {
    for (keys, hint) in [
        ("sli: {events: {error_query: a, total_query: b}}".into(), "under `sli.ratio`"),
        (format!("{SUCCESS}\nalerts: {{page: {{disable: true}}}}"), "`page: off`"),
        (format!("{SUCCESS}\nscope: {{job: api}}"), "`scope: job=\"api\"`"),
        (format!("{SUCCESS}\nby: route, method"), "`[route, method]`"),
    ] {
        let sandbox = Sandbox::with_spec(one_slo(&format!("target: 99%\n{keys}")));
        sandbox.run("validate").exits(1).says(hint);
    }
}

#[test]
fn a_file_that_is_no_spec_is_named_for_what_it_is() {
    let sandbox = Sandbox::with_spec(one_slo(&format!("target: 99%\n{SUCCESS}")));
    sandbox.run("build").succeeds();
    sandbox.run("validate api.slo.lock").exits(1).says("this is a lock");
    sandbox.write("sloth.yml", "version: prometheus/v1\nservice: api\n");
    sandbox.run("validate sloth.yml").exits(1).says("`slocc import`");
}
