//! VictoriaMetrics, vmalert and Alertmanager on loopback.

use std::fs::File;
use std::process::Command;

use serde_json::Value;

use super::scenario::Series;
use super::server::{Process, free_port, http, wait_for};
use super::{Run, Sandbox, items, tool};

pub struct Server {
    pub url: String,
    _process: Process,
}

impl Server {
    /// `listen` is the flag that takes the address, and `ready` the path that answers once it is up.
    fn start(sandbox: &Sandbox, command: &mut Command, listen: &str, ready: &str) -> Self {
        let port = free_port();
        let (url, log) = (format!("http://127.0.0.1:{port}"), format!("{port}.log"));
        command.arg(format!("{listen}=127.0.0.1:{port}"));
        let mut process = Process::start(command, File::create(sandbox.path(&log)).unwrap());
        wait_for("a server to start", || {
            assert!(process.0.try_wait().unwrap().is_none(), "{}", sandbox.read(&log));
            http().get(format!("{url}{ready}")).call().ok().filter(|answer| answer.status() == 200)
        });
        Self { url, _process: process }
    }

    pub fn alertmanager(sandbox: &Sandbox, configuration: &Value) -> Self {
        sandbox.write("alertmanager.yml", configuration.to_string());
        // For Debian's build; see tests/tools/alertmanager.sh.
        for template in ["default", "email"] {
            sandbox.write(&format!("usr/share/prometheus/alertmanager/{template}.tmpl"), "");
        }
        let mut command = sandbox.command(tool("alertmanager"));
        command.args([
            "--config.file=alertmanager.yml",
            "--storage.path=alertmanager-data",
            "--cluster.listen-address=",
        ]);
        Self::start(sandbox, &mut command, "--web.listen-address", "/-/ready")
    }

    pub fn get(&self, path: &str) -> String {
        body(http().get(format!("{}{path}", self.url)).call())
    }

    pub fn post(&self, path: &str, content_type: &str, content: &[u8]) {
        body(http().post(format!("{}{path}", self.url)).content_type(content_type).send(content));
    }
}

fn body(answer: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> String {
    let mut answer = answer.unwrap();
    let text = answer.body_mut().read_to_string().unwrap();
    assert!(answer.status().is_success(), "{text}");
    text
}

pub struct VictoriaMetrics {
    server: Server,
    pub sandbox: Sandbox,
    /// The Unix time of minute 0.
    start: i64,
}

impl VictoriaMetrics {
    pub fn start(start: i64) -> Self {
        let sandbox = Sandbox::default();
        let mut command = sandbox.command(tool("victoria-metrics"));
        command.args([
            "-storageDataPath=data",
            "-retentionPeriod=100y",
            "-search.disableCache",
            "-search.maxQueryDuration=10m",
            "-search.maxQueueDuration=10m",
        ]);
        let server = Server::start(&sandbox, &mut command, "-httpListenAddr", "/health");
        Self { server, sandbox, start }
    }

    /// By remote write, the one way in that carries stale markers.
    pub fn write(&self, all: impl IntoIterator<Item = Series>) {
        let mut request = Vec::new();
        for series in all {
            let mut message = Vec::new();
            for (name, value) in &series.labels {
                message.extend(field(
                    1,
                    &[field(1, name.as_bytes()), field(2, value.as_bytes())].concat(),
                ));
            }
            for (second, value) in series.samples {
                let time = varint((self.start + second) as usize * 1000);
                message.extend(field(
                    2,
                    &[&[0x09][..], &value.to_le_bytes(), &[0x10], &time].concat(),
                ));
            }
            request.extend(field(1, &message));
        }
        // Snappy's framing of one literal.
        let length = (request.len() as u32 - 1).to_le_bytes();
        let packed = [&varint(request.len())[..], &[63 << 2], &length, &request].concat();
        self.server.post("/api/v1/write", "application/x-protobuf", &packed);
        self.flush();
    }

    /// Lines of a series, a value and a Unix time.
    pub fn import(&self, samples: &str) {
        self.server.post("/api/v1/import/prometheus", "text/plain", samples.as_bytes());
        self.flush();
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Makes all that was written visible to queries.
    pub fn flush(&self) {
        self.server.get("/internal/force_flush");
    }

    fn vmalert_command(&self, rules: &Value) -> Command {
        self.sandbox.write("rules.yaml", rules.to_string());
        let mut command = self.sandbox.command(tool("vmalert"));
        let url = &self.server.url;
        command.arg("-rule=rules.yaml");
        command.args([format!("-datasource.url={url}"), format!("-remoteWrite.url={url}")]);
        command
    }

    /// Has vmalert evaluate `rules` from minute 0 to `minutes`.
    pub fn replay(&self, rules: &Value, minutes: i64) {
        let time = |minute: i64| jiff::Timestamp::from_second(self.start + minute * 60).unwrap();
        Run::of(self.vmalert_command(rules).args([
            "-httpListenAddr=127.0.0.1:0",
            // Otherwise 1.79 replays at steps of five minutes, whatever the group's interval.
            "-datasource.queryStep=0",
            "-replay.disableProgressBar",
            "-replay.rulesDelay=1ms",
            "-replay.maxDatapointsPerQuery=10000",
            "-remoteWrite.maxQueueSize=1000000",
            &format!("-replay.timeFrom={}", time(0)),
            &format!("-replay.timeTo={}", time(minutes)),
        ]))
        .succeeds();
        self.flush();
    }

    /// Has vmalert evaluate `rules` from now on.
    pub fn vmalert(&self, rules: &Value, alertmanager: &Server) -> Server {
        let mut command = self.vmalert_command(rules);
        command.args([
            "-remoteWrite.flushInterval=500ms",
            "-datasource.queryStep=5m",
            &format!("-notifier.url={}", alertmanager.url),
        ]);
        Server::start(&self.sandbox, &mut command, "-httpListenAddr", "/health")
    }

    /// The `data` of a successful answer from `/api/v1/{path}`.
    pub fn api(&self, path: &str, form: &[(&str, &str)]) -> Value {
        let url = format!("{}/api/v1/{path}", self.server.url);
        let answer = body(http().post(url).send_form(form.iter().copied()));
        serde_json::from_str::<Value>(&answer).unwrap()["data"].take()
    }

    /// The values of an instant query over the series that have the label `name=value`.
    pub fn query(&self, query: &str, minute: i64, label: &str) -> Vec<f64> {
        let time = (self.start + minute * 60).to_string();
        // The step is how far back a sample is looked for: one interval of the slower rules.
        let form = [("query", query), ("time", &time), ("step", "3m"), ("extra_label", label)];
        let value = |series: &Value| series["value"][1].as_str().unwrap().parse().unwrap();
        items(&self.api("query", &form)["result"]).iter().map(value).collect()
    }
}

fn varint(value: usize) -> Vec<u8> {
    match value {
        0..128 => vec![value as u8],
        _ => [vec![value as u8 | 0x80], varint(value >> 7)].concat(),
    }
}

/// A length-delimited field of a protocol buffer.
fn field(number: u8, content: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2][..], &varint(content.len()), content].concat()
}
