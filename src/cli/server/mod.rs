//! Declares the flags of every command that asks a Prometheus, and connects to that server.

pub mod period;
pub mod progress;

use std::path::PathBuf;

use super::{terminal, usage, values};
use crate::host::Failure;
use crate::host::prometheus::{Client, Connection, TlsFiles, read_secret};
use crate::project::Project;
use crate::target::Target;
use crate::units::Duration;

const HEADING: &str = "Server";

#[derive(clap::Args)]
pub struct ServerArgs {
    /// The URL of a Prometheus, Mimir, Thanos or VictoriaMetrics, with any path prefix
    #[arg(long, value_name = "URL", help_heading = HEADING)]
    prometheus: Option<String>,
    /// The tenant on Mimir or Thanos
    #[arg(long, value_name = "ID", requires = "prometheus", help_heading = HEADING)]
    tenant: Option<String>,
    /// A header for every request; may be repeated
    #[arg(long, value_name = "NAME: VALUE", requires = "prometheus", help_heading = HEADING)]
    header: Vec<String>,
    /// A file that holds a bearer token [default: $SLOCC_PROMETHEUS_TOKEN]
    #[arg(long, value_name = "FILE", requires = "prometheus", help_heading = HEADING)]
    token_file: Option<PathBuf>,
    /// A file that holds `user:password` [default: $SLOCC_PROMETHEUS_USER and $SLOCC_PROMETHEUS_PASSWORD]
    #[arg(long, value_name = "FILE", requires = "prometheus", conflicts_with = "token_file", help_heading = HEADING)]
    basic_auth_file: Option<PathBuf>,
    /// A PEM file of the authorities or self-signed certificates to trust, in place of the public ones
    #[arg(long, value_name = "FILE", requires = "prometheus", help_heading = HEADING)]
    ca_file: Option<PathBuf>,
    /// A PEM file of the client certificate to show the server
    #[arg(long, value_name = "FILE", requires = "prometheus", help_heading = HEADING)]
    cert_file: Option<PathBuf>,
    /// A PEM file of that certificate's key [default: the certificate's file]
    #[arg(long, value_name = "FILE", requires = "cert_file", help_heading = HEADING)]
    key_file: Option<PathBuf>,
    /// How long one request may take
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = values::duration, help_heading = HEADING)]
    timeout: Duration,
}

/// For the commands that run the rules' queries on raw metrics.
#[derive(clap::Args)]
pub struct EngineArgs {
    /// What the server is; VictoriaMetrics and Google's store need other queries [default: as in slocc.yaml]
    #[arg(long, ignore_case = true, help_heading = HEADING)]
    target: Option<Target>,
}

impl EngineArgs {
    pub fn apply(&self, project: &mut Project) {
        let deployment = &mut project.settings.ruler.deployment;
        deployment.target = self.target.unwrap_or(deployment.target);
    }
}

/// Shows the server's warnings when it is dropped, so that no command can forget to.
pub struct Server(Client);

impl std::ops::Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.0
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        terminal::show(&self.0.take_warnings());
    }
}

impl ServerArgs {
    /// `None` without `--prometheus`. Nothing is sent yet.
    pub fn connect(&self) -> Result<Option<Server>, Failure> {
        self.prometheus.as_ref().map(|_| self.require()).transpose()
    }

    /// For a command that can do nothing without a server.
    pub fn require(&self) -> Result<Server, Failure> {
        self.client().map(Server)
    }

    /// It reads the credentials' files anew.
    pub fn client(&self) -> Result<Client, Failure> {
        let url = self.prometheus.as_ref().ok_or_else(|| {
            usage("this command needs a server", "give its URL with `--prometheus URL`")
        })?;
        let mut connection = Connection::new(url, self.timeout)?;
        if let Some(tenant) = &self.tenant {
            connection.header("x-scope-orgid", tenant)?;
            connection.header("thanos-tenant", tenant)?;
        }
        for header in &self.header {
            let (name, value) = header
                .split_once(':')
                .ok_or_else(|| usage("a `--header` has no colon", "write it as `Name: value`"))?;
            connection.secret_header(name, value)?;
        }
        self.authorize(&mut connection)?;
        let identity = self
            .cert_file
            .as_deref()
            .map(|chain| (chain, self.key_file.as_deref().unwrap_or(chain)));
        let tls = TlsFiles { authorities: self.ca_file.as_deref(), identity };
        Client::new(connection, &tls)
    }

    fn authorize(&self, connection: &mut Connection) -> Result<(), Failure> {
        if let Some(path) = &self.token_file {
            return connection.bearer(&read_secret(path)?);
        }
        if let Some(path) = &self.basic_auth_file {
            let secret = read_secret(path)?;
            let (user, password) = secret.split_once(':').ok_or_else(|| {
                usage(format!("{} has no colon", path.display()), "write `user:password` in it")
            })?;
            return connection.basic(user, password);
        }
        let variable = |name: &str| {
            std::env::var(format!("SLOCC_PROMETHEUS_{name}")).ok().filter(|value| !value.is_empty())
        };
        if let Some(token) = variable("TOKEN") {
            connection.bearer(&token)?;
        }
        match (variable("USER"), variable("PASSWORD")) {
            (Some(user), password) => connection.basic(&user, &password.unwrap_or_default()),
            (None, Some(_)) => {
                Err(usage("there is a password but no user", "set SLOCC_PROMETHEUS_USER too"))
            }
            (None, None) => Ok(()),
        }
    }
}
