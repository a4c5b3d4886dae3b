//! This module converts Sloth, Pyrra and OpenSLO documents to specs.
//!
//! `documents` finds them in the files, and `sloth`, `pyrra` and `openslo` read each SLO into a
//! `draft`. `services` groups the drafts into specs, and keeps only those that compile.

mod alerting;
mod documents;
mod draft;
mod indicator;
mod item;
mod labels;
mod layout;
mod lift;
mod openslo;
mod pyrra;
mod query;
mod rangeless;
mod services;
mod sloth;

use std::collections::HashSet;
use std::sync::Arc;

pub use documents::may_hold_slos;
use documents::{Format, embedded, format_of, objects};
use draft::Draft;
use item::{Item, Read};
pub use services::ImportedSpec;

use crate::diagnostic::{Diagnostic, Source, Span, codes, quoted};
use crate::model::Spec;
use crate::spec::resolve::size::MAX_SLOS;
use crate::units::Duration;
use crate::yaml::tree::{self, Node};

/// The limit on all drafts together. Each holds its own copy of what the SLOs share.
const MAX_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Options {
    /// The window for SLOs whose source gives none.
    pub window: Option<Duration>,
    /// The owner for services whose labels name none.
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
struct Collected {
    drafts: Vec<Draft>,
    diagnostics: Vec<Diagnostic>,
    /// The number of SLOs read, including those that were refused.
    slos: usize,
    bytes: usize,
}

impl Collected {
    fn keep<T>(&mut self, read: Read<T>) -> Option<T> {
        read.map_err(|refusal| self.diagnostics.push(*refusal)).ok()
    }

    fn add(&mut self, draft: Read<Draft>) {
        let draft = self.keep(draft);
        self.slos += 1;
        self.bytes += draft.as_ref().map_or(0, Draft::bytes);
        self.drafts.extend(draft);
    }

    /// Whether a limit is exceeded, so that reading can stop.
    fn is_full(&self) -> bool {
        self.slos > MAX_SLOS || self.bytes > MAX_BYTES
    }
}

/// The documents of a file, or of a file that is embedded in a ConfigMap.
type Parsed = (Arc<Source>, Vec<Node>);

fn objects_of((source, nodes): &Parsed, allows_metricsql: bool) -> impl Iterator<Item = Item<'_>> {
    nodes.iter().flat_map(move |node| objects(Item { node, source, allows_metricsql }))
}

fn parse(input: &Input, collected: &mut Collected) -> Vec<Parsed> {
    let errors_before = collected.diagnostics.len();
    let mut read = |source: Arc<Source>| {
        let nodes = documents::parse(&source, &mut collected.diagnostics);
        (source, nodes)
    };
    let file = read(input.source.clone());
    let inner: Vec<_> = objects_of(&file, false).flat_map(embedded).map(read).collect();
    let parsed: Vec<Parsed> = [file].into_iter().chain(inner).collect();
    let has_any =
        parsed.iter().flat_map(|it| objects_of(it, false)).any(|it| format_of(it).is_some());
    if input.is_named && !has_any && collected.diagnostics.len() == errors_before {
        let start = Node { value: tree::Value::Null, span: Span::default() };
        let start = Item { node: &start, source: &input.source, allows_metricsql: false };
        collected.add(Err(start.refusal(
            "this file holds no Sloth, Pyrra or OpenSLO document",
            "check its `apiVersion`, or for Sloth `version: prometheus/v1`",
        )));
    }
    parsed
}

/// Compiles one spec's text. It gives the spec, unless that has a mistake, and all findings.
pub type Compile = fn(Arc<Source>) -> (Option<Spec>, Vec<Diagnostic>);

pub fn import(inputs: &[Input], options: &Options, compile: Compile) -> Imported {
    let mut collected = Collected::default();
    let parsed: Vec<Parsed> =
        inputs.iter().flat_map(|input| parse(input, &mut collected)).collect();
    let items = parsed.iter().flat_map(|file| objects_of(file, options.metricsql));
    let found: Vec<_> = items.filter_map(|item| Some((format_of(item)?, item))).collect();
    let of = |wanted| -> Vec<Item<'_>> {
        found.iter().filter(|(format, _)| *format == wanted).map(|(_, item)| *item).collect()
    };
    sloth::read(&of(Format::Sloth), &of(Format::SlothWindows), options, &mut collected);
    for document in of(Format::Pyrra) {
        if !collected.is_full() {
            collected.add(pyrra::read(document));
        }
    }
    openslo::read(&of(Format::OpenSlo), options, &mut collected);
    for document in of(Format::Unknown) {
        let api = quoted(document.word("apiVersion").or(document.word("version")).unwrap_or(""));
        let kind = document.word("kind").map(|kind| format!("the kind {} of ", quoted(kind)));
        collected.add(Err(document.refusal(
            format!("{}{api} is not known", kind.unwrap_or_default()),
            "slocc reads `version: prometheus/v1`, and as `apiVersion` `sloth.slok.dev/v1`, `pyrra.dev/v1alpha1`, `openslo/v1alpha` and `openslo/v1`",
        )));
    }

    if collected.is_full() {
        let message = format!(
            "there are more than {MAX_SLOS} SLOs, or {} MiB of them, to import",
            MAX_BYTES >> 20
        );
        let error = Diagnostic::error(&codes::LIMIT, message, "import fewer at a time");
        return Imported { specs: Vec::new(), diagnostics: vec![error] };
    }

    let Collected { drafts, mut diagnostics, .. } = collected;
    let specs = services::assemble(drafts, options, compile, &mut diagnostics);
    // A mistake at the top of a document is found once for each of its SLOs, so drop the repeats.
    let position = |found: &Diagnostic| {
        found.place.as_ref().map(|place| (place.source.name.clone(), place.span.start))
    };
    let mut told = HashSet::new();
    diagnostics.retain(|found| told.insert((position(found), found.message.clone())));
    diagnostics.sort_by_cached_key(position);
    Imported { specs, diagnostics }
}
