//! Writes the Alertmanager rules that hold back an SLO's ticket while its page is firing. With
//! `shared_inhibition`, the rule for the default alerts serves all SLOs that are grouped alike.

use std::collections::BTreeSet;

use serde::Serialize;

use super::header::Header;
use super::yaml::to_yaml;
use crate::model::{Severity, names};
use crate::promql::Matcher;
use crate::rules::{Rule, ServiceRules, SloRules};
use crate::yaml::keyword::Keyword;

const GUIDE: &str = "# Add these to `inhibit_rules` in Alertmanager's configuration. Leave out any that\n# are there already.";

#[derive(Serialize)]
struct InhibitionFile {
    inhibit_rules: BTreeSet<InhibitRule>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
    let grouping = rules.grouping().join(",");
    let matchers = |severity: Severity, alert: &Rule| {
        let mut matchers = vec![Matcher::equal("alertname", &alert.name)];
        // An alert whose `severity` was replaced may have been given that of the other.
        match alert.labels.contains_key(names::OWN_SEVERITY) {
            true => matchers.push(Matcher::equal(names::OWN_SEVERITY, severity.word())),
            false => matchers.extend([
                Matcher::equal(names::SEVERITY, severity.word()),
                Matcher::equal(names::OWN_SEVERITY, ""),
            ]),
        }
        match rules.shares_inhibition() {
            true => matchers.push(Matcher::equal(names::GROUPING, &grouping)),
            false => matchers.extend([
                Matcher::equal(names::SERVICE, rules.service.spec.service.as_str()),
                Matcher::equal(names::SLO, rules.slo.name.as_str()),
            ]),
        }
        matchers.iter().map(Matcher::to_string).collect()
    };
    let ruler = rules.service.ruler;
    let places = ruler.series_labels.keys().chain(&ruler.deployment.external_labels);
    let equal = [names::SERVICE, names::SLO].into_iter().chain(rules.grouping());
    Some(InhibitRule {
        source_matchers: matchers(Severity::Page, page),
        target_matchers: matchers(Severity::Ticket, ticket),
        equal: equal.chain(places.map(String::as_str)).map(str::to_owned).collect(),
    })
}
