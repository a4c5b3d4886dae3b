//! This module splits a Go template into actions and tokens. It refuses unusual syntax, even where
//! Go would accept it.

use crate::diagnostic::{At, Span};

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword, function, number, variable or field, with the fields that follow it.
    Word(&'a str),
    Text(String),
    Symbol(&'a str),
}

/// One `{{…}}`. A comment has no tokens.
pub struct Action<'a> {
    pub span: Span,
    pub tokens: Vec<At<Token<'a>>>,
    /// Whether it removes the white space on either side.
    pub trims: bool,
}

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

pub fn actions(template: &str) -> Option<Vec<Action<'_>>> {
    let (mut actions, mut from) = (Vec::new(), 0);
    while let Some(open) = template[from..].find("{{") {
        let action = action(template, from + open)?;
        from = action.span.end;
        actions.push(action);
    }
    Some(actions)
}

fn action(template: &str, start: usize) -> Option<Action<'_>> {
    let offset = |rest: &str| template.len() - rest.len();
    let inside = &template[start + 2..];
    let trimmed = inside.strip_prefix('-').and_then(|rest| rest.strip_prefix(SPACE));
    let mut rest = trimmed.unwrap_or(inside);
    let mut tokens: Vec<At<Token<'_>>> = Vec::new();
    let comment = rest.strip_prefix("/*");
    if let Some(comment) = comment {
        rest = comment.split_once("*/")?.1;
    }
    loop {
        let trimming_end = rest.strip_prefix(SPACE).and_then(|rest| rest.strip_prefix("-}}"));
        if let Some(after) = trimming_end.or_else(|| rest.strip_prefix("}}")) {
            let trims = trimmed.is_some() || trimming_end.is_some();
            let action = Action { span: Span { start, end: offset(after) }, tokens, trims };
            return (comment.is_some() || !action.tokens.is_empty()).then_some(action);
        }
        if comment.is_some() {
            return None;
        }
        if let Some(after) = rest.strip_prefix(SPACE) {
            rest = after;
            continue;
        }
        let (token, after) = token(rest)?;
        let touches = tokens.last().filter(|last| last.span.end == offset(rest));
        if touches.is_some_and(|last| needs_space(last, &token)) {
            return None;
        }
        tokens.push(At::new(token, Span { start: offset(rest), end: offset(after) }));
        rest = after;
    }
}

fn needs_space(before: &Token<'_>, after: &Token<'_>) -> bool {
    let ends_operand = !matches!(before, Token::Symbol(symbol) if *symbol != ")");
    ends_operand && !matches!(after, Token::Symbol(")" | "|" | "," | ":="))
}

fn token(text: &str) -> Option<(Token<'_>, &str)> {
    if let Some(raw) = text.strip_prefix('`') {
        let (value, rest) = raw.split_once('`')?;
        return Some((Token::Text(value.to_owned()), rest));
    }
    if let Some(quoted) = text.strip_prefix('"') {
        return string(quoted);
    }
    if let Some(symbol) = [":=", "=", "(", ")", "|", ","].iter().find(|s| text.starts_with(**s)) {
        return Some((Token::Symbol(symbol), &text[symbol.len()..]));
    }
    let body = text.strip_prefix(['$', '-']).unwrap_or(text);
    let rest = body.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.".contains(c));
    let word = &text[..text.len() - rest.len()];
    (!word.is_empty()).then_some((Token::Word(word), rest))
}

/// `text` starts after the opening quote.
fn string(text: &str) -> Option<(Token<'_>, &str)> {
    let (mut value, mut characters) = (String::new(), text.chars());
    loop {
        value.push(match characters.next()? {
            '"' => return Some((Token::Text(value), characters.as_str())),
            '\n' => return None,
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                escaped @ ('"' | '\\') => escaped,
                _ => return None,
            },
            plain => plain,
        });
    }
}
