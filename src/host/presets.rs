//! A team's own preset files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::files::read_source;
use super::settings::SettingsFile;
use super::unreadable;
use crate::diagnostic::{Diagnostic, Place, Report, codes};
use crate::spec::preset::{self, Catalog};

/// The built-in presets and those that the settings list.
pub fn catalog(settings: &SettingsFile) -> Result<Catalog, Vec<Diagnostic>> {
    read(&settings.paths_in(&settings.settings.presets))
}

/// `paths` are preset files, or folders of them.
pub fn read(paths: &[PathBuf]) -> Result<Catalog, Vec<Diagnostic>> {
    let (mut catalog, mut errors) = (Catalog::default(), Vec::new());
    let (mut seen, mut places) = (HashSet::new(), Vec::<Place>::new());
    for path in paths {
        for file in files(path).map_err(|error| vec![*unreadable(path, error)])? {
            if !seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                continue;
            }
            let mut report = Report::new(read_source(&file).map_err(|failure| vec![*failure])?);
            for definition in preset::read(&mut report) {
                let server = &definition.server;
                let place = report.place(server.name.span);
                if let Some(first) =
                    catalog.own.iter().position(|old| old.server.name == server.name)
                {
                    let message = format!("the server `{}` is defined twice", *server.name);
                    let error = Diagnostic::error(
                        &codes::DUPLICATE_KEY,
                        message,
                        "rename one, or merge them",
                    );
                    report.push(
                        error
                            .at(place.clone())
                            .with_related(places[first].clone(), "first defined here"),
                    );
                }
                places.push(place);
                catalog.own.push(definition);
            }
            errors.extend(report.finish());
        }
    }
    if errors.is_empty() { Ok(catalog) } else { Err(errors) }
}

pub fn is_yaml(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(".yaml") || name.ends_with(".yml")
}

fn files(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in path.read_dir()? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if is_yaml(&name) && !name.starts_with('.') && !super::specs::is_spec_name(&name) {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
