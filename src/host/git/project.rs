//! Compiles a project as a commit has it, with that commit's settings and presets.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Commit;
use super::tree::Tree;
use crate::check::lint;
use crate::diagnostic::Diagnostic;
use crate::host::Failure;
use crate::host::origin::{as_typed, resolved};
use crate::project::files::Kind;
use crate::project::{Compiled, Files, Project, Settings, Sources, compile, search};

impl Commit {
    /// The specs under `paths`, and those of `services` that have since moved there from elsewhere.
    /// Each has the path that it would have in the work tree. `current` is today's settings.
    /// With the project come the errors for which specs are missing from it.
    pub fn project(
        &self,
        paths: &[PathBuf],
        services: &[&str],
        current: &Settings,
    ) -> Result<(Project, Vec<Diagnostic>), Failure> {
        let tree = Tree::of(self)?;
        let compile_at = |paths: &[PathBuf], settings: Settings| -> Result<Compiled, Failure> {
            Ok(compile(Sources::find(&tree, paths, &settings)?, settings))
        };
        let inside = paths.iter().filter_map(|path| self.inside(path));
        let holds_specs = |path: &PathBuf| search::specs(&tree, std::slice::from_ref(path)).is_ok();
        let paths = Vec::from_iter(inside.filter(holds_specs));
        let Compiled { mut project, mut findings, .. } =
            compile_at(&paths, self.settings(&tree, current)?)?;
        // A lint that has become an error since then does not make the spec unreadable.
        findings.retain(|found| found.is_error() && !lint::CODES.contains(&found.code));

        let mut missing: HashSet<&str> = services.iter().copied().collect();
        for loaded in &project.specs {
            missing.remove(loaded.spec.service.as_str());
        }
        if !missing.is_empty() {
            let moved = compile_at(&self.gone_specs(&tree), project.settings)?.project;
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

    /// `path` from the work tree's root.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        resolved(path).strip_prefix(&self.root).ok().map(Path::to_owned)
    }

    /// The file that today's settings are in, as the commit has it.
    fn settings(&self, tree: &Tree<'_>, current: &Settings) -> Result<Settings, Failure> {
        let Some(source) = &current.source else { return Ok(Settings::default()) };
        let today = Path::new(&source.name);
        let path = self.inside(today).unwrap_or_else(|| resolved(today));
        if tree.kind(&path).is_err() {
            return Ok(Settings::default());
        }
        let text = tree.read(std::slice::from_ref(&path))?.remove(0);
        Settings::read(&path, text).map_err(|mut errors| Box::new(errors.remove(0)))
    }

    /// The commit's specs that the work tree no longer has.
    fn gone_specs(&self, tree: &Tree<'_>) -> Vec<PathBuf> {
        let is_gone = |path: &&PathBuf| {
            search::is_spec_name(&path.to_string_lossy())
                && !self.root.join(path).exists()
                && tree.kind(path).is_ok_and(|kind| kind == Kind::File)
                && !path.ancestors().skip(1).any(|folder| search::is_bundle(tree, folder))
        };
        tree.paths().filter(is_gone).cloned().collect()
    }
}
