//! Narrows the queries of raw history to one group of an SLO.

use super::queries::Queries;
use crate::model::Labels;
use crate::promql::{Matcher, number};
use crate::rules::{Service, SloContext};

impl Queries {
    /// A `by` label that `group` lacks is one that its series lack. Its other labels are the
    /// store's, such as `cluster`, and narrow every selector.
    pub fn of_group(context: &SloContext<'_>, copies: &[String], group: &Labels) -> Self {
        let mut ruler = context.service.ruler.clone();
        let others = group.iter().filter(|(label, _)| !context.by.contains(&label.as_str()));
        ruler.selector.extend(others.map(|(label, value)| Matcher::equal(label, value)));
        let value = |label: &str| group.get(label).map_or("", String::as_str);
        let mut slo = context.slo.clone();
        if slo.sli.counters().is_some() {
            slo.scope.matchers.extend(context.by.iter().map(|it| Matcher::equal(*it, value(it))));
        }
        let service = Service { ruler: &ruler, ..context.service };
        let mut queries = Self::of(&SloContext::new(service, &slo, context.by.clone()), copies);
        // A hand-written query may make its labels itself, so only its result can be filtered.
        if let Self::Rates(rates) = &mut queries
            && !context.by.is_empty()
        {
            // `$` would refer to a part of the match.
            let only = context.by.iter().fold(number(1.0).then("vector"), |only, label| {
                only.labelled(label, &value(label).replace('$', "$$"))
            });
            for query in [&mut rates.events, &mut rates.bad] {
                *query = query.clone().and(only.clone()).on(&context.by);
            }
        }
        queries
    }
}
