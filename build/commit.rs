//! Finds the commit that is being built, and tells cargo which changes can make it another.

use std::path::{Path, PathBuf};
use std::process::Command;

/// `cargo package` writes this.
const PACKAGE_INFO: &str = ".cargo_vcs_info.json";

/// The commit's hash, if it is known. Cargo runs a build script in the package's folder.
pub fn find() -> Result<Option<String>, String> {
    println!("cargo::rerun-if-env-changed=SLOCC_COMMIT");
    match std::env::var("SLOCC_COMMIT") {
        Ok(given) if is_hash(&given) => Ok(Some(given)),
        Ok(given) if !given.is_empty() => Err(format!(
            "SLOCC_COMMIT is `{given}`; set it to a commit's hash, as `git rev-parse HEAD` prints it"
        )),
        _ => Ok(from_package().or_else(from_git).filter(|found| is_hash(found))),
    }
}

fn is_hash(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn from_package() -> Option<String> {
    let info = std::fs::read_to_string(PACKAGE_INFO).ok()?;
    watch(Path::new(PACKAGE_INFO));
    info.split('"').skip_while(|part| *part != "sha1").nth(2).map(String::from)
}

fn from_git() -> Option<String> {
    let head = git_path("HEAD")?;
    watch(&head);
    let shared = PathBuf::from(git(&["rev-parse", "--git-common-dir"])?);
    if shared.join("reftable").is_dir() {
        // This format keeps all references in tables, and a worktree has its own for its HEAD.
        watch(&shared.join("reftable"));
        watch(&head.with_file_name("reftable"));
    } else if let Some(branch) = git(&["symbolic-ref", "--quiet", "HEAD"]) {
        // A new or packed branch has no file until its next commit, which its folder will show.
        watch(git_path(&branch)?.ancestors().find(|path| path.exists())?);
    }
    git(&["rev-parse", "--verify", "--quiet", "HEAD"])
}

/// Cargo would take a missing file for one that changes before every build.
fn watch(path: &Path) {
    if path.exists() {
        println!("cargo::rerun-if-changed={}", path.display());
    }
}

fn git_path(name: &str) -> Option<PathBuf> {
    git(&["rev-parse", "--git-path", name]).map(PathBuf::from)
}

/// Asks only the package's own repository: not one around it, nor that of a hook that runs cargo.
fn git(arguments: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    command.env("GIT_DIR", ".git").env_remove("GIT_COMMON_DIR").args(arguments);
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim_end().into())
}
