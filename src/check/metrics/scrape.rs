//! This module reads a saved scrape, in Prometheus text or OpenMetrics, into an inventory. It keeps
//! only names, types and labels.

use std::sync::Arc;

use super::inventory::Series;
use super::{INVALID_SCRAPE, Inventory, MetricType};
use crate::diagnostic::{Diagnostic, Place, Source, Span, codes, quoted};
use crate::model::Labels;
use crate::yaml::keyword;

/// Lines are limited because a short one takes fifty times its length in memory.
const MAX_LINES: usize = 1_000_000;
const HELP: &str =
    "save what the metrics endpoint answers, as in `curl -fsS http://HOST:PORT/metrics -o FILE`";

impl Inventory {
    pub fn add_scrape(&mut self, source: &Arc<Source>) -> Result<(), Box<Diagnostic>> {
        let refuse = |message: String, span: Span| {
            let place = Place { source: source.clone(), span };
            Box::new(Diagnostic::error(&INVALID_SCRAPE, message, HELP).at(place))
        };
        if lines(&source.text).nth(MAX_LINES).is_some() {
            let message = format!("{} has more than {MAX_LINES} lines", source.name);
            let help = "keep only the lines of the metrics that the specs read";
            return Err(Box::new(Diagnostic::error(&codes::LIMIT, message, help)));
        }
        let (mut start, mut is_empty, mut in_headers) = (0, true, false);
        for whole in lines(&source.text) {
            let span = Span { start, end: start + whole.trim_end().len() };
            start += whole.len();
            // Files that were concatenated may have a byte order mark on any line.
            let line = whole.trim_start_matches('\u{feff}').trim();
            // `curl -i` saves the response's headers.
            if in_headers || is_empty && line.starts_with("HTTP/") {
                in_headers = !line.is_empty();
            } else if let Some(comment) = line.strip_prefix('#') {
                is_empty &= !self.declare(comment);
            } else if !line.is_empty() {
                let (name, labels) = sample(line)
                    .map_err(|why| refuse(format!("this is not a metric sample: {why}"), span))?;
                let metric = self.metrics.entry(name).or_default();
                for label in labels.keys() {
                    if !metric.label_names.contains(label) {
                        metric.label_names.insert(label.clone());
                    }
                }
                metric.series.push(Series { labels, count: 1 });
                is_empty = false;
            }
        }
        if is_empty {
            Err(refuse("this file holds no metrics".into(), Span::default()))
        } else {
            Ok(())
        }
    }

    /// Records the type that a `TYPE` comment declares, and returns whether it was one.
    fn declare(&mut self, comment: &str) -> bool {
        let ["TYPE", name, kind] = comment.split_whitespace().take(4).collect::<Vec<_>>()[..]
        else {
            return false;
        };
        if let Ok(kind) = keyword::parse::<MetricType>(&kind.to_ascii_lowercase()) {
            self.types.insert(name.trim_matches('"').to_owned(), kind);
        }
        true
    }
}

/// Splits text into lines that keep their line breaks, which may be `\n`, `\r\n` or `\r` alone.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(if text.contains('\n') { '\n' } else { '\r' })
}

/// Reads a metric or label name. Prometheus 3 quotes one that has unusual characters.
fn name(text: &str) -> Result<(String, &str), String> {
    if text.starts_with('"') {
        return string(text);
    }
    let end =
        text.find(|c: char| !c.is_ascii_alphanumeric() && !"_:".contains(c)).unwrap_or(text.len());
    if end == 0 || text.starts_with(|c: char| c.is_ascii_digit()) {
        return Err(format!("expected a name at {}", quoted(text)));
    }
    Ok((text[..end].to_owned(), &text[end..]))
}

fn string(text: &str) -> Result<(String, &str), String> {
    let inner = text
        .strip_prefix('"')
        .ok_or_else(|| format!("expected a value in straight double quotes at {}", quoted(text)))?;
    let (mut value, mut characters) = (String::new(), inner.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => return Ok((value, characters.as_str())),
            '\\' => match characters.next() {
                Some('n') => value.push('\n'),
                Some(plain @ ('"' | '\\')) => value.push(plain),
                other => value.extend(['\\'].into_iter().chain(other)),
            },
            _ => value.push(character),
        }
    }
    Err("a quote is not closed".into())
}

/// Reads `name{label="value"} 1`, and ignores a timestamp or an exemplar after it.
fn sample(line: &str) -> Result<(String, Labels), String> {
    let (mut metric, mut rest) = if line.starts_with('{') {
        (None, line)
    } else {
        name(line).map(|(name, rest)| (Some(name), rest))?
    };
    let mut labels = Labels::new();
    if let Some(inner) = rest.trim_start().strip_prefix('{') {
        rest = inner.trim_start();
        while !rest.starts_with('}') {
            if rest.is_empty() {
                return Err("the `{` is not closed".into());
            }
            let (label, tail) = name(rest)?;
            rest = match tail.trim_start().strip_prefix('=') {
                Some(tail) => {
                    let (value, tail) = string(tail.trim_start())?;
                    // To Prometheus an empty label is no label.
                    if !value.is_empty() {
                        labels.insert(label, value);
                    }
                    tail
                }
                None if metric.is_none() => {
                    metric = Some(label);
                    tail
                }
                None => return Err(format!("expected `=` after {}", quoted(&label))),
            }
            .trim_start();
            rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
        }
        rest = &rest[1..];
    }
    match (metric, rest.split_whitespace().next()) {
        (None, _) => Err("it has no name".into()),
        (Some(metric), Some(value)) if value.parse::<f64>().is_ok() => Ok((metric, labels)),
        (_, Some(value)) => Err(format!("expected a number, found {}", quoted(value))),
        (_, None) => Err("it has no value".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_of_sample() {
        let one = |name: &str, label: &str, value: &str| {
            Ok((name.to_owned(), Labels::from([(label.to_owned(), value.to_owned())])))
        };
        assert_eq!(sample(r#"a:b{c="}\"\\\n, #",} +Inf 17"#), one("a:b", "c", "}\"\\\n, #"));
        assert_eq!(sample(r#"a { c = "d" , e="" } 1e3 # {trace="x"} 1"#), one("a", "c", "d"));
        assert_eq!(sample(r#"{"a.b", "c.d"="é"} NaN"#), one("a.b", "c.d", "é"));
    }

    #[test]
    fn a_line_that_is_cut_anywhere_before_its_value_is_refused() {
        let line = r#"a_total{b="é\"c",d="e"} 1"#;
        for (end, _) in line.char_indices().skip(1) {
            assert!(sample(&line[..end]).is_err(), "{}", &line[..end]);
        }
    }
}
