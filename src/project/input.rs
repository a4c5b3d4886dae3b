//! Declares the format of slocc.yaml. The doc comments are the descriptions in its JSON Schema.

use crate::check::lint::Levels;
use crate::diagnostic::{Report, codes, quoted};

use crate::spec::API_VERSION;
use crate::spec::input::values::{ApiVersion, Matchers, Name, Text};
use crate::spec::resolve::{labels, size};
use crate::target::{DeploySetting, RulerSettings, Target};
use crate::yaml::decode::{Decode, OneOrMany, Pairs};
use crate::yaml::keyword::AnyCase;
use crate::yaml::record::{json_schema_of, record};
use crate::yaml::tree;

record! {
    /// Project settings. Paths are relative to this file.
    pub struct Settings {
        /// The format of this file: `slocc/v1`.
        optional api_version as "apiVersion": ApiVersion,
        /// The spec files, or folders of them, that a command reads when it is given no PATH.
        optional paths: OneOrMany<Text>,
        /// The folder that `slocc build` writes into.
        optional out: Text,
        /// The git branch that changes are compared with, as with `--base`.
        optional base: Text,
        /// The environment to compile the specs for, as with `--env`.
        optional env: Name,
        /// Labels put on every recorded series and alert, to tell environments apart in one store.
        optional series_labels: Pairs<Text>,
        /// Matchers added to every selector of raw metrics, such as `env="staging"`.
        optional selector: Matchers,
        /// The engine or wrapper that rules are written for.
        optional target: AnyCase<Target>,
        /// Options of the deployment target.
        optional deploy: DeploySetting,
        /// The level of each lint.
        optional lints: Levels,
        /// The team's own preset files, or folders of them.
        optional presets: OneOrMany<Text>,
    }
}

pub fn schema() -> String {
    json_schema_of::<Settings>()
}

impl Settings {
    /// A file with nothing but comments gives the defaults.
    pub fn read(report: &mut Report) -> Self {
        let documents = tree::parse(report);
        if let Some(second) = documents.get(1) {
            let message = "the settings hold a second YAML document";
            report.error(&codes::YAML_SYNTAX, second.span, message, "remove the `---` line");
        }
        let Some(document) = documents.first() else { return Self::default() };
        if let Some(node) = document.get("apiVersion")
            && let Some(format) = node.text().filter(|format| format.trim() != API_VERSION)
        {
            let message = format!("{} is not a format that this slocc reads", quoted(format));
            let help = format!("write `apiVersion: {API_VERSION}`, or upgrade slocc");
            report.error(&codes::INVALID_VALUE, node.span, message, help);
            return Self::default();
        }
        for key in ["selector", "series_labels"] {
            size::check_repeated(document, key, report);
        }
        let settings = Self::decode(document, report).unwrap_or_default();
        // It was checked above, so that a later format gets one error and not one per key.
        let _ = &settings.api_version;
        labels::series_labels(&settings.series_labels, report);
        settings
    }

    pub(super) fn ruler(&self) -> RulerSettings {
        let labels = self.series_labels.get().into_iter().flat_map(|pairs| &pairs.0);
        let mut deployment = self.deploy.get().map(DeploySetting::deployment).unwrap_or_default();
        deployment.target = self.target.get().map_or(deployment.target, |target| target.0);
        RulerSettings {
            series_labels: labels
                .map(|(name, value)| (name.value.clone(), value.0.clone()))
                .collect(),
            selector: self.selector.get().map(|matchers| matchers.0.clone()).unwrap_or_default(),
            deployment,
        }
    }
}
