//! Whether an SLI can honour the SLO's `by`, scope and exclusions.

use super::items;
use crate::diagnostic::{At, Report, codes};
use crate::promql::{Expr, Matcher};
use crate::spec::input::values::Query;
use crate::spec::{Exclusion, Scope, input};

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
        let help = "put it among the matchers, as in `x{job=\"api\", {{scope}}}`, or opt out with `inherit: {scope: false}`";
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
