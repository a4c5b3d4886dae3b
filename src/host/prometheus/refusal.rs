//! Explains each way in which a request can fail, and whether asking for less time may help.

use std::error::Error;
use std::io::ErrorKind;

use serde_json::Value;

use super::transport::{Answer, LARGEST_ANSWER};
use super::{Client, codes, notices};
use crate::diagnostic::Diagnostic;
use crate::host::Failure;

pub(super) const CHECK_URL: &str = "give the URL that comes before `/api/v1`: Mimir's ends in `/prometheus`, and a VictoriaMetrics cluster's in `/select/0/prometheus`";
const ASK_FOR_LESS: &str = "narrow the SLO's scope, or raise the server's limit";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    TooLarge,
    /// The query may be too large, or the server may be down.
    TooSlow,
    Other,
}

pub(super) struct Refusal {
    pub failure: Failure,
    pub cause: Cause,
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        refusal.failure
    }
}

impl Answer {
    fn is_html(&self) -> bool {
        self.body.trim_ascii_start().starts_with(b"<")
    }

    /// The server's words in an answer that is an error.
    pub(super) fn reason(&self) -> String {
        let json: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        // The second is the form of Google's APIs.
        match json["error"].as_str().or(json["error"]["message"].as_str()) {
            Some(reason) => reason.into(),
            None if self.is_html() => "an HTML page".into(),
            None => String::from_utf8_lossy(&self.body).into(),
        }
    }

    pub(super) fn cause(&self) -> Cause {
        match (self.status.as_u16(), self.reason()) {
            (_, reason) if notices::tells_of_time(&reason) => Cause::TooSlow,
            (_, reason) if notices::tells_of_size(&reason) => Cause::TooLarge,
            (413, _) => Cause::TooLarge,
            (408 | 502 | 504, _) => Cause::TooSlow,
            _ => Cause::Other,
        }
    }
}

impl Client {
    pub(super) fn refusal(&self, what: String, help: &str) -> Refusal {
        let message = format!("{} {what}", self.connection.url);
        let failure = Box::new(Diagnostic::error(&codes::QUERY_FAILED, message, help));
        Refusal { failure, cause: Cause::Other }
    }

    /// The server's own words, made safe to show.
    pub(super) fn excerpt(&self, text: &str) -> String {
        let text = self.connection.without_secrets(text.trim());
        text.replace(char::is_control, " ").chars().take(400).collect()
    }

    pub(super) fn unreachable(&self, error: &(dyn Error + 'static)) -> Refusal {
        let chain = Vec::from_iter(std::iter::successors(Some(error), |&error| error.source()));
        let io = chain.iter().filter_map(|error| error.downcast_ref::<std::io::Error>());
        let kinds = Vec::from_iter(io.map(std::io::Error::kind));
        // The outer errors repeat the URL, with any secret in it.
        let reason = self.excerpt(&chain[chain.len() - 1].to_string());
        if reason.contains("timed out") {
            let what = format!("timed out: no whole answer within {}", self.connection.timeout);
            let help = "raise `--timeout`, or try again when the server is less busy";
            Refusal { cause: Cause::TooSlow, ..self.refusal(what, help) }
        } else if kinds.contains(&ErrorKind::UnexpectedEof) {
            self.cut_off()
        } else if reason.contains("invalid peer certificate") {
            let why = match reason.contains("CaUsedAsEndEntity") {
                true => "its certificate is self-signed",
                false => &reason,
            };
            self.refusal(
                format!("is not trusted: {why}"),
                "give its authority's certificate, or its own if it is self-signed, with `--ca-file`; use a host name from that certificate's subjectAltName",
            )
        } else if reason.contains("fatal alert") {
            self.refusal(
                format!("refused the TLS connection: {reason}"),
                "if it asks for a client certificate, give one that it trusts with `--cert-file` and `--key-file`",
            )
        } else {
            let mut help = "check the URL's scheme, host and port, any proxy variables, and that the server is running".to_owned();
            // A server that wants a certificate may hang up without saying so.
            if !kinds.contains(&ErrorKind::ConnectionRefused) {
                help += "; it may also want `--cert-file`";
            }
            self.refusal(format!("cannot be reached: {reason}"), &help)
        }
    }

    pub(super) fn oversized(&self) -> Refusal {
        let what = format!("answered with over {} MiB", LARGEST_ANSWER >> 20);
        Refusal { cause: Cause::TooLarge, ..self.refusal(what, ASK_FOR_LESS) }
    }

    fn cut_off(&self) -> Refusal {
        let help = "try again; a proxy on the way may limit the size or time of an answer";
        self.refusal("gave an answer that was cut off".into(), help)
    }

    pub(super) fn garbled(&self, answer: &Answer, error: &serde_json::Error) -> Refusal {
        if error.is_eof() {
            self.cut_off()
        } else if answer.is_html() {
            let help = "a proxy or a login page may be in the way: check the URL's path prefix and the credentials";
            self.refusal("answered with an HTML page, not Prometheus's JSON".into(), help)
        } else {
            let reason = self.excerpt(&error.to_string());
            self.refusal(format!("did not answer in Prometheus's JSON: {reason}"), CHECK_URL)
        }
    }

    pub(super) fn refused(&self, answer: &Answer) -> Refusal {
        let (reason, cause) = (answer.reason(), answer.cause());
        let help = match answer.status.as_u16() {
            _ if cause == Cause::TooLarge => ASK_FOR_LESS,
            _ if cause == Cause::TooSlow => {
                "check that the server is up; if it is, raise its time limit for queries, or that of the proxy before it"
            }
            _ if reason.contains("unsupported matchtype for the __name__") => {
                "set `target: google-managed-prometheus` in slocc.yaml, and name each metric exactly in your own queries"
            }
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
        Refusal { cause, ..self.refusal(what.trim_end_matches([':', ' ']).into(), help) }
    }
}
