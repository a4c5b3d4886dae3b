//! Sends one request, retries it, and explains each way in which it can fail.

use std::io::Read;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use ureq::http::StatusCode;

use super::{Client, codes};
use crate::diagnostic::Diagnostic;
use crate::host::Failure;

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const LARGEST_ANSWER: u64 = 512 << 20;
/// A fifth of what Prometheus runs at once by default, which leaves room for its rules.
pub const MOST_AT_ONCE: usize = 4;

/// How servers and their proxies say that a query would fit if it covered less time.
const SIGNS_OF_SIZE: [&str; 8] = [
    "too many samples",
    "exceeded maximum resolution",
    "too many points",
    "err-mimir-max-",
    "time range exceeds the limit",
    "-search.max",
    "exceeded samples limit",
    "exceeded chunks limit",
];

/// A store that did not answer is reported as a warning, in no fixed words.
const SIGNS_OF_LOSS: [&str; 14] = [
    "partial",
    "incomplete",
    "truncated",
    "unavailable",
    "unreachable",
    "fail",
    "error",
    "refused",
    "timeout",
    "timed out",
    "deadline",
    "remote_read",
    "remote read",
    "no storeapis",
];

pub(super) struct Refusal {
    pub failure: Failure,
    /// Asking for less time may help.
    pub is_too_large: bool,
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        refusal.failure
    }
}

#[derive(Deserialize)]
struct Envelope<T> {
    status: String,
    data: Option<T>,
    error: Option<String>,
    warnings: Option<Vec<String>>,
    /// VictoriaMetrics's cluster version.
    #[serde(default, rename = "isPartial")]
    is_partial: bool,
}

struct Answer {
    status: StatusCode,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

/// Limits the requests under way.
#[derive(Default)]
pub(super) struct Turnstile {
    inside: Mutex<usize>,
    left: Condvar,
}

impl Turnstile {
    fn pass<T>(&self, work: impl FnOnce() -> T) -> T {
        let lock = || self.inside.lock().unwrap_or_else(PoisonError::into_inner);
        let room = self.left.wait_while(lock(), |inside| *inside >= MOST_AT_ONCE);
        *room.unwrap_or_else(PoisonError::into_inner) += 1;
        let result = work();
        *lock() -= 1;
        self.left.notify_one();
        result
    }
}

impl Client {
    /// The `data` of a whole and successful answer.
    pub(super) fn call<T: DeserializeOwned>(
        &self,
        path: &str,
        form: &[(&str, &str)],
    ) -> Result<T, Refusal> {
        let answer = self.turnstile.pass(|| self.send_patiently(path, form))?;
        if !answer.status.is_success() {
            return Err(self.refused(&answer));
        }
        let envelope: Envelope<T> =
            serde_json::from_slice(&answer.body).map_err(|error| self.garbled(&answer, &error))?;
        if envelope.status != "success" {
            return Err(self.refused(&answer));
        }
        let warnings = envelope.warnings.unwrap_or_default();
        let loss = warnings
            .iter()
            .find(|warning| !warning.starts_with("PromQL ") && mentions(warning, &SIGNS_OF_LOSS));
        if envelope.is_partial || loss.is_some() {
            let reason = loss.map(|loss| format!(": {}", self.excerpt(loss))).unwrap_or_default();
            let help = "try again when all of the server's stores are up";
            return Err(self.refusal(format!("gave a partial answer{reason}"), help));
        }
        let mut seen = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        seen.extend(warnings.iter().map(|warning| self.excerpt(warning)));
        envelope.data.ok_or_else(|| self.refusal("gave an answer without `data`".into(), CHECK_URL))
    }

    fn send_patiently(&self, path: &str, form: &[(&str, &str)]) -> Result<Answer, Refusal> {
        let mut retries = 0;
        loop {
            let answer = self.send(path, form).map_err(|error| self.unreachable(error))?;
            if retries == RETRIES || !matches!(answer.status.as_u16(), 429 | 503) {
                return Ok(answer);
            }
            let pause = answer.retry_after.unwrap_or(FIRST_PAUSE * 2u32.pow(retries));
            std::thread::sleep(pause.min(LONGEST_PAUSE));
            retries += 1;
        }
    }

    fn send(&self, path: &str, form: &[(&str, &str)]) -> Result<Answer, ureq::Error> {
        let connection = &self.connection;
        let mut url = format!("{}/api/v1/{path}", connection.url);
        url.extend(connection.parameters.iter().flat_map(|parameters| ["?", parameters]));
        // Thanos and VictoriaMetrics otherwise answer with what they have. The others ignore these.
        let whole = [("partial_response", "false"), ("deny_partial_response", "1")];
        let form = form.iter().copied().chain(whole);
        let response = if matches!(path, "query" | "query_range" | "series" | "labels") {
            self.with_headers(self.agent.post(url)).send_form(form)
        } else {
            self.with_headers(self.agent.get(url)).query_pairs(form).call()
        }?;
        let seconds = response.headers().get("retry-after").and_then(|value| value.to_str().ok());
        let retry_after = seconds.and_then(|text| text.parse().ok()).map(Duration::from_secs);
        let (status, mut body) = (response.status(), Vec::new());
        response.into_body().into_reader().take(LARGEST_ANSWER + 1).read_to_end(&mut body)?;
        if body.len() as u64 > LARGEST_ANSWER {
            return Err(ureq::Error::BodyExceedsLimit(LARGEST_ANSWER));
        }
        Ok(Answer { status, retry_after, body })
    }

    fn with_headers<B>(&self, request: ureq::RequestBuilder<B>) -> ureq::RequestBuilder<B> {
        let headers = self.connection.headers.iter();
        headers.fold(request, |request, (name, value)| request.header(name, value))
    }

    pub(super) fn refusal(&self, what: String, help: &str) -> Refusal {
        let message = format!("{} {what}", self.connection.url);
        let failure = Box::new(Diagnostic::error(&codes::QUERY_FAILED, message, help));
        Refusal { failure, is_too_large: false }
    }

    /// The server's own words, made safe to show.
    fn excerpt(&self, text: &str) -> String {
        let text = self.connection.without_secrets(text.trim());
        text.replace(char::is_control, " ").chars().take(400).collect()
    }

    fn unreachable(&self, error: ureq::Error) -> Refusal {
        let reason = self.excerpt(error.to_string().trim_start_matches("io: "));
        match error {
            ureq::Error::Timeout(_) => self.refusal(
                format!("timed out: no whole answer within {}", self.connection.timeout),
                "raise `--timeout`, or try again when the server is less busy",
            ),
            ureq::Error::BodyExceedsLimit(limit) => Refusal {
                is_too_large: true,
                ..self.refusal(format!("answered with over {} MiB", limit >> 20), ASK_FOR_LESS)
            },
            ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
                self.cut_off()
            }
            _ if reason.contains("certificate") => self.refusal(
                format!("is not trusted: {reason}"),
                "give the certificate of its authority with `--ca-file`, and use the host name that the server's certificate has",
            ),
            _ => self.refusal(
                format!("cannot be reached: {reason}"),
                "check the URL's scheme, host and port, and that the server is running",
            ),
        }
    }

    fn cut_off(&self) -> Refusal {
        let help = "try again; a proxy on the way may limit the size or time of an answer";
        self.refusal("gave an answer that was cut off".into(), help)
    }

    fn garbled(&self, answer: &Answer, error: &serde_json::Error) -> Refusal {
        if error.is_eof() {
            self.cut_off()
        } else if is_html(&answer.body) {
            let help = "a proxy or a login page may be in the way: check the URL's path prefix and the credentials";
            self.refusal("answered with an HTML page, not Prometheus's JSON".into(), help)
        } else {
            let reason = self.excerpt(&error.to_string());
            self.refusal(format!("did not answer in Prometheus's JSON: {reason}"), CHECK_URL)
        }
    }

    fn refused(&self, answer: &Answer) -> Refusal {
        let reason = match serde_json::from_slice::<Envelope<IgnoredAny>>(&answer.body) {
            Ok(envelope) => envelope.error.unwrap_or_default(),
            Err(_) if is_html(&answer.body) => "an HTML page".to_owned(),
            Err(_) => String::from_utf8_lossy(&answer.body).into_owned(),
        };
        let is_too_large = answer.status == 413 || mentions(&reason, &SIGNS_OF_SIZE);
        let help = match answer.status.as_u16() {
            _ if is_too_large => ASK_FOR_LESS,
            300..400 => "credentials are not sent on after a redirect, so give the final URL",
            401 | 403 => {
                "set SLOCC_PROMETHEUS_TOKEN, or SLOCC_PROMETHEUS_USER and SLOCC_PROMETHEUS_PASSWORD; Mimir also needs `--tenant`"
            }
            404 | 405 => CHECK_URL,
            429 | 503 => "it was asked four times; try again when it is less busy",
            400 | 422 => "the server could not run the query; check the SLI and its metrics",
            _ => "look in the log of the server, or of the proxy before it",
        };
        let status = match answer.status {
            status if status.is_success() => "with an error".to_owned(),
            status => status.to_string(),
        };
        let what = format!("answered {status}: {}", self.excerpt(&reason));
        Refusal { is_too_large, ..self.refusal(what.trim_end_matches([':', ' ']).into(), help) }
    }
}

pub(super) const CHECK_URL: &str = "give the URL that comes before `/api/v1`: Mimir's ends in `/prometheus`, and a VictoriaMetrics cluster's in `/select/0/prometheus`";
const ASK_FOR_LESS: &str = "narrow the SLO's scope, or raise the server's limit";

fn mentions(text: &str, signs: &[&str]) -> bool {
    let text = text.to_lowercase();
    signs.iter().any(|sign| text.contains(sign))
}

fn is_html(body: &[u8]) -> bool {
    body.trim_ascii_start().starts_with(b"<")
}
