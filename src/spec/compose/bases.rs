//! Follows a spec's `extends` to all of its bases, and puts them in the order in which they merge.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::{INVALID_BASE, OWN_KEYS};
use crate::diagnostic::{Diagnostic, Failure, Report, Source, Span, codes, quoted};
use crate::spec::input::values::{Text, name};
use crate::yaml::decode::{Decode, OneOrMany};
use crate::yaml::tree::{self, Entry, Node, Value};

/// Of one spec, with those that its bases extend.
pub const MAX_BASES: usize = 20;

/// The text of each base, by the name of the file that extends it and the path written there. One
/// file is always the same `Arc`.
#[derive(Clone, Default)]
pub struct Bases(pub HashMap<(String, String), Result<Arc<Source>, Failure>>);

/// The paths after `extends` in a file. Its mistakes are reported later, when it is compiled.
pub fn extended_by(source: &Arc<Source>) -> Vec<String> {
    if !source.text.contains("extends") {
        return Vec::new();
    }
    let mut ignored = Report::new(source.clone());
    let documents = tree::parse(&mut ignored);
    let lists = documents.iter().filter_map(|document| document.get("extends"));
    let lists = lists.filter_map(|list| OneOrMany::<Text>::decode(list, &mut ignored));
    lists.flat_map(|list| list.0).map(|path| path.value.0).collect()
}

/// The bases of `document`, each after those that it extends. A file that is reached twice comes
/// once, so that it cannot undo a file in between. `report` learns where their text is.
pub fn in_order(document: &Node, bases: &Bases, report: &mut Report) -> Option<Vec<Node>> {
    // An invalid name is reported later, and must not be pasted into queries.
    let service = document.get("service").and_then(|it| name(it.text()?.trim()).ok());
    let (service, errors) = (service.unwrap_or_else(|| "service".into()), report.error_count());
    let mut walk = Walk { bases, service, open: vec![report.source().clone()], found: Vec::new() };
    walk.extend(document, report);
    (report.error_count() == errors).then_some(walk.found)
}

struct Walk<'a> {
    bases: &'a Bases,
    service: String,
    /// The chain of files that leads to the one being read.
    open: Vec<Arc<Source>>,
    found: Vec<Node>,
}

impl Walk<'_> {
    fn extend(&mut self, document: &Node, report: &mut Report) -> Option<()> {
        for path in OneOrMany::<Text>::decode(document.get("extends")?, report)?.0 {
            let key = (self.open.last()?.name.clone(), path.0.clone());
            match self.bases.0.get(&key) {
                Some(Ok(base)) => self.enter(base, path.span, report)?,
                Some(Err(error)) if error.place.is_some() => report.push((**error).clone()),
                Some(Err(error)) => {
                    report.error(&INVALID_BASE, path.span, &error.message, &error.help)
                }
                None => {
                    let message = format!("the base {} cannot be read here", quoted(&path.0));
                    report.error(&INVALID_BASE, path.span, message, "run slocc on the spec's file");
                }
            }
        }
        Some(())
    }

    fn enter(&mut self, base: &Arc<Source>, at: Span, report: &mut Report) -> Option<()> {
        if let Some(start) = self.open.iter().position(|open| open.name == base.name) {
            let files = self.open[start..].iter().chain([base]).map(|file| file.name.as_str());
            let message =
                format!("`extends` forms a cycle: {}", Vec::from_iter(files).join(" -> "));
            report.error(
                &INVALID_BASE,
                at,
                message,
                "move the shared keys into a file that extends neither",
            );
            return None;
        }
        let mut texts = report.texts().clone();
        if texts.bases().any(|known| Arc::ptr_eq(known, base)) {
            return Some(());
        }
        if texts.bases().count() == MAX_BASES {
            let message = format!("this spec extends more than {MAX_BASES} files");
            report.error(&codes::LIMIT, at, message, "merge some of them");
            return None;
        }
        let offset = texts.add(base.clone());
        report.set_texts(texts);
        let document = self.adopted(&parse(base, at, report)?, offset);
        check_keys(&document, report);
        self.open.push(base.clone());
        self.extend(&document, report);
        self.open.pop();
        self.found.push(document);
        Some(())
    }

    /// A copy with its spans moved to the base's own range, and `{{service}}` filled in.
    fn adopted(&self, node: &Node, offset: usize) -> Node {
        let moved = |span: Span| Span { start: span.start + offset, end: span.end + offset };
        let entry = |entry: &Entry| Entry {
            key: entry.key.clone(),
            key_span: moved(entry.key_span),
            value: self.adopted(&entry.value, offset),
        };
        let value = match &node.value {
            Value::Null => Value::Null,
            Value::Scalar(text) => Value::Scalar(self.filled(text)),
            Value::List(items) => {
                Value::List(items.iter().map(|it| self.adopted(it, offset)).collect())
            }
            Value::Map(entries) => Value::Map(entries.iter().map(entry).collect()),
        };
        Node { value, span: moved(node.span) }
    }

    fn filled(&self, text: &Rc<str>) -> Rc<str> {
        if !text.contains("{{") {
            return text.clone();
        }
        text.replace("{{service}}", &self.service).replace("{{ service }}", &self.service).into()
    }
}

/// A base is one mapping.
fn parse(base: &Arc<Source>, at: Span, report: &mut Report) -> Option<Node> {
    let mut own = Report::new(base.clone());
    let mut documents = tree::parse(&mut own);
    let findings = own.finish();
    if findings.iter().any(Diagnostic::is_error) {
        findings.into_iter().for_each(|finding| report.push(finding));
        return None;
    }
    let (fault, help) = match &documents[..] {
        [Node { value: Value::Map(_), .. }] => return documents.pop(),
        [] => ("is empty".into(), "put keys of a spec in it, or do not extend it"),
        [other] => (format!("holds {}", other.describe()), "write keys of a spec, such as `slos:`"),
        _ => ("holds several YAML documents".into(), "keep one in each file"),
    };
    report.error(&INVALID_BASE, at, format!("the base {} {fault}", base.name), help);
    None
}

fn check_keys(base: &Node, report: &mut Report) {
    if crate::spec::is_foreign(base, report) {
        return;
    }
    for entry in base.entries().iter().filter(|entry| OWN_KEYS.contains(&&*entry.key)) {
        let message = format!("a base cannot have `{}`", entry.key);
        let help =
            "it belongs to one service; move the keys that services share into a file of their own";
        report.error(&INVALID_BASE, entry.key_span, message, help);
    }
}
