//! A service's rules, built once and shared by all of its outputs.

use std::ops::Deref;
use std::sync::OnceLock;

use super::{Group, Rule, Service, SloContext};
use crate::model::{Severity, Slo};
use crate::promql::Selector;

pub struct ServiceRules<'a> {
    pub service: Service<'a>,
    /// One for each SLO of the spec, in its order. An SLO that is not measured has no rules.
    slos: Vec<Option<SloRules<'a>>>,
}

impl<'a> ServiceRules<'a> {
    pub fn new(service: Service<'a>) -> Self {
        let slos = service.spec.slos.iter().map(|slo| service.context(slo).map(SloRules::new));
        Self { service, slos: slos.collect() }
    }

    pub fn by_slo(&self) -> impl Iterator<Item = (&'a Slo, Option<&SloRules<'a>>)> {
        self.service.spec.slos.iter().zip(self.slos.iter().map(Option::as_ref))
    }

    pub fn measured(&self) -> impl Iterator<Item = &SloRules<'a>> {
        self.slos.iter().flatten()
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.measured().flat_map(SloRules::groups)
    }

    pub fn into_measured(self) -> Vec<SloRules<'a>> {
        self.slos.into_iter().flatten().collect()
    }
}

/// One SLO's rules. They are built when an output first asks for them.
pub struct SloRules<'a> {
    context: SloContext<'a>,
    groups: OnceLock<Vec<Group>>,
}

impl<'a> Deref for SloRules<'a> {
    type Target = SloContext<'a>;

    fn deref(&self) -> &SloContext<'a> {
        &self.context
    }
}

impl<'a> SloRules<'a> {
    fn new(context: SloContext<'a>) -> Self {
        Self { context, groups: OnceLock::new() }
    }

    pub fn groups(&self) -> &[Group] {
        self.groups.get_or_init(|| self.context.build_groups())
    }

    /// For the last reader, so that a huge service's rules need not all be in memory at once.
    pub fn into_groups(self) -> Vec<Group> {
        self.groups.into_inner().unwrap_or_else(|| self.context.build_groups())
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.groups().iter().flat_map(|group| &group.rules)
    }

    pub fn burn_alert(&self, severity: Severity) -> Option<&Rule> {
        self.rules()
            .find(|rule| rule.alert.as_ref().is_some_and(|alert| alert.burn == Some(severity)))
    }

    /// A series that one of these rules records, or recorded under an earlier name.
    pub fn series(&self, name: &str) -> Selector {
        debug_assert!(self.rules().any(|rule| rule.name == name), "no rule records {name}");
        self.ever_recorded(name)
    }
}
