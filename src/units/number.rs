//! Reads and writes decimals and percentages as people spell them.

use rust_decimal::Decimal;

use crate::diagnostic::{Problem, quoted};

/// Leaves room to multiply any two accepted numbers without overflow.
const LARGEST: i64 = 1_000_000_000_000;

pub fn parse_decimal(text: &str) -> Result<Decimal, Problem> {
    let is_numeric = text.len() <= 40
        && text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    let number = match text.contains(['e', 'E']) {
        _ if !is_numeric => None,
        true => Decimal::from_scientific(text).ok(),
        false => Decimal::from_str_exact(text).ok(),
    };
    match number {
        Some(number) if number.abs() <= Decimal::from(LARGEST) => Ok(number.normalize()),
        Some(_) => Err(Problem::new(format!("{} is too large", quoted(text)), "the limit is 1e12")),
        None => {
            let help = if text.contains(',') {
                "use a decimal point, and no commas"
            } else {
                "write digits with a decimal point, such as `99.5`"
            };
            Err(Problem::new(format!("{} is not a number", quoted(text)), help))
        }
    }
}

/// The fraction that `text` stands for, if it ends in a percent sign.
pub fn parse_percent(text: &str) -> Option<Result<Decimal, Problem>> {
    let digits = text.strip_suffix('%')?.trim_end();
    Some(parse_decimal(digits).map(|number| (number / Decimal::ONE_HUNDRED).normalize()))
}

/// `0.995` as `99.5%`.
pub fn percent(fraction: Decimal) -> String {
    format!("{}%", (fraction * Decimal::ONE_HUNDRED).normalize())
}

/// At most `digits` significant digits, for quotients that do not end.
pub fn rounded(number: Decimal, digits: u32) -> Decimal {
    number.round_sf(digits).unwrap_or(number).normalize()
}

/// The float that Prometheus gets when it reads the same digits.
pub fn to_f64(number: Decimal) -> f64 {
    // One division of two exact floats is rounded as reading the digits is.
    match (i32::try_from(number.mantissa()), 10_u32.checked_pow(number.scale())) {
        (Ok(digits), Some(power)) => f64::from(digits) / f64::from(power),
        _ => number.to_string().parse().unwrap_or(f64::NAN),
    }
}

/// Twelve significant digits, so that `19.2 / 6.4` is 3 and not a hair beside it.
pub fn tidy(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}
