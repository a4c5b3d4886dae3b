//! Parses the values of flags. Each value name in `--help` has one syntax, whatever the command.

use crate::diagnostic::Problem;
use crate::units::{Decimal, Duration, parse_decimal, parse_percent, to_f64};

/// `DURATION`.
pub fn duration(text: &str) -> Result<Duration, Problem> {
    Some(Duration::parse(text)?)
        .filter(|length| *length > Duration::ZERO)
        .ok_or_else(|| Problem::new("it must be longer than 0", "write a length such as `90s`"))
}

/// `SHARE`: `20%` or `0.2`. A bare number over 1 could be either, so it is refused.
pub fn share(text: &str) -> Result<Decimal, Problem> {
    let percent = parse_percent(text).transpose()?;
    match percent.map_or_else(|| parse_decimal(text), Ok)? {
        share if share < Decimal::ZERO => Err(negative()),
        share if share > Decimal::ONE && percent.is_none() => Err(Problem::new(
            "this could be a percentage or a multiple",
            "end it with `%`, or write a fraction from 0 to 1",
        )),
        share => Ok(share),
    }
}

/// `RATE`: a number a second, or with a unit, as in `30/m`.
pub fn rate(text: &str) -> Result<f64, Problem> {
    let (count, unit) = text.split_once('/').unwrap_or((text, "s"));
    let count = positive(count)?;
    let per = Duration::parse(&format!("1{}", unit.trim())).ok();
    let per = per.filter(|_| unit.trim().starts_with(char::is_alphabetic)).ok_or_else(|| {
        Problem::new("this is not a rate", "write a number, or one with `/s`, `/m`, `/h` or `/d`")
    })?;
    Ok(count / per.as_secs_f64())
}

pub fn positive(text: &str) -> Result<f64, Problem> {
    let number = to_f64(parse_decimal(text.trim())?);
    let problem =
        || Problem::new("it is out of range", "write a number above 0, from 0.000001 to 1e9");
    Some(number).filter(|number| (1e-6..=1e9).contains(number)).ok_or_else(problem)
}

pub fn not_negative(text: &str) -> Result<f64, Problem> {
    Some(to_f64(parse_decimal(text)?)).filter(|number| *number >= 0.0).ok_or_else(negative)
}

fn negative() -> Problem {
    Problem::new("this is negative", "write 0 or more")
}
