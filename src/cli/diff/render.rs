//! Writes a comparison as text for a terminal, or as Markdown for a pull request.

use super::comparison::{Comparison, ServiceDiff};
use crate::cli::snippet::printable;
use crate::cli::terminal::counted;
use crate::emit::markdown;
use crate::host::origin::with_slashes;
use crate::project::Loaded;
use crate::version::Bump;
use crate::version::changes::Change;
use crate::yaml::keyword::Keyword;

/// GitHub refuses a comment of more than 65,536 characters.
const COMMENT_BYTES: usize = 60_000;
/// By which a bot finds its earlier comment.
const COMMENT_MARK: &str = "<!-- slocc diff -->";

fn headline(service: &ServiceDiff<'_>) -> String {
    let name = service.name;
    let size = |loaded: &Loaded| counted(loaded.spec.slos.len(), "SLO");
    match (service.old, service.new) {
        (Some(old), Some(new)) if old.spec.version == new.spec.version => {
            format!("{name} {}", *new.spec.version)
        }
        (Some(old), Some(new)) => format!("{name} {} -> {}", *old.spec.version, *new.spec.version),
        (None, Some(new)) => {
            format!("{name} {}: service added, with {}", *new.spec.version, size(new))
        }
        (Some(old), None) => {
            format!("{name} {}: service removed, with {}", *old.spec.version, size(old))
        }
        (None, None) => name.into(),
    }
}

fn sentence((change, effects): &(Change, Vec<String>)) -> String {
    match &effects[..] {
        [] => change.summary.clone(),
        _ => format!("{}: {}", change.summary, effects.join("; ")),
    }
}

/// What a reviewer should know besides the changes themselves.
fn remarks(service: &ServiceDiff<'_>) -> Vec<String> {
    let slos = |loaded: &Loaded| {
        loaded.spec.slos.iter().map(|slo| slo.name.as_str()).collect::<Vec<_>>().join(", ")
    };
    let Some(least) = service.least_version() else {
        let removed =
            service.old.map(|old| format!("The rules and alerts of {} go away.", slos(old)));
        let added = service.new.map(|new| format!("New: {}.", slos(new)));
        return removed.into_iter().chain(added).collect();
    };
    let mut remarks = vec![match (service.bump.map(Bump::word), service.is_version_enough()) {
        (Some(bump), true) => format!("This needs a {bump} bump, and has it."),
        (Some(bump), false) => format!("This needs a {bump} bump, to {least}: run slocc bump."),
        (None, true) => "The meaning is the same, so no bump is needed.".into(),
        (None, false) => format!("The version fell; it must be at least {least}: run slocc bump."),
    }];
    let mixed = service.mixed();
    remarks.extend(mixed.iter().map(|(slo, window)| {
        format!("The history of {slo} mixes two definitions until {window} after this is deployed.")
    }));
    if mixed.is_empty() && !service.breaks_history() && service.bump > Some(Bump::Patch) {
        remarks.push(
            "No recorded event would be counted differently, so history stays comparable.".into(),
        );
    }
    let evidence = service.evidence.iter();
    remarks.extend(
        evidence.map(|found| format!("On past data, {} {}.", found.name, found.sentence())),
    );
    remarks
}

/// In colour; the stream strips that where it is not wanted.
pub fn text(comparison: &Comparison<'_>) -> String {
    if comparison.services.is_empty() {
        return format!("No change since {}.\n", printable(comparison.base));
    }
    let styled = |style: &str, line: &str| format!("\x1b[{style}m{}\x1b[0m\n", printable(line));
    let mut out = String::new();
    for service in &comparison.services {
        out += &styled("1", &headline(service));
        for described @ (change, _) in &service.changes {
            let line = Change { summary: sentence(described), ..change.clone() }.line();
            out += &format!("  {}\n", printable(&line));
        }
        out.extend(remarks(service).iter().map(|remark| format!("  {remark}\n")));
        out += "\n";
    }
    for file in comparison.files() {
        for (index, line) in file.diff.lines().enumerate() {
            out += &match line.as_bytes().first() {
                _ if index < 2 => styled("1", line),
                Some(b'+') => styled("32", line),
                Some(b'-') => styled("31", line),
                Some(b'@') => styled("36", line),
                _ => printable(line) + "\n",
            };
        }
    }
    out
}

pub fn markdown(comparison: &Comparison<'_>) -> String {
    let base = markdown::code(comparison.base);
    if comparison.services.is_empty() {
        return format!("{COMMENT_MARK}\nNo SLO has changed since {base}.\n");
    }
    // A spec's text must not notify people through the bot that posts it.
    let escape = |text: &str| markdown::text(text).replace("-&gt;", "->").replace('@', "@&#8203;");
    let mut blocks = vec![format!("{COMMENT_MARK}\n## SLO changes since {base}\n")];
    for service in &comparison.services {
        blocks.push(format!("\n### {}\n\n", escape(&headline(service))));
        if !service.changes.is_empty() {
            blocks.push("| SLO | Change | Bump |\n|---|---|---|\n".into());
            blocks.extend(service.changes.iter().map(|described @ (change, _)| {
                let slo = escape(change.slo.as_deref().unwrap_or_default());
                format!("| {slo} | {} | {} |\n", escape(&sentence(described)), change.bump.word())
            }));
            blocks.push("\n".into());
        }
        blocks.extend(remarks(service).iter().map(|remark| format!("- {}\n", escape(remark))));
    }
    let mut out = String::new();
    for block in blocks {
        if out.len() + block.len() > COMMENT_BYTES {
            return out
                + "\nThere is more than a comment can hold; run `slocc diff` to see it all.\n";
        }
        out += &block;
    }
    let mut left_out = 0;
    for file in comparison.files() {
        let longest_run = file.diff.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let (fence, path) = ("`".repeat(longest_run.max(2) + 1), with_slashes(&file.path));
        let block = format!(
            "\n<details><summary><code>{path}</code> ({})</summary>\n\n{fence}diff\n{}{fence}\n\n</details>\n",
            file.status.word(),
            file.diff
        );
        if out.len() + block.len() > COMMENT_BYTES { left_out += 1 } else { out += &block }
    }
    if left_out > 0 {
        let count = counted(left_out, "generated file");
        out += &format!(
            "\nThe diff of {count} does not fit in a comment; run `slocc diff` to see it.\n"
        );
    }
    out
}
