//! Prints results on stdout, and findings and notes on stderr.

use std::io::{ErrorKind, Write};
use std::path::Path;

use super::schema::JsonResult;
use super::snippet;
use crate::diagnostic::Diagnostic;
pub use crate::diagnostic::counted;
use crate::host::{Failure, unwritable};

/// Later findings get one line each, since drawing thousands helps nobody.
const MOST_DRAWN: usize = 50;

/// Prints `text` as it is. A reader that has gone away is not a failure.
pub fn print(text: &str) -> Result<(), Failure> {
    print_to(std::io::stdout().lock(), text)
}

/// Prints `text` with its colours on a terminal, and without them elsewhere.
pub fn print_styled(text: &str) -> Result<(), Failure> {
    print_to(anstream::stdout().lock(), text)
}

fn print_to(mut out: impl Write, text: &str) -> Result<(), Failure> {
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(unwritable(Path::new("standard output"), error))
        }
        _ => Ok(()),
    }
}

pub fn print_json(result: &impl JsonResult) -> Result<(), Failure> {
    print(&(serde_json::to_string_pretty(result).expect("a result's keys are all text") + "\n"))
}

/// One line on stderr. There is nowhere to report that this failed.
pub fn note(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn show(diagnostics: &[Diagnostic]) {
    let (drawn, listed) = diagnostics.split_at(diagnostics.len().min(MOST_DRAWN));
    let lines: Vec<String> =
        drawn.iter().map(snippet::draw).chain(listed.iter().map(snippet::one_line)).collect();
    if !lines.is_empty() {
        note(&lines.join("\n"));
    }
    if diagnostics.len() > 1 {
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        note(&format!(
            "{} and {}",
            counted(errors, "error"),
            counted(diagnostics.len() - errors, "warning")
        ));
    }
}
