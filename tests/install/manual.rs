//! The manual's ways to install a release, run as they are written and with no Rust.

use serde_json::Value;

use crate::hosting::{GitHub, VERSION};
use crate::repo::Repo;
use crate::support::{Run, Sandbox, parse_yaml, repository, tool};
use crate::works_on_its_own;

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| Some(block.strip_prefix(language)?.to_owned())).collect()
}

/// The YAML block of a page that has these words.
pub fn yaml_block(page: &str, words: &str) -> Value {
    parse_yaml(blocks(page, "yaml\n").iter().find(|block| block.contains(words)).unwrap())
}

#[test]
fn each_way_of_the_install_page_gives_a_working_program() {
    let github = GitHub::with_release();
    let mut blocks = blocks("docs/install.md", "");
    // main.rs runs `cargo install`. cargo-binstall downloads from GitHub itself.
    blocks.retain(|block| !block.starts_with("sh\ncargo "));
    let blocks: Vec<&str> =
        blocks.iter().map(|block| block.strip_prefix("sh\n").unwrap()).collect();
    let [release, wheel, archive, image, extras] = blocks[..] else {
        panic!("this test does not know every block of {blocks:#?}")
    };
    let run = |home: &Sandbox, script: &str| {
        let folder = Repo::default();
        let mut shell = github.shell(&folder, home, &format!("{release}{script}"));
        for (variable, path) in [
            ("PIPX_HOME", "pipx"),
            ("PIPX_BIN_DIR", ".local/bin"),
            ("PIPX_MAN_DIR", "man"),
            ("UV_CACHE_DIR", "uv"),
            ("UV_TOOL_DIR", "uv-tools"),
        ] {
            shell.env(variable, home.path(path));
        }
        Run::of(shell.env("SCRATCH", home.path("")).env("UV_PYTHON_DOWNLOADS", "never")).succeeds()
    };

    let home = Sandbox::default();
    let activate = "python3 -m venv $SCRATCH/venv\n. $SCRATCH/venv/bin/activate\n";
    let printed = run(&home, &format!("{activate}{wheel}")).stdout;
    assert!(printed.lines().last().unwrap().starts_with(&format!("slocc {VERSION}")), "{printed}");
    works_on_its_own(&home.path("venv/bin/slocc"));
    works_on_its_own(&home.path(".local/bin/slocc"));

    let home = Sandbox::default();
    run(&home, &format!("HOME=$SCRATCH\n{archive}{extras}"));
    works_on_its_own(&home.path(".local/bin/slocc"));
    assert!(home.read(".local/share/bash-completion/completions/slocc").contains("complete -F"));
    assert!(home.read(".local/share/man/man1/slocc.1").contains(".TH SLOCC 1"));

    // A folder stands for the registry. There is no Docker here, so image.rs runs the image.
    let (copy, _) = image.split_once("docker run ").unwrap();
    run(&home, &copy.replace("docker://registry.example.com/", "oci:$SCRATCH/"));
    assert!(home.read("slocc/index.json").contains(&format!("\"{VERSION}\"")));
}

#[test]
fn the_local_hook_installs_the_wheel_and_refuses_a_change_without_a_bump() {
    let (github, home, project) = (GitHub::with_release(), Sandbox::default(), Repo::new());
    let config = yaml_block("docs/ci.md", "repo: local").to_string();
    project.write(".pre-commit-config.yaml", github.localised(&config));
    project.commit();
    let run = |script: &str| {
        let mut shell = github.shell(&project, &home, script);
        Run::of(shell.env("PRE_COMMIT_HOME", home.path("pre-commit")))
    };
    run(&format!("{} install", tool("pre-commit").display())).succeeds();
    project.edit("99.9%", "99.5%");
    run("git commit -am change").exits(1).says("needs a minor bump, to 1.1.0");
    project.run("bump").succeeds();
    run("git commit -am change").succeeds();
}
