//! `release/build`, and each file that it makes, used where there is no checkout and no Rust.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::repo::Repo;
use crate::support::{Run, Sandbox, repository, tool, tools_folder};
use crate::{building_cheaply, published, take_turn};

const TARGET: &str = "x86_64-unknown-linux-musl";
const ARCHIVE: &str = "slocc-x86_64-unknown-linux-musl.tar.gz";
const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Release {
    commit: String,
    folder: PathBuf,
    /// The same commit, built from another clone.
    repeated: PathBuf,
}

/// Both are built in one turn, so that the second has nothing to compile.
static RELEASE: LazyLock<Release> = LazyLock::new(|| {
    let _turn = take_turn();
    let (source, clone) = (published(), Repo::default());
    clone.git(&format!("clone -q {} .", crate::url(&source)));
    clone.write("schemas/untracked.schema.json", "{}");
    let kept = repository("target/test-release");
    drop(std::fs::remove_dir_all(&kept));
    let (folder, repeated) = (kept.join("first"), kept.join("second"));
    Run::of(build(&source).arg(&folder)).succeeds();
    Run::of(build(&clone).arg(&repeated).env("TZ", "Asia/Tokyo")).succeeds();
    Release { commit: source.git("rev-parse HEAD").trim().into(), folder, repeated }
});

/// The folder of this run's x86-64 release. It takes a turn, so call it before [`take_turn`].
pub fn built() -> &'static Path {
    &RELEASE.folder
}

/// The variables with which a release is compiled. Every build that has them shares its dependencies.
pub fn toolchain() -> &'static BTreeMap<String, String> {
    static VARIABLES: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
        let cache = ("SLOCC_RELEASE_CACHE".to_owned(), tools_folder().join("release"));
        let mut script = Command::new(repository("release/environment"));
        script.arg(TARGET).env(&cache.0, &cache.1);
        script.env("CARGO_TARGET_DIR", tools_folder().join("install-target"));
        let printed = Run::of(&mut script).succeeds().stdout;
        let mut variables: BTreeMap<_, _> = serde_json::from_str(&printed).unwrap();
        variables.insert(cache.0, cache.1.display().to_string());
        variables
    });
    &VARIABLES
}

/// With the profile of `cargo install`, as cargo shares nothing between profiles.
fn build(source: &Repo) -> Command {
    let mut command = building_cheaply(source.isolated(tool("python3")));
    command.args(["release/build", "--profile", "release", "--target", TARGET]);
    command
}

fn names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn the_wheel() -> PathBuf {
    built().join(names(built()).iter().find(|name| name.ends_with(".whl")).unwrap())
}

fn unpacked() -> Sandbox {
    let folder = Sandbox::default();
    Run::of(folder.command("tar").arg("-xzf").arg(built().join(ARCHIVE))).succeeds();
    folder
}

/// With nothing on PATH, no package index, and a home of its own.
fn without_rust(home: &Sandbox, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = home.command(program);
    command.env_clear().env("PATH", home.path("bin")).env("HOME", home.path(""));
    command.envs([("PIP_NO_INDEX", "1"), ("UV_OFFLINE", "1")]);
    command
}

/// The interpreter itself, as what is on PATH may be a version manager's script.
fn python() -> String {
    let mut python = Command::new(tool("python3"));
    Run::of(python.args(["-c", "import sys; print(sys.executable, end='')"])).succeeds().stdout
}

/// `--locked` fails unless this binary gives the examples their committed fingerprints.
fn builds_the_examples(home: &Sandbox, slocc: &mut Command) {
    Run::of(home.command("cp").arg("-R").arg(repository("examples")).arg(".")).succeeds();
    Run::of(slocc.args(["build", "examples", "--locked"])).succeeds();
    assert!(home.files("generated/rules").values().any(|rules| rules.contains("SLOBudgetBurn")));
}

#[test]
fn the_archives_binary_builds_the_examples_and_names_its_commit() {
    let home = unpacked();
    let slocc = || without_rust(&home, home.path("slocc"));
    builds_the_examples(&home, &mut slocc());
    Run::of(slocc().arg("--version")).says(&format!("slocc {VERSION} ({})", RELEASE.commit));
}

#[test]
fn the_archive_holds_the_help_and_the_licences() {
    let folder = unpacked();
    let top = "CHANGELOG.md LICENSE LICENSE-THIRD-PARTY README.md completions man slocc";
    assert_eq!(names(&folder.path("")).join(" "), top);
    assert_eq!(folder.read("man/slocc.1"), folder.run("man").stdout);
    assert_eq!(folder.read("completions/_slocc"), folder.run("completions zsh").stdout);
    let notices = folder.read("LICENSE-THIRD-PARTY");
    for notice in
        ["\nclap ", "\naws-lc-sys ", "Plotly, Inc.", "Rich Felker", "Microsoft Corporation"]
    {
        assert!(notices.contains(notice), "{notice}");
    }
    assert!(!notices.contains("\ninsta "), "only the tests use it");
}

#[test]
fn the_binary_is_static_and_names_no_folder_of_this_machine() {
    const LOAD: usize = 1;
    const INTERPRETER: usize = 3;
    let binary = std::fs::read(unpacked().path("slocc")).unwrap();
    let number = |at: usize, size: usize| {
        binary[at..at + size].iter().rev().fold(0, |sum, byte| sum << 8 | usize::from(*byte))
    };
    assert!(binary.starts_with(b"\x7fELF\x02\x01"));
    let (start, size, count) = (number(32, 8), number(54, 2), number(56, 2));
    let segments: Vec<_> = (0..count).map(|index| number(start + index * size, 4)).collect();
    assert!(segments.contains(&LOAD) && !segments.contains(&INTERPRETER), "{segments:?}");

    let text = String::from_utf8_lossy(&binary);
    assert!(text.contains("/cargo/registry/"));
    let home = PathBuf::from(std::env::var_os("HOME").unwrap());
    for folder in [tools_folder(), home.join(".cargo"), home.join(".rustup")] {
        assert!(!text.contains(folder.to_str().unwrap()), "{}", folder.display());
    }
}

#[test]
fn pip_installs_the_archives_binary_from_the_wheel() {
    let home = unpacked();
    Run::of(without_rust(&home, python()).args(["-m", "venv", "venv"])).succeeds();
    let pip = || without_rust(&home, home.path("venv/bin/pip"));
    Run::of(pip().arg("install").arg(the_wheel())).succeeds();
    builds_the_examples(&home, &mut without_rust(&home, home.path("venv/bin/slocc")));
    Run::of(home.command("cmp").args(["slocc", "venv/bin/slocc"])).succeeds();
    Run::of(pip().args(["show", "--files", "slocc"])).says("LICENSE-THIRD-PARTY");

    for platform in ["manylinux2014_x86_64", "musllinux_1_1_x86_64"] {
        let words = ["download", "slocc", "--no-deps", "--platform", platform, "--find-links"];
        Run::of(pip().args(words).arg(built())).succeeds();
    }
}

#[test]
fn pipx_installs_the_wheel() {
    let home = Sandbox::default();
    let mut pipx = without_rust(&home, tool("pipx"));
    Run::of(pipx.arg("install").arg(the_wheel())).succeeds();
    builds_the_examples(&home, &mut without_rust(&home, home.path(".local/bin/slocc")));
}

#[test]
fn uvx_runs_the_wheel() {
    let home = Sandbox::default();
    let mut uvx = without_rust(&home, tool("uvx"));
    uvx.args(["--python", &python(), "--from"]).arg(the_wheel()).arg("slocc");
    builds_the_examples(&home, &mut uvx);
}

#[test]
fn every_file_has_its_checksum() {
    let mut check = Command::new("sha256sum");
    check.current_dir(built()).env("LC_ALL", "C").args(["--check", "--strict", "SHA256SUMS"]);
    let mut expected = names(&repository("schemas"));
    let wheel = the_wheel().file_name().unwrap().display().to_string();
    expected.extend([ARCHIVE.into(), "slocc-image.tar".into(), wheel]);
    expected.sort();
    let lines: String = expected.iter().map(|name| format!("{name}: OK\n")).collect();
    assert_eq!(Run::of(&mut check).succeeds().stdout, lines);
    assert_eq!(names(built()).len(), expected.len() + 1);
}

#[test]
fn another_clone_of_the_commit_gives_the_same_bytes() {
    let sums = |folder: &Path| std::fs::read_to_string(folder.join("SHA256SUMS")).unwrap();
    assert_eq!(sums(built()), sums(&RELEASE.repeated));
}

/// The test above reuses compiled code, so it would not notice a build script whose output varies.
#[test]
fn build_scripts_get_no_randomness_and_the_program_does() {
    let hash = "std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0)";
    let build_and_run = || {
        let package = Sandbox::default();
        package.write("Cargo.toml", "[package]\nname = 'seeds'\nedition = '2024'\n");
        let script = format!(r#"fn main() {{ println!("cargo::rustc-env=BUILT={{}}", {hash}); }}"#);
        package.write("build.rs", script);
        let program = format!(r#"fn main() {{ print!("{{}} {{}}", env!("BUILT"), {hash}); }}"#);
        package.write("src/main.rs", program);
        let mut cargo = package.command(tool("cargo"));
        cargo.envs(toolchain()).arg("run");
        cargo.env("CARGO_TARGET_DIR", "target").env("CARGO_BUILD_BUILD_DIR", "target");
        let printed = Run::of(&mut cargo).succeeds().stdout;
        Vec::from_iter(printed.split(' ').map(String::from))
    };
    let (first, second) = (build_and_run(), build_and_run());
    assert_eq!(first[0], second[0]);
    assert_ne!(first[1], second[1]);
}

#[test]
fn binstalls_templates_name_the_archive_and_its_binary() {
    let mut cargo = Command::new(tool("cargo"));
    cargo.current_dir(repository("")).args(["metadata", "--no-deps", "--format-version=1"]);
    let package = &Run::of(&mut cargo).succeeds().json()["packages"][0];
    let values = [
        ("{ repo }", package["repository"].as_str().unwrap()),
        ("{ name }", "slocc"),
        ("{ bin }", "slocc"),
        ("{ binary-ext }", ""),
        ("{ version }", VERSION),
        ("{ target }", TARGET),
    ];
    let filled = |key: &str| {
        let template = package["metadata"]["binstall"][key].as_str().unwrap().to_owned();
        values.iter().fold(template, |text, (name, value)| text.replace(name, value))
    };
    let assets = format!("{}/releases/download/v{VERSION}/", env!("CARGO_PKG_REPOSITORY"));
    assert!(built().join(filled("pkg-url").strip_prefix(&assets).unwrap()).is_file());
    assert!(unpacked().path(&filled("bin-dir")).is_file());
}

#[test]
fn a_refused_or_failed_build_leaves_nothing() {
    let (source, parent) = (published(), Sandbox::default());
    // A folder of its own, as a new commit in the shared one would make the next test compile.
    let scratch = Sandbox::default();
    let attempt = |flags: &[&str]| {
        let mut command = build(&source);
        command.env("CARGO_TARGET_DIR", scratch.path("")).args(flags).arg(parent.path("out"));
        Run::of(&mut command).exits(1)
    };
    attempt(&["--target", "aarch64-apple-darwin"]).says("can only be built on Darwin");
    attempt(&["--profile", "missing"]).says("profile `missing` is not defined");
    source.write("README.md", "changed");
    attempt(&[]).says("commit or stash").says("README.md");
    assert_eq!(names(&parent.path("")), [""; 0]);

    parent.write("out/mine", "kept");
    attempt(&[]).says("is not an empty folder");
    assert_eq!(parent.read("out/mine"), "kept");
}
