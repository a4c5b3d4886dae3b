//! Reads files from a git commit. One git process reads them all, however many are wanted.

mod base;
mod project;
mod settings;
mod tree;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

pub use base::CODES;
pub use project::Reach;
pub use settings::EarlierSettings;
use sha1::{Digest, Sha1};

use super::Failure;
use super::origin::{resolved, with_slashes};
use crate::diagnostic::{Diagnostic, codes};

/// The root of the git work tree that `path` is in.
pub fn work_tree(path: &Path) -> Option<PathBuf> {
    resolved(path).ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

pub struct Commit {
    pub root: PathBuf,
    pub id: String,
    /// What messages call it: the branch that it was found from.
    pub name: String,
    /// Whether it is `HEAD` only because no default branch was found.
    pub is_last_resort: bool,
    files: OnceLock<Vec<Entry>>,
}

/// A file of a commit.
#[derive(Clone)]
pub struct Entry {
    /// From the work tree's root.
    pub path: PathBuf,
    object: String,
    is_link: bool,
}

impl Entry {
    pub fn file_name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// Whether it is known, without asking git, to hold the bytes that have this [`object_id`].
    pub fn is_object(&self, id: &str) -> bool {
        !self.is_link && self.object == id
    }
}

/// What git calls a file of these bytes, in all but the few repositories that hash with SHA-256.
pub fn object_id(bytes: &[u8]) -> String {
    let header = format!("blob {}\0", bytes.len());
    base16ct::lower::encode_string(&Sha1::new().chain_update(header).chain_update(bytes).finalize())
}

impl Commit {
    fn new(root: PathBuf, id: String, name: &str) -> Self {
        Self { root, id, name: name.into(), is_last_resort: false, files: OnceLock::new() }
    }

    pub fn files(&self) -> Result<&[Entry], Failure> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let listing = succeed(&self.root, &["ls-tree", "-r", "-z", &self.id], "")?;
        let entries = listing.split(|byte| *byte == 0).filter_map(|line| {
            let (details, path) = std::str::from_utf8(line).ok()?.split_once('\t')?;
            let (mode, object) = details.split_once(" blob ")?;
            Some(Entry { path: path.into(), object: object.into(), is_link: mode == "120000" })
        });
        // Git never checks out a path that leaves the work tree, but a tree can name one.
        let stays_inside = |entry: &Entry| {
            entry.path.components().all(|part| matches!(part, std::path::Component::Normal(_)))
        };
        Ok(self.files.get_or_init(|| entries.filter(stays_inside).collect()))
    }

    /// Each entry's bytes, or `None` for a link that leads to no file of the commit.
    pub fn read(&self, entries: &[&Entry]) -> Result<Vec<Option<Vec<u8>>>, Failure> {
        let request = |entry: &&Entry| match with_slashes(&entry.path) {
            path if entry.is_link && !path.contains('\n') => format!("{}:{path}\n", self.id),
            _ => format!("{}\n", entry.object),
        };
        self.answers(entries, request)
    }

    /// The bytes that git stores for each entry. For a link, those are the path that it points to.
    fn read_objects(&self, entries: &[&Entry]) -> Result<Vec<Vec<u8>>, Failure> {
        let answers = self.answers(entries, |entry| format!("{}\n", entry.object))?;
        Ok(answers.into_iter().map(Option::unwrap_or_default).collect())
    }

    fn answers(
        &self,
        entries: &[&Entry],
        request: impl Fn(&&Entry) -> String,
    ) -> Result<Vec<Option<Vec<u8>>>, Failure> {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let requests: String = entries.iter().map(request).collect();
        let answers =
            succeed(&self.root, &["cat-file", "--batch", "--follow-symlinks"], &requests)?;
        let mut rest = &answers[..];
        let next = |entry: &&Entry| {
            let (is_file, bytes) = take_answer(&mut rest)
                .ok_or_else(|| failed(format!("it has lost {}", self.label(&entry.path))))?;
            Ok(is_file.then(|| bytes.to_vec()))
        };
        entries.iter().map(next).collect()
    }

    /// `main:slos/api.slo.yaml`.
    pub fn label(&self, path: &Path) -> String {
        format!("{}:{}", self.name, with_slashes(path))
    }
}

/// An answer is a line that ends in a size, then that many bytes and a line break.
fn take_answer<'a>(answers: &mut &'a [u8]) -> Option<(bool, &'a [u8])> {
    let (line, rest) = answers.split_at(answers.iter().position(|byte| *byte == b'\n')? + 1);
    let (kind, size) = std::str::from_utf8(line).ok()?.trim_end().rsplit_once(' ')?;
    let (bytes, rest) = rest.split_at_checked(size.parse().ok()?)?;
    *answers = rest.get(1..)?;
    Some((kind.ends_with(" blob"), bytes))
}

fn failed(why: impl std::fmt::Display) -> Failure {
    Box::new(Diagnostic::error(
        &codes::UNREADABLE,
        format!("cannot read the git repository: {why}"),
        "check that git is installed and that `git log` works there",
    ))
}

fn run(root: &Path, arguments: &[&str], input: &str) -> Result<Output, Failure> {
    let mut command = Command::new("git");
    // A git hook sets these for its own repository, which need not be the spec's.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        command.env_remove(variable);
    }
    command.current_dir(root).args(arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| failed(format!("cannot run git: {error}")))?;
    let stdin = child.stdin.take();
    // Git answers while it reads, so writing first would fill both pipes. If the write fails, git
    // has ended, and its status says why.
    std::thread::scope(|scope| {
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output().map_err(failed)
    })
}

fn complaint(output: &Output) -> Failure {
    failed(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("git failed"))
}

fn succeed(root: &Path, arguments: &[&str], input: &str) -> Result<Vec<u8>, Failure> {
    let output = run(root, arguments, input)?;
    if output.status.success() { Ok(output.stdout) } else { Err(complaint(&output)) }
}

/// What git prints, or `None` when it says with status 1 that there is no such thing.
fn ask(root: &Path, arguments: &[&str]) -> Result<Option<String>, Failure> {
    let output = run(root, arguments, "")?;
    match output.status.code() {
        Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())),
        Some(1) => Ok(None),
        _ => Err(complaint(&output)),
    }
}
