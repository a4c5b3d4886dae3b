//! Frames one SLO: its figures, its groups and its range, above the content of the chosen tab.

use axum::response::Response;
use http::StatusCode;
use serde_json::json;

use super::{Content, Visit, causes, incident, promise, range, trial};
use crate::diagnostic::quoted;
use crate::history::Period;
use crate::history::status::Glance;
use crate::model::{Labels, Slo};
use crate::project::Loaded;
use crate::project::choice::Choice;
use crate::rules::Service;

use crate::serve::query::Query;
use crate::serve::specs::Specs;
use crate::serve::trouble::Trouble;
use crate::units::Duration;

/// The frame links to so many groups. The list has them all.
const MOST_GROUPS: usize = 12;

/// What a tab is about.
pub struct Subject<'a> {
    pub service: Service<'a>,
    pub slo: &'a Slo,
    /// The chosen group, or else the worst. It is empty for an SLO without groups or data.
    pub group: Labels,
    pub period: Period,
    /// The group's row in the list, if the store has given one.
    pub glance: Option<Glance>,
}

impl Subject<'_> {
    /// Its spec, with the path of the file.
    pub fn loaded<'a>(&self, specs: &'a Specs) -> &'a Loaded {
        let is_it = |it: &&Loaded| it.spec.service == self.service.spec.service;
        specs.project.specs.iter().find(is_it).expect("the subject is from these specs")
    }
}

struct Tab {
    /// The last part of its path.
    name: &'static str,
    title: &'static str,
    /// The range that it shows unless one is picked. `None` if it has no range.
    usual_range: Option<fn(&Query, &Slo) -> Duration>,
    content: fn(&Visit, &Subject<'_>) -> Result<Content, Trouble>,
}

const TABS: [Tab; 4] = [
    Tab {
        name: "",
        title: "History",
        usual_range: Some(|_, _| Duration::days(1)),
        content: incident::content,
    },
    Tab {
        name: "causes",
        title: "Causes",
        usual_range: Some(|_, _| Duration::days(1)),
        content: causes::content,
    },
    Tab {
        name: "try",
        title: "Try a change",
        usual_range: Some(trial::usual_range),
        content: trial::content,
    },
    Tab { name: "promise", title: "Promise", usual_range: None, content: promise::content },
];

/// The path of an SLO's page, from the root.
pub fn path(service: &str, slo: &str) -> String {
    let [service, slo] = [service, slo]
        .map(|name| String::from_iter(form_urlencoded::byte_serialize(name.as_bytes())));
    format!("slos/{service}/{slo}")
}

fn find<'a>(specs: &'a Specs, visit: &Visit) -> Result<(Service<'a>, &'a Slo), Trouble> {
    let [service, slo] =
        ["service", "slo"].map(|part| visit.name(part).unwrap_or_default().to_owned());
    if let Some(broken) = specs.broken.iter().find(|it| it.service.as_ref() == Some(&service)) {
        let message = format!("the spec of {service} is broken");
        return Err(Trouble::new(StatusCode::CONFLICT, message, broken.errors.join("\n")));
    }
    let choice = Choice { services: vec![service], slos: vec![slo], ..Choice::default() };
    Ok(choice.among(&specs.project).map_err(Trouble::not_found)?[0])
}

pub(in crate::serve) async fn show(visit: Visit) -> Response {
    match TABS.iter().find(|tab| tab.name == visit.name("tab").unwrap_or_default()) {
        Some(tab) => framed(&visit, tab).await.unwrap_or_else(|trouble| visit.refuse(trouble)),
        None => super::not_found(visit).await,
    }
}

async fn framed(visit: &Visit, tab: &'static Tab) -> Result<Response, Trouble> {
    let (service, slo) = find(&visit.specs, visit)?;
    let (spec, (rows, listed)) = (service.spec, visit.rows().await);
    let rows = Vec::from_iter(
        rows.iter().filter(|row| row.service == *spec.service && row.name == *slo.name),
    );

    let mut group = Labels::from_iter(visit.query.labels("group")?);
    let by = [slo.group_labels(), visit.app.options.split_by.iter().map(String::as_str).collect()]
        .concat();
    if let Some(label) = group.keys().find(|label| !by.contains(&label.as_str())) {
        let message = format!("this SLO has no groups by {}", quoted(label));
        return Err(Trouble::bad_request(message, "take `group` out of the URL"));
    }
    if group.is_empty() {
        group = rows.first().map(|worst| worst.group.clone()).unwrap_or_default();
    }
    let glance = rows.iter().find(|row| row.group == group).map(|row| (*row).clone());
    let usual = tab.usual_range.map_or(slo.window.length(), |usual| usual(&visit.query, slo));
    let period = visit.range(slo, usual);

    let home = format!("{}{}", visit.root(), path(&spec.service, &slo.name));
    let shared = visit.query.only(&range::PARAMETERS).with_group(&group);
    let tabs = TABS.iter().map(|other| {
        // An incident's hour is too short to judge a change by.
        let shared =
            if other.name == "try" { &shared.without(&range::PARAMETERS) } else { &shared };
        let link =
            format!("{home}{}{}{shared}", if other.name.is_empty() { "" } else { "/" }, other.name);
        json!({"title": other.title, "link": link, "is_current": other.name == tab.name})
    });
    let groups = rows.iter().filter(|row| !row.group.is_empty()).take(MOST_GROUPS).map(|row| {
        let link = visit.link(&visit.query.with_group(&row.group));
        json!({"row": row, "link": link, "is_current": row.group == group})
    });
    let all_groups = Query::default().with("q", format!("{}/{}", *spec.service, *slo.name));
    let values = json!({
           "title": format!("{}/{}", *spec.service, *slo.name),
           "service": *spec.service,
           "name": *slo.name,
           "owner": spec.owner,
           "spec_version": spec.version.to_string(),
           "description": slo.description,
           "runbook": slo.runbook.as_ref().filter(|it| it.starts_with("https://") || it.starts_with("http://")),
           "dashboard": service.dashboard_url(),
           "group": group,
           "row": glance,
           "listed": listed,
           "groups": Vec::from_iter(groups),
           "is_listed": !rows.is_empty(),
    "all_groups": (rows.len() > MOST_GROUPS).then(|| json!({"count": rows.len(), "query": all_groups.to_string()})),
           "tabs": Vec::from_iter(tabs),
           "range": tab.usual_range.map(|_| visit.range_picker(slo, period.as_ref().ok().copied())),
           // Days of raw history are not read again unasked.
           "is_still": tab.name == "try" || tab.name == "causes" && period.as_ref().is_ok_and(|it| it.length() > usual),
       });
    let variant = format!("{group:?}");
    let work = move |visit: &Visit| {
        let (service, slo) = find(&visit.specs, visit)?;
        (tab.content)(visit, &Subject { service, slo, group, period: period?, glance })
    };
    Ok(visit.show("slo.html", values, &variant, work).await)
}
