//! This module fits another tool's labels and annotations into a spec. It renames those whose names
//! are reserved or invalid, and moves to `alerts` those that only alerts may have.

use super::draft::prose;
use crate::diagnostic::quoted;
use crate::gotemplate;
use crate::interop::Notes;
use crate::model::Labels;
use crate::spec::{is_free_everywhere, is_reserved_on_alerts};

/// Divides labels into those that can go under `labels`, and those that only alerts can have. The
/// latter are escaped as templates.
pub fn divided(labels: &Labels, by: &[String], notes: &mut Notes) -> (Labels, Labels) {
    let (for_alerts, own): (Labels, Labels) = usable_labels(labels, by, notes)
        .into_iter()
        .partition(|(name, _)| !is_free_everywhere(name));
    (own, for_alerts.into_iter().map(|(name, value)| (name, gotemplate::text(&value))).collect())
}

pub fn usable_labels(labels: &Labels, by: &[String], notes: &mut Notes) -> Labels {
    let mut usable = with_valid_names(labels, "label", is_reserved_on_alerts, notes);
    for group in by {
        let Some(value) = usable.remove(group) else { continue };
        if value.replace(' ', "") != format!("{{{{$labels.{group}}}}}") {
            let message = format!(
                "The SLO is grouped by `{group}`, so that label has the group's value and not {}.",
                quoted(&value)
            );
            notes.add("labels", message);
        }
    }
    usable
}

pub fn usable_annotations(annotations: &Labels, notes: &mut Notes) -> Labels {
    let is_reserved = |name: &str| matches!(name, "version" | "fingerprint");
    with_valid_names(annotations, "annotation", is_reserved, notes)
}

/// Prometheus treats an empty value as no label, so those are left out.
fn with_valid_names(
    pairs: &Labels,
    what: &str,
    is_reserved: fn(&str) -> bool,
    notes: &mut Notes,
) -> Labels {
    let mut valid = Labels::new();
    for (written, value) in pairs.iter().filter(|(_, value)| !prose(value).is_empty()) {
        let mut name = written.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if is_reserved(&name) || !name.starts_with(|first: char| !first.is_ascii_digit()) {
            name.insert_str(0, "imported_");
        }
        while name != *written && (pairs.contains_key(&name) || valid.contains_key(&name)) {
            name.push('_');
        }
        if name != *written {
            let message = format!(
                "The {what} {} is now `{name}`, since its name is reserved or not valid. Change what reads it.",
                quoted(written)
            );
            notes.add("labels", message);
        }
        valid.insert(name, prose(value));
    }
    valid
}
