//! Installing slocc as users do. Each test compiles the crate, so they share one unoptimised build
//! folder that is kept between runs.

mod release;
mod ci;
mod hosting;
mod image;
mod manual;
#[path = "../review/repo.rs"]
mod repo;
#[path = "../support/mod.rs"]
pub mod support;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use repo::Repo;
use support::{Run, Sandbox, repository, tool, tools_folder};

/// Cargo copies the binary after it unlocks the build folder, when the next build may replace it.
fn take_turn() -> MutexGuard<'static, ()> {
    static BUILD_FOLDER: Mutex<()> = Mutex::new(());
    BUILD_FOLDER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For the target of a release and with its compilers, so that the dependencies are compiled once.
fn building_cheaply(mut command: Command) -> Command {
    command
        .envs(release::toolchain())
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
        .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "16")
        .env("CARGO_PROFILE_RELEASE_LTO", "off");
    command
}

/// The work tree as it is now, committed to a repository of its own.
fn published() -> Repo {
    let mut list = Command::new("git");
    list.current_dir(repository("")).args([
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ]);
    let copy = Repo::empty();
    for name in Run::of(&mut list).succeeds().stdout.split_terminator('\0') {
        if let Ok(bytes) = std::fs::read(repository(name)) {
            let permissions = repository(name).metadata().unwrap().permissions();
            std::fs::set_permissions(copy.write(name, bytes), permissions).unwrap();
        }
    }
    copy.commit();
    copy
}

fn url(repo: &Repo) -> String {
    format!("file://{}", repo.path("").display())
}

fn cargo(folder: &Sandbox, arguments: &[&str]) {
    Run::of(building_cheaply(folder.command(tool("cargo"))).args(arguments)).succeeds();
}

fn works_on_its_own(slocc: &Path) {
    let project = Sandbox::default();
    Run::of(project.command(slocc).args(["init", "shop"])).succeeds();
    Run::of(project.command(slocc).arg("build")).succeeds();
    assert!(project.read("generated/rules/shop.yaml").contains("SLOBudgetBurn"));
    assert!(project.read("generated/docs/shop.md").contains("shop"));
}

/// Each different `cargo install` of the README and docs/.
fn install_commands() -> BTreeSet<String> {
    let pages = std::fs::read_dir(repository("docs")).unwrap().map(|page| page.unwrap().path());
    let pages = pages.chain([repository("README.md")]);
    let manual: String = pages.filter_map(|page| std::fs::read_to_string(page).ok()).collect();
    let lines =
        manual.lines().map(|line| line.split('#').next().unwrap().trim_matches([' ', '-', '$']));
    lines.filter(|line| line.starts_with("cargo install ")).map(String::from).collect()
}

#[test]
fn the_manuals_commands_install_it_from_a_clone_and_from_git() {
    let _turn = take_turn();
    let commands = install_commands();
    for way in ["--path", "--git"] {
        assert!(commands.iter().any(|command| command.contains(way)), "{commands:?}");
    }
    for command in commands {
        let (source, home) = (published(), Sandbox::default());
        source.git(concat!("tag v", env!("CARGO_PKG_VERSION")));
        let command = command.replace("https://github.com/OWNER/slocc", &url(&source));
        let mut shell = building_cheaply(source.command("bash"));
        Run::of(shell.env("CARGO_INSTALL_ROOT", home.path("")).args(["-c", &command])).succeeds();
        drop(source);
        works_on_its_own(&home.path("bin/slocc"));
    }
}

#[test]
fn cargo_installs_it_from_its_package() {
    let _turn = take_turn();
    let (source, home) = (published(), Sandbox::default());
    cargo(&source, &["package", "--locked", "--no-verify"]);
    drop(source);
    let name = concat!("slocc-", env!("CARGO_PKG_VERSION"));
    let archive = tools_folder().join(format!("install-target/package/{name}.crate"));
    // The archive's fixed times would let cargo take an earlier build for this one.
    Run::of(home.command("tar").arg("-xmzf").arg(archive)).succeeds();
    cargo(&home, &["install", "--locked", "--root", ".", "--path", name]);
    std::fs::remove_dir_all(home.path(name)).unwrap();
    works_on_its_own(&home.path("bin/slocc"));
}

#[test]
fn pre_commit_refuses_a_changed_target_without_a_bump() {
    let _turn = take_turn();
    let (source, cache, project) = (published(), Sandbox::default(), Repo::new());
    let run = |program: &Path, arguments: &[&str]| {
        let mut command = building_cheaply(project.isolated(program));
        Run::of(command.env("PRE_COMMIT_HOME", cache.path("")).args(arguments))
    };
    let commit = || run(Path::new("git"), &["commit", "-am", "change"]);
    let (url, revision) = (url(&source), source.git("rev-parse HEAD"));
    let hooks = "[{id: slocc-validate}, {id: slocc-build}]";
    let config = format!("repos:\n  - repo: {url}\n    rev: {revision}    hooks: {hooks}\n");
    project.write(".pre-commit-config.yaml", config);
    project.remove(".gitignore");
    project.commit();
    run(&tool("pre-commit"), &["install"]).succeeds();
    let before = project.git("rev-parse HEAD");

    project.edit("99.9%", "99.5%");
    commit().exits(1).says("needs a minor bump, to 1.1.0");
    project.run("bump").succeeds();
    commit().exits(1).says("files were modified by this hook");
    assert_eq!(project.git("rev-parse HEAD"), before);
    commit().succeeds();
    assert!(project.git("show HEAD:generated/rules/api.yaml").contains("version 1.1.0"));
}
