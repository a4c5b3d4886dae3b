//! A window is the period over which an SLO's target must be met.

use std::fmt;

use super::budget::BASE_WINDOW;
use crate::diagnostic::Problem;
use crate::units::{Decimal, Duration};

/// An SLO's window. It is rolling: it ends now and has a fixed length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window(Duration);

impl Window {
    pub const DEFAULT: Self = Self(Duration::days(30));

    /// The rules add up whole five-minute counts, so the length is a multiple of those.
    pub fn rolling(length: Duration) -> Result<Self, Problem> {
        let is_in_range = (Duration::hours(1)..=Duration::days(366)).contains(&length);
        if is_in_range && length.is_multiple_of(BASE_WINDOW) {
            return Ok(Self(length));
        }
        Err(Problem::new(
            format!("a window of {length} is not supported"),
            "use a multiple of `5m` from `1h` to `366d`; `m` means minutes, so a month is `30d`",
        ))
    }

    pub const fn length(self) -> Duration {
        self.0
    }

    /// How many times `part` fits into the window.
    pub fn count_of(self, part: Duration) -> Decimal {
        self.0.ratio(part)
    }

    /// The share of the window that `part` is.
    pub fn share(self, part: Duration) -> Decimal {
        part.ratio(self.0)
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
