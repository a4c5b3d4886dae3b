//! How the GitHub Action and the GitLab recipe get slocc.

use std::fs;

use regex::Regex;

use crate::hosting::{ARCHIVE, GitHub, VERSION, executable};
use crate::release::built;
use crate::repo::Repo;
use crate::support::mock::Mock;
use crate::support::{Run, Sandbox, items, parse_yaml, repository};

/// A job that uses the action from the source as it is now.
struct Job<'a> {
    github: &'a GitHub,
    temp: Sandbox,
}

impl<'a> Job<'a> {
    fn new(github: &'a GitHub) -> Self {
        let temp = Sandbox::default();
        temp.write("output", "");
        temp.write("path", "");
        Self { github, temp }
    }

    fn step(&self, id: &str, variables: &[(&str, &str)]) -> Run {
        let Self { github, temp } = self;
        let action = parse_yaml(&github.source.read("action.yml"));
        let step = items(&action["runs"]["steps"]).iter().find(|step| step["id"] == id).unwrap();
        let mut bash = github.shell(&Repo::default(), temp, step["run"].as_str().unwrap());
        bash.current_dir(temp.path(""))
            .envs([("RUNNER_TEMP", temp.path("")), ("GITHUB_ACTION_PATH", github.source.path(""))])
            .envs([("GITHUB_OUTPUT", temp.path("output")), ("GITHUB_PATH", temp.path("path"))])
            .envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("GITHUB_BASE_REF", "")])
            .envs([("GITHUB_SERVER_URL", &*github.site.url), ("ACTION_REPOSITORY", "OWNER/slocc")])
            .env("DOWNLOAD", action["inputs"]["download"]["default"].as_str().unwrap());
        Run::of(bash.envs(variables.iter().copied()))
    }

    fn output(&self, name: &str) -> Option<String> {
        let outputs = self.temp.read("output");
        outputs.lines().find_map(|line| Some(line.strip_prefix(&format!("{name}="))?.to_owned()))
    }

    fn installed_nothing(&self) -> bool {
        self.temp.files("").keys().all(|name| !name.ends_with("/slocc"))
    }
}

/// The action goes on to its cache and the compiler. Gives the cache's key.
#[track_caller]
fn compiles(github: &GitHub, variables: &[(&str, &str)], reason: &str) -> String {
    let job = Job::new(github);
    job.step("download", variables).succeeds().says(reason);
    assert!(job.installed_nothing());
    job.output("cache-key").unwrap()
}

#[track_caller]
fn fails(github: &GitHub, variables: &[(&str, &str)], reason: &str) {
    let job = Job::new(github);
    job.step("download", variables).exits(1).says(reason);
    assert!(job.installed_nothing());
    assert_eq!(job.output("cache-key"), None);
}

#[test]
fn the_action_downloads_the_release_only_for_the_source_that_it_was_built_from() {
    let github = GitHub::with_release();
    // A runner gives the action's files without their repository, whichever ref was asked for.
    fs::remove_dir_all(github.source.path(".git")).unwrap();
    let key = compiles(&github, &[("DOWNLOAD", "false")], "");
    github.source.write("examples/new.slo.yaml", "");
    github.source.write("docs/ci.md", "");
    assert_eq!(compiles(&github, &[("ACTION_REPOSITORY", "")], ""), key);

    let job = Job::new(&github);
    job.step("download", &[]).succeeds().says(&format!("Installed slocc {VERSION}"));
    assert_eq!(job.output("cache-key"), None);
    crate::works_on_its_own(format!("{}/slocc", job.temp.read("path").trim()).as_ref());

    compiles(&github, &[("ACTION_REPOSITORY", "a/fork")], "has no public tag");
    let mut keys = vec![key];
    for folder in ["src", "build"].map(String::from).into_iter().chain(compiled_in_folders()) {
        github.source.write(&format!("{folder}/added-{}", keys.len()), "");
        let key = compiles(&github, &[], "this source differs");
        assert!(!keys.contains(&key), "release/install does not look at {folder}");
        keys.push(key);
    }
}

/// The folders beside src/ whose files the program includes.
fn compiled_in_folders() -> std::collections::BTreeSet<String> {
    let include = Regex::new(r#"include_(?:str|bytes)!\([^"]*"(?:\.\./)+(\w+)"#).unwrap();
    let files = walkdir::WalkDir::new(repository("src")).into_iter().flatten();
    let code: String = files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
    let folders: Vec<_> = include.captures_iter(&code).map(|found| found[1].to_owned()).collect();
    assert!(folders.contains(&"templates".into()));
    folders.into_iter().filter(|folder| repository(folder).is_dir()).collect()
}

#[test]
fn the_action_fails_on_a_release_that_it_cannot_trust() {
    let github = GitHub::with_release();
    let broken = Mock::start(|_| "not HTTP".into());
    fails(&github, &[("GITHUB_SERVER_URL", &broken.url)], "cannot download");

    let other = Sandbox::default();
    executable(&other, "slocc", &format!("echo slocc {VERSION}1"));
    let pack = format!("tar -czf {ARCHIVE} slocc && sha256sum {ARCHIVE}");
    let sums = Run::of(other.command("sh").args(["-c", &pack])).succeeds().stdout;
    github.replace(ARCHIVE, fs::read(other.path(ARCHIVE)).unwrap());
    fails(&github, &[], "does not have the checksum");
    github.replace("SHA256SUMS", sums.replace(ARCHIVE, "another.tar.gz"));
    fails(&github, &[], "does not have the checksum");
    github.replace("SHA256SUMS", sums);
    fails(&github, &[], &format!("holds slocc {VERSION}1"));
    github.remove("SHA256SUMS");
    fails(&github, &[], "has no SHA256SUMS");
}

#[test]
fn the_action_compiles_into_its_cache_where_there_is_no_release() {
    let github = GitHub::with_release();
    github.remove(ARCHIVE);
    let job = Job::new(&github);
    job.step("download", &[]).succeeds().says(&format!("has no {ARCHIVE}"));
    let root = job.output("root").unwrap();
    assert_eq!(job.temp.read("path"), format!("{root}/bin\n"));
    job.step("compile", &[("ROOT", &root), ("GITHUB_BASE_REF", "main")])
        .succeeds()
        .says("Run the action on pushes to the default branch too")
        .says(&format!("--path {} --root {root}", github.source.path("").display()));
}

#[test]
fn the_gitlab_recipe_downloads_checks_and_else_compiles() {
    let github = GitHub::with_release();
    let recipe = &crate::manual::yaml_block("docs/ci.md", "before_script:")["slos"];
    let run = |parts: &[&str]| {
        let (project, home) = (Repo::new(), Sandbox::default());
        project.git("remote add origin .");
        project.edit("99.9%", "99.5%");
        let lines = parts.iter().flat_map(|part| items(&recipe[part]));
        let script: Vec<&str> = lines.map(|line| line.as_str().unwrap()).collect();
        let script = script.join("\n").replace("/tmp/", "$HOME/");
        let mut shell =
            github.shell(&project, &home, &script.replace("/usr/local", "$HOME/.local"));
        shell.env("HOME", home.path("")).env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main");
        (Run::of(&mut shell), project)
    };
    let (refused, project) = run(&["before_script", "script"]);
    assert!(!refused.exits(1).says("Installed slocc").stdout.contains("called cargo"));
    assert!(project.read("slo-findings.json").contains("bump-needed"));

    github.replace(ARCHIVE, [fs::read(built().join(ARCHIVE)).unwrap(), vec![0]].concat());
    let refused = run(&["before_script"]).0.exits(1).says("does not have the checksum");
    assert!(!refused.stdout.contains("called cargo"));

    github.remove(ARCHIVE);
    run(&["before_script"]).0.succeeds().says("called cargo install --locked");
}
