//! Makes up label values that meet some matchers and fail others.

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::model::Labels;
use crate::promql::{MatchOp, Matcher};

/// Tried after the values that the matchers themselves suggest. The empty one is no label.
const USUAL_VALUES: [&str; 6] = ["test", "200", "500", "0", "OTHER", ""];
const MOST_EXAMPLES: usize = 8;
/// The search may be exponential, and giving up only means testing from the base series.
const MOST_STEPS: usize = 200;

/// Labels that meet all of `met`, and fail at least one matcher of each of `failed`.
pub fn satisfying(met: &[Matcher], failed: &[&[Matcher]]) -> Option<Labels> {
    search(met, failed, &mut { MOST_STEPS })
}

fn search(met: &[Matcher], failed: &[&[Matcher]], steps: &mut usize) -> Option<Labels> {
    *steps = steps.checked_sub(1)?;
    let mut labels = Labels::new();
    for matcher in met {
        if !labels.contains_key(&matcher.label) {
            let own: Vec<&Matcher> =
                met.iter().filter(|other| other.label == matcher.label).collect();
            labels.insert(matcher.label.clone(), value_meeting(&own)?);
        }
    }
    let holds = |matcher: &Matcher| {
        let value = labels.get(&matcher.label).map_or("", String::as_str);
        matcher.value_test().is_none_or(|test| test.matches(value))
    };
    let Some(still_met) = failed.iter().find(|all| all.iter().all(holds)) else {
        return Some(labels);
    };
    still_met.iter().find_map(|one| search(&[met, &[one.negated()]].concat(), failed, steps))
}

fn value_meeting(matchers: &[&Matcher]) -> Option<String> {
    let tests = matchers.iter().map(|matcher| matcher.value_test()).collect::<Option<Vec<_>>>()?;
    let suggested = matchers.iter().flat_map(|matcher| match matcher.op {
        MatchOp::Equal => vec![matcher.value.clone()],
        MatchOp::Regex => {
            regex_syntax::parse(&matcher.value).map_or(Vec::new(), |hir| examples(&hir))
        }
        _ => Vec::new(),
    });
    let mut values =
        suggested.filter(|value| !value.is_empty()).chain(USUAL_VALUES.map(String::from));
    values.find(|value| tests.iter().all(|test| test.matches(value)))
}

/// A few texts that the pattern is likely to match.
fn examples(pattern: &Hir) -> Vec<String> {
    let mut found = match pattern.kind() {
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into_owned()],
        HirKind::Class(Class::Unicode(class)) => {
            let ranges = || class.ranges().iter().map(|range| range.start()..=range.end());
            let plain = "0aA1".chars().filter(|c| ranges().any(|range| range.contains(c)));
            plain.chain(ranges().map(|range| *range.start())).take(2).map(String::from).collect()
        }
        HirKind::Repetition(repeated) => {
            let counts = [repeated.min, repeated.min + 1].map(|count| count as usize);
            let once = examples(&repeated.sub);
            counts.iter().flat_map(|count| once.iter().map(|text| text.repeat(*count))).collect()
        }
        HirKind::Capture(group) => examples(&group.sub),
        HirKind::Alternation(choices) => choices.iter().flat_map(examples).collect(),
        HirKind::Concat(parts) => parts.iter().fold(vec![String::new()], |starts, part| {
            let ends = examples(part);
            let both =
                ends.iter().flat_map(|end| starts.iter().map(move |start| start.clone() + end));
            both.take(MOST_EXAMPLES).collect()
        }),
        _ => vec![String::new()],
    };
    found.dedup();
    found.truncate(MOST_EXAMPLES);
    found
}
