//! Reads CSV, JSON Lines and benchmark results as people and programs really save them. Each
//! becomes a stream of rows of text, so that what a cell means is decided in one place.

pub mod bench;
mod columns;
mod csv;
mod dates;
mod jsonl;
mod numbers;
mod text;

pub use self::csv::Csv;
pub use columns::{Column, Columns, Unit, same_name};
pub use dates::DateOrder;
pub use jsonl::JsonLines;
pub use text::Text;

use ::csv::ByteRecord;

use crate::diagnostic::Problem;

/// A duration, or an instant since the epoch. Whole numbers keep `end - start` exact, so that a
/// request that takes just the threshold is in time.
pub type Nanos = i64;
pub const SECOND: Nanos = 1_000_000_000;

pub fn seconds(nanos: Nanos) -> f64 {
    nanos as f64 / SECOND as f64
}

pub struct Row<'a> {
    /// Where it starts in the file, from 1. In a benchmark result, the request's number.
    pub line: u64,
    record: &'a ByteRecord,
}

impl<'a> Row<'a> {
    /// Without the padding around it.
    #[inline]
    pub fn cell(&self, column: usize) -> &'a [u8] {
        text::trimmed(self.record.get(column).unwrap_or_default())
    }

    /// For prose. Bytes that are not UTF-8 are replaced.
    pub fn text(&self, column: usize) -> String {
        String::from_utf8_lossy(self.cell(column)).into_owned()
    }
}

/// Why a row could not be read.
#[derive(Debug)]
pub struct Fault {
    pub line: u64,
    pub problem: Problem,
    /// Nothing after it can be read.
    pub is_fatal: bool,
}

impl Fault {
    pub fn row(line: u64, problem: Problem) -> Self {
        Self { line, problem, is_fatal: false }
    }

    pub fn fatal(line: u64, problem: Problem) -> Self {
        Self { line, problem, is_fatal: true }
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        Self::new(format!("line {}: {}", fault.line, fault.problem.message), fault.problem.help)
    }
}

pub trait Rows {
    fn columns(&self) -> &Columns;

    /// The next row that is not blank.
    fn next_row(&mut self) -> Result<Option<Row<'_>>, Fault>;

    /// Promises that only `used` columns are read, and names those that were sought in vain.
    fn narrow(&mut self, _used: &[usize], _sought: &[String]) {}
}

/// A file of any of the three kinds, told apart by its content.
pub enum Input<'a> {
    Csv(Box<Csv<'a>>),
    JsonLines(Box<JsonLines<'a>>),
    Benchmarks(Vec<bench::Run>),
}

impl<'a> Input<'a> {
    /// `known` are names that a header is likely to hold. `declared` are keys that JSON Lines
    /// hold even if their first lines do not show them.
    pub fn open(
        reader: impl std::io::Read + 'a,
        known: &[&str],
        declared: &[&str],
    ) -> Result<Self, Problem> {
        let text = Text::open(reader)?;
        let start = text.head().trim_ascii_start();
        // A comment, a code fence or half a line may come before the first object.
        let mut offsets = start
            .split_inclusive(|byte| *byte == b'\n')
            .take(5)
            .scan(0, |offset, line| Some(std::mem::replace(offset, *offset + line.len())));
        let object = offsets.find(|offset| start[*offset..].starts_with(b"{"));
        let start = &start[object.filter(|_| !start.starts_with(b"[")).unwrap_or(0)..];
        let is_array = start
            .strip_prefix(b"[")
            .is_some_and(|rest| matches!(rest.trim_ascii_start().first(), Some(b'{' | b']')));
        match start.first() {
            _ if is_array => Err(Problem::new(
                "it is one JSON array, not JSON Lines",
                "put each object on its own line, for example with `jq -c '.[]'`",
            )),
            Some(b'{') if bench::is_result(start) => bench::parse(text).map(Self::Benchmarks),
            Some(b'{') => Ok(Self::JsonLines(Box::new(JsonLines::new(text, declared)?))),
            _ => Ok(Self::Csv(Box::new(Csv::new(text, known)?))),
        }
    }
}

/// Seconds since 1970, or a date and time, as typed on the command line.
pub fn instant(text: &str) -> Result<Nanos, Problem> {
    let exact = numbers::plain(text.as_bytes(), 9, b'.').or_else(|| dates::iso(text.as_bytes()));
    exact.map_or_else(|| dates::parse(text, None), Ok)
}
