//! Answers `/api/v1/slos` from the list's figures, and `/api/v1/gate` from new ones.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::response::{IntoResponse, Response};
use http::{StatusCode, header};
use serde::Serialize;
use serde_json::json;

use super::query::Query;
use super::specs::{Broken, Specs};
use super::trouble::Trouble;
use super::{App, board};
use crate::diagnostic::{quoted, suggest};
use crate::history::status::StatusResult;
use crate::host::clock;
use crate::project::choice::{Choice, Chosen};

const FILTERS: [&str; 4] = ["service", "slo", "owner", "label"];
/// How long to wait for the first figures of the current specs.
const PATIENCE: Duration = Duration::from_secs(10);
/// Figures that took longer to read are too old to release on.
const GATE_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    result: StatusResult,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    broken_specs: Vec<&'a Broken>,
}

pub struct Verdict {
    passes: bool,
    json: Bytes,
}

impl Verdict {
    /// A broken spec may hold an SLO that would fail.
    fn new(result: StatusResult, broken_specs: Vec<&Broken>) -> Self {
        let result = if broken_specs.is_empty() { result } else { result.failed() };
        Self { passes: result.passes(), json: pretty(&Answer { result, broken_specs }) }
    }
}

fn pretty(value: &impl Serialize) -> Bytes {
    (serde_json::to_string_pretty(value).expect("a result's keys are all text") + "\n").into()
}

fn respond(status: StatusCode, json: Bytes) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], json).into_response()
}

impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        let json = json!({"passed": false, "error": self.message, "help": self.help});
        respond(self.status, pretty(&json))
    }
}

/// A misspelt or empty filter is refused, since the answer would be about other SLOs.
fn choice(text: Option<&str>) -> Result<Choice, Trouble> {
    for (name, value) in form_urlencoded::parse(text.unwrap_or_default().as_bytes()) {
        if !FILTERS.contains(&&*name) {
            let message = format!("there is no filter {}", quoted(&name));
            return Err(Trouble::bad_request(message, suggest(&name, &FILTERS)));
        }
        if value.trim().is_empty() {
            let message = format!("the filter `{name}` is empty");
            return Err(Trouble::bad_request(message, "give it a value, or leave it out"));
        }
    }
    let query = Query::parse(text);
    let listed = |name| query.all(name).flat_map(|it| it.split(',')).map(String::from).collect();
    Ok(Choice {
        services: listed("service"),
        slos: listed("slo"),
        owners: query.all("owner").map(String::from).collect(),
        labels: query.labels("label")?,
    })
}

/// What is not found may be in a broken spec, and then that is the answer.
fn chosen<'a>(specs: &'a Specs, choice: &Choice) -> Result<Chosen<'a>, Trouble> {
    choice.among(&specs.project).or_else(|failure| match specs.broken_among(choice).is_empty() {
        true => Err(Trouble::not_found(failure)),
        false => Ok(Vec::new()),
    })
}

fn too_slow(what: String) -> Trouble {
    Trouble::new(StatusCode::BAD_GATEWAY, what, "try again when the store is less busy")
}

pub(super) async fn slos(
    State(app): State<Arc<App>>,
    RawQuery(query): RawQuery,
) -> Result<Response, Trouble> {
    let (choice, digest) = (choice(query.as_deref())?, app.specs().digest);
    let reading = app.board.when(PATIENCE, |it| it.tried == Some(digest)).await;
    if let Some(trouble) = reading.trouble {
        return Err(trouble);
    }
    let current = reading.value.filter(|(_, time)| !app.is_stale(*time));
    let (board, time) =
        current.ok_or_else(|| too_slow("the store has given no recent figures".into()))?;
    let verdict = || {
        let chosen = chosen(&board.specs, &choice)?;
        let names =
            chosen.iter().map(|(service, slo)| (service.spec.service.as_str(), slo.name.as_str()));
        let names = HashSet::<_>::from_iter(names);
        let result = board.result.only(|service, slo| names.contains(&(service, slo)));
        Ok::<_, Trouble>(Verdict::new(result, board.specs.broken_among(&choice)).json)
    };
    let json = match query.is_none_or(|it| it.is_empty()) {
        true => board.json.get_or_init(verdict).clone()?,
        false => verdict()?,
    };
    let age = [(header::AGE, (clock::now() - time).max(0).to_string())];
    Ok((age, respond(StatusCode::OK, json)).into_response())
}

pub(super) async fn gate(
    State(app): State<Arc<App>>,
    RawQuery(query): RawQuery,
) -> Result<Response, Trouble> {
    let (choice, specs) = (choice(query.as_deref())?, app.specs());
    chosen(&specs, &choice)?;
    let key = format!("{} {choice:?}", specs.digest);
    let judge = move |app: Arc<App>| {
        let status = board::status(&app, &app.origin.connect()?, &chosen(&specs, &choice)?, None)?;
        Ok(Verdict::new(StatusResult::of(&status), specs.broken_among(&choice)))
    };
    let progress = app.gates.run(&app, key, GATE_PATIENCE, judge).await?;
    let patience = GATE_PATIENCE.as_secs() as i64;
    let is_new = |time: i64| !progress.is_unfinished() && clock::now() - time <= patience;
    match (&progress.trouble, &progress.value) {
        (Some(trouble), _) => Err(trouble.clone()),
        (None, Some((verdict, time))) if is_new(*time) => {
            let status =
                if verdict.passes { StatusCode::OK } else { StatusCode::PRECONDITION_FAILED };
            Ok(respond(status, verdict.json.clone()))
        }
        _ => Err(too_slow(format!("the store gave no answer within {patience} seconds"))),
    }
}
