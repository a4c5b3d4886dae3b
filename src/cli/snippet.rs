//! Draws a diagnostic with miette. It gets one cropped line per place, because it is slow on large
//! sources, fails on long lines and counts columns in bytes.

use std::fmt;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};

use crate::diagnostic::{Diagnostic, Place};

const BEFORE: usize = 60;
const LONGEST: usize = 120;

pub fn one_line(diagnostic: &Diagnostic) -> String {
    let place = diagnostic.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
    printable(&format!(
        "{place}{}: {} ({})",
        heading(diagnostic),
        diagnostic.message,
        diagnostic.help
    ))
}

/// In colour; the stream strips that where it is not wanted.
pub fn draw(diagnostic: &Diagnostic) -> String {
    let color = if diagnostic.is_error() { "1;31" } else { "1;33" };
    let mut out = format!(
        "\x1b[{color}m{}\x1b[0m\x1b[1m: {}\x1b[0m\n",
        heading(diagnostic),
        printable(&diagnostic.message)
    );
    let related = diagnostic.related.iter().map(|(place, note)| (place, Some(note.as_str())));
    for (place, note) in diagnostic.place.iter().map(|place| (place, None)).chain(related) {
        out += &Snippet::new(place, note).draw();
    }
    out + &format!(
        "  \x1b[1mhelp\x1b[0m: {}\n  \x1b[1mwhy\x1b[0m: {}\n",
        printable(&diagnostic.help),
        diagnostic.code.harm
    )
}

fn heading(diagnostic: &Diagnostic) -> String {
    format!("{}[{}]", diagnostic.level.word(), diagnostic.code.name)
}

/// A file's control characters must not drive the terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(
            |c| if c.is_control() && !"\t\n".contains(c) { char::REPLACEMENT_CHARACTER } else { c },
        )
        .collect()
}

#[derive(Debug)]
struct Snippet {
    file: String,
    line: usize,
    column: usize,
    text: String,
    label: LabeledSpan,
}

impl Snippet {
    fn new(place: &Place, note: Option<&str>) -> Self {
        let source = &place.source;
        let (line, bounds) = source.line_at(place.span.start);
        let start = source.text.floor_char_boundary(place.span.start.min(bounds.end));
        let end = source
            .text
            .floor_char_boundary(place.span.end.clamp(start, bounds.end).min(start + LONGEST));
        let from = source.text.floor_char_boundary(start.saturating_sub(BEFORE).max(bounds.start));
        let to = source.text.floor_char_boundary((end + BEFORE).min(bounds.end));
        let ellipsis = |is_cut| if is_cut { "…" } else { "" };
        let before =
            format!("{}{}", ellipsis(from > bounds.start), printable(&source.text[from..start]));
        let marked = printable(&source.text[start..end]);
        let text = format!(
            "{before}{marked}{}{} ",
            printable(&source.text[end..to]),
            ellipsis(to < bounds.end)
        );
        let label = LabeledSpan::new_primary_with_span(
            note.map(str::to_owned),
            (before.len(), marked.len()),
        );
        Self {
            file: printable(&source.name),
            line,
            column: source.position(place.span.start).1,
            text,
            label,
        }
    }

    fn draw(&self) -> String {
        let mut drawn = String::new();
        let handler =
            GraphicalReportHandler::new_themed(GraphicalTheme::unicode()).with_context_lines(1);
        if handler.render_report(&mut drawn, self).is_err() {
            return format!("  at {}:{}:{}\n", self.file, self.line, self.column);
        }
        // The heading is ours, so miette's own, which is empty, goes.
        drawn
            .lines()
            .skip_while(|line| !line.contains('╭'))
            .map(|line| format!("{}\n", line.trim_end()))
            .collect()
    }
}

impl fmt::Display for Snippet {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

impl std::error::Error for Snippet {}

impl miette::Diagnostic for Snippet {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(self.label.clone())))
    }
}

impl SourceCode for Snippet {
    /// miette asks without context lines for the position that it prints, and with them for the text.
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        lines_before: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let column = if lines_before == 0 { self.column - 1 } else { 0 };
        Ok(Box::new(MietteSpanContents::new_named(
            self.file.clone(),
            self.text.as_bytes(),
            (0, self.text.len()).into(),
            self.line - 1,
            column,
            1,
        )))
    }
}
