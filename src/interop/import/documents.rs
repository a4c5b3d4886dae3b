//! This module finds Sloth, Pyrra and OpenSLO documents in a file, including those inside
//! Kubernetes lists, OpenShift templates and ConfigMaps.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::item::Item;
use crate::diagnostic::{Diagnostic, Report, Source};
use crate::yaml::tree::{self, Node, Value};

pub const HELM_HELP: &str = "if this is a Helm template, import the output of `helm template`";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Sloth,
    SlothWindows,
    Pyrra,
    OpenSlo,
    /// An objective in a version or of a kind that is not known.
    Unknown,
}

/// Whether a file is worth parsing. A folder of manifests holds much else, some of it not YAML.
pub fn may_hold_slos(text: &str) -> bool {
    let marks = [
        "prometheus/v",
        "sloth.slok.dev/",
        "pyrra.dev/v",
        "openslo/v",
        "openslo.com/v",
        "n9/v1",
        "\nslos:",
    ];
    marks.iter().any(|mark| text.contains(mark))
}

pub fn format_of(document: Item<'_>) -> Option<Format> {
    let Some(api) = document.word("apiVersion") else {
        let has_slos = document.get("service").and(document.get("slos")).is_some();
        return match document.word("version") {
            Some("prometheus/v1") => Some(Format::Sloth),
            Some(other) => (has_slos && other.starts_with("prometheus")).then_some(Format::Unknown),
            None => has_slos.then_some(Format::Sloth),
        };
    };
    Some(match (api.split_once('/').unwrap_or((api, "")), document.word("kind").unwrap_or("")) {
        (("sloth.slok.dev", "v1"), "PrometheusServiceLevel") => Format::Sloth,
        (("sloth.slok.dev", "v1"), "AlertWindows") => Format::SlothWindows,
        (("pyrra.dev", "v1alpha1"), "ServiceLevelObjective") => Format::Pyrra,
        (("openslo" | "openslo.com", "v1" | "v1alpha"), _) => Format::OpenSlo,
        (("sloth.slok.dev" | "pyrra.dev" | "openslo" | "openslo.com" | "prometheus", _), _)
        | (_, "SLO" | "ServiceLevelObjective" | "PrometheusServiceLevel") => Format::Unknown,
        _ => return None,
    })
}

/// The objects of a document, which may be what `kubectl get -o yaml` prints or an OpenShift template.
pub fn objects(document: Item<'_>) -> Vec<Item<'_>> {
    match document.word("kind") {
        Some(kind) if kind.ends_with("List") => document.list("items"),
        Some("Template") => document.list("objects"),
        _ => document.items(),
    }
}

/// The files in a ConfigMap that may hold SLOs, each named `FILE#KEY`.
pub fn embedded(object: Item<'_>) -> Vec<Arc<Source>> {
    let data = object.get("data").filter(|_| object.word("kind") == Some("ConfigMap"));
    let Some(Value::Map(entries)) = data.map(|data| &data.node.value) else { return Vec::new() };
    let files = entries.iter().filter_map(|entry| {
        let text = entry.value.text().filter(|text| may_hold_slos(text))?;
        let is_data = [".yaml", ".yml", ".json"].iter().any(|end| entry.key.ends_with(end));
        is_data.then(|| Source::new(format!("{}#{}", object.source.name, entry.key), text))
    });
    files.collect()
}

/// Parses a file and returns only the documents without YAML errors. A duplicate key or a
/// truncation would leave a document's meaning in doubt.
pub fn parse(source: &Arc<Source>, diagnostics: &mut Vec<Diagnostic>) -> Vec<Node> {
    let (documents, errors) = parse_whole(source.clone());
    if errors.is_empty() {
        return documents;
    }
    // A Helm template's documents depend on its values, so none of them can be trusted.
    if source.text.contains("{{-") || source.text.contains(".Values.") {
        diagnostics
            .extend(errors.into_iter().map(|it| Diagnostic { help: HELM_HELP.into(), ..it }));
        return Vec::new();
    }
    // Broken documents are blanked, so that the others keep their offsets.
    let mut sound = String::with_capacity(source.text.len());
    for text in document_texts(&source.text) {
        let (_, errors) = parse_whole(Source::new(source.name.as_str(), text));
        let start = sound.len();
        if errors.is_empty() {
            sound.push_str(text);
        } else {
            sound.extend(std::iter::repeat_n('\n', text.len()));
        }
        for mut error in errors {
            for place in error.place.iter_mut().chain(error.related.iter_mut().map(|it| &mut it.0))
            {
                place.source = source.clone();
                place.span.start += start;
                place.span.end += start;
            }
            diagnostics.push(error);
        }
    }
    match parse_whole(Source::new(source.name.as_str(), sound)) {
        (documents, remaining) if remaining.is_empty() => documents,
        _ => {
            diagnostics.extend(errors);
            Vec::new()
        }
    }
}

fn parse_whole(source: Arc<Source>) -> (Vec<Node>, Vec<Diagnostic>) {
    let mut report = Report::new(source);
    (tree::parse(&mut report), report.finish())
}

/// Splits a file into documents without parsing it. YAML allows no line of content to start with
/// `---`.
fn document_texts(text: &str) -> Vec<&str> {
    static MARKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?mR)^---(?:[ \t]|$)").expect("the pattern is valid"));
    let starts = MARKER.find_iter(text).map(|marker| marker.start());
    let cuts: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    cuts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}
