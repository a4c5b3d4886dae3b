//! This module checks that a latency threshold is one of a classic histogram's bucket boundaries,
//! and suggests the nearest ones if it is not.

use std::collections::BTreeSet;

use crate::diagnostic::Problem;
use crate::units::{Decimal, Seconds};

/// The bucket boundaries that can serve as a threshold: finite, above zero and in rising order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Buckets(Vec<Seconds>);

impl Buckets {
    pub fn new(boundaries: impl IntoIterator<Item = Seconds>) -> Self {
        let usable = boundaries.into_iter().filter(|boundary| boundary.0 > Decimal::ZERO);
        let distinct = BTreeSet::from_iter(usable.map(|boundary| Seconds(boundary.0.normalize())));
        Self(distinct.into_iter().collect())
    }

    pub fn all(&self) -> &[Seconds] {
        &self.0
    }

    /// The highest boundary that is at least as strict as `threshold`.
    pub fn at_or_under(&self, threshold: Seconds) -> Option<Seconds> {
        self.0.iter().copied().rfind(|boundary| *boundary <= threshold)
    }

    pub fn check(&self, threshold: Seconds) -> Result<(), Problem> {
        let above = self.0.iter().find(|boundary| **boundary > threshold);
        let (message, choice) = match (self.at_or_under(threshold), above) {
            (Some(same), _) if same == threshold => return Ok(()),
            (Some(below), Some(above)) => {
                (format!("it lies between {below} and {above}"), format!("use {below} or {above}"))
            }
            (Some(last), None) => {
                (format!("its highest is {last}"), format!("use the highest boundary, {last}"))
            }
            (None, Some(first)) => {
                (format!("its lowest is {first}"), format!("use the lowest boundary, {first}"))
            }
            (None, None) => ("it has none".into(), "list the histogram's boundaries".into()),
        };
        Err(Problem::new(
            format!("the histogram has no bucket at {threshold}: {message}"),
            format!("{choice}, or add the bucket to the server"),
        ))
    }
}
