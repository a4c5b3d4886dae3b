//! Why a request cannot be answered, in words for the visitor.

use http::StatusCode;
use serde::Serialize;

use crate::diagnostic::{Failure, Problem};

#[derive(Clone, Debug, Serialize)]
pub struct Trouble {
    #[serde(skip)]
    pub status: StatusCode,
    pub message: String,
    /// The fix.
    pub help: String,
}

impl Trouble {
    pub fn new(status: StatusCode, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { status, message: message.into(), help: help.into() }
    }

    pub fn bad_request(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message, help)
    }

    pub fn not_found(failure: Failure) -> Self {
        Self { status: StatusCode::NOT_FOUND, ..failure.into() }
    }

    pub fn is_of_store(&self) -> bool {
        self.status == StatusCode::BAD_GATEWAY
    }
}

/// In a page, `?` on the client's result blames the store. The client has already taken the
/// credentials out of its messages.
impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, failure.message, failure.help)
    }
}

impl From<Problem> for Trouble {
    fn from(problem: Problem) -> Self {
        Self::bad_request(problem.message, problem.help)
    }
}

impl std::fmt::Display for Trouble {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}; {}", self.message, self.help)
    }
}
