//! Shows where an SLO's bad events are: by the labels of its raw metric, or by member.

mod labels;
mod members;

use serde_json::{Value, json};

use super::slo::{self, Subject};
use super::{Content, Visit, range};
use crate::html::Tone;
use crate::model::EventSource;
use crate::model::budget::{BASE_WINDOW, Counts};
use crate::promql::Dialect;
use crate::rules::SloContext;
use crate::serve::trouble::Trouble;
use crate::units::display::{count, estimate, or_none};

pub fn content(visit: &Visit, subject: &Subject<'_>) -> Result<Content, Trouble> {
    let context = subject.service.context(subject.slo);
    let html = match (subject.slo.sli.source(), &context) {
        (EventSource::Counter(_) | EventSource::Histogram(_), Some(context)) => {
            visit.fill("causes.html", labels::values(visit, subject, context)?)
        }
        (EventSource::Members(_), Some(context)) => {
            visit.fill("causes_members.html", members::values(visit, subject, context)?)
        }
        (EventSource::Rates(_) | EventSource::Slices(_) | EventSource::Gap(_), _) | (_, None) => {
            visit.fill("causes_written.html", without_labels(visit, subject, context.as_ref()))
        }
    };
    Ok(Content::Html(html))
}

/// For an SLI whose labels slocc cannot know.
fn without_labels(visit: &Visit, subject: &Subject<'_>, context: Option<&SloContext<'_>>) -> Value {
    let Subject { service, slo, group, .. } = subject;
    let side = slo.sli.ratio().map_or("good", |ratio| ratio.split.key_and_value().0);
    let window = slo.sli.slice().unwrap_or(BASE_WINDOW);
    let queries = [side, "total"].into_iter().zip(slo.sli.queries()).filter_map(|(key, query)| {
        Some((key, context?.filled(query, window).pretty(Dialect::Prometheus)))
    });
    let query = visit.query.only(&range::PARAMETERS).with_group(group);
    json!({
        "kind": slo.sli.kind(),
        "history": format!("{}{query}", slo::path(&service.spec.service, &slo.name)),
        "has_groups": !slo.by.is_empty(),
        "queries": Vec::from_iter(queries),
    })
}

/// Three digits, since a failure ratio may be far below 0.1%.
fn percentage(ratio: f64) -> String {
    if ratio > 0.0 { format!("{}%", estimate(100.0 * ratio)) } else { "0%".into() }
}

/// A share as text, and as the length of its bar.
fn bar(share: Option<f64>) -> Value {
    let width = share.unwrap_or(0.0).clamp(0.0, 1.0) * 100.0;
    let text =
        |share| if 0.0 < share && share < 0.001 { "<0.1%".into() } else { percentage(share) };
    json!({"text": or_none(share.map(text)), "width": format!("{width:.1}%")})
}

fn figures(counts: Counts) -> Value {
    json!({
        "bad": count(counts.bad),
        "has_bad": counts.bad >= 0.5,
        "events": count(counts.events),
        "has_events": counts.events > 0.0,
        "ratio": or_none(counts.error_ratio().map(percentage)),
    })
}

/// What the line above the tables says.
fn totals(subject: &Subject<'_>, counts: Counts) -> Value {
    let mut totals = figures(counts);
    let burn_rate = subject.slo.burn_rate(counts);
    totals["burn"] = json!(burn_rate.map(|rate| format!("{rate:.1}×")));
    totals["tone"] = json!(if burn_rate > Some(1.0) { Tone::Bad } else { Tone::Muted });
    totals
}
