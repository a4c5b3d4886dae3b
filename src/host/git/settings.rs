//! Finds the settings that a commit had where today's settings apply.

use std::path::{Path, PathBuf};

use super::tree::Tree;
use super::{Commit, object_id};
use crate::host::Failure;
use crate::host::files::folder_of;
use crate::host::origin::resolved;
use crate::host::settings::FILE_NAMES;
use crate::model::Spec;
use crate::project::{Files, Settings};
use crate::version::changes::Change;
use crate::version::settings;

/// A commit's settings, whose paths start at the root of the working tree.
pub struct EarlierSettings {
    pub settings: Settings,
    /// Today's file is new, and starts series of its own. It changes no earlier count.
    is_new_deployment: bool,
    /// The folders and files, resolved, that a run with no PATH read.
    pub covered: Vec<PathBuf>,
}

impl EarlierSettings {
    /// How the step to today's settings changes the meaning of `spec`.
    pub fn changes(&self, today: &Settings, spec: &Spec) -> Vec<Change> {
        match self.is_new_deployment {
            true => Vec::new(),
            false => settings::changes(&self.settings.versioned(), &today.versioned(), spec),
        }
    }
}

impl Commit {
    /// Whether [`Self::settings`] is known to give today's, without the cost of reading them.
    pub fn has_same_settings(&self, today: &Settings, near: &Path) -> Result<bool, Failure> {
        let (file, files) = (self.settings_file(today, near)?, self.files()?);
        Ok(match (&today.source, file) {
            (Some(source), Some(file)) if Some(&file) == self.place_of(today).as_ref() => {
                let id = object_id(source.text.as_bytes());
                file.is_absolute() || files.iter().any(|it| it.path == file && it.is_object(&id))
            }
            (source, file) => source.is_none() && file.is_none(),
        })
    }

    /// `near` is one of the paths that specs are read from.
    pub fn settings(&self, today: &Settings, near: &Path) -> Result<EarlierSettings, Failure> {
        let mut settings = match self.settings_file(today, near)? {
            Some(path) => {
                let text = Tree::of(self)?.read(std::slice::from_ref(&path))?.remove(0);
                Settings::read(&path, text).map_err(|mut errors| Box::new(errors.remove(0)))?
            }
            None => Settings::default(),
        };
        settings.chosen_environment.clone_from(&today.chosen_environment);
        let place = self.place_of(today);
        let is_new = place.is_some() && place != settings.file;
        let is_new_deployment = is_new && settings.ruler.series_labels != today.ruler.series_labels;

        // A new file below the old one, or beside it under another name, takes over only a part.
        let replaces =
            |(new, old): (&PathBuf, &PathBuf)| folder_of(new) == folder_of(old) && is_usual(new);
        let covered = match settings.listed_paths() {
            _ if is_new && place.as_deref().is_some_and(|new| !is_usual(new)) => Vec::new(),
            listed if listed.is_empty() => vec![resolved(Path::new("."))],
            listed
                if !is_new || place.as_ref().zip(settings.file.as_ref()).is_some_and(replaces) =>
            {
                listed.iter().map(|path| resolved(&self.root.join(path))).collect()
            }
            _ => vec![resolved(Path::new("."))],
        };
        Ok(EarlierSettings { settings, is_new_deployment, covered })
    }

    /// Today's file from the root of the working tree, or its absolute path if it is outside.
    fn place_of(&self, today: &Settings) -> Option<PathBuf> {
        today.file.as_ref().map(|file| self.inside(file).unwrap_or_else(|| resolved(file)))
    }

    /// Today's file if the commit has it, or else the one that a search would have found.
    fn settings_file(&self, today: &Settings, near: &Path) -> Result<Option<PathBuf>, Failure> {
        let (place, files) = (self.place_of(today), self.files()?);
        let start = place.clone().or_else(|| self.inside(near)).unwrap_or_default();
        let usual = start.ancestors().flat_map(|folder| FILE_NAMES.map(|name| folder.join(name)));
        let exists = |path: &PathBuf| path.is_absolute() || files.iter().any(|it| it.path == *path);
        Ok(place.into_iter().chain(usual).find(exists))
    }
}

fn is_usual(file: &Path) -> bool {
    FILE_NAMES.iter().any(|name| file.ends_with(name))
}
