//! Declares the few things that a project needs from a file system. The working tree and a git
//! commit both provide them, so specs are found and read in the same way in each.

use std::path::{Path, PathBuf};

use super::FileText;
use crate::diagnostic::Failure;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// Such as a pipe.
    Other,
}

/// One name in a folder.
pub struct Entry {
    pub path: PathBuf,
    /// `None` for a symbolic link.
    pub kind: Option<Kind>,
}

pub trait Files {
    /// What `path` leads to, through any links.
    fn kind(&self, path: &Path) -> Result<Kind, Failure>;

    fn is_link(&self, path: &Path) -> bool;

    /// The same for every path that leads to one file or folder.
    fn real_path(&self, path: &Path) -> PathBuf;

    /// In any order. Each path starts with `folder`.
    fn list(&self, folder: &Path) -> Result<Vec<Entry>, Failure>;

    /// One text for each path. They are asked for together, so that one git process reads them all.
    fn read(&self, paths: &[PathBuf]) -> Result<Vec<FileText>, Failure>;
}
