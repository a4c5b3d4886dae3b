//! From Sloth, Pyrra and OpenSLO documents to specs.
//!
//! ```text
//! documents -> a reader per tool -> drafts -> services -> YAML, read back before it is kept
//! ```

mod alerting;
mod draft;
mod indicator;
mod item;
mod labels;
mod layout;
mod lift;
mod openslo;
mod pyrra;
mod query;
mod services;
mod sloth;

use std::collections::HashSet;
use std::sync::Arc;

use draft::Draft;
use item::{Item, Read};
pub use services::ImportedSpec;

use crate::diagnostic::{Diagnostic, Report, Source, Span, quoted};
use crate::syntax::tree::{self, Node};
use crate::units::Duration;

#[derive(Default)]
pub struct Options {
    /// For sources that do not give one.
    pub window: Option<Duration>,
    /// For services whose labels name none.
    pub owner: Option<String>,
    /// Gathers every SLO into this service.
    pub service: Option<String>,
    pub sloth_series: bool,
    pub metricsql: bool,
}

pub struct Input {
    pub source: Arc<Source>,
    /// A file that was named must hold something to import; one found in a folder need not.
    pub is_named: bool,
}

pub struct Imported {
    pub specs: Vec<ImportedSpec>,
    pub diagnostics: Vec<Diagnostic>,
}

/// What the readers have found so far.
#[derive(Default)]
struct Harvest {
    drafts: Vec<Draft>,
    diagnostics: Vec<Diagnostic>,
}

impl Harvest {
    fn keep<T>(&mut self, read: Read<T>) -> Option<T> {
        read.map_err(|refusal| self.diagnostics.push(*refusal)).ok()
    }

    fn add(&mut self, draft: Read<Draft>) {
        let draft = self.keep(draft);
        self.drafts.extend(draft);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Sloth,
    SlothWindows,
    Pyrra,
    OpenSlo,
    /// One of those tools' documents, in a version or of a kind that is not known.
    Unknown,
}

/// Whether a file is worth parsing. A folder of manifests holds much else, some of it not YAML.
pub fn may_hold_slos(text: &str) -> bool {
    let marks = [
        "prometheus/v1",
        "sloth.slok.dev/",
        "pyrra.dev/v",
        "openslo/v",
        "openslo.com/v",
        "\nslos:",
    ];
    marks.iter().any(|mark| text.contains(mark))
}

fn format_of(document: Item<'_>) -> Option<Format> {
    let Some(api) = document.word("apiVersion") else {
        let version = document.word("version");
        let is_sloth = version == Some("prometheus/v1")
            || (version.is_none() && document.get("service").and(document.get("slos")).is_some());
        return is_sloth.then_some(Format::Sloth);
    };
    Some(match (api.split_once('/')?, document.word("kind").unwrap_or("")) {
        (("sloth.slok.dev", "v1"), "PrometheusServiceLevel") => Format::Sloth,
        (("sloth.slok.dev", "v1"), "AlertWindows") => Format::SlothWindows,
        (("pyrra.dev", "v1alpha1"), "ServiceLevelObjective") => Format::Pyrra,
        (("openslo" | "openslo.com", "v1" | "v1alpha"), _) => Format::OpenSlo,
        (("sloth.slok.dev" | "pyrra.dev" | "openslo" | "openslo.com", _), _) => Format::Unknown,
        _ => return None,
    })
}

/// The objects of a document, which may be a list such as `kubectl get -o yaml` prints.
fn objects(document: Item<'_>) -> Vec<Item<'_>> {
    match document.word("kind") {
        Some(kind) if kind.ends_with("List") => document.list("items"),
        _ => document.items(),
    }
}

/// A file with broken YAML gives nothing: a duplicate key or a cut leaves its meaning open.
fn parse(input: &Input, harvest: &mut Harvest) -> Option<Vec<Node>> {
    let mut report = Report::new(input.source.clone());
    let documents = tree::parse(&mut report);
    let is_template = input.source.text.contains("{{-") || input.source.text.contains(".Values.");
    let errors = report.finish();
    let is_sound = errors.is_empty();
    harvest.diagnostics.extend(errors.into_iter().map(|mut error| {
        if is_template {
            error.help = "if this is a Helm template, import the output of `helm template`".into();
        }
        error
    }));
    is_sound.then_some(documents)
}

pub fn import(inputs: &[Input], options: &Options) -> Imported {
    let (mut harvest, allows_metricsql) = (Harvest::default(), options.metricsql);
    let parsed: Vec<_> =
        inputs.iter().filter_map(|input| Some((input, parse(input, &mut harvest)?))).collect();
    let mut found: Vec<(Format, Item<'_>)> = Vec::new();
    for (Input { source, is_named }, documents) in &parsed {
        let before = found.len();
        let items =
            documents.iter().flat_map(|node| objects(Item { node, source, allows_metricsql }));
        found.extend(items.filter_map(|item| Some((format_of(item)?, item))));
        if *is_named && found.len() == before {
            let start = Node { value: tree::Value::Null, span: Span::default() };
            harvest.add(Err(Item { node: &start, source, allows_metricsql }.refusal(
                "this file holds no Sloth, Pyrra or OpenSLO document",
                "check its `apiVersion`, or for Sloth `version: prometheus/v1`",
            )));
        }
    }
    let of = |wanted| -> Vec<Item<'_>> {
        found.iter().filter(|(format, _)| *format == wanted).map(|(_, item)| *item).collect()
    };
    sloth::read(&of(Format::Sloth), &of(Format::SlothWindows), options, &mut harvest);
    of(Format::Pyrra).into_iter().for_each(|document| harvest.add(pyrra::read(document)));
    openslo::read(&of(Format::OpenSlo), options, &mut harvest);
    for document in of(Format::Unknown) {
        let [api, kind] =
            ["apiVersion", "kind"].map(|key| quoted(document.word(key).unwrap_or("")));
        harvest.add(Err(document.refusal(
            format!("the kind {kind} of {api} is not known"),
            "slocc reads `sloth.slok.dev/v1`, `pyrra.dev/v1alpha1`, `openslo/v1alpha` and `openslo/v1`",
        )));
    }

    let Harvest { drafts, mut diagnostics } = harvest;
    let specs = services::assemble(drafts, options, &mut diagnostics);
    // A mistake at the top of a spec is met once for each of its SLOs.
    let position = |found: &Diagnostic| {
        found.place.as_ref().map(|place| (place.source.name.clone(), place.span.start))
    };
    let mut told = HashSet::new();
    diagnostics.retain(|found| told.insert((position(found), found.message.clone())));
    diagnostics.sort_by_cached_key(position);
    Imported { specs, diagnostics }
}
