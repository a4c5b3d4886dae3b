//! `slocc serve`: a view over HTTP of the code that `status` and `backtest` run.
//!
//! Background threads keep the specs and the list's figures current, each in a `feed`. The list and
//! `/api/v1/slos` only read those. The other `pages`, and the gate, ask the store when they are
//! visited, as `jobs` that are bounded and that visitors share.

mod api;
mod assets;
mod board;
mod feed;
mod guard;
mod jobs;
mod metrics;
mod pages;
mod query;
mod render;
mod routes;
mod specs;
mod trouble;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::diagnostic::{Diagnostic, codes};
use crate::host::prometheus::{Client, FleetGaps, FleetTrends};
use crate::host::{Failure, clock};
use crate::project::{Settings, Sources};
use board::Board;
use feed::Feed;
use jobs::Jobs;
use specs::Specs;

/// How long the requests under way may take after a signal to stop.
const GRACE: Duration = Duration::from_secs(5);

/// A store that takes longer than this is called slow.
const SLOW: Duration = Duration::from_secs(10);

pub struct Options {
    pub listen: SocketAddr,
    pub allowed_hosts: Vec<String>,
    /// Empty, or such as `/slo`.
    pub prefix: String,
    pub refresh: Duration,
    /// `--by`.
    pub split_by: Vec<String>,
    pub stack_bytes: usize,
}

/// What the command line knows: where the specs and the store are, and where messages go.
pub trait Origin: Send + Sync {
    fn read(&self) -> Result<(Sources, Settings), Vec<Diagnostic>>;

    /// Each piece of work has its own client, so that a rotated token is picked up.
    fn connect(&self) -> Result<Client, Failure>;

    fn log(&self, line: &str);
}

struct App {
    options: Options,
    origin: Box<dyn Origin>,
    specs: watch::Sender<Arc<Specs>>,
    board: Feed<Board>,
    trends: Feed<FleetTrends>,
    gaps: Feed<FleetGaps>,
    pages: Jobs<pages::Content>,
    /// Apart from the pages, so that no visitor can hold a release up.
    gates: Jobs<api::Verdict>,
    list: pages::list::Latest,
    answered: metrics::Answered,
}

impl App {
    fn specs(&self) -> Arc<Specs> {
        self.specs.borrow().clone()
    }

    /// Whether figures of this Unix time should have been replaced by now.
    fn is_stale(&self, time: i64) -> bool {
        let usual = self.options.refresh + self.board.reading().took.min(SLOW);
        clock::now() - time > (2 * usual + SLOW).as_secs() as i64
    }

    /// Runs `work` in the background. It gets a pool of its own, since a thread that waits for a slow
    /// store would otherwise hold up all other work.
    fn spawn(
        self: &Arc<Self>,
        work: impl FnOnce(Arc<Self>) + Send + 'static,
    ) -> Result<(), Failure> {
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(2).stack_size(self.options.stack_bytes);
        // A panic has been printed, and whoever waits for the work notices that it is gone.
        let pool = pool.panic_handler(drop).build().map_err(cannot_run)?;
        let app = self.clone();
        pool.spawn(move || work(app));
        Ok(())
    }
}

fn cannot_run(error: impl std::fmt::Display) -> Failure {
    let help = "check the system's limits on threads and open files";
    Box::new(Diagnostic::error(&codes::USAGE, format!("cannot serve: {error}"), help))
}

/// Serves until SIGTERM or Ctrl-C.
pub fn run(
    options: Options,
    origin: Box<dyn Origin>,
    first: (Sources, Settings),
) -> Result<(), Failure> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(cannot_run)?;
    let listener = runtime.block_on(TcpListener::bind(options.listen)).map_err(|error| {
        let message = format!("cannot listen on {}: {error}", options.listen);
        Diagnostic::error(&codes::USAGE, message, "choose another address or port with `--listen`")
    })?;
    let address = listener.local_addr().map_err(cannot_run)?;
    let specs = Specs::compile(first.0, first.1);
    specs.log(&*origin);
    let app = Arc::new(App {
        specs: watch::Sender::new(Arc::new(specs)),
        board: Feed::new("figures"),
        trends: Feed::new("trends"),
        gaps: Feed::new("gaps"),
        pages: Jobs::new(options.refresh),
        gates: Jobs::new(Duration::ZERO),
        list: pages::list::Latest::default(),
        answered: metrics::Answered::default(),
        options,
        origin,
    });
    app.spawn(specs::watch)?;
    board::start(&app)?;
    runtime.block_on(async {
        let signal = stop_signal().map_err(cannot_run)?;
        app.origin.log(&format!("Serving on http://{address}{}/", app.options.prefix));
        let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
        let server = axum::serve(listener, routes::all(&app))
            .with_graceful_shutdown(async { drop(stopped.await) });
        let server = tokio::spawn(server.into_future());
        signal.await;
        drop(stop);
        drop(tokio::time::timeout(GRACE, server).await);
        Ok::<_, Failure>(())
    })?;
    app.origin.log("Stopped.");
    Ok(())
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut ended, mut interrupted) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = ended.recv() => {}, _ = interrupted.recv() => {} }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
