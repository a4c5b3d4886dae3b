//! Reads a list of incidents from CSV or YAML. Trackers export many fields, so unknown ones are
//! ignored.

use std::sync::Arc;

use super::Incident;
use crate::diagnostic::{Diagnostic, Place, Problem, Report, Source, Span, quoted};
use crate::history::codes::INVALID_INCIDENT;
use crate::history::{Period, minute_of};
use crate::requests::read::{Column, Columns, Csv, Row, Rows, SECOND, Text, same_name};
use crate::units::Duration;
use crate::units::time::parse_instant;
use crate::yaml::encoding::lossy_source;
use crate::yaml::tree::{self, Node, Value};

const START: [&str; 8] =
    ["start", "from", "start_time", "started_at", "started", "starts_at", "begin", "start_utc"];
const END: [&str; 9] =
    ["end", "to", "end_time", "ended_at", "ended", "ends_at", "resolved_at", "resolved", "end_utc"];
const TITLE: [&str; 6] = ["title", "name", "summary", "incident", "description", "id"];
const SERVICE: [&str; 2] = ["service", "slo_service"];
const SLO: [&str; 2] = ["slo", "slo_name"];

const EXAMPLE: &str = "give each incident a `start` and an `end`, such as `2027-01-09T02:00:00Z`";
/// 2001. A smaller number is no Unix time.
const EARLIEST: i64 = 1_000_000_000;
/// From 2000 to 2100.
const SPREADSHEET_DAYS: std::ops::Range<i64> = 36_526..73_051;

/// In order of time, or everything that is wrong with them.
pub fn read(name: &str, bytes: &[u8]) -> Result<Vec<Incident>, Vec<Diagnostic>> {
    // A spreadsheet's legacy encoding can garble a title, but not a time.
    let mut report = Report::new(lossy_source(name, bytes));
    let is_yaml = match name.to_lowercase().rsplit('.').next() {
        Some("yaml" | "yml" | "json") => true,
        Some("csv" | "tsv") => false,
        _ => looks_like_yaml(&report.source().text),
    };
    let entries = if is_yaml { yaml(&mut report) } else { csv(bytes, report.source()) };
    let mut incidents = Vec::new();
    for (span, entry) in entries {
        match entry.and_then(|entry| entry.checked(report.place(span))) {
            Ok(incident) => incidents.push(incident),
            Err(problem) => report.error(&INVALID_INCIDENT, span, problem.message, problem.help),
        }
    }
    incidents.sort_by_key(|incident| incident.period);
    if report.error_count() == 0 { Ok(incidents) } else { Err(report.finish()) }
}

fn looks_like_yaml(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_some_and(|line| line.starts_with(['-', '[', '{']) || line.starts_with("incidents:"))
}

struct Entry {
    start: Option<i64>,
    end: Option<i64>,
    /// The title, the service and the SLO.
    texts: [Option<String>; 3],
}

type Entries = Vec<(Span, Result<Entry, Problem>)>;

impl Entry {
    fn checked(self, place: Place) -> Result<Incident, Problem> {
        let missing = |key| Problem::new(format!("this incident has no `{key}`"), EXAMPLE);
        let from = self.start.ok_or_else(|| missing("start"))?;
        let to = self.end.ok_or_else(|| missing("end"))?;
        if SPREADSHEET_DAYS.contains(&from) {
            let help = "format the cells as dates and times, and save the file again";
            return Err(Problem::new("this start looks like a spreadsheet's count of days", help));
        }
        if from < EARLIEST {
            let help = "write a date and time, or seconds since 1970";
            return Err(Problem::new(format!("this incident starts at {}", minute_of(from)), help));
        }
        if to <= from {
            let help = "check the dates, and give both a time of day";
            return Err(Problem::new("this incident does not end after it starts", help));
        }
        let [title, service, slo] = self.texts.map(|text| text.filter(|text| !text.is_empty()));
        let title = title.unwrap_or_else(|| format!("the incident at {}", minute_of(from)));
        Ok(Incident { title, period: Period { from, to }, service, slo, place, is_scored: true })
    }
}

fn yaml(report: &mut Report) -> Entries {
    let mut entries = Entries::new();
    let documents = tree::parse(report);
    if documents.is_empty() && report.error_count() == 0 {
        let problem = Problem::new("this file is empty", "write `[]` if there was no incident");
        entries.push((Span::default(), Err(problem)));
    }
    for document in documents {
        let list = document.get("incidents").unwrap_or(&document);
        match &list.value {
            Value::List(items) => {
                entries.extend(items.iter().map(|item| (item.span, yaml_entry(item))))
            }
            Value::Null => {}
            _ => {
                let message = format!("expected a list of incidents, found {}", list.describe());
                let help =
                    "write each as `- {start: 2027-01-09T02:00:00Z, end: 2027-01-09T03:00:00Z}`";
                entries.push((list.span, Err(Problem::new(message, help))));
            }
        }
    }
    entries
}

fn yaml_entry(item: &Node) -> Result<Entry, Problem> {
    let Value::Map(fields) = &item.value else {
        return Err(Problem::new(
            format!("expected an incident, found {}", item.describe()),
            EXAMPLE,
        ));
    };
    let text = |names: &[&str]| {
        let field = names.iter().find_map(|name| fields.iter().find(|it| same_name(&it.key, name)));
        match field.map(|field| (field, &field.value.value)) {
            None | Some((_, Value::Null)) => Ok(None),
            Some((_, Value::Scalar(text))) => Ok(Some(text.trim().to_owned())),
            Some((field, _)) => Err(Problem::new(
                format!("{} is {}", quoted(&field.key), field.value.describe()),
                "give it one value",
            )),
        }
    };
    let instant = |names: &[&str]| {
        let parse = |text: String| match text.parse() {
            Ok(seconds @ 0..10_000_000_000) => Ok(seconds),
            _ => parse_instant(&text),
        };
        text(names)?.map(parse).transpose()
    };
    let start = instant(&START)?;
    let duration = || text(&["duration"])?.as_deref().map(Duration::parse).transpose();
    let end = match instant(&END)? {
        None => start.zip(duration()?).map(|(start, length)| start + length.as_secs() as i64),
        end => end,
    };
    Ok(Entry { start, end, texts: [text(&TITLE)?, text(&SERVICE)?, text(&SLO)?] })
}

fn csv(bytes: &[u8], source: &Arc<Source>) -> Entries {
    let starts = source.text.match_indices('\n').map(|(at, _)| at + 1);
    let starts: Vec<usize> = [0].into_iter().chain(starts).collect();
    let line = |number: u64| {
        source.line_at(starts.get(number.saturating_sub(1) as usize).copied().unwrap_or(0)).1
    };
    let known = [&START[..], &END, &TITLE].concat();
    let mut table = match Text::open(bytes).and_then(|text| Csv::new(text, &known)) {
        Ok(table) => table,
        Err(problem) => return vec![(line(1), Err(problem))],
    };
    let columns = table.columns().clone();
    let ([start, end, duration], texts) = match find_columns(&columns) {
        Ok(found) => found,
        Err(problem) => return vec![(line(1), Err(problem))],
    };
    let entry = |row: &Row<'_>| {
        let instant =
            |column: Option<&Column>| column.map_or(Ok(None), |it| it.instant(row.cell(it.index)));
        let (start, end) = (instant(start)?, instant(end)?);
        let length = duration.filter(|_| end.is_none()).map_or(Ok(None), |it| length(it, row))?;
        let end = end.or(start.zip(length).map(|(start, length)| start.saturating_add(length)));
        let [start, end] = [start, end].map(|nanos| Some(nanos? / SECOND));
        Ok(Entry { start, end, texts: texts.map(|column| Some(row.text(column?.index))) })
    };
    let mut entries = Entries::new();
    loop {
        match table.next_row() {
            Ok(Some(row)) => entries.push((line(row.line), entry(&row))),
            Ok(None) => return entries,
            Err(fault) => {
                entries.push((line(fault.line), Err(fault.problem)));
                if fault.is_fatal {
                    return entries;
                }
            }
        }
    }
}

/// In nanoseconds. A bare number could be minutes as well as seconds, so if the header names no
/// unit, the cell must.
fn length(column: &Column, row: &Row<'_>) -> Result<Option<i64>, Problem> {
    let text = row.text(column.index);
    if column.unit.is_some() || text.is_empty() {
        return column.duration(row.cell(column.index));
    }
    Ok(Some((Duration::parse(&text)?.as_secs() as i64).saturating_mul(SECOND)))
}

type Three<'a> = [Option<&'a Column>; 3];

/// Those of the start, end and duration, and those of the texts.
fn find_columns(columns: &Columns) -> Result<(Three<'_>, Three<'_>), Problem> {
    let first = |names: &[&str]| columns.find_any(names);
    let (start, end) = (first(&START)?, first(&END)?);
    let duration = first(&["duration"])?;
    if start.is_none() || end.or(duration).is_none() {
        let message =
            format!("there is no column `{}`", if start.is_none() { "start" } else { "end" });
        return Err(Problem::new(message, "begin the file with the line `start,end,title`"));
    }
    Ok(([start, end, duration], [first(&TITLE)?, first(&SERVICE)?, first(&SLO)?]))
}
