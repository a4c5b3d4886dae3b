//! This module reasons about label matchers without any data: whether they contradict each other,
//! and whether some imply others. Each answer is `true` only when that is certain.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::{MatchOp, Matcher};

/// The most regexes on one label that are considered. Each is compiled and compared with every
/// other.
const MOST_REGEXES: usize = 8;

/// All the values that the matcher selects, if they can be listed.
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

/// Prefixes such that every match of `pattern` starts with one of them, if those can be found.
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

/// Whether no value can meet both matchers, judging by the text of their patterns.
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

/// Whether no series can meet all of `matchers`.
pub fn is_impossible(matchers: &[Matcher]) -> bool {
    let mut by_label: Vec<&Matcher> = matchers.iter().collect();
    by_label.sort_by_key(|matcher| &matcher.label);
    by_label.chunk_by(|a, b| a.label == b.label).any(has_no_value)
}

/// Whether no value meets all of `matchers`, which are on one label. Ignoring some regexes is safe,
/// because adding a matcher cannot remove a contradiction.
fn has_no_value(matchers: &[&Matcher]) -> bool {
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

/// Whether every series that meets `known` also meets all of `claim`.
pub fn implies(known: &[Matcher], claim: &[Matcher]) -> bool {
    claim.iter().all(|matcher| {
        let same_label = || known.iter().filter(|other| other.label == matcher.label);
        let regexes = same_label().filter(|other| other.op == MatchOp::Regex);
        is_impossible(&Vec::from_iter([matcher.negated()].into_iter().chain(same_label().cloned())))
            || regexes.take(MOST_REGEXES).any(|narrow| covers(matcher, narrow) == Some(true))
    })
}

/// Whether `wide` matches every value of the regex `narrow`, as `!~"4.."` does those of `=~"5.."`.
fn covers(wide: &Matcher, narrow: &Matcher) -> Option<bool> {
    let values = representative_values(&narrow.value, &wide.value)?;
    let test = wide.value_test()?;
    Some(values.iter().all(|value| test.matches(value)))
}

/// Lists enough of the values that `pattern` matches to test the pattern `judge` on all of them.
/// `judge` treats all characters that it does not name alike, so one stands for the rest. Returns
/// `None` unless both patterns are simple.
fn representative_values(pattern: &str, judge: &str) -> Option<Vec<String>> {
    const MAX_VALUES: usize = 1000;
    let is_plain = |text: &str, operators: &str| {
        text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || operators.contains(c))
    };
    let pattern = pattern.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(pattern);
    if !is_plain(pattern, ".|") || !is_plain(judge, ".|()*+") {
        return None;
    }
    let alphabet: BTreeSet<char> = judge.chars().chain(['#']).collect();
    let mut values = Vec::new();
    for branch in pattern.split('|') {
        let mut prefixes = vec![String::new()];
        for written in branch.chars() {
            let choices = if written == '.' { alphabet.clone() } else { [written].into() };
            if values.len() + prefixes.len() * choices.len() > MAX_VALUES {
                return None;
            }
            let longer = |prefix: String| choices.iter().map(move |next| format!("{prefix}{next}"));
            prefixes = prefixes.into_iter().flat_map(longer).collect();
        }
        values.extend(prefixes);
    }
    Some(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks each claim against a small set of values, none of which may be a counterexample.
    #[test]
    fn claims_only_what_is_certain() {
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
            let (known, claim) = matchers.split_at(2);
            if implies(known, claim) {
                let meets = |all: &[Matcher], value| {
                    all.iter().all(|matcher| matcher.value_test().unwrap().matches(value))
                };
                let witness = universe.iter().find(|it| meets(known, it) && !meets(claim, it));
                assert_eq!(witness, None, "{matchers:?}");
            }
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
