//! `examples/demo`, run as a newcomer runs it.

use std::fs::File;
use std::process::Command;

use serde_json::Value;

use crate::site::terminate;
use crate::support::server::{Process, free_port, http, wait_for};
use crate::support::{Run, Sandbox, entry, items, repository, tool};

/// A demo that is killed would leave its servers behind.
struct Demo(Process);

impl Drop for Demo {
    fn drop(&mut self) {
        if self.0.0.try_wait().unwrap().is_none() {
            terminate(&mut self.0);
        }
    }
}

fn demo(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command(tool("python3"));
    command.arg(repository("examples/demo")).env("SLOCC", env!("CARGO_BIN_EXE_slocc"));
    std::fs::create_dir_all(sandbox.path("tmp")).unwrap();
    command.env("TMPDIR", sandbox.path("tmp"));
    command
}

fn get(url: &str) -> Value {
    let body = http().get(url).call().unwrap().into_body().read_to_string().unwrap();
    serde_json::from_str(&body).unwrap_or_else(|error| panic!("{error}: {body}"))
}

#[test]
fn the_demo_serves_its_story_and_leaves_nothing_behind() {
    let (sandbox, address) = (Sandbox::default(), format!("127.0.0.1:{}", free_port()));
    let log = File::create(sandbox.path("log")).unwrap();
    let arguments = ["--days", "8", "--listen", &address];
    let mut demo = Demo(Process::start(demo(&sandbox).args(arguments), log));
    let log = wait_for("the demo to be ready", || {
        assert!(demo.0.0.try_wait().unwrap().is_none(), "{}", sandbox.read("log"));
        Some(sandbox.read("log")).filter(|log| log.contains("Ctrl-C"))
    });
    let printed = |name| log.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
    let (site, store) = (printed("Open:"), printed("Prometheus:"));
    assert_eq!(site, format!("http://{address}/"));

    let result = get(&format!("{site}api/v1/slos"));
    let row = |it: &Value| format!("{} {} {}", it["name"], it["labels"]["model"], it["state"]);
    let mut unwell = Vec::from_iter(items(&result["slos"]).iter().map(row));
    // In a short history, the first days of a month may be overspent by one past incident.
    unwell.retain(|row| !row.ends_with("\"ok\"") && !row.contains("catalogue"));
    let expected = [
        r#""interactive-experience" null "unmeasured""#,
        r#""interactive-first-token" "llama-70b" "blocked""#,
        r#""evaluated-quality" null "no_data""#,
        r#""first-token" null "unmeasured""#,
    ];
    assert_eq!(unwell, expected);
    assert!(items(&result["slos"]).iter().all(|it| it["drift"] != true));
    assert_eq!(entry(&result, "assisted-purchase")["gaps"], serde_json::json!([]));

    // 42 requests a second, of which 4 are to /checkout, where a third have failed for 50 minutes.
    let availability = entry(&result, "availability");
    let is_near = |key: &str, truth: f64, share: f64| {
        (availability[key].as_f64().unwrap() / truth - 1.0).abs() < share
    };
    assert!(is_near("events", 42.0 * 8.0 * 86_400.0, 0.05), "{availability}");
    assert!(is_near("burn_rate", 4.0 / 42.0 * 0.33 * 50.0 / 60.0 / 0.001, 0.2), "{availability}");
    assert_eq!(availability["deployed"][0]["version"], "1.1.0");

    let query =
        |query| get(&format!("{store}/api/v1/query?query={query}"))["data"]["result"].take();
    let alerts = query("ALERTS");
    let pages = items(&alerts).iter().filter(|it| it["metric"]["severity"] == "page");
    assert_eq!(Vec::from_iter(pages.map(|it| &it["metric"]["slo_name"])), ["availability"]);
    wait_for("a live scrape", || (query("up")[0]["value"][1] == "1").then_some(()));

    assert!(terminate(&mut demo.0).success());
    assert_eq!(std::fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
    assert!([site, store].iter().all(|url| http().get(*url).call().is_err()));
}

#[test]
fn the_demo_says_how_to_get_what_it_lacks() {
    let sandbox = Sandbox::default();
    Run::of(demo(&sandbox).env("SLOCC", "nowhere")).exits(1).says("$SLOCC is nowhere");

    // The interpreter itself, since a version manager's stand-in needs PATH.
    let mut python = sandbox.command(tool("python3"));
    let python = Run::of(python.args(["-c", "import sys; print(sys.executable)"])).stdout;
    let mut bare = sandbox.command(python.trim());
    bare.arg(repository("examples/demo")).env("SLOCC", env!("CARGO_BIN_EXE_slocc"));
    let run = Run::of(bare.env("PATH", "").env("SLOCC_TEST_TOOLS", sandbox.path("none")));
    run.exits(1).says("prometheus is missing").says("https://prometheus.io/download/");
}
