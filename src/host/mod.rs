//! This layer reaches the disk, git, the clock and the network. No layer before it does.

pub mod baseline;
pub mod bundle;
pub mod clock;
pub mod coverage;
pub mod files;
pub mod git;
pub mod imports;
pub mod lock;
pub mod logs;
pub mod origin;
pub mod output;
pub mod patch;
pub mod prometheus;
pub mod settings;
pub mod stream;
pub mod sweep;

use std::io::{self, ErrorKind};
use std::path::Path;

pub use crate::diagnostic::Failure;
use crate::diagnostic::{Diagnostic, codes};

pub fn unreadable(path: &Path, error: impl std::fmt::Display) -> Failure {
    Box::new(Diagnostic::error(
        &codes::UNREADABLE,
        format!("cannot read {}: {error}", path.display()),
        "check the path and its permissions",
    ))
}

pub fn unwritable(path: &Path, error: io::Error) -> Failure {
    // For a broken link the system says only "File exists", which misleads.
    if let Some(link) = path.ancestors().find(|part| part.is_symlink() && !part.exists()) {
        let (path, link) = (path.display(), link.display());
        let message =
            format!("cannot write {path}: the symbolic link {link} loops or leads nowhere");
        let help = "remove the link, or choose another path";
        return Box::new(Diagnostic::error(&codes::UNWRITABLE, message, help));
    }
    let help = match error.kind() {
        ErrorKind::AlreadyExists | ErrorKind::NotADirectory => {
            "a file stands where a folder is needed; move it, or choose another path"
        }
        ErrorKind::IsADirectory => "a folder has this name; move it, or choose another path",
        _ => "check the folder's permissions and the free space",
    };
    let message = format!("cannot write {}: {error}", path.display());
    Box::new(Diagnostic::error(&codes::UNWRITABLE, message, help))
}
