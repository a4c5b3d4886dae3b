//! Finding slocc.yaml.

use std::path::PathBuf;

use crate::settings::Settings;

#[derive(Default)]
pub struct SettingsFile {
    /// What its paths are relative to.
    pub folder: PathBuf,
    pub settings: Settings,
}
