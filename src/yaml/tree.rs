//! Parses YAML into a tree that remembers each value's position. Aliases and merge keys are already
//! applied.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError};

use crate::diagnostic::{Code, Report, Span, codes, quoted};

pub const MAX_DEPTH: usize = 64;
/// Aliases share their node, but whoever walks the tree pays for every use.
pub const MAX_ALIASED_BYTES: usize = 16 << 20;
/// Keys, values and collections. A node takes up to forty times the memory of its text.
const MAX_NODES: usize = 500_000;
/// What a node costs to walk, in bytes of text.
const NODE_COST: usize = 16;

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    /// Kept as written: the reader decides the type, so `1.10` stays a version and `no` a word.
    Scalar(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Rc<str>,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// Empty for anything but a mapping.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| &*entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// A mapping without these keys. Any other value stays as it is.
    pub fn without(&self, keys: &[&str]) -> Node {
        let Value::Map(entries) = &self.value else { return self.clone() };
        let kept = entries.iter().filter(|entry| !keys.contains(&&*entry.key));
        Node { value: Value::Map(kept.cloned().collect()), span: self.span }
    }

    /// What it takes to walk or copy, in bytes of text.
    pub fn cost(&self) -> usize {
        let entry = |entry: &Entry| NODE_COST + entry.key.len() + entry.value.cost();
        NODE_COST
            + match &self.value {
                Value::Null => 0,
                Value::Scalar(text) => text.len(),
                Value::List(items) => items.iter().map(Self::cost).sum(),
                Value::Map(entries) => entries.iter().map(entry).sum(),
            }
    }

    pub fn describe(&self) -> String {
        match &self.value {
            Value::Null => "nothing".into(),
            Value::Scalar(text) => quoted(text),
            Value::List(_) => "a list".into(),
            Value::Map(_) => "a mapping".into(),
        }
    }
}

/// The documents of the report's source, without empty ones, up to the first syntax error.
pub fn parse(report: &mut Report) -> Vec<Node> {
    let source = report.source().clone();
    let mut builder = Builder {
        report,
        open: Vec::new(),
        anchors: HashMap::new(),
        aliased: 0,
        nodes: 0,
        documents: Vec::new(),
    };
    let mut parser = Parser::new_from_str(&source.text);
    while let Some(next) = parser.next_event() {
        let outcome = match next {
            Ok((event, span)) => {
                let offset = |marker: granit_parser::Marker| marker.byte_offset().unwrap_or(0);
                builder.take(event, Span { start: offset(span.start), end: offset(span.end) })
            }
            Err(error) => Err(builder.syntax_error(&error)),
        };
        if outcome.is_err() || builder.report.is_full() {
            break;
        }
    }
    builder.documents
}

/// The error is reported and the rest of the file cannot be trusted.
struct Stop;

/// A node, with its cost and depth once aliases are expanded.
#[derive(Clone)]
struct Measured {
    node: Node,
    cost: usize,
    depth: usize,
}

struct Open {
    is_map: bool,
    anchor: usize,
    start: usize,
    children: Vec<Node>,
    cost: usize,
    depth: usize,
}

struct Builder<'a> {
    report: &'a mut Report,
    open: Vec<Open>,
    anchors: HashMap<usize, Measured>,
    aliased: usize,
    nodes: usize,
    documents: Vec<Node>,
}

impl Builder<'_> {
    fn take(&mut self, event: Event<'_>, span: Span) -> Result<(), Stop> {
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            let message = format!("the YAML tag {} is not supported", quoted(&tag.original()));
            return Err(self.stop(
                &codes::YAML_SYNTAX,
                span,
                message,
                "put text that starts with `!` in quotes",
            ));
        }
        match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                let is_null = matches!(style, ScalarStyle::Plain { .. })
                    && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                let cost = NODE_COST + value.len();
                let value = if is_null { Value::Null } else { Value::Scalar(Rc::from(&*value)) };
                self.add(Measured { node: Node { value, span }, cost, depth: 0 }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span),
            Event::SequenceStart { anchor_id, .. } => self.begin(false, anchor_id, span),
            Event::MappingStart { anchor_id, .. } => self.begin(true, anchor_id, span),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span),
            _ => Ok(()),
        }
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<(), Stop> {
        let Some(target) = self.anchors.get(&anchor).cloned() else {
            let help = "an alias cannot stand inside the value that it names";
            return Err(self.stop(
                &codes::YAML_SYNTAX,
                span,
                "this alias refers to itself".into(),
                help,
            ));
        };
        self.aliased += target.cost;
        if self.aliased > MAX_ALIASED_BYTES {
            let message = format!("aliases expand to more than {} MiB", MAX_ALIASED_BYTES >> 20);
            return Err(self.stop(
                &codes::LIMIT,
                span,
                message,
                "nest fewer aliases, or split the file",
            ));
        }
        self.check_depth(target.depth, span)?;
        self.add(target, 0)
    }

    fn check_depth(&mut self, more: usize, span: Span) -> Result<(), Stop> {
        if self.open.len() + more <= MAX_DEPTH {
            return Ok(());
        }
        let message = format!("YAML is nested more than {MAX_DEPTH} levels deep");
        Err(self.stop(&codes::LIMIT, span, message, "look for a bracket that is not closed"))
    }

    fn begin(&mut self, is_map: bool, anchor: usize, span: Span) -> Result<(), Stop> {
        self.check_depth(1, span)?;
        self.open.push(Open {
            is_map,
            anchor,
            start: span.start,
            children: Vec::new(),
            cost: NODE_COST,
            depth: 1,
        });
        Ok(())
    }

    fn end(&mut self, closer: Span) -> Result<(), Stop> {
        let open = self.open.pop().ok_or(Stop)?;
        let last = open.children.last().map_or(closer.end, |child| child.span.end);
        let span = Span { start: open.start, end: last.max(open.start) };
        let value = if open.is_map {
            Value::Map(self.entries(open.children).into())
        } else {
            Value::List(open.children.into())
        };
        self.add(
            Measured { node: Node { value, span }, cost: open.cost, depth: open.depth },
            open.anchor,
        )
    }

    fn add(&mut self, measured: Measured, anchor: usize) -> Result<(), Stop> {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            let message = format!("this file has more than {MAX_NODES} keys and values");
            let span = measured.node.span;
            return Err(self.stop(&codes::LIMIT, span, message, "split it into several files"));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, measured.clone());
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.cost += measured.cost;
                parent.depth = parent.depth.max(measured.depth + 1);
                parent.children.push(measured.node);
            }
            None if matches!(measured.node.value, Value::Null) => {}
            None => self.documents.push(measured.node),
        }
        Ok(())
    }

    /// Pairs keys with values. A key of the mapping itself wins over a merged one.
    fn entries(&mut self, children: Vec<Node>) -> Vec<Entry> {
        let mut entries = Vec::with_capacity(children.len() / 2);
        let mut first_seen: HashMap<Rc<str>, Span> = HashMap::new();
        let mut merged = Vec::new();
        let mut children = children.into_iter();
        while let (Some(key), Some(mut value)) = (children.next(), children.next()) {
            if self.report.is_full() {
                break;
            }
            let Value::Scalar(name) = key.value else {
                let message = format!("expected a key, found {}", key.describe());
                self.report.error(
                    &codes::YAML_SYNTAX,
                    key.span,
                    message,
                    "put a value that starts with `{` or `[` in quotes",
                );
                continue;
            };
            if matches!(value.value, Value::Null) {
                value.span = key.span;
            }
            if &*name == "<<" {
                self.collect_merged(&value, &mut merged);
            } else if let Some(first) = first_seen.get(&name) {
                let message = format!("the key {} is given twice", quoted(&name));
                self.report.error(
                    &codes::DUPLICATE_KEY,
                    key.span,
                    message,
                    "remove one; if a new list item starts here, begin it with `- `",
                );
                self.report.related(*first, "first given here");
            } else {
                first_seen.insert(name.clone(), key.span);
                entries.push(Entry { key: name, key_span: key.span, value });
            }
        }
        let mut taken = HashSet::new();
        merged.retain(|entry: &Entry| {
            !first_seen.contains_key(&entry.key) && taken.insert(entry.key.clone())
        });
        entries.append(&mut merged);
        entries
    }

    fn collect_merged(&mut self, node: &Node, merged: &mut Vec<Entry>) {
        match &node.value {
            Value::Map(entries) => merged.extend(entries.iter().cloned()),
            Value::List(items) => items.iter().for_each(|item| self.collect_merged(item, merged)),
            _ => {
                let message = format!("`<<` merges mappings, found {}", node.describe());
                self.report.error(
                    &codes::YAML_SYNTAX,
                    node.span,
                    message,
                    "write `<<: *anchor`, where the anchor names a mapping",
                );
            }
        }
    }

    fn syntax_error(&mut self, error: &ScanError) -> Stop {
        let source = self.report.source().clone();
        let start = error.marker().byte_offset().unwrap_or(0).min(source.text.len());
        let (_, line) = source.line_at(start);
        let line = &source.text[line.start..line.end];
        let indent = &line[..line.len() - line.trim_start().len()];
        let help = if source.text.contains("\n<<<<<<< ") || source.text.starts_with("<<<<<<< ") {
            "the file holds merge-conflict markers; resolve the conflict"
        } else if indent.contains('\t') {
            "indent with spaces: YAML does not allow tabs"
        } else if source.text.trim_start().starts_with("```") {
            "remove the Markdown fence (```) around the YAML"
        } else if source.text.contains('\u{a0}') {
            "the file holds non-breaking spaces (U+00A0), which YAML reads as text; replace them with plain ones"
        } else {
            "check the indentation, and quote a value that holds `: ` or starts with `{`, `[`, `*`, `&`, `%` or `@`"
        };
        self.stop(
            &codes::YAML_SYNTAX,
            Span { start, end: start },
            format!("invalid YAML: {}", error.info()),
            help,
        )
    }

    fn stop(&mut self, code: &'static Code, span: Span, message: String, help: &str) -> Stop {
        self.report.error(code, span, message, help);
        Stop
    }
}
