//! A finding is an error or a warning with a code, a place and a fix. Every output format is a view
//! of the one type, [`Diagnostic`].

pub mod codes;
pub mod formats;
mod source;

use std::collections::HashSet;
use std::sync::Arc;

pub use codes::Code;
pub use source::{At, Place, Source, Span, Texts};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Warning,
    Error,
}

impl Level {
    pub fn word(self) -> &'static str {
        ["warning", "error"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: &'static Code,
    pub level: Level,
    pub message: String,
    /// The fix.
    pub help: String,
    pub place: Option<Place>,
    pub related: Vec<(Place, String)>,
}

/// Why a command could not do its work at all.
pub type Failure = Box<Diagnostic>;

impl Diagnostic {
    pub fn error(code: &'static Code, message: impl Into<String>, help: impl Into<String>) -> Self {
        let (message, help) = (message.into(), help.into());
        Self { code, level: Level::Error, message, help, place: None, related: Vec::new() }
    }

    pub fn warning(
        code: &'static Code,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self::error(code, message, help).into_warning()
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    pub fn with_related(mut self, place: Place, note: impl Into<String>) -> Self {
        self.related.push((place, note.into()));
        self
    }

    pub fn into_warning(self) -> Self {
        Self { level: Level::Warning, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}

/// What is wrong with a value and how to fix it, from code that does not know where the value is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    pub help: String,
}

impl Problem {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}; {}", self.message, self.help)
    }
}

impl std::error::Error for Problem {}

/// Listing more would take long and help nobody.
const MAX_ERRORS: usize = 1000;
/// With each use of a mistake in an anchor or an inherited key.
const MAX_REPEATED_ERRORS: usize = 20 * MAX_ERRORS;

/// The note on a spec that inherits the line which a finding is about.
pub const EXTENDED_HERE: &str = "extended by this spec";

/// Collects the findings about one file and the files that it extends.
pub struct Report {
    texts: Texts,
    /// A second place for each new finding, such as the environment that is being checked.
    context: Option<(Span, String)>,
    found: Vec<Diagnostic>,
    /// The file and offset of each finding, and its message. A mistake that is met again is told once.
    told: HashSet<(Option<(String, usize)>, String)>,
    is_latest_kept: bool,
    errors: usize,
    kept_errors: usize,
}

impl Report {
    pub fn new(source: Arc<Source>) -> Self {
        Self::across(Texts::of(source))
    }

    pub fn across(texts: Texts) -> Self {
        Self {
            texts,
            context: None,
            found: Vec::new(),
            told: HashSet::new(),
            is_latest_kept: false,
            errors: 0,
            kept_errors: 0,
        }
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.texts.main
    }

    pub fn texts(&self) -> &Texts {
        &self.texts
    }

    /// Each document of a file may extend other files.
    pub fn set_texts(&mut self, texts: Texts) {
        self.texts = texts;
    }

    pub fn set_context(&mut self, context: Option<(Span, String)>) {
        self.context = context;
    }

    pub fn place(&self, span: Span) -> Place {
        self.texts.place(span)
    }

    pub fn push(&mut self, mut diagnostic: Diagnostic) {
        let is_error = usize::from(diagnostic.is_error());
        let start = diagnostic.place.as_ref().map(|at| (at.source.name.clone(), at.span.start));
        self.is_latest_kept =
            !self.is_full() && self.told.insert((start, diagnostic.message.clone()));
        self.errors += is_error;
        if self.is_latest_kept {
            self.kept_errors += is_error;
            let place = diagnostic.place.as_ref();
            let is_in_base = place.is_some_and(|at| !Arc::ptr_eq(&at.source, self.source()));
            let extends = self.texts.extends.filter(|_| is_in_base);
            let notes = extends.map(|span| (span, EXTENDED_HERE.into())).into_iter();
            let notes = notes.chain(self.context.clone());
            diagnostic.related.extend(notes.map(|(span, note)| (self.place(span), note)));
            self.found.push(diagnostic);
        }
    }

    /// Whether further findings are dropped, so that reading may as well stop.
    pub fn is_full(&self) -> bool {
        self.kept_errors >= MAX_ERRORS || self.errors >= MAX_REPEATED_ERRORS
    }

    pub fn error(
        &mut self,
        code: &'static Code,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.push(Diagnostic::error(code, message, help).at(self.place(span)));
    }

    pub fn warning(
        &mut self,
        code: &'static Code,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.push(Diagnostic::warning(code, message, help).at(self.place(span)));
    }

    /// Points the latest finding at a second place.
    pub fn related(&mut self, span: Span, note: impl Into<String>) {
        let place = self.place(span);
        if let Some(last) = self.found.last_mut().filter(|_| self.is_latest_kept) {
            last.related.push((place, note.into()));
        }
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// The findings in source order.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        let main = &self.texts.main;
        self.found.sort_by_cached_key(|found| {
            let start = |at: &Place| {
                let base = (!Arc::ptr_eq(&at.source, main)).then(|| at.source.name.clone());
                (base, at.span.start)
            };
            (found.place.as_ref().map(start), found.message.clone())
        });
        if self.is_full() {
            let message =
                format!("{} has too many errors, so its check was cut short", self.source().name);
            self.found.push(Diagnostic::error(
                &codes::LIMIT,
                message,
                "correct those above, and run again",
            ));
        }
        self.found
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > 256 {
        return None;
    }
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, candidate)| *distance <= (candidate.len().max(word.len()) + 1) / 3)
        .min_by_key(|(distance, candidate)| (*distance, !candidate.starts_with(&word)))
        .map(|(_, candidate)| candidate)
}

/// Users' text in backticks, cut short and with control characters escaped, for a message.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    let mut shown = String::from("`");
    for (index, character) in text.chars().enumerate() {
        match character {
            _ if index == LONGEST => return shown + "…`",
            '\u{a0}' | '\u{200b}'..='\u{200f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                shown.extend(character.escape_unicode())
            }
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown + "`"
}

/// "`a`, `b` or `c`".
pub fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words: Vec<String> = words.into_iter().map(quoted).collect();
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// `1 error`, `2 errors`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "did you mean `x`?", or the whole list when nothing is close.
pub fn suggest(word: &str, candidates: &[&str]) -> String {
    match nearest(word, candidates.iter().copied()) {
        Some(candidate) => format!("did you mean `{candidate}`?"),
        None => format!("use {}", one_of(candidates.iter().copied().take(30))),
    }
}
