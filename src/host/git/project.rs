//! Compiles a project as a commit has it, with that commit's settings, bases and presets.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Commit;
use super::tree::Tree;
use crate::check::lint;
use crate::diagnostic::Diagnostic;
use crate::host::Failure;
use crate::host::coverage::is_left_behind;
use crate::host::origin::{as_typed, resolved};
use crate::project::files::Kind;
use crate::project::{Compiled, Files, Project, Settings, Sources, compile, search};

/// Which specs a run reads today.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    /// Where they were looked for. There is at least one path.
    pub paths: &'a [PathBuf],
    /// Whether the paths came from the settings, and so stand for the whole project.
    pub is_whole: bool,
    pub project: &'a Project,
}

impl Commit {
    /// The specs that the same run would have read, and those of today's services that have since
    /// moved. Each has the path that it would have in the working tree. With the project come the
    /// errors for which specs are missing from it.
    pub fn project(&self, today: Reach<'_>) -> Result<(Project, Vec<Diagnostic>), Failure> {
        let tree = Tree::of(self)?;
        let compile_at = |paths: &[PathBuf], settings: Settings| -> Result<Compiled, Failure> {
            Ok(compile(Sources::find(&tree, paths, &settings)?, settings))
        };
        let earlier = self.settings(&today.project.settings, &today.paths[0])?;
        let paths = if today.is_whole { &earlier.covered } else { today.paths };
        let inside = paths.iter().filter_map(|path| self.inside(path));
        let holds_specs = |path: &PathBuf| search::specs(&tree, std::slice::from_ref(path)).is_ok();
        let paths = Vec::from_iter(inside.filter(holds_specs));
        let Compiled { mut project, mut findings, .. } = compile_at(&paths, earlier.settings)?;
        // A lint that has become an error since then does not make the spec unreadable.
        findings.retain(|found| found.is_error() && !lint::CODES.contains(&found.code));

        let found = HashSet::<String>::from_iter(
            project.specs.iter().map(|it| it.spec.service.to_string()),
        );
        let specs = today.project.specs.iter().map(|loaded| &loaded.spec);
        let unfound = specs.filter(|spec| spec.names().all(|name| !found.contains(name)));
        let mut missing: HashSet<&str> = unfound.flat_map(|spec| spec.names()).collect();
        if !missing.is_empty() {
            let places = Vec::from_iter(today.paths.iter().map(|path| resolved(path)));
            let may_be_wanted = |path: &Path| {
                !path.exists()
                    || places.iter().any(|place| path.starts_with(place))
                    || is_left_behind(path, &earlier.covered, &today.project.settings)
            };
            let moved =
                compile_at(&self.specs_where(&tree, may_be_wanted), project.settings)?.project;
            let found = moved.specs.into_iter();
            project
                .specs
                .extend(found.filter(|loaded| missing.remove(loaded.spec.service.as_str())));
            project.settings = moved.settings;
        }
        for loaded in &mut project.specs {
            loaded.path = as_typed(&self.root.join(&loaded.path));
        }
        Ok((project, findings))
    }

    /// `path` from the working tree's root.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        resolved(path).strip_prefix(&self.root).ok().map(Path::to_owned)
    }

    /// The commit's specs whose place in the working tree passes `test`.
    fn specs_where(&self, tree: &Tree<'_>, test: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let is_chosen = |path: &&PathBuf| {
            search::is_spec_name(&path.to_string_lossy())
                && test(&self.root.join(path))
                && tree.kind(path).is_ok_and(|kind| kind == Kind::File)
                && !path.ancestors().skip(1).any(|folder| search::is_bundle(tree, folder))
        };
        tree.paths().filter(is_chosen).cloned().collect()
    }
}
