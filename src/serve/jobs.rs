//! Runs the work that asks the store on a visitor's behalf. Those who ask the same share one job and
//! its result, and only a few jobs run at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use http::StatusCode;
use tokio::sync::{Semaphore, oneshot, watch};

use super::App;
use super::trouble::Trouble;
use crate::host::clock;

const MOST_RUNNING: usize = 3;
/// With those that wait for their turn.
const MOST_UNFINISHED: usize = 30;
const MOST_KEPT: usize = 60;

pub struct Jobs<T> {
    /// How long a result is used again.
    fresh_for: Duration,
    turns: Arc<Semaphore>,
    by_key: Mutex<HashMap<String, watch::Sender<Progress<T>>>>,
}

pub struct Progress<T> {
    /// The last result, and the Unix time at which its job began. It may be an earlier job's.
    pub value: Option<(Arc<T>, i64)>,
    /// Why the last job failed.
    pub trouble: Option<Trouble>,
    /// `None` while a job is unfinished.
    ended: Option<Instant>,
}

impl<T> Progress<T> {
    pub fn is_unfinished(&self) -> bool {
        self.ended.is_none()
    }
}

impl<T> Clone for Progress<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), trouble: self.trouble.clone(), ended: self.ended }
    }
}

impl<T: Send + Sync + 'static> Jobs<T> {
    pub fn new(fresh_for: Duration) -> Self {
        Self { fresh_for, turns: Arc::new(Semaphore::new(MOST_RUNNING)), by_key: Mutex::default() }
    }

    /// How `work` has come on after `patience` at most. It goes on if nobody waits for it.
    pub(super) async fn run(
        &self,
        app: &Arc<App>,
        key: String,
        patience: Duration,
        work: impl FnOnce(Arc<App>) -> Result<T, Trouble> + Send + 'static,
    ) -> Result<Progress<T>, Trouble> {
        let mut progress = self.join(app, key, work)?;
        let ended = progress.wait_for(|it| !it.is_unfinished());
        let ended =
            tokio::time::timeout(patience, ended).await.ok().and_then(|it| Some(it.ok()?.clone()));
        Ok(ended.unwrap_or_else(|| progress.borrow().clone()))
    }

    fn join(
        &self,
        app: &Arc<App>,
        key: String,
        work: impl FnOnce(Arc<App>) -> Result<T, Trouble> + Send + 'static,
    ) -> Result<watch::Receiver<Progress<T>>, Trouble> {
        let mut by_key = self.by_key.lock().unwrap_or_else(PoisonError::into_inner);
        let is_usable =
            |it: &Progress<T>| it.ended.is_none_or(|ended| ended.elapsed() < self.fresh_for);
        if let Some(job) = by_key.get(&key).filter(|job| is_usable(&job.borrow())) {
            return Ok(job.subscribe());
        }
        if by_key.values().filter(|job| job.borrow().is_unfinished()).count() >= MOST_UNFINISHED {
            let message = format!("{MOST_UNFINISHED} requests are already waiting for the store");
            return Err(Trouble::new(
                StatusCode::SERVICE_UNAVAILABLE,
                message,
                "try again in a minute",
            ));
        }
        let value = by_key.remove(&key).and_then(|job| job.borrow().value.clone());
        if by_key.len() >= MOST_KEPT {
            let ended =
                by_key.iter().filter_map(|(key, job)| Some((job.borrow().ended?, key.clone())));
            ended.min().map(|(_, oldest)| by_key.remove(&oldest));
        }
        let (job, progress) = watch::channel(Progress { value, trouble: None, ended: None });
        by_key.insert(key, job.clone());
        tokio::spawn(finish(app.clone(), self.turns.clone(), job, work));
        Ok(progress)
    }
}

async fn finish<T: Send + Sync + 'static>(
    app: Arc<App>,
    turns: Arc<Semaphore>,
    job: watch::Sender<Progress<T>>,
    work: impl FnOnce(Arc<App>) -> Result<T, Trouble> + Send + 'static,
) {
    let _turn = turns.acquire().await;
    let (time, (done, outcome)) = (clock::now(), oneshot::channel());
    // If the work cannot start, or panics, `done` is dropped.
    drop(app.spawn(|app| drop(done.send(work(app)))));
    let outcome = outcome.await.unwrap_or_else(|_| {
        let help = "look in the log of `slocc serve`";
        Err(Trouble::new(StatusCode::INTERNAL_SERVER_ERROR, "the work was not done", help))
    });
    job.send_modify(|progress| {
        progress.ended = Some(Instant::now());
        match outcome {
            Ok(value) => progress.value = Some((Arc::new(value), time)),
            Err(trouble) => progress.trouble = Some(trouble),
        }
    });
}
