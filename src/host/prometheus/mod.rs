//! Asks the query API of Prometheus, Mimir, Thanos or VictoriaMetrics. A query gives a whole answer
//! or a failure, and never part of an answer.

mod causes;
pub mod codes;
mod connection;
mod course;
mod history;
mod notices;
mod recorded;
mod refusal;
mod replay;
mod status;
mod tls;
mod transport;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::Value;

pub use connection::{Connection, read_secret};
use refusal::{CHECK_URL, Cause, Refusal};
pub use status::{FleetGaps, FleetTrends, StatusReader};
pub use tls::TlsFiles;
use transport::Turnstile;

use super::Failure;
use crate::check::metrics::live::{Answers, Sample};
use crate::diagnostic::{Diagnostic, Level};
pub use crate::history::Matrix;
use crate::model::Labels;
use crate::units::Duration;

/// Prometheus refuses more than 11,000.
const MOST_POINTS: i64 = 10_080;
/// A range that is too large even at this length is given up.
const SHORTEST_RANGE: Duration = Duration::minutes(10);

pub struct Client {
    connection: Connection,
    http: reqwest::blocking::Client,
    turnstile: Turnstile,
    warnings: Mutex<BTreeSet<String>>,
    /// Whether the server takes the parameters that forbid a partial answer.
    takes_insistence: AtomicBool,
    /// How many points to ask for at once, of each query that has been too large or too slow.
    fitting: Mutex<HashMap<String, i64>>,
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Deserialize)]
struct Data {
    #[serde(rename = "resultType")]
    kind: String,
    result: Option<Vec<Series>>,
}

#[derive(Deserialize)]
struct Series {
    #[serde(default)]
    metric: Labels,
    value: Option<Point>,
    #[serde(default)]
    values: Vec<Point>,
}

#[derive(Deserialize)]
struct Point(f64, Number);

/// Values are strings, so that they can be `NaN` or `+Inf`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Number(f64);

impl TryFrom<String> for Number {
    type Error = std::num::ParseFloatError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

impl Answers for Client {
    fn vector(&self, query: &str) -> Result<Vec<Sample>, Failure> {
        self.query(query, None)
    }

    fn endpoint(&self, path: &str, parameters: &[(&str, &str)]) -> Result<Value, Failure> {
        self.api(path, parameters)
    }
}

impl Client {
    pub fn new(connection: Connection, tls: &TlsFiles<'_>) -> Result<Self, Failure> {
        let http = reqwest::blocking::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            // A kept connection that the server has closed meanwhile would fail a sound query.
            .pool_max_idle_per_host(0)
            .user_agent(concat!("slocc/", env!("CARGO_PKG_VERSION")))
            .tls_backend_preconfigured(tls.config()?)
            .build()
            .map_err(|error| {
                connection::usage(
                    format!("no request can be made: {error}"),
                    "check the proxy variables",
                )
            })?;
        Ok(Self {
            connection,
            http,
            turnstile: Turnstile::default(),
            warnings: Mutex::default(),
            takes_insistence: true.into(),
            fitting: Mutex::default(),
        })
    }

    /// For an answer that is not worth the usual wait.
    pub fn waiting_at_most(mut self, timeout: Duration) -> Self {
        self.connection.timeout = self.connection.timeout.min(timeout);
        self
    }

    /// An instant vector at a Unix time, or at the server's now.
    pub fn query(&self, query: impl Display, time: Option<i64>) -> Result<Vec<Sample>, Failure> {
        let (query, time) = (query.to_string(), time.map(|time| time.to_string()));
        let mut form = vec![("query", query.as_str())];
        form.extend(time.as_deref().map(|time| ("time", time)));
        let series = self.results("query", &form, "vector")?;
        // A native histogram has no `value`, and is there all the same.
        let sample = |series: Series| Sample {
            labels: series.metric,
            value: series.value.map_or(f64::NAN, |point| point.1.0),
        };
        Ok(series.into_iter().map(sample).collect())
    }

    /// The values at `from`, `from + step` and so on up to `to`, in as many requests as it takes.
    pub fn query_range(
        &self,
        query: impl Display,
        from: i64,
        to: i64,
        step: Duration,
    ) -> Result<Matrix, Failure> {
        let (query, step) = (query.to_string(), step.as_secs().max(1) as i64);
        let fewest = (SHORTEST_RANGE.as_secs() as i64 / step).max(1);
        let (mut matrix, mut start, mut is_in_doubt) = (Matrix::new(), from, false);
        while start <= to {
            let fitting = locked(&self.fitting).get(&query).copied().unwrap_or(MOST_POINTS);
            // After a time-out the smallest range goes first, so that a dead server fails soon.
            let points = (if is_in_doubt { fewest } else { fitting }).min((to - start) / step + 1);
            let end = start + (points - 1) * step;
            let [first, last, every] = [start, end, step].map(|number| number.to_string());
            let form = [("query", &*query), ("start", &first), ("end", &last), ("step", &every)];
            match self.results("query_range", &form, "matrix") {
                Err(refusal) if refusal.cause != Cause::Other && points > fewest => {
                    locked(&self.fitting).insert(query.clone(), points / 2);
                    is_in_doubt = refusal.cause == Cause::TooSlow;
                }
                answer => {
                    for series in answer? {
                        let values = series.values.iter();
                        let values = values.map(|point| (point.0.round() as i64, point.1.0));
                        let asked = values.filter(|(time, _)| (start..=end).contains(time));
                        matrix.entry(series.metric).or_default().extend(asked);
                    }
                    (start, is_in_doubt) = (end + step, false);
                }
            }
        }
        matrix.retain(|_, points| !points.is_empty());
        Ok(matrix)
    }

    /// The `data` of any other endpoint under `/api/v1/`, such as `series` or `metadata`.
    pub fn api(&self, path: &str, parameters: &[(&str, &str)]) -> Result<Value, Failure> {
        Ok(self.call(path, parameters)?)
    }

    /// What the server warned of since the last call, each once.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = locked(&self.warnings);
        let warning = |text| Diagnostic {
            level: Level::Warning,
            ..Diagnostic::error(
                &codes::SERVER_WARNING,
                format!("the server warns: {text}"),
                "check that it does not bear on these figures",
            )
        };
        std::mem::take(&mut *warnings).into_iter().map(warning).collect()
    }

    fn results(
        &self,
        path: &str,
        form: &[(&str, &str)],
        kind: &str,
    ) -> Result<Vec<Series>, Refusal> {
        let data: Data = self.call(path, form)?;
        let series = data.result.unwrap_or_default();
        if data.kind != kind && !series.is_empty() {
            return Err(self.refusal(format!("did not answer with a {kind}"), CHECK_URL));
        }
        Ok(series)
    }
}
