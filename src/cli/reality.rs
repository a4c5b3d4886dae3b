use super::project::Checked;
use crate::diagnostic::Diagnostic;
use crate::host::Failure;

#[derive(clap::Args)]
pub struct RealityArgs {}

impl RealityArgs {
    pub fn findings(&self, _project: &Checked) -> Result<Vec<Diagnostic>, Failure> {
        Ok(Vec::new())
    }
}
