//! Sets one value in YAML text, and leaves its comments, its layout and its line ends as they are.
//!
//! An alias or a merged key on the way is overridden where it is used. A value that has an anchor
//! changes for its aliases too, so the caller must read the result and check it.

mod fresh;
mod layout;

use fresh::Fresh;
use layout::{Kind, Written};

use super::tree::{Node, Value};
use crate::diagnostic::Span;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a str),
    /// The item of a list that has this `name`.
    Named(&'a str),
}

impl Step<'_> {
    /// The value that it leads to, and the index of that among its siblings.
    pub fn find(self, node: &Node) -> Option<(usize, &Node)> {
        match (self, &node.value) {
            (Self::Key(key), Value::Map(entries)) => {
                let index = entries.iter().position(|entry| &*entry.key == key)?;
                Some((index, &entries[index].value))
            }
            (Self::Named(name), Value::List(items)) => {
                items.iter().enumerate().find(|(_, item)| {
                    item.get("name").and_then(Node::text).map(str::trim) == Some(name)
                })
            }
            _ => None,
        }
    }
}

/// The value at `path` on one line, without aliases.
pub fn get(node: &Node, path: &[Step<'_>]) -> Option<String> {
    let found = path.iter().try_fold(node, |node, step| Some(step.find(node)?.1))?;
    Some(Fresh::of(found).flow())
}

/// `text` with `value` at `path` of `document`, which was parsed from it. What the path lacks is
/// added. `value` is YAML in flow style, so it must never be a user's own text.
pub fn set(text: &str, document: &Node, path: &[Step<'_>], value: &str) -> Option<String> {
    let documents = layout::documents(text);
    let written = documents.iter().find(|it| it.span.start == document.span.start)?;
    let (span, new) = Editor { text, value }.change(None, written, document, path)?;
    Some([&text[..span.start], &new, &text[span.end..]].concat())
}

struct Editor<'a> {
    text: &'a str,
    value: &'a str,
}

type Replacement = (Span, String);

fn insertion(at: usize, new: String) -> Replacement {
    (Span { start: at, end: at }, new)
}

impl Editor<'_> {
    fn source(&self, written: &Written) -> &str {
        &self.text[written.span.start..written.span.end]
    }

    /// `written` and `node` are one value, which stands after `key` unless it is an item.
    fn change(
        &self,
        key: Option<&Written>,
        written: &Written,
        node: &Node,
        path: &[Step<'_>],
    ) -> Option<Replacement> {
        let whole = || Fresh::changed(Some(node), path, self.value).flow();
        let Some((&step, rest)) = path.split_first() else {
            return self.replace(key, written, whole());
        };
        let found = step.find(node);
        let own_entry = |key: &str| {
            Fresh::Map(vec![(key.into(), Fresh::changed(found.map(|it| it.1), rest, self.value))])
        };
        match (step, &written.kind) {
            (Step::Key(name), Kind::Map) => match written.entry(name) {
                Some([key, value]) => self.change(Some(key), value, found?.1, rest),
                None => self.add_entry(written, &own_entry(name), rest.is_empty()),
            },
            (Step::Key(name), Kind::Alias) if node.text().is_none() => {
                let (alias, entry) = (self.source(written), own_entry(name).flow_content());
                Some((written.span, format!("{{<<: {alias}, {entry}}}")))
            }
            (Step::Named(_), Kind::List) => match found {
                Some((index, item)) => self.change(None, written.children.get(index)?, item, rest),
                None => self.add_item(key?, written, &Fresh::changed(None, path, self.value)),
            },
            _ => self.replace(key, written, whole()),
        }
    }

    fn replace(&self, key: Option<&Written>, old: &Written, new: String) -> Option<Replacement> {
        let source = self.source(old);
        if let Some(quote) = source.chars().next().filter(|it| "'\"".contains(*it))
            && !new.starts_with(['{', '[', '"'])
        {
            return Some((old.span, format!("{quote}{new}{quote}")));
        }
        let Some(key) = key else { return Some((old.span, new)) };
        let start = key.span.end + self.text[key.span.end..].find(':')? + 1;
        if source.is_empty() || old.span.start < start {
            return Some(insertion(start, format!(" {new}")));
        }
        // A value on the next line moves up, unless an anchor or a comment stands before it.
        let between = &self.text[start..old.span.start];
        Some(match between.contains('\n') && between.trim().is_empty() {
            true => (Span { start, ..old.span }, format!(" {new}")),
            false => (old.span, new),
        })
    }

    /// A short entry joins those that open the mapping, and a long one goes last.
    fn add_entry(&self, map: &Written, entry: &Fresh, is_short: bool) -> Option<Replacement> {
        let is_one_line = |[key, value]: &&[Written; 2]| {
            let line = self.text.get(key.span.end..value.span.end);
            value.children.is_empty() && line.is_some_and(|line| !line.contains('\n'))
        };
        let leading = map.entries().iter().take_while(is_one_line).last().filter(|_| is_short);
        if map.is_flow {
            let after = leading.map(|[_, value]| value).or(map.children.last());
            return Some(Self::add_to_flow(map, after, entry));
        }
        let first = map.children.first()?.span.start;
        let column = self.text[..first].chars().rev().take_while(|it| *it != '\n').count();
        Some(self.add_lines(leading.map_or(map, |[_, value]| value), column, entry))
    }

    fn add_item(&self, key: &Written, list: &Written, item: &Fresh) -> Option<Replacement> {
        if list.is_flow {
            return Some(Self::add_to_flow(list, list.children.last(), item));
        }
        let mut lines = self.text[key.span.end..].lines().skip(1);
        let column = lines.find(|line| line.trim_start().starts_with('-'))?.find('-')?;
        Some(self.add_lines(list, column, item))
    }

    fn add_to_flow(collection: &Written, after: Option<&Written>, new: &Fresh) -> Replacement {
        match after {
            Some(after) => insertion(after.span.end, format!(", {}", new.flow_content())),
            None => insertion(collection.span.start + 1, new.flow_content()),
        }
    }

    /// Below the line on which `after` ends.
    fn add_lines(&self, after: &Written, column: usize, new: &Fresh) -> Replacement {
        let rest = &self.text[after.span.end..];
        let end = after.span.end + rest.find(['\r', '\n']).unwrap_or(rest.len());
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let line = |line: String| format!("{line_end}{:column$}{line}", "");
        insertion(end, new.block().into_iter().map(line).collect())
    }
}
