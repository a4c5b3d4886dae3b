//! Two settings change what a spec's rules count or promise, although no fingerprint covers them.
//! Several settings files may share one lock, so they are compared with the baseline commit's.

use serde_json::Value;

use super::Bump;
use super::changes::Change;
use crate::model::Spec;
use crate::promql::{Matcher, join_matchers};

#[derive(Default)]
pub struct VersionedSettings {
    pub selector: Vec<Matcher>,
    /// `env` as the file has it.
    pub environment: Option<String>,
}

/// How the step from `old` to `new` changes the meaning of `spec`.
pub fn changes(old: &VersionedSettings, new: &VersionedSettings, spec: &Spec) -> Vec<Change> {
    let selectors = [old, new].map(|settings| {
        let mut matchers = settings.selector.clone();
        matchers.sort();
        matchers.dedup();
        (!matchers.is_empty()).then(|| join_matchers(&matchers))
    });
    let environments = [old, new]
        .map(|settings| settings.environment.clone().filter(|it| spec.has_environment(it)));
    let change = |(key, [before, after]): (&str, [Option<String>; 2])| {
        let summary = match (&before, &after) {
            _ if before == after => return None,
            (Some(before), Some(after)) => format!("{before} -> {after}"),
            (None, after) => format!("set to {}", after.as_ref()?),
            (Some(before), None) => format!("removed: it was {before}"),
        };
        Some(Change {
            slo: None,
            environment: None,
            field: key.into(),
            before: Value::from(before),
            after: Value::from(after),
            bump: Bump::Minor,
            summary: format!("{key} in the settings {summary}"),
            mixes_history: key == "selector",
        })
    };
    [("selector", selectors), ("env", environments)].into_iter().filter_map(change).collect()
}
