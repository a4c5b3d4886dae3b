//! The list of every SLO and group, worst first. It only reads what the feeds hold.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use super::{Freshness, Visit, slo};
use crate::diagnostic::{quoted, suggest};
use crate::history::status::Glance;
use crate::history::trend::Trend;
use crate::host::clock;
use crate::model::Severity;
use crate::serve::board;
use crate::serve::query::Query;
use crate::serve::trouble::Trouble;

const ROWS_ON_A_PAGE: usize = 50;
const MOST_BROKEN_SHOWN: usize = 20;
/// How long to wait for the first figures of the current specs.
const PATIENCE: Duration = Duration::from_secs(2);

/// What `state` may be, and how it reads.
const STATES: [(&str, &str); 10] = [
    ("paging", "Paging"),
    ("blocked", "Blocked"),
    ("overspent", "Overspent"),
    ("no_data", "No data"),
    ("at_risk", "At risk"),
    ("ok", "OK"),
    ("idle", "Idle"),
    ("retired", "Retired"),
    ("unmeasured", "Unmeasured"),
    ("unknown", "Unknown"),
];
/// Their count is news even when it is 0.
const ALWAYS_COUNTED: usize = 6;

/// A row that pages may be blocked or overspent as well.
fn is_in(row: &Glance, state: &str) -> bool {
    row.headline == state || state == "paging" && row.fires(Severity::Page)
}

/// The last page, and all that it depends on. Viewers of one URL in one second share it.
#[derive(Default)]
pub struct Latest(Mutex<Option<(String, Html<String>)>>);

struct Filter<'a> {
    words: Vec<String>,
    owner: Option<&'a str>,
    labels: Vec<(String, String)>,
    state: Option<&'a str>,
}

impl<'a> Filter<'a> {
    fn of(query: &'a Query) -> Result<Self, Trouble> {
        let (state, known) = (query.get("state"), STATES.map(|(state, _)| state));
        if let Some(state) = state.filter(|state| !known.contains(state)) {
            let message = format!("there is no state {}", quoted(state));
            return Err(Trouble::bad_request(message, suggest(state, &known)));
        }
        let words = query.get("q").unwrap_or_default().split_whitespace().map(str::to_lowercase);
        Ok(Self {
            words: words.collect(),
            owner: query.get("owner"),
            labels: query.labels("label")?,
            state,
        })
    }

    /// The state is left aside, so that the summary can count every state.
    fn allows(&self, row: &Glance) -> bool {
        let labels = || row.group.iter().chain(&row.spec_labels);
        let has_words = || {
            let mut text = format!("{}/{} {}", row.service, row.name, row.owner);
            text.extend(labels().flat_map(|(name, value)| [" ", name, "=", value]));
            let text = text.to_lowercase();
            self.words.iter().all(|word| text.contains(word))
        };
        self.owner.is_none_or(|owner| row.owner == owner)
            && self.labels.iter().all(|(name, value)| labels().any(|it| it == (name, value)))
            && (self.words.is_empty() || has_words())
    }
}

/// The paths of a plot of 100 by 30: a bar for each step, on a log scale from 0.1× to 100×. The first
/// path has the bars within budget, the second those above it.
fn bars(trend: &Trend) -> [String; 2] {
    let (mut paths, width) = (<[String; 2]>::default(), 100.0 / trend.len() as f64);
    for (index, rate) in
        trend.iter().enumerate().filter_map(|(index, rate)| Some((index, (*rate)?)))
    {
        let height = (10.0 * (rate.max(0.0).log10() + 1.0)).clamp(1.0, 30.0);
        let x = (index as f64 + 0.5) * width;
        // Writing to a `String` cannot fail.
        let _ = write!(paths[usize::from(rate > 1.0)], "M{x:.1} 30v-{height:.0}");
    }
    paths
}

impl Visit {
    pub(super) async fn rows(&self) -> (Arc<[Glance]>, Freshness) {
        let reading = self.app.board.when(PATIENCE, |it| it.tried == Some(self.specs.digest)).await;
        let (board, time) = reading.value.unzip();
        let is_behind = reading.tried != Some(self.specs.digest);
        let is_slow =
            reading.trouble.is_none() && (is_behind || time.is_none_or(|it| self.app.is_stale(it)));
        let rows = board.map_or_else(|| board::unknown_rows(&self.specs), |it| it.rows.clone());
        (rows, Freshness { time, is_slow, trouble: reading.trouble })
    }
}

pub(in crate::serve) async fn show(visit: Visit) -> Response {
    let (rows, freshness) = visit.rows().await;
    let attempts = [visit.app.board.reading().attempts, visit.app.trends.reading().attempts];
    let key =
        format!("{} {} {attempts:?} {:p} {}", clock::now(), visit.specs.digest, rows, visit.query);
    let latest = || visit.app.list.0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, page)) = latest().as_ref().filter(|(made_for, _)| *made_for == key) {
        return page.clone().into_response();
    }
    match values(&visit, &rows) {
        Ok(values) => {
            let page = visit.page("list.html", &freshness, values);
            *latest() = Some((key, page.clone()));
            page.into_response()
        }
        Err(trouble) => visit.refuse(trouble),
    }
}

fn values(visit: &Visit, all: &[Glance]) -> Result<Value, Trouble> {
    let (query, filter) = (visit.query.without(&["page"]), Filter::of(&visit.query)?);
    let mut rows = Vec::from_iter(all.iter().filter(|row| filter.allows(row)));
    let summary = STATES.iter().enumerate().filter_map(|(index, (state, title))| {
        let count = rows.iter().filter(|row| is_in(row, state)).count();
        let is_current = filter.state == Some(state);
        let link = if is_current { query.without(&["state"]) } else { query.with("state", state) };
        let is_known = all.iter().all(|row| row.state != "unknown");
        (count > 0 || is_current || index < ALWAYS_COUNTED && is_known).then(|| {
            json!({"state": state, "title": title, "count": count, "link": visit.link(&link), "is_current": is_current})
        })
    });
    let summary = Vec::from_iter(summary);
    let paging = rows.iter().filter(|row| row.fires(Severity::Page)).count();
    rows.retain(|row| filter.state.is_none_or(|state| is_in(row, state)));

    let pages = rows.len().div_ceil(ROWS_ON_A_PAGE).max(1);
    let page = visit.query.get("page").and_then(|it| it.parse().ok()).unwrap_or(1).clamp(1, pages);
    let turn =
        |page: usize| (1..=pages).contains(&page).then(|| visit.link(&query.with("page", page)));
    let trends = visit.app.trends.value();
    let shown = rows.iter().skip((page - 1) * ROWS_ON_A_PAGE).take(ROWS_ON_A_PAGE).map(|row| {
        let of_slo = trends.as_ref().and_then(|it| it.get(&(row.service.clone(), row.name.clone())));
        let link = slo::path(&row.service, &row.name) + &Query::default().with_group(&row.group).to_string();
        json!({"row": row, "link": link, "bars": of_slo.and_then(|it| it.get(&row.group)).map(bars)})
    });
    let specs = || visit.specs.project.specs.iter().map(|loaded| &loaded.spec);
    let labels = specs().flat_map(|spec| &spec.slos).flat_map(|slo| &slo.labels);
    let labels =
        BTreeSet::from_iter(labels).into_iter().map(|(name, value)| format!("{name}={value}"));
    let broken = &visit.specs.broken;
    Ok(json!({
        "title": if paging > 0 { format!("({paging} paging) SLOs") } else { "SLOs".into() },
        "section": "slos",
        "summary": summary,

        "rows": Vec::from_iter(shown),
        "found": rows.len(),
        "total": all.len(),
        "pages": {"current": page, "count": pages, "previous": turn(page - 1), "next": turn(page + 1)},
        "filter": {"q": query.get("q"), "owner": filter.owner, "label": query.get("label"), "state": filter.state},
        "owners": BTreeSet::from_iter(specs().map(|spec| spec.owner.as_str()).chain(filter.owner)),
        "labels_offered": BTreeSet::from_iter(labels.chain(query.get("label").map(String::from))),
        "broken": broken[..broken.len().min(MOST_BROKEN_SHOWN)],
        "more_broken": broken.len().saturating_sub(MOST_BROKEN_SHOWN),
    }))
}
