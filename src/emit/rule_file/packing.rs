//! Fits a service's rules into few groups of a limited size, as Mimir needs.

use std::collections::BTreeMap;

use crate::rules::{Group, Rule, Service};
use crate::units::Duration;

/// The groups as the target gets them.
pub fn groups(service: Service<'_>) -> Vec<Group> {
    let deployment = &service.ruler.deployment;
    if !deployment.capabilities().limits_groups {
        return service.groups().collect();
    }
    let limit = deployment.rules_per_group.unwrap_or(usize::MAX);
    let mut bins: BTreeMap<Duration, Vec<Vec<Rule>>> = BTreeMap::new();
    for group in service.groups() {
        let bins = bins.entry(group.interval).or_default();
        // First fit, in order: a later SLO never moves an earlier one's alerts to another group.
        for mut chain in chains(group.rules) {
            while !chain.is_empty() {
                let rest = chain.split_off(chain.len().min(limit));
                match bins.iter_mut().find(|bin| bin.len() + chain.len() <= limit) {
                    Some(bin) => bin.append(&mut chain),
                    None => bins.push(chain),
                }
                chain = rest;
            }
        }
    }
    let name = &*service.spec.service;
    let numbered = |(interval, bins): (Duration, Vec<Vec<Rule>>)| {
        bins.into_iter().zip(1..).map(move |(rules, number)| Group {
            name: format!("slo:{name}:{interval}:{number}"),
            interval,
            rules,
        })
    };
    bins.into_iter().flat_map(numbered).collect()
}

/// The sets of rules that read one another, each in its order. Only within a group does a rule see
/// what another recorded in the same evaluation.
fn chains(rules: Vec<Rule>) -> Vec<Vec<Rule>> {
    let mut chains: Vec<Vec<Rule>> = Vec::new();
    for rule in rules {
        let is_read = |earlier: &Rule| {
            let name = Some(&earlier.name);
            rule.expr.any(&|expr| expr.selector().is_some_and(|read| read.metric.as_ref() == name))
        };
        let feeds = |chain: &Vec<Rule>| chain.iter().any(is_read);
        let at = chains.iter().position(feeds).unwrap_or(chains.len());
        let mut joined: Vec<Rule> = chains.extract_if(.., |chain| feeds(chain)).flatten().collect();
        joined.push(rule);
        chains.insert(at, joined);
    }
    chains
}
