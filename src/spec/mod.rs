//! This module reads the text of a spec into the model. `input` declares the file format, `resolve`
//! checks it and fills in defaults, and `preset` supplies the SLIs of known servers.

pub mod input;
pub mod preset;
pub mod resolve;

use std::collections::HashMap;

pub use resolve::labels::{can_group_by, is_free_everywhere, is_reserved_on_alerts};

use crate::diagnostic::{At, Diagnostic, Place, Report, codes};
use crate::model::Spec;
use crate::spec::preset::Catalog;
use crate::yaml::decode::Decode;
use crate::yaml::tree;

pub const API_VERSION: &str = "slocc/v1";

/// What one file defines.
#[derive(Default)]
pub struct Contents {
    /// The documents that have no error.
    pub specs: Vec<Spec>,
    /// Every service that is named, even by a document with errors.
    pub services: Vec<(String, Place)>,
}

/// Reads every document of the report's source, with the built-in presets.
pub fn read(report: &mut Report) -> Contents {
    read_with(report, &Catalog::default())
}

pub fn read_with(report: &mut Report, catalog: &Catalog) -> Contents {
    let documents = tree::parse(report);
    let is_sound_yaml = report.error_count() == 0;
    let mut contents = Contents::default();
    let mut allowance = resolve::size::Allowance::default();
    for document in &documents {
        if report.is_full() || allowance.is_spent() {
            break;
        }
        let errors = report.error_count();
        if is_foreign(document, report) || allowance.add_document(document, report).is_none() {
            continue;
        }
        let Some(input) = At::<input::Spec>::decode(document, report) else { continue };
        contents
            .services
            .extend(input.service.at().map(|name| (name.0.clone(), report.place(name.span))));
        let spec = resolve::spec(&input, catalog, &mut allowance, report);
        contents.specs.extend(spec.filter(|_| is_sound_yaml && report.error_count() == errors));
    }
    contents
}

/// Reports a document that is a lock, another tool's file or a later format. It gets one error,
/// instead of one for each key.
fn is_foreign(document: &tree::Node, report: &mut Report) -> bool {
    if let (Some(node), Some(_)) = (document.get("format_version"), document.get("history")) {
        let help = "name the spec beside it, which ends in `.slo.yaml`";
        report.error(&codes::INVALID_VALUE, node.span, "this is a lock, not a spec", help);
        return true;
    }
    let sloth = document.get("version").filter(|version| version.text() == Some("prometheus/v1"));
    let Some((node, format)) =
        document.get("apiVersion").or(sloth).and_then(|node| Some((node, node.text()?)))
    else {
        return false;
    };
    if format.trim() == API_VERSION {
        return false;
    }
    let message =
        format!("{} is not a format that this slocc reads", crate::diagnostic::quoted(format));
    let help = if format.starts_with("slocc/") {
        "write `apiVersion: slocc/v1`, or upgrade slocc"
    } else {
        "a slocc spec starts with `apiVersion: slocc/v1`; `slocc import` converts the files of Sloth, Pyrra and OpenSLO"
    };
    report.error(&codes::INVALID_VALUE, node.span, message, help);
    true
}

/// Reports services that share a name. Names become file names, and some file systems ignore letter
/// case, so this does too.
pub fn duplicate_services<'a>(
    services: impl IntoIterator<Item = &'a (String, Place)>,
) -> Vec<Diagnostic> {
    let mut first_seen: HashMap<String, &Place> = HashMap::new();
    let mut found = Vec::new();
    for (name, place) in services {
        let first = *first_seen.entry(name.to_lowercase()).or_insert(place);
        if !std::ptr::eq(first, place) {
            let help = "rename one, or move its SLOs into the other; names that differ only in letter case count as one";
            let error = Diagnostic::error(
                &codes::DUPLICATE_SERVICE,
                format!("the service `{name}` is defined twice"),
                help,
            );
            found.push(error.at(place.clone()).with_related(first.clone(), "first defined here"));
        }
    }
    found
}
