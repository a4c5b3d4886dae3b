//! This module checks that an SLI's queries and counters can apply the SLO's `by` labels, scope and
//! exclusions.

use super::items;
use crate::diagnostic::{At, Report, codes};
use crate::model::{Exclusion, Scope};
use crate::promql::{Expr, MatchOp, Matcher, Selector};
use crate::spec::input;
use crate::spec::input::values::Query;

/// The rules repeat each part of a slice's condition once for every other part.
const MAX_CONDITION_PARTS: usize = 6;

pub fn check(
    sli: &input::Sli,
    by: &[At<String>],
    scope: &Scope,
    exclusions: &[Exclusion],
    report: &mut Report,
) {
    check_counters(sli, by, scope, exclusions, report);

    let ratio =
        sli.ratio.get().into_iter().flat_map(|ratio| [&ratio.good, &ratio.bad, &ratio.total]);
    let condition = sli.timeslice.get().map(|timeslice| &timeslice.good);
    let queries: Vec<&At<Query>> = ratio.chain(condition).filter_map(|query| query.at()).collect();
    for query in &queries {
        check_query(query, by, scope, report);
    }
    if let Some(condition) =
        condition.and_then(|good| good.at()).filter(|good| good.0.condition_data().is_none())
    {
        report.error(
            &codes::INVALID_PROMQL,
            condition.span,
            "`good` is not a condition",
            "compare it with something, as in `min(min_over_time(up[{{window}}])) == 1`",
        );
    }
    if let Some(condition) = condition
        .and_then(|good| good.at())
        .filter(|good| good.0.condition_parts() > MAX_CONDITION_PARTS)
    {
        report.error(
            &codes::LIMIT,
            condition.span,
            format!("this condition joins more than {MAX_CONDITION_PARTS} comparisons"),
            "move part of it into a recording rule",
        );
    }
    if queries.is_empty() {
        return;
    }
    for exclusion in exclusions.iter().filter(|exclusion| exclusion.matchers().is_some()) {
        let help = "write it into the query or the scope; if it is the spec's, add `inherit: {exclusions: false}` to this SLO";
        report.error(
            &codes::UNUSED_SCOPE,
            exclusion.span,
            "an exclusion by matcher cannot be applied to a hand-written query",
            help,
        );
        report.related(queries[0].span, "the query is here");
    }
    for join in &scope.joins {
        let help = "write it into the query with `and on (…)`; if it is the spec's, add `inherit: {scope: false}` to this SLO";
        report.error(
            &codes::UNUSED_SCOPE,
            join.query.span,
            "a join cannot be applied to a hand-written query",
            help,
        );
        report.related(queries[0].span, "the query is here");
    }
}

fn check_query(query: &At<Query>, by: &[At<String>], scope: &Scope, report: &mut Report) {
    let expr: &Expr = &query.0;
    if !expr.uses_window() {
        report.error(
            &codes::MISSING_WINDOW,
            query.span,
            "this query does not use `{{window}}`",
            "write it as the range, as in `rate(x[{{window}}])` or `min_over_time(x[{{window}}])`",
        );
    }
    if !scope.matchers.is_empty() && !expr.uses_scope() {
        let help = "put it among the matchers, as in `x{job=\"api\", {{scope}}}`; or remove the SLO's `scope`, and opt out of the spec's with `inherit: {scope: false}`";
        report.error(
            &codes::UNUSED_SCOPE,
            query.span,
            "this query has no `{{scope}}` for the scope to go in",
            help,
        );
        scope.span.into_iter().for_each(|span| report.related(span, "the scope is set here"));
    }
    for label in by.iter().filter(|label| !expr.may_carry(label)) {
        let message =
            format!("this query drops the label `{}`, which the SLO is grouped by", label.value);
        report.error(
            &codes::DROPPED_LABEL,
            query.span,
            message,
            format!("keep it, as in `sum by ({}) (…)`", label.value),
        );
        report.related(label.span, "grouped here");
    }
}

fn check_counters(
    sli: &input::Sli,
    by: &[At<String>],
    scope: &Scope,
    exclusions: &[Exclusion],
    report: &mut Report,
) {
    let also_bad = [
        sli.events.get().map(|sli| &sli.also_bad),
        sli.latency.get().map(|sli| &sli.also_bad),
        sli.quality.get().map(|sli| &sli.also_bad),
    ];
    for counter in also_bad.into_iter().flatten().flat_map(items) {
        check_is_in_scope(counter, scope, exclusions, report);
        for label in
            by.iter().filter(|label| counter.matchers.contains(&Matcher::equal(label.as_str(), "")))
        {
            let message = format!(
                "this counter lacks the label `{}`, which the SLO is grouped by",
                label.value
            );
            report.error(
                &codes::DROPPED_LABEL,
                counter.span,
                message,
                "count these failures in an SLO without that `by`",
            );
        }
    }
    let Some(latency) = sli.latency.get() else { return };
    let good = latency.good.at().map(|good| (good.0.as_slice(), good.span));
    let excluded =
        exclusions.iter().filter_map(|exclusion| Some((exclusion.matchers()?, exclusion.span)));
    for (matchers, span) in
        excluded.chain(good).chain(scope.span.map(|span| (scope.matchers.as_slice(), span)))
    {
        if matchers.iter().any(|matcher| matcher.label == "le") {
            report.error(
                &codes::RESERVED_LABEL,
                span,
                "the label `le` is reserved in a latency SLO",
                "remove the matcher: `threshold` chooses the bucket",
            );
        }
    }
}

/// An `also_bad` selector that the scope or an exclusion rules out would silently count nothing.
fn check_is_in_scope(
    counter: &At<Selector>,
    scope: &Scope,
    exclusions: &[Exclusion],
    report: &mut Report,
) {
    // `None` where the selector leaves the label's value open.
    let meets = |matcher: &Matcher| {
        let fixed = counter.matchers.iter().find(|own| {
            own.label == matcher.label && own.op == MatchOp::Equal && !own.value.is_empty()
        })?;
        Some(matcher.value_test()?.matches(&fixed.value))
    };
    if let Some(failed) = scope.matchers.iter().find(|matcher| meets(matcher) == Some(false)) {
        report.error(
            &codes::CONFLICTING_KEYS,
            counter.span,
            format!("this counter is outside the scope's `{failed}`, so it would count nothing"),
            format!("widen the scope to both values, as in `{}=~\"a|b\"`", failed.label),
        );
        scope.span.into_iter().for_each(|span| report.related(span, "the scope is set here"));
    }
    let removes_all = |matchers: &[Matcher]| matchers.iter().all(|one| meets(one) == Some(true));
    if let Some(exclusion) = exclusions.iter().find(|one| one.matchers().is_some_and(removes_all)) {
        report.error(
            &codes::CONFLICTING_KEYS,
            counter.span,
            "all of this counter is excluded, so it would count nothing",
            "narrow the exclusion, or remove the counter from `also_bad`",
        );
        report.related(exclusion.span, "excluded here");
    }
}
