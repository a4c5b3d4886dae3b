//! Presents a commit as the files of a project. Paths start at the root of the working tree. An
//! absolute path is outside the repository and has no history, so it is read from the disk.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use super::{Commit, Entry};
use crate::host::files::{Disk, read_source, source_within_limit};
use crate::host::{Failure, unreadable};
use crate::project::FileText;
use crate::project::files::{self, Files, Kind};

/// Linux gives up on a path after this many links.
const MOST_LINKS: usize = 40;

pub struct Tree<'a> {
    commit: &'a Commit,
    files: HashMap<PathBuf, Entry>,
    /// Where each link points, as it is written.
    links: HashMap<PathBuf, PathBuf>,
    /// The paths directly in each folder.
    folders: HashMap<PathBuf, Vec<PathBuf>>,
}

impl<'a> Tree<'a> {
    pub fn of(commit: &'a Commit) -> Result<Self, Failure> {
        let entries = commit.files()?;
        let mut folders = HashMap::from([(PathBuf::new(), Vec::new())]);
        for entry in entries {
            for (path, folder) in entry.path.ancestors().zip(entry.path.ancestors().skip(1)) {
                let is_known = folders.contains_key(folder);
                folders.entry(folder.to_owned()).or_default().push(path.to_owned());
                if is_known {
                    break;
                }
            }
        }
        let (links, files): (Vec<_>, Vec<_>) =
            entries.iter().cloned().partition(|entry| entry.is_link);
        let targets = commit.read_objects(&Vec::from_iter(&links))?;
        let link = |(link, target): (Entry, Vec<u8>)| {
            (link.path, PathBuf::from(&*String::from_utf8_lossy(&target)))
        };
        let links = links.into_iter().zip(targets).map(link).collect();
        let files = files.into_iter().map(|entry| (entry.path.clone(), entry)).collect();
        Ok(Self { commit, files, links, folders })
    }

    /// The paths of all files and links.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys().chain(self.links.keys())
    }

    /// `path` from `folder`, without links or `..`. `None` if it loops or leaves the commit.
    fn resolve(&self, mut folder: PathBuf, path: &Path, links_left: &mut usize) -> Option<PathBuf> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => folder.pop().then_some(())?,
                Component::RootDir | Component::Prefix(_) => return None,
                Component::Normal(name) => match self.links.get(&folder.join(name)) {
                    Some(target) => {
                        *links_left = links_left.checked_sub(1)?;
                        folder = self.resolve(folder, target, links_left)?;
                    }
                    None => folder.push(name),
                },
            }
        }
        Some(folder)
    }

    fn missing(&self, path: &Path) -> Failure {
        unreadable(Path::new(&self.commit.label(path)), "the commit has no such file")
    }
}

impl Files for Tree<'_> {
    fn kind(&self, path: &Path) -> Result<Kind, Failure> {
        match self.real_path(path) {
            _ if path.is_absolute() => Disk.kind(path),
            real if self.files.contains_key(&real) => Ok(Kind::File),
            real if self.folders.contains_key(&real) => Ok(Kind::Folder),
            _ => Err(self.missing(path)),
        }
    }

    fn is_link(&self, path: &Path) -> bool {
        self.links.contains_key(path)
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        self.resolve(PathBuf::new(), path, &mut { MOST_LINKS }).unwrap_or_else(|| path.to_owned())
    }

    /// A link to something outside the commit is left out, since the commit has no record of it.
    fn list(&self, folder: &Path) -> Result<Vec<files::Entry>, Failure> {
        if folder.is_absolute() {
            return Disk.list(folder);
        }
        let inside =
            self.folders.get(&self.real_path(folder)).ok_or_else(|| self.missing(folder))?;
        let entry = |real: &PathBuf| {
            let kind = Some(self.kind(real).ok()?).filter(|_| !self.is_link(real));
            Some(files::Entry { path: folder.join(real.file_name()?), kind })
        };
        Ok(inside.iter().filter_map(entry).collect())
    }

    fn read(&self, paths: &[PathBuf]) -> Result<Vec<FileText>, Failure> {
        let entries =
            Vec::from_iter(paths.iter().map(|path| self.files.get(&self.real_path(path))));
        let present = Vec::from_iter(entries.iter().flatten().copied());
        let mut contents = self.commit.read_objects(&present)?.into_iter();
        let text =
            |(path, entry): (&PathBuf, Option<&Entry>)| match entry.and_then(|_| contents.next()) {
                Some(bytes) => source_within_limit(&self.commit.label(path), &bytes),
                None if path.is_absolute() => read_source(path),
                None => Err(self.missing(path)),
            };
        Ok(paths.iter().zip(entries).map(text).collect())
    }
}
