//! A running `slocc serve` on loopback.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use serde_json::Value;
use ureq::http::HeaderMap;

use crate::support::server::{Process, free_port, http, wait_for};
use crate::support::{Run, Sandbox};

pub struct Site {
    /// Such as `http://127.0.0.1:9099`.
    pub origin: String,
    process: Process,
    log: PathBuf,
}

impl Site {
    /// Serves the sandbox's specs, and waits until the server is ready.
    #[track_caller]
    pub fn start(sandbox: &Sandbox, prometheus: &str, more: &[&str]) -> Self {
        let mut site = Self::launch(sandbox, prometheus, more);
        site.wait_until("slocc serve to be ready", |status| status == 200);
        site
    }

    /// Waits only until the server answers, which it does without a store too.
    #[track_caller]
    pub fn launch(sandbox: &Sandbox, prometheus: &str, more: &[&str]) -> Self {
        let port = free_port();
        let (address, log) = (format!("127.0.0.1:{port}"), sandbox.path(&format!("{port}.log")));
        let mut command = sandbox.slocc_command();
        command.args(["serve", "--prometheus", prometheus, "--listen", &address]).args(more);
        let process = Process::start(&mut command, File::create(&log).unwrap());
        let mut site = Self { origin: format!("http://{address}"), process, log };
        site.wait_until("slocc serve to listen", |_| true);
        site
    }

    #[track_caller]
    fn wait_until(&mut self, what: &str, is_it: fn(u16) -> bool) {
        wait_for(what, || {
            assert!(self.process.0.try_wait().unwrap().is_none(), "it exited:\n{}", self.log());
            let answer = http().get(self.url("/-/ready")).call();
            answer.ok().filter(|answer| is_it(answer.status().as_u16()))
        });
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// The status, the headers and the body.
    #[track_caller]
    pub fn get(&self, path: &str) -> (u16, HeaderMap, String) {
        self.get_with(path, &[])
    }

    /// A redirect is given as it is.
    #[track_caller]
    pub fn get_with(&self, path: &str, headers: &[(&str, &str)]) -> (u16, HeaderMap, String) {
        let mut request = http().get(self.url(path)).config().max_redirects(0).build();
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let (head, body) = request.call().unwrap().into_parts();
        (head.status.as_u16(), head.headers, std::io::read_to_string(body.into_reader()).unwrap())
    }

    /// The body of an answer that must have status 200.
    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        let (status, _, body) = self.get(path);
        assert_eq!(status, 200, "{path}: {body}");
        serde_json::from_str(&body).unwrap_or_else(|error| panic!("{path}: {error}\n{body}"))
    }

    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }

    /// What the server has printed so far.
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn terminate(&mut self) -> ExitStatus {
        terminate(&mut self.process)
    }
}

/// Sends SIGTERM, and waits for the process to end.
pub fn terminate(process: &mut Process) -> ExitStatus {
    Run::of(Command::new("sh").args(["-c", &format!("kill {}", process.0.id())])).succeeds();
    wait_for("the process to end", || process.0.try_wait().unwrap())
}
