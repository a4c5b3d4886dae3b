use crate::deploy::Deployment;
use crate::host::Failure;
use crate::settings::Settings;

#[derive(clap::Args, Default)]
pub struct TargetArgs {}

impl TargetArgs {
    pub fn deployment(&self, _settings: &Settings) -> Result<Deployment, Failure> {
        Ok(Deployment::default())
    }
}
