//! Turns a project's text into checked services. It reads no file and writes none.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::{FileText, Loaded, Project, Settings, Sources, catalog};
use crate::check::lint::Linter;
use crate::diagnostic::{Diagnostic, Report, Source, Span, codes};
use crate::emit::limits;
use crate::model::{Labels, Spec};
use crate::spec::preset::{Catalog, UNKNOWN_PRESET};
use crate::spec::{self, Contents};
use crate::version::fingerprint;

pub struct Compiled {
    /// A spec with a mistake is left out, and the others are still checked.
    pub project: Project,
    /// What is wrong or doubtful in the text itself.
    pub findings: Vec<Diagnostic>,
    /// What stands against running these specs on this ruler. Reading an old commit ignores it.
    pub ruler_findings: Vec<Diagnostic>,
}

pub fn compile(sources: Sources, settings: Settings) -> Compiled {
    let (specs, findings) = match catalog(sources.presets) {
        Ok(catalog) => read_all(sources.specs, &catalog, &settings),
        Err(errors) => (Vec::new(), errors),
    };
    let project = Project { specs, settings };
    let ruler_findings = check_ruler(&project);
    Compiled { project, findings, ruler_findings }
}

fn read_all(
    files: Vec<(PathBuf, FileText)>,
    catalog: &Catalog,
    settings: &Settings,
) -> (Vec<Loaded>, Vec<Diagnostic>) {
    let read = |(path, text): (PathBuf, FileText)| {
        let (contents, findings) = match text {
            Ok(source) => read_one(source, catalog, Some(settings.linter())),
            Err(failure) => (Contents::default(), vec![*failure]),
        };
        let load = |spec| Loaded { path: path.clone(), fingerprint: fingerprint(&spec), spec };
        (contents.specs.into_par_iter().map(load).collect::<Vec<_>>(), findings, contents.services)
    };
    let (mut specs, mut findings, mut names) = (Vec::new(), settings.lint_findings(), Vec::new());
    for (loaded, found, named) in files.into_par_iter().map(read).collect::<Vec<_>>() {
        specs.extend(loaded);
        findings.extend(found);
        names.extend(named);
    }
    findings.extend(spec::duplicate_services(&names));
    (specs, findings)
}

fn read_one(
    source: Arc<Source>,
    catalog: &Catalog,
    linter: Option<Linter<'_>>,
) -> (Contents, Vec<Diagnostic>) {
    let mut report = Report::new(source);
    let contents = spec::read_with(&mut report, catalog);
    if contents.specs.is_empty() && report.error_count() == 0 {
        let help = "write one with `slocc init`, or remove the file";
        report.error(&codes::NO_SPEC, Span::default(), "this file holds no spec", help);
    }
    if let Some(linter) = linter {
        contents.specs.iter().for_each(|spec| linter.run(spec, &mut report));
    }
    (contents, report.finish())
}

/// The services that a file defines, or `None` if it has an error. It may be another project's
/// file, so a preset that is not known is no error here.
pub fn services_in(source: Arc<Source>) -> Option<Vec<String>> {
    let (contents, findings) = read_one(source, &Catalog::default(), None);
    let is_sound = findings.iter().all(|found| !found.is_error() || *found.code == UNKNOWN_PRESET);
    is_sound.then(|| contents.services.into_iter().map(|(name, _)| name).collect())
}

fn check_ruler(project: &Project) -> Vec<Diagnostic> {
    let specs = Vec::from_iter(project.specs.iter().map(|loaded| &loaded.spec));
    let series_labels = &project.settings.ruler.series_labels;
    let clashes = specs.iter().flat_map(|spec| label_clashes(series_labels, spec));
    let limits = limits::findings(&project.services());
    clashes.chain(limits).chain(project.settings.interval_findings(&specs)).collect()
}

/// A series label would overwrite a `by` label of the same name, and so merge the groups.
fn label_clashes(series_labels: &Labels, spec: &Spec) -> Vec<Diagnostic> {
    let mut report = Report::new(spec.source.clone());
    let groups = spec.slos.iter().flat_map(|slo| &slo.by);
    for label in groups.filter(|label| series_labels.contains_key(label.as_str())) {
        report.error(
            &codes::RESERVED_LABEL,
            label.span,
            format!("`series_labels` in the settings would overwrite the label `{}`", label.value),
            "remove it from `by`, or give the series label another name",
        );
    }
    report.finish()
}
