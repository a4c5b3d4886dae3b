//! Works out how much of a composite's bad events in a period each member has to answer for.

use crate::history::Period;
use crate::history::rates::Rates;
use crate::history::sums::{Sums, Way};
use crate::model::Member;
use crate::model::budget::Counts;
use crate::rules::SloContext;

pub struct Members<'a> {
    /// The composite's own counts. `None` unless every member has data.
    pub total: Option<Counts>,
    /// Each member, its counts, and its part of the budget that was spent. The costliest is first.
    pub parts: Vec<(&'a Member, Option<Counts>, Option<f64>)>,
}

impl<'a> Members<'a> {
    /// `rates` are the composite's, if any member has some.
    pub fn new(context: &SloContext<'a>, rates: Option<&Rates>, period: Period) -> Option<Self> {
        let composite = context.slo.sli.composite()?;
        let counts = context.members().into_iter().enumerate().map(|(index, member)| {
            Sums::new(&member, rates?.members.get(index)?).count(period, Way::OnTheClock)
        });
        let counts = Vec::from_iter(counts);
        let all = counts.iter().copied().collect::<Option<Vec<_>>>();
        let shares = all.as_ref().map(|all| composite.parts(all));
        let parts = composite.members.iter().zip(counts).enumerate();
        let mut parts = Vec::from_iter(parts.map(|(index, (member, counts))| {
            (member, counts, shares.as_ref().map(|shares| shares[index]))
        }));
        parts.sort_by(|a, b| b.2.unwrap_or(0.0).total_cmp(&a.2.unwrap_or(0.0)));
        Some(Self { total: all.map(|all| composite.combine(&all)), parts })
    }
}
