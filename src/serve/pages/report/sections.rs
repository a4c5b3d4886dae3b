//! Gives a report's tables to its template, with a link from each row to its SLO at that time.

use serde_json::{Value, json};

use crate::history::Period;
use crate::history::status::{Listing, Status};
use crate::model::budget::BASE_WINDOW;
use crate::model::figures::Figures;
use crate::serve::pages::slo;
use crate::serve::query::Query;
use crate::units::display::NO_FIGURE;

pub fn values(status: &Status<'_>, warnings: &[String]) -> Value {
    let sections = status.sections().into_iter().map(|section| {
        let details = section.details.iter().map(|(caption, listing)| {
            // An episode's ends are known only to some minutes.
            let margin = BASE_WINDOW.as_secs() as i64;
            json!({"caption": caption, "table": table(listing, "/causes", margin)})
        });
        json!({
            "owner": section.owner,
            "summary": section.summary,
            "results": table(&section.results, "", 0),
            "details": Vec::from_iter(details),
        })
    });
    json!({
        "heading": status.heading(),
        "warnings": warnings,
        "sections": Vec::from_iter(sections),
        "notes": status.report_notes(),
    })
}

/// The links lead to `tab`, for each row's time and `margin` seconds around it. A column without any
/// figure is left out.
fn table(Listing { table, tones, subjects }: &Listing<'_>, tab: &str, margin: i64) -> Value {
    let is_used = |index: &usize| table.rows.iter().any(|row| row[*index] != NO_FIGURE);
    let used = Vec::from_iter((0..table.columns.len()).filter(is_used));
    let subject = |(figures, period): &(&Figures<'_>, Period)| {
        let query = Query::default().with("from", period.from - margin);
        let query = query.with("to", period.to + margin).with_group(&figures.labels);
        let (service, name) = (figures.spec.service.as_str(), figures.slo.name.as_str());
        let link = format!("{}{tab}{query}", slo::path(service, name));
        json!({"service": service, "name": name, "group": figures.labels, "link": link})
    };
    let rows = table.rows.iter().enumerate().map(|(index, row)| {
        let cells = Vec::from_iter(used.iter().map(|column| &row[*column]));
        json!({"cells": cells, "tone": tones.get(index), "subject": subjects.get(index).map(subject)})
    });
    let columns = used.iter().map(|index| &table.columns[*index]);
    let columns = columns.map(|it| json!({"title": it.title, "is_numeric": it.is_numeric}));
    json!({"columns": Vec::from_iter(columns), "rows": Vec::from_iter(rows)})
}
