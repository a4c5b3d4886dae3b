use crate::diagnostic::Diagnostic;
use crate::rules::Service;
use crate::spec::input::values::Text;

crate::diagnostic::codes::codes! {}

/// `target` in slocc.yaml.
pub type TargetSetting = Text;
/// `deploy` in slocc.yaml.
pub type DeploySetting = Text;

#[derive(Clone, Debug, Default)]
pub struct Deployment {}

/// What the deployment target has against these services.
pub fn findings(_services: &[Service<'_>]) -> Vec<Diagnostic> {
    Vec::new()
}
