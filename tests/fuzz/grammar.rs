//! Random texts from grammar.txt, whose first lines explain its notation.

use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;

/// From here on a rule gives its first choice, which must not recurse.
const DEEPEST: usize = 9;

#[derive(Default)]
struct Choices {
    usual: Vec<&'static str>,
    odd: Vec<&'static str>,
}

static RULES: LazyLock<HashMap<&str, Choices>> = LazyLock::new(|| {
    let (mut rules, mut name) = (HashMap::<_, Choices>::new(), "");
    let lines = include_str!("grammar.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(choices) = line.strip_prefix("  ") {
            rules.entry(name).or_default().usual.extend(choices.split(" ¦ "));
        } else if let Some(choices) = line.strip_prefix("~ ") {
            rules.entry(name).or_default().odd.extend(choices.split(" ¦ "));
        } else {
            name = line.trim_end_matches(':');
        }
    }
    rules
});

pub fn generate(rule: &str, random: &mut Rng) -> String {
    let oddness = random.choice([0.0, 0.02, 0.1, 0.3]).unwrap();
    Writer { random, oddness }.rule(rule, 0)
}

/// What a mutation puts in the place of a value.
pub fn any_value(random: &mut Rng) -> String {
    Writer { random, oddness: 0.4 }.rule("value", 4)
}

struct Writer<'a> {
    random: &'a mut Rng,
    oddness: f64,
}

impl Writer<'_> {
    fn rule(&mut self, name: &str, depth: usize) -> String {
        let Choices { usual, odd } = RULES.get(name).unwrap_or_else(|| panic!("no rule {name}"));
        let is_odd = !odd.is_empty() && self.random.f64() < self.oddness;
        let choices = if is_odd { odd } else { usual };
        let mut rest =
            if depth >= DEEPEST { usual[0] } else { *self.random.choice(choices).unwrap() };
        let mut text = String::new();
        while let Some((before, reference)) = rest.split_once('‹') {
            let (reference, after) = reference.split_once('›').unwrap();
            text += before;
            text += &self.reference(reference, depth + 1);
            rest = after;
        }
        text + rest
    }

    fn reference(&mut self, reference: &str, depth: usize) -> String {
        if let Some(code) = reference.strip_prefix("U+") {
            char::from_u32(u32::from_str_radix(code, 16).unwrap()).unwrap().into()
        } else if let Some(name) = reference.strip_prefix('"') {
            // A string gets a depth of its own, so that one deep in a spec is as varied as any.
            quoted(&self.rule(name, depth.min(4)))
        } else if let Some(name) = reference.strip_suffix('?') {
            if self.random.bool() { self.rule(name, depth) } else { String::new() }
        } else if let Some(name) = reference.strip_suffix('*') {
            (0..self.random.u8(..4)).map(|_| self.rule(name, depth)).collect()
        } else if let Some(name) = reference.strip_suffix('…') {
            let keys = RULES[name].usual.iter().filter(|_| self.random.u8(..4) == 0);
            let keys: Vec<_> = keys.map(|key| key.split_once(": ").unwrap()).collect();
            keys.iter()
                .map(|(key, value)| format!("{key}: {}, ", self.reference(value, depth)))
                .collect()
        } else if reference.is_empty() {
            String::new()
        } else {
            self.rule(reference, depth)
        }
    }
}

/// A string that YAML, JSON, PromQL and Go all read as `text`.
pub fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        ' '..='~' | '\u{10000}'.. => character.into(),
        _ => format!("\\u{:04x}", u32::from(character)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
