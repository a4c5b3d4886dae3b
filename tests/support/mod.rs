//! What the test programs share. Each includes it with `#[path = "../support/mod.rs"] pub mod support;`.

pub mod engine;
pub mod mock;
pub mod ruler;
pub mod sandbox;
pub mod scenario;
pub mod server;
pub mod victoriametrics;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use engine::{Engine, RuleTest};
pub use ruler::Ruler;
pub use sandbox::{Run, Sandbox};
pub use scenario::Scenario;
pub use server::Prometheus;

/// For a Chromium that asks nothing of the network by itself.
pub const CHROMIUM_FLAGS: [&str; 7] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Where `tests/run` puts the tools that it fetches.
pub fn tools_folder() -> PathBuf {
    if !cfg!(feature = "full-suite") {
        panic!("this test needs an outside tool, so mark it as part of the full suite");
    }
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let cache = || {
        variable("XDG_CACHE_HOME")
            .or_else(|| Some(variable("HOME")?.join(".cache")))
            .unwrap_or_default()
    };
    variable("SLOCC_TEST_TOOLS").unwrap_or_else(|| cache().join("slocc-tests"))
}

/// A tool from `tests/run` or from PATH. A missing one fails the test.
pub fn tool(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = [tools_folder().join("bin")].into_iter().chain(std::env::split_paths(&path));
    folders
        .find_map(|folder| Some(folder.join(name)).filter(|tool| tool.is_file()))
        .unwrap_or_else(|| panic!("{name} is missing; run the tests with tests/run"))
}

/// A spec of the service `api` with these lines after its required keys.
pub fn spec(rest: &str) -> String {
    format!(
        "apiVersion: slocc/v1\nservice: api\nversion: 1.0.0\nowner: platform\n{}\n",
        rest.trim_start_matches('\n').trim_end()
    )
}

/// Fails unless the committed file has this text. With `SLOCC_BLESS=1` it is rewritten instead.
pub fn assert_committed(path: &str, text: &str) {
    if std::env::var_os("SLOCC_BLESS").is_some() {
        std::fs::write(repository(path), text).unwrap();
    }
    let committed = std::fs::read_to_string(repository(path)).unwrap_or_default();
    assert!(committed == text, "{path} is stale; refresh it with `SLOCC_BLESS=1 tests/run`");
}

/// The block of a page of the manual that has this after its three backticks.
#[track_caller]
pub fn manual_block(page: &str, heading: &str) -> String {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let (_, rest) = text.split_once(&format!("```{heading}\n")).unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

pub fn parse_yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}"))
}

/// The groups of the plain rule file of the service `api`.
pub fn groups(sandbox: &Sandbox) -> Vec<Value> {
    items(&parse_yaml(&sandbox.read("generated/rules/api.yaml"))["groups"]).to_vec()
}

/// The first entry of that SLO in a result.
#[track_caller]
pub fn entry<'a>(result: &'a Value, name: &str) -> &'a Value {
    result["slos"].as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap()
}
