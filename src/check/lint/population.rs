//! What follows from an SLO's scope and exclusions.

use crate::model::Slo;
use crate::promql::Matcher;
use crate::promql::logic::{implies, is_impossible};

/// What is true of every event that the SLO counts: its scope, and the opposite of each exclusion
/// that depends on one matcher within that scope.
pub fn population(slo: &Slo) -> Vec<Matcher> {
    let mut known = slo.scope.matchers.clone();
    for excluded in slo.excluded_matchers() {
        let is_open =
            |matcher: &&Matcher| !implies(&slo.scope.matchers, std::slice::from_ref(matcher));
        if let [only] = excluded.iter().filter(is_open).collect::<Vec<_>>()[..] {
            known.push(only.negated());
        }
    }
    known
}

/// No event that the SLO counts meets `matchers`.
pub fn never_counted(slo: &Slo, matchers: &[Matcher]) -> bool {
    let known = [&population(slo), matchers].concat();
    is_impossible(&known) || slo.excluded_matchers().any(|excluded| implies(&known, excluded))
}
