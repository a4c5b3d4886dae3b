//! Gives a spec's meaning a fingerprint, finds how that meaning changed, and works out the version
//! that the change needs.

mod canonical;
pub mod changes;
pub mod effects;
pub mod gate;
pub mod lock;
pub mod settings;
mod stored;

use serde_json::Value;

use crate::model::{Spec, Version};
use crate::units::sha256_hex;
use crate::yaml::keyword::keywords;

/// The canonical SLOSpec and ScoreSpec.
#[derive(Clone, Debug, PartialEq)]
pub struct CanonicalSpec {
    pub spec: Value,
    pub score: Value,
}

impl CanonicalSpec {
    pub fn of(spec: &Spec) -> Self {
        let score = canonical::score_spec(spec.view(None).score.as_ref());
        Self { spec: canonical::slo_spec(spec), score }
    }

    /// The environments that differ from the plain spec.
    pub fn environments(&self) -> impl Iterator<Item = &str> {
        self.spec["environments"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
    }

    /// The form of one environment alone, or of the plain spec.
    pub fn view(&self, environment: Option<&str>) -> Self {
        if let Some(named) = environment.and_then(|name| self.spec["environments"].get(name)) {
            let score = named.get("score").cloned().unwrap_or_else(|| serde_json::json!({}));
            return Self { spec: named["spec"].clone(), score };
        }
        let mut plain = self.clone();
        plain.spec.as_object_mut().map(|spec| spec.shift_remove("environments"));
        plain
    }

    fn text(&self) -> String {
        let [spec, score] = [&self.spec, &self.score]
            .map(|part| serde_json::to_string(part).expect("JSON values always serialise"));
        spec + &score
    }

    pub fn fingerprint(&self) -> String {
        sha256_hex(self.text().as_bytes())
    }
}

/// The canonical SLOSpec followed by the canonical ScoreSpec: exactly what is hashed.
pub fn canonical_text(spec: &Spec) -> String {
    CanonicalSpec::of(spec).text()
}

/// 64 hex digits.
pub fn fingerprint(spec: &Spec) -> String {
    CanonicalSpec::of(spec).fingerprint()
}

keywords! {
    pub enum Bump {
        Patch = "patch",
        Minor = "minor",
        Major = "major",
    }
}

impl Version {
    /// `None` leaves it as it is.
    pub fn raised(self, bump: Option<Bump>) -> Self {
        match bump {
            None => self,
            Some(Bump::Patch) => Self { patch: self.patch + 1, ..self },
            Some(Bump::Minor) => Self { minor: self.minor + 1, patch: 0, ..self },
            Some(Bump::Major) => Self { major: self.major + 1, minor: 0, patch: 0 },
        }
    }
}
