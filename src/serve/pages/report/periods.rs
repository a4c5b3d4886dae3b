//! Names the periods that there are reports on, and links them.

use std::iter::successors;

use http::StatusCode;
use serde_json::{Value, json};

use super::FILTERS;
use crate::diagnostic::quoted;
use crate::history::status::{Span, dated};
use crate::model::Calendar;
use crate::serve::pages::Visit;
use crate::serve::trouble::Trouble;
use crate::units::Zone;
use crate::units::time::date_of;

/// How many of each the index lists.
const RECENT: [(&str, Calendar, usize); 3] = [
    ("Months", Calendar::Month, 8),
    ("Quarters", Calendar::Quarter, 8),
    ("Weeks", Calendar::Week, 8),
];

/// The period in the path.
pub fn named(visit: &Visit) -> Result<Span, Trouble> {
    let name = visit.name("period").unwrap_or_default();
    let dated = dated::any(name).ok_or_else(|| {
        let message = format!("{} is not a month, a quarter or a week", quoted(name));
        let help = "write it like `2026-11`, `2026-Q4` or `2026-W45`";
        Trouble::new(StatusCode::NOT_FOUND, message, help)
    })?;
    Ok(Span { now: visit.now, dated: Some(dated) })
}

/// `None` for a period that no name gives, such as one before 1970.
fn entry(visit: &Visit, span: Span) -> Option<Value> {
    let (name, period) = (span.name()?, span.in_zone(Zone::UTC)?);
    let (calendar, first) = dated::any(&name)?;
    let title = match calendar {
        Calendar::Week => first.strftime("Week %-V of %G").to_string(),
        Calendar::Month => first.strftime("%B %Y").to_string(),
        Calendar::Quarter => format!("Q{} {}", (first.month() + 2) / 3, first.year()),
    };
    let [from, to] = [first, date_of(period.to - 1)].map(|day| day.strftime("%b %-d").to_string());
    Some(json!({
        "title": title,
        "days": format!("{from} – {to}"),
        "is_under_way": period.to > span.now,
        "link": format!("{}reports/{name}{}", visit.root(), visit.query.only(&FILTERS)),
    }))
}

/// The period's title, and links to its neighbours.
pub fn around(visit: &Visit, span: Span) -> Value {
    let mut slos = visit.specs.project.specs.iter().flat_map(|loaded| &loaded.spec.slos);
    let next = span.next().filter(|next| slos.any(|slo| next.has_begun(slo)));
    let [previous, this, next] =
        [span.previous(), Some(span), next].map(|span| entry(visit, span?));
    let title = this.as_ref().and_then(|it| it["title"].as_str()).unwrap_or_default();
    json!({"title": format!("SLO report for {title}"), "previous": previous, "next": next})
}

pub fn recent(visit: &Visit) -> Value {
    let list = |(title, calendar, count): (&str, Calendar, usize)| {
        let first = calendar.first_day(date_of(visit.now - 1));
        let current = Span { now: visit.now, dated: Some((calendar, first)) };
        let spans = successors(Some(current), |span| span.previous()).take(count);
        json!({"title": title, "periods": Vec::from_iter(spans.filter_map(|it| entry(visit, it)))})
    };
    json!(RECENT.map(list))
}
