//! This module checks and runs regexes as Prometheus would. Prometheus uses Go's RE2, so each
//! pattern is first translated for the `regex` crate, which reads some syntax differently and
//! accepts some that Go refuses.

use regex_syntax::ast::{self, AssertionKind, Ast, RepetitionKind, RepetitionRange};

use super::unicode::{CATEGORIES, SCRIPTS};
use crate::diagnostic::{Problem, quoted};

const MAX_REPEAT: u32 = 1000;
/// Go refuses a pattern that is too large once its repetitions are written out.
const MAX_SIZE: usize = 100_000;
/// Unicode classes are limited because each expands to hundreds of ranges.
const MAX_UNICODE_CLASSES: usize = 100;

pub fn check(pattern: &str) -> Result<(), Problem> {
    parse(pattern).map(drop).map_err(|reason| {
        let help = "Prometheus reads RE2, anchored at both ends: `.*` is any text, and there is no look-around";
        Problem::new(format!("{} is not a valid regex: {reason}", quoted(pattern)), help)
    })
}

/// Parses the pattern without simplifying it. That would hide `\b{1001}`, which Go refuses.
fn parse(pattern: &str) -> Result<Ast, String> {
    let ast = ast::parse::Parser::new()
        .parse(&translate(pattern)?)
        .map_err(|error| error.kind().to_string())?;
    if repeats(&ast) > MAX_REPEAT {
        return Err(format!("it repeats more than {MAX_REPEAT} times"));
    }
    if size(&ast) > MAX_SIZE {
        return Err(format!("written out, it has more than {MAX_SIZE} characters"));
    }
    Ok(ast)
}

fn parts(ast: &Ast) -> &[Ast] {
    match ast {
        Ast::Repetition(repetition) => std::slice::from_ref(&repetition.ast),
        Ast::Group(group) => std::slice::from_ref(&group.ast),
        Ast::Alternation(choices) => &choices.asts,
        Ast::Concat(sequence) => &sequence.asts,
        _ => &[],
    }
}

/// The least number of times that a node's parts must match, and how many copies Go makes of them.
fn counts(ast: &Ast) -> (u32, u32) {
    let Ast::Repetition(repetition) = ast else { return (1, 1) };
    match repetition.op.kind {
        RepetitionKind::ZeroOrOne | RepetitionKind::ZeroOrMore => (0, 1),
        RepetitionKind::OneOrMore => (1, 1),
        RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => (least, most.max(1)),
        RepetitionKind::Range(
            RepetitionRange::Exactly(least) | RepetitionRange::AtLeast(least),
        ) => (least, least.max(1)),
    }
}

/// Go limits the product of nested counted repetitions.
fn repeats(ast: &Ast) -> u32 {
    parts(ast).iter().map(repeats).max().unwrap_or(1).saturating_mul(counts(ast).1)
}

/// The number of characters and classes, with each counted repetition written out.
fn size(ast: &Ast) -> usize {
    parts(ast).iter().map(size).sum::<usize>().max(1) * counts(ast).1 as usize
}

/// The pattern as Prometheus 3 applies it to a whole label value.
pub fn compile(pattern: &str) -> Option<regex::Regex> {
    /// Making a wide class ignore letter case takes milliseconds.
    const MOST_FOLDED_CLASSES: usize = 100;
    let translated = translate(pattern).ok()?;
    let mut flags = translated.split("(?").skip(1).filter_map(|rest| rest.split([':', ')']).next());
    if flags.any(|flags| flags.contains('i'))
        && translated.matches('[').count() > MOST_FOLDED_CLASSES
    {
        return None;
    }
    regex::Regex::new(&format!("^(?s:{translated})$")).ok()
}

pub fn matches_empty(pattern: &str) -> bool {
    parse(pattern).is_ok_and(|ast| can_be_empty(&ast))
}

fn can_be_empty(ast: &Ast) -> bool {
    match ast {
        Ast::Empty(_) | Ast::Flags(_) => true,
        Ast::Assertion(assertion) => assertion.kind != AssertionKind::WordBoundary,
        Ast::Alternation(choices) => choices.asts.iter().any(can_be_empty),
        Ast::Repetition(_) | Ast::Group(_) | Ast::Concat(_) => {
            counts(ast).0 == 0 || parts(ast).iter().all(can_be_empty)
        }
        _ => false,
    }
}

/// A pattern that matches exactly `text`.
pub fn escape(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        if r"\.+*?()|[]{}^$".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

fn translate(pattern: &str) -> Result<String, String> {
    let mut translator = Translator { rest: pattern, out: String::new(), unicode_classes: 0 };
    let mut after_repeat = false;
    while let Some(character) = translator.next() {
        let count = if character == '{' { translator.count() } else { None };
        let is_repeat = count.is_some() || "*+?".contains(character);
        match character {
            _ if is_repeat && after_repeat => return Err("one repetition follows another".into()),
            _ if is_repeat => {
                translator.out.push(character);
                translator.out.push_str(count.unwrap_or(""));
                translator.copy("?");
            }
            '\\' if translator.skip("Q") => translator.quoted_text()?,
            '\\' if ["A", "z", "b", "B"]
                .iter()
                .any(|letter| translator.rest.starts_with(letter)) =>
            {
                let letter = translator.next().unwrap_or('A');
                translator.out.push_str(&format!("(?-u:\\{letter})"));
            }
            '\\' => {
                let item = translator.escape()?;
                translator.item(item);
            }
            '[' => translator.class()?,
            '(' => translator.group()?,
            ')' | '|' | '.' | '^' | '$' => translator.out.push(character),
            _ => translator.item(Item::Character(character)),
        }
        after_repeat = is_repeat;
    }
    Ok(translator.out)
}

enum Item {
    Character(char),
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    unicode_classes: usize,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn copy(&mut self, prefix: &str) {
        if self.skip(prefix) {
            self.out.push_str(prefix);
        }
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (inside, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(inside)
    }

    fn item(&mut self, item: Item) {
        match item {
            Item::Character(character) => {
                regex_syntax::escape_into(character.encode_utf8(&mut [0; 4]), &mut self.out)
            }
            Item::Class(class) => self.out.push_str(&class),
        }
    }

    /// Reads the `2,3}` of a counted repetition. Any other `{` is a plain character in Go.
    fn count(&mut self) -> Option<&'a str> {
        let end = self.rest.find(|c: char| !c.is_ascii_digit() && c != ',')?;
        let (least, most) = self.rest[..end].split_once(',').unwrap_or((&self.rest[..end], ""));
        let is_number = |digits: &str| {
            !digits.is_empty()
                && !digits.contains(',')
                && (digits == "0" || !digits.starts_with('0'))
        };
        let is_count = self.rest[end..].starts_with('}')
            && is_number(least)
            && (most.is_empty() || is_number(most));
        let (count, rest) = is_count.then(|| self.rest.split_at(end + 1))?;
        self.rest = rest;
        Some(count)
    }

    /// Reads the text between `\Q` and `\E`. The `\E` is required: Prometheus wraps the pattern in
    /// a group, and an open `\Q` would quote its closing parenthesis.
    fn quoted_text(&mut self) -> Result<(), String> {
        let text = self.until("\\E").ok_or("`\\Q` has no `\\E`")?;
        regex_syntax::escape_into(text, &mut self.out);
        Ok(())
    }

    fn group(&mut self) -> Result<(), String> {
        self.out.push('(');
        if self.skip("?P<") {
            let name = self.until(">").filter(|name| {
                !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            });
            name.ok_or("a group's name is invalid")?;
        } else if self.rest.starts_with('?') {
            let end = self.rest[1..].find(|c| !"imsU-".contains(c)).map(|at| at + 1);
            let end = end
                .filter(|end| self.rest[*end..].starts_with([':', ')']))
                .ok_or("this kind of `(?` group is not supported")?;
            let flags = &self.rest[..=end];
            self.copy(flags);
        }
        Ok(())
    }

    fn escape(&mut self) -> Result<Item, String> {
        let letter = self.next().ok_or("it ends in a backslash")?;
        let unknown = || format!("`\\{letter}` is not a valid escape");
        let class = |set: &str| {
            Item::Class(format!("[{}{set}]", if letter.is_ascii_uppercase() { "^" } else { "" }))
        };
        let code = match letter {
            'd' | 'D' => return Ok(class("0-9")),
            'w' | 'W' => return Ok(class("0-9A-Za-z_")),
            's' | 'S' => return Ok(class(r"\t\n\f\r ")),
            'p' | 'P' if self.unicode_classes == MAX_UNICODE_CLASSES => {
                return Err(format!("it has more than {MAX_UNICODE_CLASSES} Unicode classes"));
            }
            'p' | 'P' => {
                let unknown = "its Unicode class is not one such as `\\pL` or `\\p{Greek}`";
                return self.unicode_class(letter == 'P').ok_or_else(|| unknown.into());
            }
            'x' if self.skip("{") => self.until("}").and_then(|digits| code_point(digits, 16)),
            'x' => self
                .next()
                .zip(self.next())
                .and_then(|(high, low)| code_point(&format!("{high}{low}"), 16)),
            '0'..='7' => {
                let more = self
                    .rest
                    .bytes()
                    .take(2)
                    .take_while(|byte| (b'0'..=b'7').contains(byte))
                    .count();
                let (digits, rest) = self.rest.split_at(more);
                self.rest = rest;
                // A lone digit would be a back-reference.
                code_point(&format!("{letter}{digits}"), 8).filter(|_| letter == '0' || more > 0)
            }
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Some(letter),
            _ => "afnrtv".find(letter).map(|index| char::from(b"\x07\x0c\n\r\t\x0b"[index])),
        };
        code.map(Item::Character).ok_or_else(unknown)
    }

    fn unicode_class(&mut self, negated: bool) -> Option<Item> {
        self.unicode_classes += 1;
        let name =
            if self.skip("{") { self.until("}")?.to_owned() } else { self.next()?.to_string() };
        let (negated, name) =
            name.strip_prefix('^').map_or((negated, &*name), |name| (!negated, name));
        let is_in = |names: &str| names.split(' ').any(|known| known == name);
        let property = match name {
            "Any" => "",
            _ if is_in(CATEGORIES) => "gc=",
            _ if is_in(SCRIPTS) => "sc=",
            _ => return None,
        };
        Some(Item::Class(format!("\\{}{{{property}{name}}}", if negated { 'P' } else { 'p' })))
    }

    fn class_item(&mut self) -> Result<Item, String> {
        match self.next().ok_or("a `[` is not closed")? {
            '\\' => self.escape(),
            character => Ok(Item::Character(character)),
        }
    }

    fn class(&mut self) -> Result<(), String> {
        self.out.push('[');
        self.copy("^");
        let mut is_first = true;
        while std::mem::take(&mut is_first) || !self.skip("]") {
            if self.rest.starts_with("[:") && self.rest[2..].contains(":]") {
                self.skip("[:");
                let name = self.until(":]").unwrap_or("");
                ast::ClassAsciiKind::from_name(name.strip_prefix('^').unwrap_or(name))
                    .ok_or("a `[:class:]` is unknown")?;
                self.out.push_str(&format!("[:{name}:]"));
                continue;
            }
            let item = self.class_item()?;
            let starts_range = matches!(item, Item::Character(_))
                && !self.rest.starts_with("-]")
                && self.skip("-");
            self.item(item);
            if starts_range {
                let end @ Item::Character(_) = self.class_item()? else {
                    return Err("a range ends in a class".into());
                };
                self.out.push('-');
                self.item(end);
            }
        }
        self.out.push(']');
        Ok(())
    }
}

fn code_point(digits: &str, radix: u32) -> Option<char> {
    u32::from_str_radix(digits, radix)
        .ok()
        .filter(|_| !digits.starts_with('+'))
        .and_then(char::from_u32)
}
