//! A value that a background thread reads from the store again and again. A failure keeps the last
//! value, so that a page can show it and say how old it is.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::App;
use super::specs::Specs;
use super::trouble::Trouble;
use crate::host::prometheus::Client;
use crate::host::{Failure, clock};

/// How often a resting feed looks whether it should read early.
const TICK: Duration = Duration::from_millis(100);

pub struct Feed<T> {
    pub name: &'static str,
    latest: watch::Sender<Reading<T>>,
}

pub struct Reading<T> {
    /// The last value that was read, and the Unix time at which that began.
    pub value: Option<(Arc<T>, i64)>,
    /// Why the last attempt failed.
    pub trouble: Option<Trouble>,
    /// The digest of the specs of the last attempt.
    pub tried: Option<u64>,
    /// How many attempts succeeded, and how many failed.
    pub attempts: [u64; 2],
    pub took: Duration,
}

impl<T> Clone for Reading<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), trouble: self.trouble.clone(), ..*self }
    }
}

impl<T> Feed<T> {
    pub fn new(name: &'static str) -> Self {
        let nothing = Reading {
            value: None,
            trouble: None,
            tried: None,
            attempts: [0; 2],
            took: Duration::ZERO,
        };
        Self { name, latest: watch::Sender::new(nothing) }
    }

    pub fn reading(&self) -> Reading<T> {
        self.latest.borrow().clone()
    }

    pub fn value(&self) -> Option<Arc<T>> {
        self.reading().value.map(|(value, _)| value)
    }

    /// The reading once it `is_wanted`, or as it is after `patience`.
    pub async fn when(
        &self,
        patience: Duration,
        is_wanted: impl Fn(&Reading<T>) -> bool,
    ) -> Reading<T> {
        drop(tokio::time::timeout(patience, self.latest.subscribe().wait_for(is_wanted)).await);
        self.reading()
    }

    /// Never returns. It rests for as long as `rest` says, given the last attempt, or until the specs
    /// change or the value `is_outdated`.
    pub(super) fn keep_current(
        &self,
        app: &App,
        rest: impl Fn(&Reading<T>) -> Duration,
        is_outdated: impl Fn(&T) -> bool,
        read: impl Fn(&Client, &Arc<Specs>) -> Result<T, Failure>,
    ) {
        loop {
            let (specs, time, started) = (app.specs(), clock::now(), Instant::now());
            let outcome = app.origin.connect().and_then(|client| read(&client, &specs));
            let before = self.reading();
            let mut next =
                Reading { tried: Some(specs.digest), took: started.elapsed(), ..before.clone() };
            next.attempts[usize::from(outcome.is_err())] += 1;
            match outcome {
                Ok(value) => (next.value, next.trouble) = (Some((Arc::new(value), time)), None),
                Err(failure) => next.trouble = Some(failure.into()),
            }
            match (&before.trouble, &next.trouble) {
                (None, Some(trouble)) => {
                    app.origin.log(&format!("error: no new {}: {trouble}", self.name))
                }
                (Some(_), None) => app.origin.log(&format!("The {} are current again.", self.name)),
                _ => {}
            }
            drop(before);
            self.latest.send_replace(next.clone());
            let due = Instant::now() + rest(&next);
            let value = next.value.filter(|_| next.trouble.is_none());
            while Instant::now() < due
                && app.specs().digest == specs.digest
                && !value.as_ref().is_some_and(|(value, _)| is_outdated(value))
            {
                std::thread::sleep(TICK);
            }
        }
    }
}
