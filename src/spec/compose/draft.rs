//! Holds a spec while its bases, its own keys and an environment are laid over each other. SLOs
//! merge by name.

use std::collections::{HashMap, HashSet};

use super::merge::{Position, merged};
use crate::diagnostic::{Report, Span, codes, quoted, suggest};
use crate::yaml::decode::Decode;
use crate::yaml::tree::{Entry, Node, Value};

/// After this many errors no name is suggested, since each suggestion searches all names.
const MOST_SUGGESTIONS: usize = 10;

#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub document: &'a Node,
    pub is_base: bool,
    pub is_environment: bool,
}

#[derive(Clone)]
pub struct Draft {
    /// Every key but `slos`.
    keys: Node,
    /// The last `slos` that was given.
    list: Option<Entry>,
    /// A dropped SLO leaves `None`, so that `index` stays valid.
    slos: Vec<Option<Node>>,
    index: HashMap<String, usize>,
    dropped: HashSet<String>,
}

fn name_of(slo: &Node) -> Option<(&str, Span)> {
    slo.get("name").and_then(|name| Some((name.text()?.trim(), name.span)))
}

impl Draft {
    pub fn empty() -> Self {
        let keys = Node { value: Value::Null, span: Span::default() };
        Self { keys, list: None, slos: Vec::new(), index: HashMap::new(), dropped: HashSet::new() }
    }

    pub fn add(&mut self, layer: Layer<'_>, report: &mut Report) {
        let keys = layer.document.without(&["slos", "extends", "environments"]);
        self.keys = merged(&self.keys, &keys, Position::Top(layer.is_environment));
        if layer.is_environment {
            self.impose_alerts(layer.document);
        }
        let Some(list) = layer.document.entry("slos") else { return };
        self.list = Some(list.clone());
        let Value::List(slos) = &list.value.value else {
            let message = format!("expected a list, found {}", list.value.describe());
            return report.error(
                &codes::INVALID_VALUE,
                list.value.span,
                message,
                "start each SLO with `- name:`",
            );
        };
        let mut seen = HashMap::new();
        for slo in slos.iter() {
            let Some((name, span)) = name_of(slo) else {
                // Decoding it says what is wrong with it.
                self.slos.push(Some(slo.clone()));
                continue;
            };
            if let Some(first) = seen.insert(name, span) {
                let message = format!("the SLO {} is defined twice", quoted(name));
                report.error(&codes::DUPLICATE_SLO, span, message, "rename one, or remove it");
                report.related(first, "first defined here");
            } else {
                self.add_slo((name, span), slo, layer, report);
            }
        }
    }

    /// An environment's alert settings beat those that an SLO has of its own.
    fn impose_alerts(&mut self, environment: &Node) {
        let Some(alerts) = environment.entry("alerts") else { return };
        for slo in self.slos.iter_mut().flatten().filter(|slo| slo.get("alerts").is_some()) {
            let never_pages = slo.get("sli").is_some_and(|sli| sli.get("quality").is_some());
            let value = alerts.value.without(if never_pages { &["page"] } else { &[] });
            let value = Value::Map([Entry { value, ..alerts.clone() }].into());
            *slo = merged(slo, &Node { value, span: slo.span }, Position::Top(true));
        }
    }

    fn add_slo(
        &mut self,
        (name, span): (&str, Span),
        slo: &Node,
        layer: Layer<'_>,
        report: &mut Report,
    ) {
        let is_dropped = slo.get("drop").and_then(|it| bool::decode(it, report)) == Some(true);
        let slo = slo.without(&["drop"]);
        match self.index.get(name) {
            Some(&index) if is_dropped => {
                self.slos[index] = None;
                self.index.remove(name);
                self.dropped.insert(name.into());
            }
            Some(&index) => {
                let position = Position::Top(layer.is_environment);
                self.slos[index] = self.slos[index].as_ref().map(|old| merged(old, &slo, position));
            }
            // A base cannot know that a service has dropped the SLO which it overrides.
            None if self.dropped.contains(name)
                && (is_dropped || layer.is_base && layer.is_environment) => {}
            None if is_dropped => self.report_unknown((name, span), "drop", report),
            None => {
                self.index.insert(name.into(), self.slos.len());
                self.slos.push(Some(slo));
            }
        }
    }

    fn report_unknown(&self, (name, span): (&str, Span), verb: &str, report: &mut Report) {
        let whole = self.slos.iter().flatten().filter(|slo| slo.get("sli").is_some());
        let names = whole.filter_map(name_of).map(|(name, _)| name);
        let names = Vec::from_iter(names.take_while(|_| report.error_count() < MOST_SUGGESTIONS));
        let choice = if names.is_empty() { "check its name".into() } else { suggest(name, &names) };
        let help = match verb {
            "drop" => choice,
            _ => format!("a new SLO needs an `sli`; to change an inherited one, {choice}"),
        };
        let message = format!("there is no SLO {} to {verb}", quoted(name));
        report.error(&codes::UNKNOWN_SLO, span, message, help);
    }

    /// The spec as if it had been written in one piece. An SLO without an `sli` was most likely
    /// meant to change another, so it is reported as that and left out.
    pub fn document(&self, report: &mut Report) -> Node {
        let mut is_whole = |slo: &&Node| match name_of(slo).filter(|_| slo.get("sli").is_none()) {
            Some(name) if self.slos.len() > 1 => {
                self.report_unknown(name, "change", report);
                false
            }
            _ => true,
        };
        let slos =
            Value::List(self.slos.iter().flatten().filter(|slo| is_whole(slo)).cloned().collect());
        let list = self
            .list
            .clone()
            .map(|list| Entry { value: Node { value: slos, ..list.value }, ..list });
        let entries = self.keys.entries().iter().cloned().chain(list);
        Node { value: Value::Map(entries.collect()), span: self.keys.span }
    }
}
