//! Implements `slocc serve`, a live view of every SLO.

use std::net::{SocketAddr, ToSocketAddrs};

use super::project::SpecArgs;
use super::server::ServerArgs;
use super::{Outcome, STACK_BYTES, Status, terminal, values};
use crate::diagnostic::Diagnostic;
use crate::host::Failure;
use crate::host::files::Disk;
use crate::host::prometheus::Client;
use crate::project::{Settings, Sources};
use crate::serve::{self, Options, Origin};
use crate::spec::input::values::label_name;
use crate::units::Duration;

/// Serve a live view of every SLO, and the release gate, over HTTP
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9099", value_parser = address)]
    listen: SocketAddr,
    /// Also answer to this name in the `Host` header; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = host)]
    allow_host: Vec<String>,
    /// Serve every route under this path, as in `/slo`
    #[arg(long, value_name = "PATH", value_parser = prefix)]
    path_prefix: Option<String>,
    /// How often to read the figures from the server
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = refresh)]
    refresh: Duration,
    /// Give each value of this label of the store its own row, as in `--by cluster`; may be repeated
    #[arg(long, value_name = "LABEL", value_delimiter = ',', value_parser = label_name)]
    by: Vec<String>,
    #[command(flatten)]
    server: ServerArgs,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.to_socket_addrs().ok().and_then(|mut all| all.next());
    found.ok_or("write an address and a port, such as `127.0.0.1:9099` or `0.0.0.0:9099`")
}

fn host(text: &str) -> Result<String, &'static str> {
    let is_name = text.parse::<http::uri::Authority>().is_ok_and(|it| it.host() == text);
    is_name
        .then(|| text.to_ascii_lowercase())
        .ok_or("write a name alone, such as `slo.example.com`")
}

fn prefix(text: &str) -> Result<String, &'static str> {
    let parts = Vec::from_iter(text.split('/').filter(|part| !part.is_empty()));
    let is_plain = |part: &&str| {
        !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~".contains(c))
    };
    match parts.iter().all(is_plain) {
        true => Ok(parts.iter().flat_map(|part| ["/", part]).collect()),
        false => Err("write a path of letters, digits, `-` and `_`, such as `/slo`"),
    }
}

fn refresh(text: &str) -> Result<Duration, String> {
    let every = values::duration(text).map_err(|problem| problem.to_string())?;
    let is_sensible = (Duration::seconds(1)..=Duration::hours(1)).contains(&every);
    is_sensible.then_some(every).ok_or("write a length from `1s` to `1h`".into())
}

impl Origin for Args {
    fn read(&self) -> Result<(Sources, Settings), Vec<Diagnostic>> {
        let mut errors = Vec::new();
        let settings = self.specs.settings(&self.specs.paths, &mut errors);
        let settings = settings.map_err(|failure| vec![*failure])?.ok_or(errors)?;
        let sources = Sources::find(&Disk, &settings.spec_paths(&self.specs.paths), &settings);
        Ok((sources.map_err(|failure| vec![*failure])?, settings))
    }

    fn connect(&self) -> Result<Client, Failure> {
        self.server.client()
    }

    fn log(&self, line: &str) {
        terminal::note(line);
    }
}

pub fn run(args: Args) -> Outcome {
    // A mistake in the flags or the settings stops it here. One in a spec does not.
    args.connect()?;
    let mut findings = Vec::new();
    args.specs.read(&Default::default(), &mut findings)?;
    let first = args.read()?;
    let options = Options {
        listen: args.listen,
        allowed_hosts: args.allow_host.clone(),
        prefix: args.path_prefix.clone().unwrap_or_default(),
        refresh: std::time::Duration::from_millis(args.refresh.as_millis()),
        split_by: args.by.clone(),
        stack_bytes: STACK_BYTES,
    };
    serve::run(options, Box::new(args), first)?;
    Ok(Status::Fine)
}
