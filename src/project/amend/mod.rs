//! Amends one SLO in memory: edits its spec's text, compiles that, checks that nothing else
//! changed, and raises the version as `slocc bump` would.

mod setting;
mod text;

use std::sync::Arc;

pub use setting::Setting;
use text::SpecText;

use super::{FileText, Loaded, Project, Sources, compile};
use crate::diagnostic::{Diagnostic, Source, codes};
use crate::model::{Slo, Spec};
use crate::version::changes::{self, Change};
use crate::version::gate::{Assessment, Baseline};
use crate::version::lock::Lock;
use crate::version::{Bump, CanonicalSpec};

/// An SLO as it is today.
#[derive(Clone, Copy)]
pub struct Original<'a> {
    pub sources: &'a Sources,
    pub project: &'a Project,
    pub loaded: &'a Loaded,
    pub slo: &'a Slo,
}

pub struct Amended {
    /// Its version is the raised one.
    pub loaded: Loaded,
    /// What the edit changed. It is empty if the spec means what it did.
    pub changes: Vec<Change>,
    /// What the spec had already changed since its lock, which the same bump covers.
    pub unreleased: Vec<Change>,
    pub bump: Option<Bump>,
    /// Those that the spec did not have before.
    pub warnings: Vec<Diagnostic>,
}

impl Original<'_> {
    /// Fails with the compiler's errors, or with why the text cannot be edited.
    pub fn amend(
        self,
        settings: &[Setting],
        lock: Option<Lock>,
    ) -> Result<Amended, Vec<Diagnostic>> {
        let spec = &self.loaded.spec;
        let unwritable = || self.refusal("the way this spec is written cannot be followed".into());
        let mut text =
            SpecText { spec, bases: &self.sources.bases, source: spec.texts.main.clone() };
        let known = self.compile(&text.source).1;
        let checked = |source: &Arc<Source>| {
            let (loaded, mut findings) = self.compile(source);
            findings.retain(|new| known.iter().all(|old| old.message != new.message));
            let (errors, warnings): (Vec<_>, _) =
                findings.into_iter().partition(|it| it.is_error());
            if errors.iter().any(|error| *error.code == codes::YAML_SYNTAX) {
                return Err(unwritable());
            }
            if !errors.is_empty() {
                return Err(errors);
            }
            let loaded = loaded.ok_or_else(unwritable)?;
            let changes = self.changes(&loaded.spec, settings)?;
            Ok(Amended { loaded, changes, unreleased: Vec::new(), bump: None, warnings })
        };
        for setting in settings {
            text.change(self.slo, *setting).ok_or_else(unwritable)?;
        }
        let mut amended = checked(&text.source)?;

        let lock = lock.unwrap_or_else(|| Lock::first(spec));
        let unreleased = changes::between(&lock.canonical, &CanonicalSpec::of(spec));
        let name = "the lock".into();
        let baseline = Baseline { lock, name, has_history: true, settings_changes: Vec::new() };
        let Loaded { spec: new, fingerprint, .. } = &amended.loaded;
        let assessment = Assessment::new(new, fingerprint, Some(baseline));
        let bump = assessment.needed_bump();
        let version = assessment.version_after(bump);
        if version != *spec.version {
            text.set_version(version).ok_or_else(unwritable)?;
            amended = checked(&text.source)?;
        }
        Ok(Amended { unreleased, bump, ..amended })
    }

    /// Compiles `source` in place of the spec's file, with the composites that rest on the SLO.
    fn compile(self, source: &Arc<Source>) -> (Option<Loaded>, Vec<Diagnostic>) {
        let (path, service) = (&self.loaded.path, &self.loaded.spec.service);
        let depends =
            |it: &&Loaded| it.spec.slos.iter().any(|slo| slo.rests_on(service, &self.slo.name));
        let dependents = self.project.specs.iter().filter(depends).map(|it| &it.path);
        let needed = Vec::from_iter(dependents.chain([path]));
        let mut sources = self.sources.clone();
        let others = sources.specs.extract_if(.., |(path, _)| !needed.contains(&&*path));
        sources.neighbours.splice(..0, others);
        let own = sources.specs.iter_mut().filter(|it| it.0 == *path);
        own.for_each(|(_, text): &mut (_, FileText)| *text = Ok(source.clone()));
        let compiled = compile(sources, self.project.settings.clone());
        let loaded = compiled.project.specs.into_iter().find(|it| it.spec.service == *service);
        (loaded, [compiled.findings, compiled.ruler_findings].concat())
    }

    /// How `new` differs, if that is just as `settings` ask.
    fn changes(self, new: &Spec, settings: &[Setting]) -> Result<Vec<Change>, Vec<Diagnostic>> {
        let old = &self.loaded.spec;
        let changes = changes::between(&CanonicalSpec::of(old), &CanonicalSpec::of(new));
        let is_asked = |change: &&Change| {
            change.slo.as_ref() == Some(&self.slo.name)
                && (old.environment.is_none() || change.environment == old.environment)
                && settings.iter().any(|setting| setting.explains(change))
        };
        if let Some(other) = changes.iter().find(|change| !is_asked(change)) {
            let line = other.line();
            let line = line.split_once(": ").map_or(&*line, |(_bump, rest)| rest);
            return Err(self.refusal(format!("the edit would change something else too ({line})")));
        }
        let slo = new.slos.iter().find(|slo| slo.name == self.slo.name);
        let is_taken = |asked: Setting| match (asked, slo.and_then(|slo| asked.in_slo(slo))) {
            // `snap` lowers a threshold to a bucket's boundary.
            (Setting::Threshold(asked), Some(Setting::Threshold(taken))) => taken <= asked,
            (asked, taken) => taken == Some(asked),
        };
        match settings.iter().find(|setting| !is_taken(**setting)) {
            Some(lost) => Err(self.refusal(format!("the new {} would not apply", lost.key()))),
            None => Ok(changes),
        }
    }

    fn refusal(self, why: String) -> Vec<Diagnostic> {
        let message = format!("this change cannot be written for you: {why}");
        let help = "edit the spec by hand, and compare with `slocc diff --prometheus URL`";
        let place = self.loaded.spec.texts.place(self.slo.name.span);
        vec![Diagnostic::error(&codes::INVALID_VALUE, message, help).at(place)]
    }
}
