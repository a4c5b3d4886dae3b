//! What follows from matchers alone. Each answer is `true` only when that is certain.

use std::cell::LazyCell;

use crate::common::promql::{MatchOp, Matcher};
use crate::spec::Slo;

/// The only values that the matcher selects, where it lists them.
fn choices(matcher: &Matcher) -> Option<Vec<&str>> {
    let is_plain = |c: char| c.is_alphanumeric() || "|_-/: ".contains(c);
    match matcher.op {
        MatchOp::Equal => Some(vec![&matcher.value]),
        MatchOp::Regex if matcher.value.chars().all(is_plain) => {
            Some(matcher.value.split('|').collect())
        }
        MatchOp::NotRegex if matcher.value == ".+" => Some(vec![""]),
        MatchOp::NotRegex if matcher.value == ".*" => Some(Vec::new()),
        _ => None,
    }
}

/// The text with which each match of a regex begins: one of these, where that can be told.
fn beginnings(pattern: &str) -> Option<Vec<&str>> {
    // A `|` inside a group or a class only adds beginnings that cannot occur, which is safe.
    let beginnings = pattern.split('|').map(|branch| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-/: ".contains(c);
        let end = branch.find(|c| !is_plain(c)).unwrap_or(branch.len());
        let last_is_optional = branch[end..].starts_with(['*', '?', '{']);
        &branch[..end.saturating_sub(usize::from(last_is_optional))]
    });
    (!pattern.contains("(?") && !pattern.contains("\\Q")).then(|| beginnings.collect())
}

/// No value meets both, where `regex` is a `=~` whose values cannot be listed.
fn regexes_conflict(regex: &Matcher, other: &Matcher) -> bool {
    if regex.op != MatchOp::Regex || regex.label != other.label {
        return false;
    }
    match other.op {
        MatchOp::Regex => {
            beginnings(&regex.value).zip(beginnings(&other.value)).is_some_and(|(ours, theirs)| {
                let differ = |a: &str, b: &str| !a.starts_with(b) && !b.starts_with(a);
                ours.iter().all(|a| theirs.iter().all(|b| differ(a, b)))
            })
        }
        MatchOp::NotRegex => {
            let is_flat = |pattern: &str| !pattern.contains(['(', '[', '\\']);
            let is_refused = |branch| other.value.split('|').any(|refused| refused == branch);
            is_flat(&regex.value) && is_flat(&other.value) && regex.value.split('|').all(is_refused)
        }
        _ => false,
    }
}

/// No series meets all of `matchers`.
pub fn is_impossible(matchers: &[Matcher]) -> bool {
    let mut by_label: Vec<&Matcher> = matchers.iter().collect();
    by_label.sort_by_key(|matcher| &matcher.label);
    by_label.chunk_by(|a, b| a.label == b.label).any(has_no_value)
}

/// `matchers` are on one label. What is impossible without some of them is impossible with them.
fn has_no_value(matchers: &[&Matcher]) -> bool {
    /// Each is compiled, and compared with every other.
    const MOST_REGEXES: usize = 8;
    let (regexes, plain): (Vec<&Matcher>, Vec<&Matcher>) = matchers
        .iter()
        .partition(|matcher| matches!(matcher.op, MatchOp::Regex | MatchOp::NotRegex));
    let regexes = &regexes[..regexes.len().min(MOST_REGEXES)];
    let conflicts = |regex: &&Matcher| {
        regexes.contains(&&regex.negated())
            || regexes.iter().any(|other| regexes_conflict(regex, other))
    };
    let matchers = [&plain[..], regexes].concat();
    let tests: Vec<_> = matchers.iter().map(|one| LazyCell::new(|| one.value_test())).collect();
    regexes.iter().any(conflicts)
        || matchers.iter().enumerate().any(|(index, matcher)| {
            let Some(mut values) = choices(matcher) else { return false };
            let others = tests.iter().enumerate().filter(|(at, _)| *at != index);
            for test in others.filter_map(|(_, test)| test.as_ref()) {
                values.retain(|value| test.matches(value));
            }
            values.is_empty()
        })
}

/// Every series that meets `known` meets all of `claim`.
pub fn implies(known: &[Matcher], claim: &[Matcher]) -> bool {
    claim.iter().all(|matcher| {
        let same_label = known.iter().filter(|other| other.label == matcher.label).cloned();
        is_impossible(&[matcher.negated()].into_iter().chain(same_label).collect::<Vec<_>>())
    })
}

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

#[cfg(test)]
mod tests {
    use super::*;

    /// Checked against every value of a small universe: a claim of impossibility has no witness.
    #[test]
    fn never_calls_possible_matchers_impossible() {
        let mut random = fastrand::Rng::with_seed(4);
        let ops = [MatchOp::Equal, MatchOp::NotEqual, MatchOp::Regex, MatchOp::NotRegex];
        let texts = [
            "",
            "a",
            "b",
            "a|b",
            "|a",
            ".*",
            ".+",
            "a.*",
            "5..",
            "500",
            "2..",
            "2..|5..",
            "a?b.*",
            "(?i)B|A.*",
            "a(c|b)",
            "2{0}5..",
        ];
        let universe = [&texts[..], &["ab", "c", "503", "200", "A"]].concat();
        let mut impossible = 0;
        for _ in 0..1000 {
            let mut pick =
                |_| Matcher::new("x", ops[random.usize(..4)], texts[random.usize(..texts.len())]);
            let matchers: Vec<Matcher> = (0..3).map(&mut pick).collect();
            if is_impossible(&matchers) {
                impossible += 1;
                let tests: Vec<_> = matchers.iter().filter_map(Matcher::value_test).collect();
                let witness =
                    universe.iter().find(|value| tests.iter().all(|test| test.matches(value)));
                assert_eq!(witness, None, "{matchers:?}");
            }
        }
        assert!(impossible > 100, "{impossible}");
    }
}
