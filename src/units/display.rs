//! Formats figures and users' text for people to read.

use std::collections::BTreeMap;

use super::Duration;

/// Stands for a figure that cannot be known.
pub const NO_FIGURE: &str = "-";

/// `{model="a"}`, or nothing.
pub fn label_set(labels: &BTreeMap<String, String>) -> String {
    let pairs: Vec<_> = labels.iter().map(|(name, value)| format!("{name}={value:?}")).collect();
    if pairs.is_empty() { String::new() } else { format!("{{{}}}", pairs.join(", ")) }
}

pub fn or_none(text: Option<String>) -> String {
    text.unwrap_or_else(|| NO_FIGURE.into())
}

/// `1,234,568`.
pub fn count(count: f64) -> String {
    let digits = format!("{:.0}", count.max(0.0));
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `0.256` as `25.6%`.
pub fn share(ratio: f64) -> String {
    format!("{:.1}%", ratio * 100.0)
}

/// So many significant digits, and all those before the point.
fn significant(number: f64, digits: f64) -> String {
    let decimals = (digits - 1.0 - number.abs().log10().floor()).clamp(0.0, 12.0) as usize;
    let text = format!("{number:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

/// For what was measured.
pub fn figure(number: f64) -> String {
    significant(number, 4.0)
}

/// For what is planned.
pub fn estimate(number: f64) -> String {
    significant(number, 3.0)
}

/// `250 ms` or `1.5 s`.
pub fn time(seconds: f64) -> String {
    match seconds.abs() < 1.0 {
        true => format!("{} ms", figure(seconds * 1000.0)),
        false => format!("{} s", figure(seconds)),
    }
}

/// The two largest units: `3d4h`, `1h5m`, `40s`.
pub fn roughly(duration: Duration) -> String {
    let unit = match duration.as_secs() {
        86_400.. => 3600,
        3600.. => 60,
        _ => 1,
    };
    Duration::seconds((duration.as_secs() + unit / 2) / unit * unit).to_string()
}

/// The first few items, and how many more there are.
pub fn some_of(items: Vec<String>, separator: &str) -> String {
    const SHOWN: usize = 6;
    let more = items.len().saturating_sub(SHOWN);
    let shown = single_line(&items[..items.len() - more].join(separator));
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}

/// One line that cannot move a terminal's cursor.
pub fn single_line(text: &str) -> String {
    text.trim_end().replace(char::is_control, " ")
}
