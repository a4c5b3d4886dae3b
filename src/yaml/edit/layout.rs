//! Records how YAML is written, which the tree forgets: its style, its aliases and its own keys.

use granit_parser::{Event, Parser, StructureStyle};

use crate::diagnostic::Span;

pub struct Written {
    pub kind: Kind,
    /// Without an anchor or a tag before it. It is empty for a value that is left out.
    pub span: Span,
    pub is_flow: bool,
    /// A list's items, or a mapping's keys and values in turn.
    pub children: Vec<Written>,
}

#[derive(PartialEq)]
pub enum Kind {
    Scalar(String),
    Alias,
    List,
    Map,
}

impl Written {
    pub fn entries(&self) -> &[[Written; 2]] {
        if self.kind == Kind::Map { self.children.as_chunks().0 } else { &[] }
    }

    /// The key and its value, unless the key is absent or comes from `<<`.
    pub fn entry(&self, key: &str) -> Option<&[Written; 2]> {
        self.entries().iter().find(|[it, _]| matches!(&it.kind, Kind::Scalar(it) if it == key))
    }
}

/// The documents of a text that `tree::parse` has accepted, which bounds their depth.
pub fn documents(text: &str) -> Vec<Written> {
    let (mut open, mut documents) = (Vec::<Written>::new(), Vec::new());
    let mut parser = Parser::new_from_str(text);
    while let Some(Ok((event, place))) = parser.next_event() {
        let [start, end] = [place.start, place.end].map(|it| it.byte_offset().unwrap_or(0));
        let span = Span { start, end: start + text[start..end].trim_end().len() };
        let new = |kind, is_flow| Written { kind, span, is_flow, children: Vec::new() };
        let done = match event {
            Event::Scalar { value, .. } => new(Kind::Scalar(value.into()), false),
            Event::Alias { .. } => new(Kind::Alias, false),
            Event::SequenceStart { style, .. } => {
                open.push(new(Kind::List, style == StructureStyle::Flow));
                continue;
            }
            Event::MappingStart { style, .. } => {
                open.push(new(Kind::Map, style == StructureStyle::Flow));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(mut done) = open.pop() else { break };
                let ends = done.children.iter().filter(|it| it.span.start < it.span.end);
                let last = ends.map(|it| it.span.end).max().unwrap_or(done.span.start);
                done.span.end = if done.is_flow { start + 1 } else { last };
                done
            }
            _ => continue,
        };
        open.last_mut().map_or(&mut documents, |parent| &mut parent.children).push(done);
    }
    documents
}
