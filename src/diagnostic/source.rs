//! Holds a file's text, and turns byte offsets in it into lines and columns.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

/// A byte range of a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

/// A value and where it was written. The place is no part of its meaning, so equality ignores it.
#[derive(Clone, Copy, Debug)]
pub struct At<T> {
    pub value: T,
    pub span: Span,
}

impl<T> At<T> {
    pub fn new(value: T, span: Span) -> Self {
        Self { value, span }
    }
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for At<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

#[derive(Debug)]
pub struct Source {
    /// The path as the user would type it.
    pub name: String,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters start before each block, so that a column is cheap on a line of any length.
    block_starts: OnceLock<Vec<usize>>,
}

const BLOCK_BYTES: usize = 4096;

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            text: text.into(),
            line_starts: OnceLock::new(),
            block_starts: OnceLock::new(),
        })
    }

    /// The line's number, from 1, and its span without the line break.
    pub fn line_at(&self, offset: usize) -> (usize, Span) {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices(['\n', '\r']);
            let breaks = breaks.filter(|(at, _)| !self.text[*at..].starts_with("\r\n"));
            std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).collect()
        });
        let number = starts.partition_point(|start| *start <= offset);
        let start = starts[number - 1];
        let next = starts.get(number).copied().unwrap_or(self.text.len());
        let length = self.text[start..next].trim_end_matches(['\n', '\r']).len();
        (number, Span { start, end: start + length })
    }

    /// Line and column, both from 1. Columns count characters, as editors do.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(offset);
        let (number, line) = self.line_at(offset);
        let before = match offset - line.start {
            ..BLOCK_BYTES => self.text[line.start..offset].chars().count(),
            _ => self.characters_before(offset) - self.characters_before(line.start),
        };
        (number, before + 1)
    }

    fn characters_before(&self, offset: usize) -> usize {
        let start = |block: usize| self.text.floor_char_boundary(block * BLOCK_BYTES);
        let counts = self.block_starts.get_or_init(|| {
            let blocks = (0..=self.text.len() / BLOCK_BYTES).scan(0, |count, block| {
                let length = self.text[start(block)..start(block + 1)].chars().count();
                Some(std::mem::replace(count, *count + length))
            });
            blocks.collect()
        });
        let block = offset / BLOCK_BYTES;
        counts[block] + self.text[start(block)..offset].chars().count()
    }
}

/// A file and the bases that it extends. Each base has a range of offsets of its own, past the end
/// of the file, so that a plain [`Span`] can point into any of them.
#[derive(Clone, Debug)]
pub struct Texts {
    pub main: Arc<Source>,
    /// Where the main file names its bases.
    pub extends: Option<Span>,
    bases: Vec<(usize, Arc<Source>)>,
}

impl Texts {
    pub fn of(main: Arc<Source>) -> Self {
        Self { main, extends: None, bases: Vec::new() }
    }

    /// Gives the offset that must be added to the spans of `base`.
    pub fn add(&mut self, base: Arc<Source>) -> usize {
        let (start, last) = self.bases.last().map_or((0, &self.main), |(start, it)| (*start, it));
        let offset = start + last.text.len() + 1;
        self.bases.push((offset, base));
        offset
    }

    pub fn bases(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.bases.iter().map(|(_, base)| base)
    }

    pub fn place(&self, span: Span) -> Place {
        let base = self.bases.iter().rfind(|(offset, _)| *offset <= span.start);
        let (offset, source) = base.map_or((0, &self.main), |(offset, base)| (*offset, base));
        let span = Span { start: span.start - offset, end: span.end - offset };
        Place { source: source.clone(), span }
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    pub source: Arc<Source>,
    pub span: Span,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (line, column) = self.source.position(self.span.start);
        write!(f, "{}:{line}:{column}", self.source.name)
    }
}
