//! Lets a test supply the base series when it cannot make up raw metrics. promtool fails when a
//! rule records over a supplied sample, so these series carry a label of their own. The later rules
//! add them to whatever is recorded.

use super::in_case;
use crate::model::{Missing, Ratio, Split, names};
use crate::promql::Expr;
use crate::rules::{Count, SloContext};
use crate::units::{Decimal, rounded};

/// The series of events and of bad events.
pub fn series(context: &SloContext<'_>) -> [String; 2] {
    [(names::EVENTS_RATE, "given events"), (names::BAD_RATE, "given failures")]
        .map(|(name, case)| in_case(context, name, case))
}

/// The five-minute counts, for where the rules do not make them from the base rates at once.
pub fn tiles(context: &SloContext<'_>) -> [String; 2] {
    [(Count::Events, "counted events"), (Count::Bad, "counted failures")]
        .map(|(count, case)| in_case(context, count.tile(), case))
}

/// The base rates' values for so many events in a minute. A `ratio` with `good` finds no good event in a
/// test, and so records all as bad; a negative value takes that back.
pub fn rates(context: &SloContext<'_>, events: Decimal, bad: Decimal) -> [Decimal; 2] {
    let all_are_bad = matches!(context.slo.sli.ratio(), Some(Ratio { split: Split::Good(_), .. }))
        && context.service.capabilities().chains_rules;
    let [events, bad] = [events, bad].map(|count| rounded(count / Decimal::from(60), 15));
    [events, if all_are_bad { bad - events } else { bad }]
}

fn needs_no_data(query: &Expr) -> bool {
    query.any(&|part| matches!(part, Expr::Call("vector" | "absent" | "absent_over_time", _)))
}

/// Whether the rules record a few slices of their own, which only plenty of given ones outweigh.
pub fn has_stray_slices(context: &SloContext<'_>) -> bool {
    context
        .slo
        .sli
        .timeslice()
        .is_some_and(|slices| slices.missing != Missing::Skip || needs_no_data(&slices.good))
}

/// Whether the rules record events of their own and cannot match a second series of them.
pub fn is_taken(context: &SloContext<'_>) -> bool {
    context.slo.sli.ratio().is_some_and(|ratio| needs_no_data(&ratio.total))
}
