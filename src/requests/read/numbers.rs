//! Reads numbers with either decimal mark, and with or without separators between thousands.

use super::Nanos;
use crate::diagnostic::{Problem, quoted};

/// Which decimal marks some cells prove to be in use.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Marks {
    pub point: bool,
    pub comma: bool,
}

impl Marks {
    pub const POINT: Self = Self { point: true, comma: false };

    pub fn of<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut marks = Self::default();
        for cell in cells.into_iter().filter(|cell| cell.len() < 40 && cell.contains(['.', ','])) {
            let digits = unspaced(cell);
            let [point, comma] = ['.', ','].map(|mark| with_mark(&digits, mark).is_some());
            // With a mark twice over it may be an address or a version, which proves nothing.
            marks.point |= point && !comma && cell.contains('.');
            marks.comma |= comma && !point && cell.contains(',');
        }
        marks
    }

    pub fn is_clear(self) -> bool {
        self.point != self.comma
    }
}

/// Reads `123.456` as a count of `10^-scale`, rounded. Anything else is left to [`standard`].
#[inline]
pub fn plain(cell: &[u8], scale: usize, mark: u8) -> Option<Nanos> {
    let digit = |byte: &u8| Some(i64::from(byte.wrapping_sub(b'0'))).filter(|digit| *digit < 10);
    let (mut value, mut bytes) = (digit(cell.first()?)?, cell[1..].iter());
    for byte in bytes.by_ref().take_while(|byte| **byte != mark) {
        value = value.checked_mul(10)?.checked_add(digit(byte)?)?;
    }
    let (kept, dropped) = bytes.as_slice().split_at(scale.min(bytes.len()));
    for byte in kept {
        value = value.checked_mul(10)?.checked_add(digit(byte)?)?;
    }
    let rounds_up = dropped.first().is_some_and(|byte| *byte >= b'5');
    dropped.iter().all(u8::is_ascii_digit).then_some(())?;
    value.checked_mul(10_i64.pow((scale - kept.len()) as u32))?.checked_add(i64::from(rounds_up))
}

/// The number with a decimal point and nothing between its digits. `marks` decides `1,234`.
pub fn standard(cell: &str, marks: Marks) -> Result<String, Problem> {
    let digits = unspaced(cell);
    match (with_mark(&digits, '.'), with_mark(&digits, ',')) {
        (Some(only), None) | (None, Some(only)) => Ok(only),
        (Some(point), Some(comma)) if point == comma => Ok(point),
        (Some(_), Some(comma)) if marks.comma && !marks.point => Ok(comma),
        (Some(point), Some(_)) if !marks.comma && (marks.point || cell.contains('.')) => Ok(point),
        (Some(point), Some(comma)) => Err(Problem::new(
            format!("{} could be {point} or {comma}", quoted(cell)),
            "save numbers with a decimal point and without separators between thousands",
        )),
        (None, None) => Err(Problem::new(
            format!("{} is not a number", quoted(cell)),
            match cell {
                _ if cell.starts_with('#') => "the spreadsheet's formula failed; repair it",
                _ => "write a number, or leave the cell empty if there is no value",
            },
        )),
    }
}

fn unspaced(cell: &str) -> String {
    let ascii = |c: char| match c {
        '０'..='９' | '．' | '，' => char::from((c as u32 - 0xfee0) as u8),
        '−' => '-',
        ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’' => '_',
        _ => c,
    };
    cell.chars().map(ascii).collect()
}

/// The standard spelling, if `text` is a number when `mark` is the decimal mark.
fn with_mark(text: &str, mark: char) -> Option<String> {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (number, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    let sign = if number.starts_with('-') { "-" } else { "" };
    let number = number.strip_prefix(['-', '+']).unwrap_or(number);
    let (whole, fraction) = number.split_once(mark).unwrap_or((number, ""));
    let groups: Vec<&str> = whole.split(['.', ',', '_']).collect();
    let is_grouped_well = groups.len() == 1
        || (exponent.is_empty()
            && (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3));
    let whole = groups.concat();
    let point = if fraction.is_empty() { "" } else { "." };
    let spelled = format!("{sign}{whole}{point}{fraction}{exponent}");
    let is_number = is_digits(&whole) && is_digits(fraction) && is_grouped_well;
    (is_number && spelled.parse::<f64>().is_ok_and(f64::is_finite)).then_some(spelled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_numbers_are_exact() {
        assert_eq!(plain(b"1700000000.3", 9, b'.'), Some(1_700_000_000_300_000_000));
        assert_eq!(plain(b"0.29999999999999993", 9, b'.'), Some(300_000_000));
        assert_eq!(plain(b"12,5", 6, b','), Some(12_500_000));
        for other in ["", "-1", "1e3", "1.2.3", "1,5", "99999999999", "1.0000000001x"] {
            assert_eq!(plain(other.as_bytes(), 9, b'.'), None, "{other}");
        }
    }

    #[test]
    fn other_cells_decide_an_ambiguous_number() {
        let read = |cell, others: &[&str]| standard(cell, Marks::of(others.iter().copied())).ok();
        assert_eq!(read("1,234", &["0,5"]).unwrap(), "1.234");
        assert_eq!(read("1,234", &["0.5"]).unwrap(), "1234");
        assert_eq!(read("1.234", &["0,5"]).unwrap(), "1234");
        assert_eq!(read("1.234", &["10.100.200.100"]).unwrap(), "1.234");
        assert_eq!(read("1\u{a0}234,5", &[]).unwrap(), "1234.5");
        assert_eq!(read("2,5E-01", &[]).unwrap(), "2.5E-01");
        for unclear in ["1,234", "1,2,3", "inf", "e5", "1 2", "."] {
            assert_eq!(read(unclear, &[]), None, "{unclear}");
        }
    }
}
