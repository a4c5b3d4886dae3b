//! Writes new settings into the text of one spec. Its bases are shared, so it overrides them.

use std::sync::Arc;

use super::Setting;
use crate::diagnostic::{Report, Source};
use crate::model::{Slo, Spec, Version};
use crate::spec::compose::{Bases, compose};
use crate::yaml::edit::{self, Step};
use crate::yaml::tree::{self, Node};

#[derive(Clone)]
pub struct SpecText<'a> {
    /// As it was before any edit.
    pub spec: &'a Spec,
    pub bases: &'a Bases,
    pub source: Arc<Source>,
}

impl SpecText<'_> {
    fn document(&self) -> Option<Node> {
        let is_it = |document: &Node| {
            let service = document.get("service").and_then(Node::text);
            service.is_some_and(|name| name.trim() == *self.spec.service)
        };
        tree::parse(&mut Report::new(self.source.clone())).into_iter().find(is_it)
    }

    /// The SLOs with the bases and the environment merged in.
    fn merged_slos(&self) -> Option<Node> {
        let mut report = Report::new(self.source.clone());
        let composed = compose(&self.document()?, self.bases, &mut report)?;
        let merged = match &self.spec.environment {
            Some(name) => composed.in_environment(name, &mut report),
            None => composed.document,
        };
        merged.get("slos").cloned()
    }

    fn set(&mut self, path: &[Step<'_>], value: &str) -> Option<()> {
        let text = edit::set(&self.source.text, &self.document()?, path, value)?;
        self.source = Source::new(&self.source.name, text);
        Some(())
    }

    /// In an environment only that one changes, since the history of no other has been looked at.
    fn set_in(&mut self, slo: &Slo, path: &[Step<'_>], value: &str) -> Option<()> {
        let environment = self.spec.environment.as_deref();
        let outer = environment.into_iter().flat_map(|name| ["environments", name].map(Step::Key));
        let slo = [Step::Key("slos"), Step::Named(&slo.name)];
        self.set(&Vec::from_iter(outer.chain(slo).chain(path.iter().copied())), value)
    }

    pub fn set_version(&mut self, version: Version) -> Option<()> {
        self.set(&[Step::Key("version")], &version.to_string())
    }

    /// Other SLOs that take the value through an alias are given the one that they had.
    pub fn change(&mut self, slo: &Slo, setting: Setting) -> Option<()> {
        let before = self.merged_slos()?;
        let node = |slos: &Node, slo: &Slo| Some(Step::Named(&slo.name).find(slos)?.1.clone());
        for (path, value) in setting.writings(&node(&before, slo)?) {
            self.set_in(slo, &path, &value)?;
        }
        let mut others = Vec::from_iter(self.spec.slos.iter().filter(|it| it.name != slo.name));
        // An alias comes after its anchor, so mending one SLO may mend later ones.
        others.sort_by_key(|other| other.name.span);
        let mut after = self.merged_slos()?;
        for other in others {
            let (Some(kept), old) = (setting.in_slo(other), node(&before, other)?) else {
                continue;
            };
            for (path, value) in kept.writings(&old) {
                if edit::get(&node(&after, other)?, &path) != edit::get(&old, &path) {
                    self.set_in(other, &path, &value)?;
                    after = self.merged_slos()?;
                }
            }
        }
        Some(())
    }
}
