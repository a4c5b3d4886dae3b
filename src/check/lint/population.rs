//! These functions work out which events an SLO can count, from its scope and exclusions. Several
//! lints use them.

use crate::model::Slo;
use crate::promql::Matcher;
use crate::promql::logic::{implies, is_impossible};

/// Matchers that every counted event meets. They are the scope, and the opposite of each exclusion
/// that has only one matcher that the scope does not already imply.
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

/// Whether no event that the SLO counts can meet `matchers`.
pub fn never_counted(slo: &Slo, matchers: &[Matcher]) -> bool {
    let known = [&population(slo), matchers].concat();
    is_impossible(&known) || slo.excluded_matchers().any(|excluded| implies(&known, excluded))
}
