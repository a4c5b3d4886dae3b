//! Reads and writes PromQL string literals, which follow Go's rules.

use super::Dialect;
use crate::diagnostic::{Problem, quoted};

pub fn quote(text: &str, dialect: Dialect, out: &mut String) {
    out.push('"');
    let mut rest = text;
    let is_ordinary =
        |byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\' | b'$' | b'[');
    loop {
        let run = rest.bytes().position(|byte| !is_ordinary(byte)).unwrap_or(rest.len());
        out.push_str(&rest[..run]);
        let mut characters = rest[run..].chars();
        let Some(character) = characters.next() else { return out.push('"') };
        rest = characters.as_str();
        let starts_variable = dialect == Dialect::Grafana
            && match character {
                '$' => {
                    rest.starts_with(|next: char| next.is_ascii_alphabetic() || "_{".contains(next))
                }
                '[' => rest.starts_with('['),
                _ => false,
            };
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            _ if !starts_variable && !is_unprintable(character) => out.push(character),
            _ if character.is_ascii() => out.push_str(&format!("\\x{:02x}", u32::from(character))),
            _ => out.push_str(&format!("\\u{:04x}", u32::from(character))),
        }
    }
}

/// Prometheus 3 loads a rule with an escaped U+FFFD, prints it unescaped, and then cannot run it.
pub fn check_string(value: &str) -> Result<(), Problem> {
    if !value.contains(char::REPLACEMENT_CHARACTER) {
        return Ok(());
    }
    Err(Problem::new(
        format!("{} holds U+FFFD, which Prometheus cannot read in a query", quoted(value)),
        "it marks text that was saved in the wrong encoding: type the character again",
    ))
}

/// YAML 1.1 breaks lines at U+2028 and U+2029, and Prometheus refuses a raw U+FFFD.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffd}'..='\u{ffff}')
}

pub fn is_quote(character: char) -> bool {
    matches!(character, '"' | '\'' | '`')
}

/// Reads the literal at the start of `text` and returns its value and what follows it.
pub fn unquote(text: &str) -> Result<(String, &str), Problem> {
    let mut characters = text.chars();
    let Some(delimiter) = characters.next().filter(|first| is_quote(*first)) else {
        let help = if text.starts_with(['“', '”', '‘', '’', '„']) {
            "replace the curly quotes with straight ones (\")"
        } else {
            "put the value in double quotes, as in `status=\"500\"`"
        };
        return Err(Problem::new(format!("expected a quoted value at {}", quoted(text)), help));
    };
    let mut bytes = Vec::new();
    while let Some(character) = characters.next() {
        match character {
            _ if character == delimiter => {
                let value = String::from_utf8(bytes).map_err(|_| {
                    Problem::new(
                        "a string's escapes are not UTF-8",
                        "write the characters themselves",
                    )
                })?;
                return check_string(&value).map(|()| (value, characters.as_str()));
            }
            '\n' if delimiter != '`' => break,
            '\\' if delimiter != '`' => unescape(&mut characters, delimiter, &mut bytes)?,
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Err(Problem::new(
        format!("the string {} is not closed", quoted(text)),
        format!(
            "end it with {delimiter}; in YAML, ` #` starts a comment unless the whole value is quoted"
        ),
    ))
}

fn unescape(
    characters: &mut std::str::Chars<'_>,
    delimiter: char,
    bytes: &mut Vec<u8>,
) -> Result<(), Problem> {
    let rest = characters.as_str();
    let letter = characters.next().unwrap_or(' ');
    let unknown = || {
        Problem::new(
            format!("{} is not an escape in a PromQL string", quoted(&format!("\\{letter}"))),
            "double the backslash, or put the value in backticks",
        )
    };
    let (skip, digits, radix) = match letter {
        'x' => (1, 2, 16),
        'u' => (1, 4, 16),
        'U' => (1, 8, 16),
        '0'..='7' => (0, 3, 8),
        _ => {
            let simple = "abfnrtv\\".find(letter).map(|index| b"\x07\x08\x0c\n\r\t\x0b\\"[index]);
            bytes.push(
                simple.or((letter == delimiter).then_some(delimiter as u8)).ok_or_else(unknown)?,
            );
            return Ok(());
        }
    };
    let code = rest.get(skip..skip + digits).filter(|code| !code.starts_with('+'));
    let code = code.and_then(|code| u32::from_str_radix(code, radix).ok()).ok_or_else(unknown)?;
    *characters = rest[skip + digits..].chars();
    if digits <= 3 {
        bytes.push(u8::try_from(code).map_err(|_| unknown())?);
    } else {
        bytes.extend(char::from_u32(code).ok_or_else(unknown)?.encode_utf8(&mut [0; 4]).bytes());
    }
    Ok(())
}
