//! The pages. A page that asks the store is a function from a [`Visit`] to its [`Content`], which
//! runs as a job. The frame around that content is filled at each request, and says how old it is.

mod causes;
mod incident;
pub mod list;
mod promise;
mod range;
pub mod report;
pub mod slo;
mod trial;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequestParts, Path};
use axum::response::{Html, IntoResponse, Redirect, Response};
use http::request::Parts;
use http::{StatusCode, header};
use serde::Serialize;
use serde_json::{Value, json};

use super::App;
use super::query::Query;
use super::render::render;
use super::specs::Specs;
use super::trouble::Trouble;
use crate::host::clock;
use crate::host::prometheus::Client;

/// After this a page shows what it has, and the browser asks again.
const PATIENCE: Duration = Duration::from_secs(8);
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Visit {
    app: Arc<App>,
    specs: Arc<Specs>,
    /// Without the prefix.
    path: String,
    /// The parts of the path that the route names.
    names: HashMap<String, String>,
    query: Query,
    /// The last whole minute.
    now: i64,
}

pub enum Content {
    Html(String),
    Download { name: String, media_type: &'static str, text: String },
}

/// What the frame says about the figures in it.
#[derive(Default, Serialize)]
struct Freshness {
    /// When they were read. `None` if there are none.
    time: Option<i64>,
    /// The store has not yet answered for newer ones.
    is_slow: bool,
    trouble: Option<Trouble>,
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(
        parts: &mut Parts,
        app: &Arc<App>,
    ) -> Result<Self, Self::Rejection> {
        let names = Path::from_request_parts(parts, app).await.map(|Path(names)| names);
        let path = parts.uri.path();
        Ok(Self {
            app: app.clone(),
            specs: app.specs(),
            path: path.strip_prefix(&app.options.prefix).unwrap_or(path).into(),
            names: names.unwrap_or_default(),
            query: Query::parse(parts.uri.query()),
            now: clock::whole_minute(clock::now()),
        })
    }
}

impl Visit {
    fn client(&self) -> Result<Client, Trouble> {
        Ok(self.app.origin.connect()?)
    }

    fn name(&self, part: &str) -> Option<&str> {
        self.names.get(part).map(String::as_str)
    }

    /// The way from this page to `/`. Links are relative, so that a proxy may move the site.
    fn root(&self) -> String {
        format!("./{}", "../".repeat(self.path.matches('/').count().saturating_sub(1)))
    }

    /// A link to this page with another query.
    fn link(&self, query: &Query) -> String {
        format!("{}{}{query}", self.root(), self.path.trim_start_matches('/'))
    }

    /// Fills a template with `values`, which is an object, and with `root`.
    fn fill(&self, template: &str, mut values: Value) -> String {
        values["root"] = self.root().into();
        render(template, values)
    }

    /// Fills a template that extends `frame.html`.
    fn page(&self, template: &str, freshness: &Freshness, mut values: Value) -> Html<String> {
        values["freshness"] = json!(freshness);
        values["now"] = clock::now().into();
        values["refresh"] = self.app.options.refresh.as_secs().into();
        Html(self.fill(template, values))
    }

    fn refuse(&self, trouble: Trouble) -> Response {
        let values = json!({"title": if trouble.status == StatusCode::NOT_FOUND { "Not found" } else { "This page cannot be shown" }, "refusal": trouble});
        (trouble.status, self.page("plain.html", &Freshness::default(), values)).into_response()
    }

    /// Shows what `work` gives as the `content` of a template. If the store fails or is slow, that is
    /// what it last gave for this URL. `variant` is whatever else the content depends on.
    async fn show(
        &self,
        template: &str,
        mut values: Value,
        variant: &str,
        work: impl FnOnce(&Visit) -> Result<Content, Trouble> + Send + 'static,
    ) -> Response {
        let key = format!("{} {}{} {variant}", self.specs.digest, self.path, self.query);
        let visit = self.clone();
        let is_download = self.query.get("format").is_some();
        let patience = if is_download { DOWNLOAD_PATIENCE } else { PATIENCE };
        let progress =
            match self.app.pages.run(&self.app, key, patience, move |_| work(&visit)).await {
                Ok(progress) => progress,
                Err(trouble) => return self.refuse(trouble),
            };
        let is_slow = progress.is_unfinished();
        let (content, time) = progress.value.unzip();
        match content.as_deref() {
            Some(Content::Html(html)) => values["content"] = html.as_str().into(),
            Some(Content::Download { name, media_type, text })
                if !is_slow && progress.trouble.is_none() =>
            {
                let name = format!("attachment; filename=\"{name}\"");
                let headers =
                    [(header::CONTENT_TYPE, *media_type), (header::CONTENT_DISPOSITION, &name)];
                return (headers, text.clone()).into_response();
            }
            _ => {}
        }
        let has_content = values.get("content").is_some();
        let status = match &progress.trouble {
            _ if has_content && !is_download => StatusCode::OK,
            Some(trouble) => trouble.status,
            // A script must not save this page in place of the file.
            None if is_download && is_slow => StatusCode::GATEWAY_TIMEOUT,
            None if is_download => StatusCode::BAD_REQUEST,
            None => StatusCode::ACCEPTED,
        };
        let (trouble, refusal): (Vec<_>, Vec<_>) =
            progress.trouble.into_iter().partition(Trouble::is_of_store);
        values["refusal"] = json!(refusal.first());
        let time = time.filter(|_| has_content);
        let freshness = Freshness { time, is_slow, trouble: trouble.into_iter().next() };
        (status, self.page(template, &freshness, values)).into_response()
    }
}

pub(super) async fn not_found(visit: Visit) -> Response {
    if let Some(path) = visit.path.strip_suffix('/').filter(|it| !it.is_empty()) {
        let link = format!("{}{}{}", visit.root(), path.trim_start_matches('/'), visit.query);
        return Redirect::temporary(&link).into_response();
    }
    let trouble =
        Trouble::new(StatusCode::NOT_FOUND, "there is no such page", "start from the list of SLOs");
    if visit.path.starts_with("/api/") { trouble.into_response() } else { visit.refuse(trouble) }
}
