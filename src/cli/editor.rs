//! Gives editors the schema of a spec: a hidden file in the project, which the spec's first line
//! names. It is only a convenience, so trouble with it is a note and never an error.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::schema;
use super::terminal::note;
use crate::host::files::{Staging, folder_of, read_source, write_all};
use crate::host::imports::EDITOR_SCHEMA;
use crate::host::origin::{as_typed, resolved, with_slashes};
use crate::host::{Failure, settings};
use crate::project::Loaded;

/// The YAML language server reads this comment, and most editors use that server.
const COMMENT: &str = "# yaml-language-server: $schema=";

enum Found {
    Nothing,
    Current,
    /// Another version of slocc wrote it.
    Outdated,
    Foreign,
}

/// Compares values and not bytes, so that a formatter or git's line ends change nothing.
fn examine(path: &Path, schema: &str) -> Found {
    if path.symlink_metadata().is_err() {
        return Found::Nothing;
    }
    let parse = |text: &str| serde_json::from_str::<Value>(text).ok();
    let source = path.is_file().then(|| read_source(path).ok()).flatten();
    match source.and_then(|source| parse(&source.text)).zip(parse(schema)) {
        Some((old, new)) if old == new => Found::Current,
        // Writing would replace a link with a file.
        Some((old, new)) if old["$id"] == new["$id"] && !path.is_symlink() => Found::Outdated,
        _ => Found::Foreign,
    }
}

/// The schema files that a command wrote.
#[derive(Default)]
pub struct Written(pub Vec<String>);

impl Written {
    pub fn as_text(&self) -> String {
        self.0.iter().map(|path| format!("Wrote {path} for editors; commit it.\n")).collect()
    }

    fn add(&mut self, path: &Path, outcome: Result<(), Failure>) {
        match outcome {
            Ok(()) => self.0.push(with_slashes(path)),
            Err(failure) => note(&format!("Editors lack the current schema: {}.", failure.message)),
        }
    }
}

/// Runs `save` with the line that new specs in `folder` must start with, which is empty if there
/// can be no schema. The schema is written only if `save` says that it created a spec.
pub fn with_schema(
    folder: &Path,
    save: impl FnOnce(&str) -> Result<bool, Failure>,
) -> Result<Written, Failure> {
    let folder = resolved(&Path::new(".").join(folder));
    let is_top = |folder: &Path| {
        settings::FILE_NAMES.iter().chain(&[".git"]).any(|name| folder.join(name).exists())
    };
    let depth = folder.ancestors().position(is_top).unwrap_or(0);
    let path = as_typed(&folder.ancestors().nth(depth).unwrap_or(&folder).join(EDITOR_SCHEMA));

    let (schema, staging) = (schema::of_spec(), Staging::default());
    let staged = match examine(&path, &schema) {
        Found::Current => Ok(None),
        Found::Nothing | Found::Outdated => {
            staging.stage(&path, schema.as_bytes()).map(Some).map_err(|failure| failure.message)
        }
        Found::Foreign => Err(format!("{} was not written by slocc", path.display())),
    };
    let line = format!("{COMMENT}{}{EDITOR_SCHEMA}\n", "../".repeat(depth));
    let mut written = Written::default();
    if save(if staged.is_ok() { &line } else { "" })? {
        match staged {
            Ok(None) => {}
            Ok(Some(staged)) => written.add(&path, staging.commit(&[], vec![staged], &[])),
            Err(reason) => note(&format!("Editors get no schema: {reason}.")),
        }
    }
    Ok(written)
}

/// A spec's text without the line that [`with_schema`] gave it.
pub fn without_comment(text: &str) -> &str {
    text.strip_prefix(COMMENT).and_then(|rest| rest.split_once('\n')).map_or(text, |(_, rest)| rest)
}

/// The files that these specs name, and that another version of slocc wrote.
fn outdated(specs: &[Loaded]) -> Vec<PathBuf> {
    let named = specs.iter().filter_map(|loaded| {
        let name =
            loaded.spec.texts.main.text.lines().find_map(|line| line.strip_prefix(COMMENT))?;
        let path = folder_of(&loaded.path).join(name.trim());
        path.ends_with(EDITOR_SCHEMA).then_some(path)
    });
    let named = BTreeSet::from_iter(named);
    // The file itself may be a link, which must stay one.
    let files = named.iter().map(|path| as_typed(&resolved(folder_of(path)).join(EDITOR_SCHEMA)));
    let schema = std::cell::LazyCell::new(schema::of_spec);
    let is_outdated = |path: &PathBuf| matches!(examine(path, &schema), Found::Outdated);
    BTreeSet::from_iter(files).into_iter().filter(is_outdated).collect()
}

/// Brings these specs' schema files up to date, but only along with a lock. A run that left nothing
/// to commit must still leave nothing, or an upgrade of slocc would fail hooks and CI.
pub fn refresh(specs: &[Loaded], wrote_lock: bool) -> Written {
    let mut written = Written::default();
    for path in outdated(specs) {
        if wrote_lock {
            written.add(&path, write_all(&[(path.clone(), schema::of_spec().as_bytes())]));
        } else {
            let path = path.display();
            note(&format!(
                "{path} is from another version of slocc. It is renewed with the next lock, or now by `slocc schema > {path}`."
            ));
        }
    }
    written
}
