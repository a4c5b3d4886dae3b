//! A scratch git repository that is deaf to the developer's own git settings.

use std::ops::Deref;
use std::process::Command;

use crate::support::{Run, Sandbox};

pub const SPEC: &str = r#"apiVersion: slocc/v1
service: api
version: 1.0.0 # raised by slocc bump
owner: platform
runbook: https://example.com/runbook
slos:
  - name: availability
    target: 99.9%
    sli: {events: {metric: requests_total, bad: code=~"5.."}}
  - name: latency
    target: 95%
    sli: {latency: {histogram: request_seconds, threshold: 500ms}}
"#;

#[derive(Default)]
pub struct Repo(pub Sandbox);

impl Deref for Repo {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Repo {
    /// A repository without commits, on the branch `main`.
    pub fn empty() -> Self {
        let repo = Self::default();
        repo.git("init -q -b main");
        repo
    }

    /// `main` has [`SPEC`] and its lock, and the branch `work` is checked out.
    pub fn new() -> Self {
        let repo = Self::empty();
        repo.write("api.slo.yaml", SPEC);
        repo.write(".gitignore", "generated\n");
        repo.run("build").succeeds();
        repo.commit();
        repo.git("switch -qc work");
        repo
    }

    pub fn isolated(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.command(program);
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn try_git(&self, words: &str) -> Run {
        Run::of(self.isolated("git").args(words.split(' ')))
    }

    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        self.try_git(words).succeeds().stdout
    }

    #[track_caller]
    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -qm change");
    }

    /// Runs slocc.
    pub fn run(&self, words: &str) -> Run {
        self.run_in(".", words)
    }

    pub fn run_in(&self, folder: &str, words: &str) -> Run {
        let mut slocc = self.isolated(env!("CARGO_BIN_EXE_slocc"));
        Run::of(slocc.current_dir(self.path(folder)).args(words.split(' ')))
    }

    /// Replaces the first `old` in the file.
    #[track_caller]
    pub fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{old:?} is not in {file}:\n{text}");
        self.write(file, text.replacen(old, new, 1));
    }

    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        self.replace("api.slo.yaml", old, new);
    }

    pub fn remove(&self, file: &str) {
        std::fs::remove_file(self.path(file)).unwrap();
    }
}
