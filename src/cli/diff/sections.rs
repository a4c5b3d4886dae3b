//! Puts a comparison into words, in sections. What several services share, as after a change to
//! their base, is said once in a section that names them all.

use std::collections::HashMap;

use super::comparison::{Comparison, ServiceDiff};
use crate::cli::terminal::counted;
use crate::project::Loaded;
use crate::version::Bump;
use crate::version::changes::Change;
use crate::yaml::keyword::Keyword;

pub struct Section {
    pub heading: String,
    /// The services with their versions, if there are several.
    pub members: Vec<String>,
    /// Each summary includes what follows from the change.
    pub changes: Vec<Change>,
    pub remarks: Vec<String>,
}

#[derive(Clone)]
enum Line {
    Change(Box<Change>),
    Remark(String),
}

impl Line {
    fn text(&self) -> String {
        match self {
            Self::Change(change) => change.line(),
            Self::Remark(remark) => remark.clone(),
        }
    }

    /// As a base would have it, so that a change which differs only in the service's name is shared.
    fn generalised(&self, service: &ServiceDiff<'_>) -> Self {
        match self {
            Self::Change(change)
                if service.new.is_some_and(|new| new.spec.texts.extends.is_some()) =>
            {
                let named = format!(r#"([="/]){}([^\w-]|$)"#, regex::escape(service.name));
                let named = regex::Regex::new(&named).expect("the name is escaped");
                let summary = named.replace_all(&change.summary, "${1}{{service}}${2}").into();
                Self::Change(Box::new(Change { summary, ..Change::clone(change) }))
            }
            _ => self.clone(),
        }
    }
}

pub fn sections(comparison: &Comparison<'_>) -> Vec<Section> {
    let services = &comparison.services;
    let lines = Vec::from_iter(services.iter().map(|service| lines(service, comparison)));
    let mut sharers: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, lines) in lines.iter().enumerate() {
        for (_, general) in lines {
            let indices = sharers.entry(general.text()).or_default();
            indices.extend((indices.last() != Some(&index)).then_some(index));
        }
    }
    // A remark alone is no reason to put two services in one section.
    let shares_change = Vec::from_iter(lines.iter().map(|lines| {
        lines.iter().any(|(_, it)| matches!(it, Line::Change(_)) && sharers[&it.text()].len() > 1)
    }));
    sharers.values_mut().for_each(|indices| indices.retain(|index| shares_change[*index]));

    let (mut shared, mut own) = (Vec::<(&[usize], Section)>::new(), Vec::new());
    for (index, lines) in lines.into_iter().enumerate() {
        let mut section = Section::new(headline(&services[index]), Vec::new());
        for (line, general) in lines {
            let indices = &sharers[&general.text()][..];
            if indices.len() < 2 || !shares_change[index] {
                section.add(line);
            } else if indices[0] == index {
                let at =
                    shared.iter().position(|(others, _)| *others == indices).unwrap_or_else(|| {
                        let members =
                            indices.iter().map(|index| headline(&services[*index])).collect();
                        shared.push((
                            indices,
                            Section::new(counted(indices.len(), "service"), members),
                        ));
                        shared.len() - 1
                    });
                shared[at].1.add(general);
            }
        }
        own.extend((section.changes.len() + section.remarks.len() > 0).then_some(section));
    }
    shared.into_iter().map(|(_, section)| section).chain(own).collect()
}

impl Section {
    fn new(heading: String, members: Vec<String>) -> Self {
        Self { heading, members, changes: Vec::new(), remarks: Vec::new() }
    }

    fn add(&mut self, line: Line) {
        match line {
            Line::Change(change) => self.changes.push(*change),
            Line::Remark(remark) => self.remarks.push(remark),
        }
    }
}

/// Each line of one service, as it is and in its general form.
fn lines(service: &ServiceDiff<'_>, comparison: &Comparison<'_>) -> Vec<(Line, Line)> {
    let changes = service.changes.iter();
    let changes =
        changes.map(|it| Line::Change(Box::new(Change { summary: sentence(it), ..it.0.clone() })));
    let restarts = comparison.restarts_series && service.old.and(service.new).is_some();
    let restart = "The settings give its series other labels, so every window starts empty.";
    let remarks = remarks(service).into_iter().chain(restarts.then(|| restart.into()));
    changes
        .chain(remarks.map(Line::Remark))
        .map(|it| (it.clone(), it.generalised(service)))
        .collect()
}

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
