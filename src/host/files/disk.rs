//! Presents the working tree as the files of a project.

use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::read_source;
use crate::host::{Failure, unreadable};
use crate::project::FileText;
use crate::project::files::{Entry, Files, Kind};

pub struct Disk;

fn kind_of(file_type: FileType) -> Kind {
    match (file_type.is_dir(), file_type.is_file()) {
        (true, _) => Kind::Folder,
        (_, true) => Kind::File,
        _ => Kind::Other,
    }
}

impl Files for Disk {
    fn kind(&self, path: &Path) -> Result<Kind, Failure> {
        Ok(kind_of(path.metadata().map_err(|error| unreadable(path, error))?.file_type()))
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>, Failure> {
        let entry = |entry: io::Result<std::fs::DirEntry>| {
            let entry = entry?;
            let file_type = Some(entry.file_type()?).filter(|file_type| !file_type.is_symlink());
            Ok(Entry { path: entry.path(), kind: file_type.map(kind_of) })
        };
        let entries = folder.read_dir().and_then(|entries| entries.map(entry).collect());
        entries.map_err(|error| unreadable(folder, error))
    }

    fn read(&self, paths: &[PathBuf]) -> Result<Vec<FileText>, Failure> {
        Ok(paths.par_iter().map(|path| read_source(path)).collect())
    }
}
