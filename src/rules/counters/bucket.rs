//! This module matches a histogram's bucket by its `le` label, however the client library spells
//! the boundary: `5` or `5.0`, `1000000` or `1e+06`.

use crate::promql::{MatchOp, Matcher};
use crate::units::{Decimal, to_f64};

pub fn bucket_matcher(boundary: Decimal) -> Matcher {
    let plain = boundary.normalize().to_string();
    let mut pattern = with_any_zeros(&plain);
    // Go changes to an exponent below 1e-4 and from 1e6, Java below 1e-3 and from 1e7.
    let value = to_f64(boundary);
    if let Some((digits, exponent)) =
        format!("{value:e}").split_once('e').filter(|_| !(1e-3..1e6).contains(&value))
    {
        let (sign, exponent) =
            exponent.strip_prefix('-').map_or(("[+]?", exponent), |exponent| ("-", exponent));
        pattern += &format!("|{}[eE]{sign}0?{exponent}", with_any_zeros(digits));
    }
    Matcher::new("le", MatchOp::Regex, pattern)
}

fn with_any_zeros(digits: &str) -> String {
    match digits.split_once('.') {
        Some((whole, fraction)) => format!("{whole}[.]{fraction}0*"),
        None => format!("{digits}([.]0+)?"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_every_spelling_and_no_other_bucket() {
        for (boundary, same, other) in [
            ("1", "1 1.0 1.000000", "10 100 1.5 0.1 110"),
            ("0.5", "0.5 0.50", "0.05 5 0.55 005"),
            ("1800000", "1800000 1800000.0 1.8e+06 1.8E6", "180000 1.8e-06 1.8e+07"),
            ("0.00001", "0.00001 1e-05 1.0E-5", "1e+05 0.0001"),
        ] {
            let pattern = bucket_matcher(boundary.parse().unwrap()).value;
            let regex = regex::Regex::new(&format!("^(?:{pattern})$")).unwrap();
            assert!(same.split(' ').all(|le| regex.is_match(le)), "{pattern}");
            assert!(!other.split(' ').any(|le| regex.is_match(le)), "{pattern}");
        }
    }
}
