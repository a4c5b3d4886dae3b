//! Finds the slocc.yaml that governs a set of paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Failure;
use super::files::{folder_of, read_source};
use super::origin::{as_typed, resolved};
use crate::diagnostic::{Diagnostic, codes};
use crate::project::{Project, Settings};

crate::diagnostic::codes::codes! {
    SETTINGS_IGNORED "settings-ignored" "The specs beside it would be built without their selector, labels or target."
"A folder under the run's paths has specs and a slocc.yaml of its own. One run has one settings file, so this one has no effect.

```sh
slocc build    # with team/slocc.yaml and team/api.slo.yaml
```

Run slocc on that folder, as in `slocc build team`. To build it with the others, delete its slocc.yaml or choose a file with `--config`.";
}

pub const FILE_NAMES: [&str; 2] = ["slocc.yaml", "slocc.yml"];

/// The settings in the file at `path`, or the defaults.
pub fn read(path: Option<&Path>) -> Result<Settings, Vec<Diagnostic>> {
    path.map_or_else(|| Ok(Settings::default()), |path| Settings::read(path, read_source(path)))
}

/// The file that governs `paths`, or else the working directory's.
pub fn locate(paths: &[PathBuf]) -> Result<Option<PathBuf>, Failure> {
    let here = nearest(Path::new("."));

    let mut files: Vec<PathBuf> = paths
        .iter()
        .filter_map(|path| {
            nearest(path).filter(|file| !is_overridden(file, here.as_deref())).or(here.clone())
        })
        .collect();
    files.sort();
    files.dedup();
    if let [first, second, ..] = &files[..] {
        let [first, second] = [first, second].map(|file| as_typed(file));
        return Err(Box::new(Diagnostic::error(
            &codes::USAGE,
            format!("both {} and {} apply here", first.display(), second.display()),
            "run slocc once for each project, or choose one with `--config`",
        )));
    }
    Ok(files.pop().or(here).map(|file| as_typed(&file)))
}

/// A warning for each settings file below `paths` that governs one of the project's specs.
pub fn ignored(paths: &[PathBuf], project: &Project) -> Vec<Diagnostic> {
    let folders = BTreeSet::from_iter(project.specs.iter().map(|loaded| folder_of(&loaded.path)));
    let (paths, used) = (
        Vec::from_iter(paths.iter().map(|path| resolved(path))),
        project.settings.file.as_deref().map(resolved),
    );
    let is_below = |file: &PathBuf| paths.iter().any(|path| folder_of(file).starts_with(path));

    let files = folders.into_iter().filter_map(nearest).filter(is_below);
    let warning = |file: PathBuf| {
        let file = as_typed(&file);
        let message =
            format!("{} is ignored, although this run reads specs under it", file.display());
        let help =
            format!("run slocc on {} by itself, or delete that file", folder_of(&file).display());
        Diagnostic::warning(&SETTINGS_IGNORED, message, help)
    };
    BTreeSet::from_iter(files.filter(|file| !is_overridden(file, used.as_deref())))
        .into_iter()
        .map(warning)
        .collect()
}

/// Whether `chosen` is `file` or lies in a folder below it, and so takes its place. A folder per
/// environment, each with its own settings, may share specs from further up.
fn is_overridden(file: &Path, chosen: Option<&Path>) -> bool {
    chosen.is_some_and(|chosen| chosen.starts_with(folder_of(file)))
}

/// The search goes no higher than the git work tree.
fn nearest(path: &Path) -> Option<PathBuf> {
    for folder in resolved(path).ancestors() {
        let file = FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file());
        if file.is_some() || folder.join(".git").exists() {
            return file;
        }
    }
    None
}
