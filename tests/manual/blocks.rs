//! Running each block of a page, in order and in one folder.

use serde_json::Value;

use crate::fragment::{Host, SPEC_SCHEMA, is_settings};
use crate::page::{Block, Page, pages};
use crate::scene::{Scene, exits_as_told, steps};
use crate::servers::Servers;
use crate::support::{parse_yaml, repository};
use crate::{Outcome, assert_all};

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn every_block_does_what_its_page_says() {
    let servers = Servers::start();
    let mut pages = pages();
    // diagnostics.rs runs the one, and tests/install the other, with a release to download.
    let is_run_elsewhere = |page: &Page| ["diagnostics", "install"].contains(&page.name());
    pages.retain(|page| !is_run_elsewhere(page) && !page.blocks.is_empty());
    assert_all(&pages, |page| follow(page, &servers));

    // The check itself refuses what it does not understand, and what is no longer true.
    for (block, problem) in [
        ("toml\nkey = 1", "no test knows"),
        ("yaml\nwindw: 28d", "no test knows"),
        ("yaml\nwindow: 1M", "invalid-value"),
        ("csv unread.csv\na,b", "no later command"),
        ("sh\nslocc validate --no-such-flag", "exits with 2"),
        ("sh\nslocc validate # exits with 1", "exits with 0"),
        ("console\n$ slocc --version\nslocc 0.0.0", "prints this instead"),
        ("console\n$ slocc --version", "prints this instead"),
        ("sh\necho https://example.com", "no stand-in"),
    ] {
        let page = Page::parse("docs/wrong.md", &format!("```{block}\n```\n"));
        let found = follow(&page, &servers).expect_err(block);
        assert!(found.contains(problem), "{found}");
    }
}

fn follow(page: &Page, servers: &Servers) -> Outcome {
    let scene = Scene::new(&format!("page_{}", page.name()), servers)?;
    for (index, block) in page.blocks.iter().enumerate() {
        let later = &page.blocks[index + 1..];
        run(block, later, &scene, servers).map_err(|problem| block.blame(problem))?;
    }
    Ok(())
}

fn run(block: &Block, later: &[Block], scene: &Scene, servers: &Servers) -> Outcome {
    let Block { language, text, .. } = block;
    match (language.as_str(), block.file.as_deref()) {
        ("sh" | "console", None) => scene.run(&steps(language, text)?, exits_as_told).map(drop),
        (_, Some(file)) if file.ends_with(".slo.yaml") => {
            scene.write(file, text);
            builds(text, servers)
        }
        (_, Some(file)) => {
            scene.write(file, text);
            let is_read = later.iter().any(|block| block.text.contains(file));
            ensure!(is_read, "no later command of the page reads {file}");
            Ok(())
        }
        ("yaml", None) => run_yaml(text, scene, servers),
        // tests/serve runs it.
        ("nginx", None) => Ok(()),
        _ => Err(UNKNOWN.into()),
    }
}

const UNKNOWN: &str = "no test knows this kind of block; see docs/architecture.md#the-manual";

fn run_yaml(text: &str, scene: &Scene, servers: &Servers) -> Outcome {
    let yaml: Value = serde_saphyr::from_str(text).map_err(|error| error.to_string())?;
    let check = |function: &str, file: &str, text: &str| {
        let scene = Scene::new(&format!("before_{function}"), servers)?;
        scene.write(file, text);
        passes(&scene, function)
    };
    let script =
        yaml.as_object().and_then(|jobs| jobs.values().find_map(|job| job["script"].as_array()));
    if yaml["apiVersion"] == "slocc/presets/v1" {
        check("presets_work", "presets.yaml", text)
    } else if let Some(script) = script {
        let lines: Vec<&str> = script.iter().filter_map(Value::as_str).collect();
        scene.run(&steps("sh", &lines.join("\n"))?, exits_as_told).map(drop)
    } else if let Some(spec) = Host::default().with(text) {
        builds(if yaml.get("service").is_some() { text } else { &spec }, servers)
    } else if is_settings(&yaml) {
        check("settings_work", "slocc.yaml", text)
    } else if yaml.get("jobs").is_some() {
        check("workflow_is_valid", ".github/workflows/slos.yml", &text.replace(ACTION, "./"))
    } else if yaml.get("repos").is_some() {
        offers_hooks(&yaml["repos"][0])?;
        check("hooks_are_valid", ".pre-commit-config.yaml", text)
    } else {
        Err(UNKNOWN.into())
    }
}

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const ACTION: &str = concat!("OWNER/slocc@v", env!("CARGO_PKG_VERSION"));

/// That function of setup.bash succeeds, and nothing in it warns.
fn passes(scene: &Scene, function: &str) -> Outcome {
    let run = scene.call(function).unwrap();
    ensure!(run.code == 0 && !run.stdout.contains("warning["), "{}", run.stdout);
    Ok(())
}

fn builds(spec: &str, servers: &Servers) -> Outcome {
    let scene = Scene::new("with_spec", servers)?;
    scene.write("api.slo.yaml", spec);
    passes(&scene, if spec.contains("metricsql") { "vmalert_loads_it" } else { "rules_load" })?;
    jsonschema::validate(&SPEC_SCHEMA, &parse_yaml(spec)).map_err(|error| error.to_string())
}

/// tests/install runs the hooks themselves.
fn offers_hooks(source: &Value) -> Outcome {
    if source["repo"] == "local" {
        return Ok(());
    }
    let offered = std::fs::read_to_string(repository(".pre-commit-hooks.yaml")).unwrap();
    ensure!(source["rev"] == TAG, "the release is {TAG}");
    for id in source["hooks"].as_array().unwrap().iter().map(|hook| hook["id"].as_str().unwrap()) {
        ensure!(offered.contains(&format!("- id: {id}\n")), "there is no hook {id}");
    }
    Ok(())
}
