//! The schema file that `init` and `import` give editors, followed as an editor follows it.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Sandbox, parse_yaml};

const FILE: &str = ".slocc.schema.json";
const OUTDATED: &str = r#"{"$id": "urn:slocc:schema:spec"}"#;
const SLOTH: &str = r#"version: prometheus/v1
service: shop
labels: {owner: storefront}
slos:
  - name: success
    objective: 99.9
    sli:
      events:
        error_query: sum(rate(requests_total{job="shop",code="500"}[{{.window}}]))
        total_query: sum(rate(requests_total{job="shop"}[{{.window}}]))
    alerting: {name: Burn}
"#;

fn repository() -> Sandbox {
    let sandbox = Sandbox::default();
    assert!(sandbox.command("git").args(["init", "-q"]).status().unwrap().success());
    sandbox
}

/// The file that the spec's first line names. It must accept the spec and refuse a misspelt key.
#[track_caller]
fn schema_of(sandbox: &Sandbox, spec: &str) -> PathBuf {
    let text = sandbox.read(spec);
    let name = text.lines().next().unwrap().strip_prefix("# yaml-language-server: $schema=");
    assert!(name.is_some_and(|name| !name.starts_with('/')), "{text}");
    let path = sandbox.path(spec).with_file_name("").join(name.unwrap()).canonicalize().unwrap();
    let schema: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    jsonschema::validate(&schema, &parse_yaml(&text)).unwrap();
    assert!(!jsonschema::is_valid(&schema, &parse_yaml(&text.replace("target:", "traget:"))));
    path.strip_prefix(sandbox.path("").canonicalize().unwrap()).unwrap().into()
}

#[test]
fn the_specs_of_a_project_share_one_file_at_its_top() {
    let sandbox = repository();
    sandbox.write("sloth.yaml", SLOTH);
    let schemas =
        |line: &str| sandbox.run(&format!("{line} --format json")).json()["schemas"].take();
    assert_eq!(schemas("import sloth.yaml --out teams/a/slos"), json!([FILE]));
    assert_eq!(schemas("init api"), json!([]));
    assert_eq!(schemas("init chat --preset vllm --out teams/../b"), json!([]));
    for spec in ["teams/a/slos/shop.slo.yaml", "api.slo.yaml", "b/chat.slo.yaml"] {
        assert_eq!(schema_of(&sandbox, spec), *FILE);
    }

    sandbox.write("own/slocc.yaml", "{}");
    sandbox.run("init web --out own/slos").succeeds().says("own/.slocc.schema.json for editors");
    assert_eq!(schema_of(&sandbox, "own/slos/web.slo.yaml"), *"own/.slocc.schema.json");
}

#[test]
fn outside_a_project_it_lies_beside_the_specs() {
    let sandbox = Sandbox::default();
    sandbox.run("init api --out new/slos").succeeds();
    assert_eq!(schema_of(&sandbox, "new/slos/api.slo.yaml"), *"new/slos/.slocc.schema.json");
}

#[test]
fn it_is_written_only_with_a_spec() {
    let sandbox = Sandbox::with_spec("mine");
    sandbox.write("shop.slo.yaml", "mine");
    sandbox.write("sloth.yaml", SLOTH);
    sandbox.write("empty/none.yaml", "a: 1");
    let before = sandbox.files("");
    for line in ["init api", "import sloth.yaml", "import empty --out new/slos"] {
        sandbox.run(line).exits(2);
    }
    assert_eq!(sandbox.files(""), before);
    assert!(!sandbox.path("new").exists());
}

#[test]
fn anothers_file_is_kept_and_not_named() {
    for (name, content) in
        [(FILE, r#"{"$id": "mine"}"#), (FILE, "[1"), (".slocc.schema.json/a", "")]
    {
        let sandbox = Sandbox::default();
        sandbox.write(name, content);
        sandbox.run("init api").succeeds().says("was not written by slocc");
        let spec = sandbox.read("api.slo.yaml");
        assert!(spec.starts_with("apiVersion"));
        sandbox.write("api.slo.yaml", format!("# yaml-language-server: $schema={FILE}\n{spec}"));
        sandbox.run("build").succeeds();
        assert_eq!(sandbox.read(name), content);
    }
}

#[test]
fn an_import_can_be_repeated_with_or_without_the_line() {
    let sandbox = Sandbox::default();
    sandbox.write("sloth.yaml", SLOTH);
    sandbox.run("import .").succeeds();
    assert_eq!(sandbox.run("import .").succeeds().stderr, "");

    let spec = sandbox.read("shop.slo.yaml");
    sandbox.write("shop.slo.yaml", spec.split_once('\n').unwrap().1);
    fs::remove_file(sandbox.path(FILE)).unwrap();
    let before = sandbox.files("");
    sandbox.run("import .").succeeds();
    assert_eq!(sandbox.files(""), before);
}

#[test]
fn after_an_upgrade_it_is_renewed_only_with_something_else_to_commit() {
    let sandbox = Sandbox::default();
    sandbox.write("slocc.yaml", "{}");
    sandbox.run("init api --out slos").succeeds();
    let current = sandbox.read(FILE);
    assert_eq!(current, sandbox.run("schema").stdout);
    sandbox.run("build").succeeds();

    sandbox.write(FILE, OUTDATED);
    for line in ["validate --locked", "build --check"] {
        assert_eq!(sandbox.run(line).succeeds().stderr, "");
    }
    for line in ["build", "build --locked", "bump"] {
        sandbox.run(line).succeeds().says("`slocc schema > .slocc.schema.json`");
    }
    assert_eq!(sandbox.read(FILE), OUTDATED);

    let edit = |old: &str, new: &str| {
        sandbox.write("slos/api.slo.yaml", sandbox.read("slos/api.slo.yaml").replace(old, new));
    };
    edit("99.9%", "99.5%");
    for line in ["bump", "init web", "build"] {
        sandbox.write(FILE, OUTDATED);
        assert_eq!(sandbox.run(&format!("{line} --format json")).json()["schemas"], json!([FILE]));
        assert_eq!(sandbox.read(FILE), current, "{line}");
    }
    assert!(sandbox.read("slos/api.slo.yaml").contains(r#"version: "1.1.0""#));
    assert_eq!(schema_of(&sandbox, "slos/api.slo.yaml"), *FILE);
}

#[test]
fn a_build_leaves_it_reformatted_linked_or_deleted() {
    let sandbox = Sandbox::default();
    sandbox.run("init api").succeeds();
    let build_with_lock = || {
        let _ = fs::remove_file(sandbox.path("api.slo.lock"));
        let run = sandbox.run("build --format json").succeeds();
        assert_eq!(
            [&run.json()["locks"], &run.json()["schemas"]],
            [&json!(["api.slo.lock"]), &json!([])]
        );
    };
    sandbox.write(FILE, sandbox.read(FILE).replace('\n', "\r\n\t"));
    build_with_lock();
    fs::remove_file(sandbox.path(FILE)).unwrap();
    build_with_lock();
    std::os::unix::fs::symlink(sandbox.write("shared.json", OUTDATED), sandbox.path(FILE)).unwrap();
    build_with_lock();
    assert!(sandbox.path(FILE).is_symlink());
}
