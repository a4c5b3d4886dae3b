//! The file system. With `cli`, the only layer that touches the outside.

pub mod bundle;
pub mod files;
pub mod git;
pub mod imports;
pub mod lock;
pub mod logs;
pub mod origin;
pub mod output;
pub mod presets;
pub mod prometheus;
pub mod settings;
pub mod specs;
pub mod stream;
pub mod sweep;

use std::path::Path;

pub use crate::common::diagnostic::Failure;
use crate::common::diagnostic::{Diagnostic, codes};

pub fn unreadable(path: &Path, error: impl std::fmt::Display) -> Failure {
    Box::new(Diagnostic::error(
        &codes::UNREADABLE,
        format!("cannot read {}: {error}", path.display()),
        "check the path and its permissions",
    ))
}

pub fn unwritable(path: &Path, error: impl std::fmt::Display) -> Failure {
    Box::new(Diagnostic::error(
        &codes::UNWRITABLE,
        format!("cannot write {}: {error}", path.display()),
        "check the folder's permissions and the free space",
    ))
}
