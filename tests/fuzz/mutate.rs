//! Small changes to an input: to its bytes, its words, its lines or its YAML tree.

use std::io::Write;
use std::ops::Range;

use fastrand::Rng;
use serde_json::Value;

use super::grammar::any_value;
use crate::diagnostic::{Report, Source};
use crate::yaml::tree::{self, Node};

/// `other` is another input of the same kind, from which parts are borrowed.
pub fn mutated(mut input: Vec<u8>, other: &[u8], is_yaml: bool, random: &mut Rng) -> Vec<u8> {
    for _ in 0..random.choice([1, 1, 1, 2, 3, 6]).unwrap() {
        let as_tree = is_yaml && random.u8(..3) > 0;
        match as_tree.then(|| with_changed_tree(&input, other, random)).flatten() {
            Some(changed) => input = changed,
            None => change_text(&mut input, other, random),
        }
    }
    match random.u8(..100) {
        0 => String::from_utf8_lossy(&input).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => String::from_utf8_lossy(&input).replace('\n', "\r\n").into(),
        2 => {
            let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            packed.write_all(&input).unwrap();
            let mut packed = packed.finish().unwrap();
            packed.truncate(packed.len() - random.usize(..2) * 9);
            packed
        }
        _ => input,
    }
}

/// A few bytes, a word, a cell or a line.
fn any_part(text: &[u8], random: &mut Rng) -> Range<usize> {
    let at = random.usize(..=text.len());
    let ends: &[u8] = match random.u8(..6) {
        0 => return at..(at + random.usize(..4)).min(text.len()),
        1 => b"\n",
        2 | 3 => b",;\t\n",
        _ => b" \t\n,;:\"{}[]()=",
    };
    let is_end = |byte: &u8| ends.contains(byte);
    let start = text[..at].iter().rposition(is_end).map_or(0, |end| end + 1);
    let end = text[at..].iter().position(is_end).map_or(text.len(), |length| at + length);
    start..(end + usize::from(ends == b"\n")).min(text.len())
}

fn change_text(text: &mut Vec<u8>, other: &[u8], random: &mut Rng) {
    let mut part = any_part(text, random);
    let new: Vec<u8> = match random.u8(..20) {
        0..3 => Vec::new(),
        3 => vec![random.u8(..)],
        4 => return text.truncate(part.start),
        5 => text[part.clone()].repeat(random.choice([2, 2, 3, 70]).unwrap()),
        6..10 => other[any_part(other, random)].into(),
        _ => any_value(random).into(),
    };
    if random.u8(..4) == 0 {
        part.end = part.start;
    }
    text.splice(part, new);
}

fn documents(text: &[u8]) -> Option<Vec<Value>> {
    let mut report = Report::new(Source::new("", str::from_utf8(text).ok()?));
    let documents = tree::parse(&mut report);
    let is_tree = report.error_count() == 0 && documents.first()?.text().is_none();
    is_tree.then(|| documents.iter().map(to_json).collect())
}

fn to_json(node: &Node) -> Value {
    match &node.value {
        tree::Value::Null => Value::Null,
        tree::Value::Scalar(text) => scalar(text),
        tree::Value::List(items) => items.iter().map(to_json).collect(),
        tree::Value::Map(entries) => {
            entries.iter().map(|entry| (&*entry.key, to_json(&entry.value))).collect()
        }
    }
}

/// Readers of JSON tell a number from a string.
fn scalar(text: &str) -> Value {
    text.parse::<serde_json::Number>().map_or_else(|_| text.into(), Value::Number)
}

fn any_node<'a>(value: &'a mut Value, random: &mut Rng) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|entries| entries.len()));
    let Some(index) = random.choice(0..count.unwrap_or(0)).filter(|_| random.u8(..10) > 0) else {
        return value;
    };
    let child = match value {
        Value::Object(entries) => entries.values_mut().nth(index).unwrap(),
        list => &mut list[index],
    };
    any_node(child, random)
}

fn with_changed_tree(text: &[u8], other: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut own = documents(text)?;
    let mut borrowed = documents(other).map_or(Value::Null, Value::Array);
    let borrowed = any_node(&mut borrowed, random).take();
    let index = random.usize(..own.len());
    let node = any_node(&mut own[index], random);
    match (random.u8(..8), &mut *node, borrowed) {
        (0, _, borrowed) => *node = borrowed,
        (1..4, Value::Object(entries), Value::Object(more)) => entries.extend(random.choice(more)),
        (_, Value::Object(entries), _) => {
            entries.remove(&random.choice(entries.keys())?.clone());
        }
        (1..4, Value::Array(items), _) => items.extend(random.choice(items.clone())),
        (_, Value::Array(items), _) => items.truncate(random.usize(..=items.len())),
        (1..4, Value::String(text), _) => {
            let mut bytes = text.clone().into_bytes();
            change_text(&mut bytes, other, random);
            *text = String::from_utf8_lossy(&bytes).into_owned();
        }
        _ => *node = scalar(&any_value(random)),
    }
    let texts: Vec<String> = own.iter().map(|document| format!("{document}\n")).collect();
    Some(texts.join("---\n").into())
}
