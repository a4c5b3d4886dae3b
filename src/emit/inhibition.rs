//! Writes the Alertmanager rules that hold back an SLO's ticket while its page is firing.

use std::collections::BTreeSet;

use serde::Serialize;

use super::header::Header;
use super::yaml::to_yaml;
use crate::model::{Severity, names};
use crate::rules::{ServiceRules, SloRules};
use crate::yaml::keyword::Keyword;

const GUIDE: &str = "# Add these to `inhibit_rules` in Alertmanager's configuration.";

#[derive(Serialize)]
struct InhibitionFile {
    inhibit_rules: Vec<InhibitRule>,
}

#[derive(Serialize)]
struct InhibitRule {
    source_matchers: Vec<String>,
    target_matchers: Vec<String>,
    equal: BTreeSet<String>,
}

pub fn render(rules: &ServiceRules<'_>, header: &Header) -> String {
    let file = InhibitionFile { inhibit_rules: rules.measured().filter_map(rule).collect() };
    format!("# {header}\n{GUIDE}\n{}", to_yaml(&file))
}

/// `None` unless the SLO has both alerts.
fn rule(rules: &SloRules<'_>) -> Option<InhibitRule> {
    let [page, ticket] = [Severity::Page, Severity::Ticket].map(|kind| rules.burn_alert(kind));
    let (page, ticket) = (page?, ticket?);
    let is_replaced = [&page, &ticket].map(|alert| alert.labels.contains_key(names::OWN_SEVERITY));
    // Every value here is a checked name, which needs no escaping.
    let matchers = |severity: Severity, is_replaced: bool, is_other_replaced: bool| {
        let label = if is_replaced { names::OWN_SEVERITY } else { names::SEVERITY };
        let mut pairs = vec![
            ("alertname", page.name.as_str()),
            (names::SERVICE, rules.service.spec.service.as_str()),
            (names::SLO, rules.slo.name.as_str()),
            (label, severity.word()),
        ];
        // The other alert may have been given this one's severity.
        pairs.extend((is_other_replaced && !is_replaced).then_some((names::OWN_SEVERITY, "")));
        pairs.into_iter().map(|(name, value)| format!("{name}=\"{value}\"")).collect()
    };
    let ruler = rules.service.ruler;
    let places = ruler.series_labels.keys().chain(&ruler.deployment.external_labels);
    let equal = [names::SERVICE, names::SLO].into_iter().chain(rules.by.iter().copied());
    Some(InhibitRule {
        source_matchers: matchers(Severity::Page, is_replaced[0], is_replaced[1]),
        target_matchers: matchers(Severity::Ticket, is_replaced[1], is_replaced[0]),
        equal: equal.chain(places.map(String::as_str)).map(str::to_owned).collect(),
    })
}
