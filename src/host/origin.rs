//! Decides how a generated file names its spec. The path starts at the project's root, or at the
//! output folder if there is no root, so it is the same on every machine and from every working
//! directory.

use std::path::{Component, Path, PathBuf};

use super::files::folder_of;

/// An absolute path without links or `..`, of which the end need not exist.
pub fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let existing = absolute.ancestors().find_map(|ancestor| {
        Some((ancestor.canonicalize().ok()?, absolute.strip_prefix(ancestor).ok()?))
    });
    let Some((mut resolved, rest)) = existing else { return absolute };
    for component in rest.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    resolved
}

/// A resolved path as the user would type it in the working directory.
pub fn as_typed(path: &Path) -> PathBuf {
    pathdiff::diff_paths(path, resolved(Path::new("."))).unwrap_or_else(|| path.to_owned())
}

/// With `/` on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The git work tree that `folder` is in or, outside git, the nearest folder with `slocc.yaml`.
fn project_root(folder: &Path) -> Option<&Path> {
    [".git"]
        .into_iter()
        .chain(super::settings::FILE_NAMES)
        .find_map(|marker| folder.ancestors().find(|ancestor| ancestor.join(marker).exists()))
}

fn is_from_output(name: &str) -> bool {
    name.starts_with("./") || name.starts_with("../")
}

pub struct Origins {
    out: PathBuf,
}

impl Origins {
    pub fn new(out: &Path) -> Self {
        Self { out: resolved(out) }
    }

    /// A name from the output folder starts with `./` or `../`, and one from the root never does.
    pub fn name(&self, spec: &Path) -> String {
        let spec = resolved(spec);
        let root = project_root(folder_of(&spec));
        let relative =
            pathdiff::diff_paths(&spec, root.unwrap_or(&self.out)).unwrap_or_else(|| spec.clone());
        let prefix = if root.is_none() && !relative.starts_with("..") { "./" } else { "" };
        format!("{prefix}{}", with_slashes(&relative))
    }

    /// Whether the two name one spec. Its name changes when its folder becomes a git repository,
    /// or is copied without `.git`.
    pub fn are_one(&self, old: &str, new: &str) -> bool {
        let mut places = self.locate(old).into_iter().chain(self.under_lost_root(old));
        old == new || places.any(|spec| self.name(&spec) == new)
    }

    /// What the name may stand for outside git, where any folder above may have been the root.
    fn under_lost_root(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let may_be_lost = !is_from_output(name) && super::git::work_tree(&self.out).is_none();
        let roots = self.out.ancestors().filter(move |_| may_be_lost);
        roots.map(move |root| root.join(name)).filter(|spec| spec.is_file())
    }

    /// Where the spec of that name would be. In an output folder outside every project, a name from
    /// a root may be any project's, so nothing can be said.
    pub fn locate(&self, name: &str) -> Option<PathBuf> {
        let base = if is_from_output(name) { &self.out } else { project_root(&self.out)? };
        let spec = resolved(&base.join(name));
        (spec.exists() || self.under_lost_root(name).next().is_none()).then_some(spec)
    }
}
