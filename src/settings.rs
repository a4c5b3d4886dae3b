//! slocc.yaml. Flags override it, and it is no part of a fingerprint.

use crate::spec::input::values::Text;
use crate::syntax::decode::OneOrMany;
use crate::syntax::record::record;

record! {
    /// Project settings. Paths are relative to this file.
    pub struct Settings {
        /// The engine or wrapper that rules are written for.
        optional target: crate::deploy::TargetSetting,
        /// Options of the deployment target.
        optional deploy: crate::deploy::DeploySetting,
        /// The level of each lint.
        optional lints: crate::lint::Levels,
        /// The team's own preset files, or folders of them.
        optional presets: OneOrMany<Text>,
    }
}
