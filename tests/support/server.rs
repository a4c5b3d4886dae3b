//! A real Prometheus on loopback.

use std::collections::BTreeMap;
use std::fs::File;
use std::net::TcpListener;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Engine, Sandbox};

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Polls until `probe` gives a value. The limit only ends a test that would otherwise hang.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(600);
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

/// A child process that ends with the test.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command, log: File) -> Self {
        Self(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A client that returns error statuses as answers, and uses no proxy.
pub fn http() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}

pub struct Prometheus {
    pub url: String,
    _process: Process,
}

/// A series' labels and its value.
pub type Sample = (BTreeMap<String, String>, f64);

impl Prometheus {
    /// Adds OpenMetrics samples, without the closing `# EOF`, to the sandbox's `data` folder.
    pub fn load(engine: Engine, sandbox: &Sandbox, samples: &str) {
        sandbox.write("samples.om", format!("{samples}# EOF\n"));
        // promtool reads the whole file once for each block.
        engine
            .promtool(
                sandbox,
                &[
                    "tsdb",
                    "create-blocks-from",
                    "--quiet",
                    "--max-block-duration=2000h",
                    "openmetrics",
                    "samples.om",
                    "data",
                ],
            )
            .succeeds();
    }

    /// Serves the sandbox's `data` folder with this configuration.
    pub fn start(engine: Engine, sandbox: &Sandbox, configuration: &str) -> Self {
        Self::start_with(engine, sandbox, configuration, &[])
    }

    pub fn start_with(
        engine: Engine,
        sandbox: &Sandbox,
        configuration: &str,
        flags: &[&str],
    ) -> Self {
        sandbox.write("prometheus.yml", configuration);
        let address = format!("127.0.0.1:{}", free_port());
        let mut command = sandbox.command(engine.program("prometheus"));
        command.args([
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            "--storage.tsdb.retention.time=100y",
            "--query.timeout=10m",
        ]);
        let mut process = Process::start(
            command.args(flags).arg(format!("--web.listen-address={address}")),
            File::create(sandbox.path("prometheus.log")).unwrap(),
        );
        let url = format!("http://{address}");
        wait_for("Prometheus to start", || {
            assert!(
                process.0.try_wait().unwrap().is_none(),
                "Prometheus exited:\n{}",
                sandbox.read("prometheus.log")
            );
            http().get(format!("{url}/-/ready")).call().ok().filter(|answer| answer.status() == 200)
        });
        Self { url, _process: process }
    }

    /// The `data` of a successful answer from `/api/v1/{path}`. With a form, it is a POST.
    #[track_caller]
    pub fn api(&self, path: &str, form: &[(&str, &str)]) -> Value {
        let url = format!("{}/api/v1/{path}", self.url);
        let answer = if form.is_empty() {
            http().get(url).call()
        } else {
            http().post(url).send_form(form.iter().copied())
        };
        let mut answer: Value = serde_json::from_reader(std::io::BufReader::new(
            answer.unwrap().into_body().into_reader(),
        ))
        .unwrap();
        assert_eq!(answer["status"], "success", "{form:?}: {answer}");
        answer["data"].take()
    }

    /// An instant query at a Unix time, or now.
    #[track_caller]
    pub fn query(&self, query: &str, time: Option<i64>) -> Vec<Sample> {
        let data = self.api(
            "query",
            &[("query", query), ("time", &time.map(|time| time.to_string()).unwrap_or_default())],
        );
        let sample = |series: &Value| {
            (
                serde_json::from_value(series["metric"].clone()).unwrap(),
                series["value"][1].as_str().unwrap().parse().unwrap(),
            )
        };
        data["result"].as_array().unwrap().iter().map(sample).collect()
    }
}
