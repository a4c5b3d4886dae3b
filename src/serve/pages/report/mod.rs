//! The report on a week, month or quarter, as `slocc status` makes it, and the index of periods.

mod periods;
mod sections;

use std::collections::{BTreeMap, BTreeSet};

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde_json::{Value, json};

use super::{Content, Freshness, Visit};
use crate::diagnostic::quoted;
use crate::history::status::{Glance, Span, Standing, Status};
use crate::host::prometheus::StatusReader;
use crate::project::choice::{Choice, Chosen};
use crate::serve::specs::Broken;
use crate::serve::trouble::Trouble;
use crate::units::display::count;
use crate::yaml::keyword::Keyword;

/// Each is read minute by minute, for the period and the one before.
const MOST_GROUPS: usize = 200;

const FILTERS: [&str; 2] = ["service", "owner"];

#[derive(Clone, Copy)]
enum Format {
    Page,
    Csv,
    Markdown,
}

pub(in crate::serve) async fn index(visit: Visit) -> Response {
    let values = json!({"title": "Reports", "lists": periods::recent(&visit)});
    visit.page("report_index.html", &Freshness::default(), framed(&visit, values)).into_response()
}

pub(in crate::serve) async fn show(visit: Visit) -> Response {
    let (span, format) = match periods::named(&visit).and_then(|it| Ok((it, format(&visit)?))) {
        Ok(asked) => asked,
        Err(trouble) => return visit.refuse(trouble),
    };
    let mut values = framed(&visit, periods::around(&visit, span));
    let (rows, _) = visit.rows().await;
    if let Err(trouble) = chosen(&visit, span).and_then(|it| check_size(listed_groups(&it, &rows)))
    {
        values["refusal"] = json!(trouble);
        let page = visit.page("report.html", &Freshness::default(), values);
        return (trouble.status, page).into_response();
    }
    let download = |format| visit.link(&visit.query.only(&FILTERS).with("format", format));
    values["downloads"] = json!([["CSV", download("csv")], ["Markdown", download("markdown")]]);
    visit.show("report.html", values, "", move |visit| content(visit, span, format)).await
}

/// Adds what the index and the report both show.
fn framed(visit: &Visit, mut values: Value) -> Value {
    let specs = visit.specs.project.specs.iter().map(|loaded| &loaded.spec);
    let (services, owners): (BTreeSet<&str>, BTreeSet<&str>) =
        specs.map(|spec| (spec.service.as_str(), spec.owner.as_str())).unzip();
    let filters = FILTERS.into_iter().zip([services, owners]).map(|(name, choices)| {
        json!({"name": name, "choices": choices, "chosen": Vec::from_iter(visit.query.all(name))})
    });
    values["filters"] = Vec::from_iter(filters).into();
    values["section"] = "reports".into();
    values["is_still"] = true.into();
    values
}

fn format(visit: &Visit) -> Result<Format, Trouble> {
    match visit.query.get("format") {
        None => Ok(Format::Page),
        Some("csv") => Ok(Format::Csv),
        Some("markdown" | "md") => Ok(Format::Markdown),
        Some(other) => Err(Trouble::bad_request(
            format!("there is no format {}", quoted(other)),
            "use `csv` or `markdown`",
        )),
    }
}

fn choice(visit: &Visit) -> Choice {
    let [services, owners] = FILTERS.map(|name| visit.query.all(name).map(String::from).collect());
    Choice { services, owners, ..Choice::default() }
}

fn chosen(visit: &Visit, span: Span) -> Result<Chosen<'_>, Trouble> {
    let choice = choice(visit);
    let chosen = choice.among(&visit.specs.project).map_err(|failure| {
        // What is not found may be in a broken spec.
        match visit.specs.broken_among(&choice).first() {
            Some(broken) => {
                Trouble::new(StatusCode::CONFLICT, warning(broken), broken.errors.join("\n"))
            }
            None => Trouble::not_found(failure),
        }
    })?;
    if !chosen.iter().any(|(_, slo)| span.has_begun(slo)) {
        let message = format!("that {} has not begun", span.calendar().map_or("", Keyword::word));
        return Err(Trouble::new(StatusCode::NOT_FOUND, message, "pick an earlier one"));
    }
    Ok(chosen)
}

/// How many groups the list has of these SLOs. A composite reads all of its members' groups.
fn listed_groups(chosen: &Chosen<'_>, rows: &[Glance]) -> usize {
    let mut listed = BTreeMap::<(&str, &str), usize>::new();
    rows.iter().for_each(|row| *listed.entry((&row.service, &row.name)).or_default() += 1);
    let contexts = chosen.iter().filter_map(|(service, slo)| service.context(slo));
    let leaves = contexts.flat_map(|context| context.leaves());
    let names = leaves.map(|leaf| (leaf.service.spec.service.as_str(), leaf.slo.name.as_str()));
    names.map(|name| listed.get(&name).copied().unwrap_or(1)).sum()
}

fn check_size(groups: usize) -> Result<(), Trouble> {
    if groups <= MOST_GROUPS {
        return Ok(());
    }
    Err(Trouble::bad_request(
        format!(
            "this report would read {} groups, and the limit is {MOST_GROUPS}",
            count(groups as f64)
        ),
        "choose a service or an owner, or run `slocc status` with `--month`, `--quarter` or `--week`",
    ))
}

fn warning(broken: &Broken) -> String {
    match broken.service.as_ref().or(broken.file.as_ref()) {
        Some(name) => format!("The spec of {name} is broken, so this report lacks its SLOs."),
        None => "The specs are broken, so this report may lack some SLOs.".into(),
    }
}

fn content(visit: &Visit, span: Span, format: Format) -> Result<Content, Trouble> {
    let client = visit.client()?;
    let mut reader = StatusReader::new(&client, None, &visit.app.options.split_by);
    let (mut groups, mut read) = (Vec::new(), 0);
    for (service, slo) in chosen(visit, span)? {
        // The period may have had more groups than the list has today.
        check_size(read)?;
        match service.context(slo) {
            Some(context) => {
                let standings = reader.standings(&context, span, true)?;
                read += standings.len();
                groups.extend(standings);
            }
            None => groups.push(Standing::blank(service, slo, span)),
        }
    }
    let (status, broken) = (Status { span, groups }, visit.specs.broken_among(&choice(visit)));
    let mut warnings = Vec::from_iter(broken.iter().map(|it| warning(it)));
    let download = |extension, media_type, text| {
        let name = format!("slo-report-{}.{extension}", span.name().unwrap_or_default());
        Content::Download { name, media_type, text }
    };
    Ok(match format {
        Format::Csv => {
            let names = broken.iter().map(|it| {
                let service = it.service.as_deref().or(it.file.as_deref());
                (it.owner.as_deref().unwrap_or_default(), service.unwrap_or_default())
            });
            download("csv", "text/csv; charset=utf-8", status.csv(&Vec::from_iter(names)))
        }
        Format::Markdown => {
            download("md", "text/markdown; charset=utf-8", status.markdown(&warnings))
        }
        Format::Page => {
            warnings.extend(reader.warnings.into_iter().map(|warning| warning.message));
            Content::Html(visit.fill("report_sections.html", sections::values(&status, &warnings)))
        }
    })
}
