//! Reads and writes the lock file, which holds a service's version, its canonical form and its
//! history of changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::CanonicalSpec;
use super::changes::Change;
use super::gate::{LOCK_CONFLICT, LOCK_DAMAGED, LOCK_TOO_NEW};
use super::stored::Stored;
use crate::diagnostic::{At, Diagnostic, Place, Report, Source, Span, quoted};
use crate::model::{Spec, Version};
use crate::promql::{parse_metricsql, parse_query};
use crate::spec;

const FORMAT: u64 = 1;
const NOTE: &str = "Written by slocc. Commit this file; do not edit it.";

pub fn file_name(service: &str) -> String {
    format!("{service}.slo.lock")
}

#[derive(Clone, Debug)]
pub struct Lock {
    pub version: Version,
    pub fingerprint: String,
    pub canonical: Stored,
    /// Oldest first. The last one is this version.
    pub history: Vec<Release>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Release {
    pub version: String,
    pub fingerprint: String,
    pub changes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct LockFile<Json = Value> {
    #[serde(default)]
    note: String,
    format_version: u64,
    service: String,
    version: String,
    fingerprint: String,
    history: Vec<Release>,
    spec: Json,
    score: Json,
}

fn ends_in(history: &[Release], version: &str, fingerprint: &str) -> bool {
    history.last().is_some_and(|last| last.version == version && last.fingerprint == fingerprint)
}

impl Lock {
    /// The lock of `version`, which `changes` led to from the last of `earlier`.
    pub fn new(
        version: Version,
        canonical: CanonicalSpec,
        earlier: &[Release],
        changes: &[Change],
    ) -> Self {
        let fingerprint = canonical.fingerprint();
        let release = Release {
            version: version.to_string(),
            fingerprint: fingerprint.clone(),
            changes: changes.iter().map(Change::line).collect(),
        };
        Self {
            version,
            fingerprint,
            canonical: canonical.into(),
            history: [earlier, &[release]].concat(),
        }
    }

    pub fn first(spec: &Spec) -> Self {
        Self::new(*spec.version, CanonicalSpec::of(spec), &[], &[])
    }

    pub fn text(&self) -> String {
        let file = LockFile {
            note: NOTE.into(),
            format_version: FORMAT,
            service: self.canonical.spec["service"].as_str().unwrap_or_default().into(),
            version: self.version.to_string(),
            fingerprint: self.fingerprint.clone(),
            history: self.history.clone(),
            spec: self.canonical.spec.clone(),
            score: self.canonical.score.clone(),
        };
        serde_json::to_string_pretty(&file).expect("strings and JSON values always serialise")
            + "\n"
    }

    /// A quick [`Self::read`] for the usual case: a sound lock that has the spec's `fingerprint`.
    pub fn read_if_current(bytes: &[u8], fingerprint: &str) -> Option<Self> {
        let file: LockFile<&RawValue> = serde_json::from_str(str::from_utf8(bytes).ok()?).ok()?;
        let is_sound = file.format_version == FORMAT
            && file.fingerprint == fingerprint
            && ends_in(&file.history, &file.version, fingerprint);
        let canonical =
            is_sound.then(|| Stored::matching(file.spec, file.score, fingerprint))??;
        let version = Version::parse(&file.version).ok()?;
        Some(Self { version, fingerprint: file.fingerprint, canonical, history: file.history })
    }

    /// `names` are the service's name, and then its earlier ones.
    pub fn read(source: &Arc<Source>, names: &[&str]) -> Result<Self, Box<Diagnostic>> {
        let (text, service) = (&source.text, names[0]);
        let refuse = |code, start: Option<usize>, message: String, help: &str| {
            let (_, span): (_, Span) = source.line_at(start.unwrap_or(0));
            Box::new(
                Diagnostic::error(code, message, help).at(Place { source: source.clone(), span }),
            )
        };
        let damaged = |start, why: &str| {
            let help = "restore the file from version control, or let `slocc build` write it again";
            refuse(&LOCK_DAMAGED, start, format!("the lock of `{service}` is damaged: {why}"), help)
        };
        let line_start = |number: usize| {
            text.split_inclusive('\n').take(number.saturating_sub(1)).map(str::len).sum()
        };

        let is_marker = |line: &str| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>");
        if let Some(index) = text.lines().position(is_marker) {
            return Err(refuse(
                &LOCK_CONFLICT,
                Some(line_start(index + 1)),
                format!("the lock of `{service}` holds merge-conflict markers"),
                "resolve the spec, then run `slocc bump`, which writes the lock again; outside git, keep one side",
            ));
        }
        let mut value: Value = serde_json::from_str(text)
            .map_err(|error| damaged(Some(line_start(error.line())), &error.to_string()))?;
        if let Some(format) = value["format_version"].as_u64().filter(|format| *format > FORMAT) {
            return Err(refuse(
                &LOCK_TOO_NEW,
                text.find("\"format_version\""),
                format!(
                    "the lock of `{service}` is from a newer slocc: it has format {format}, and this one reads {FORMAT}"
                ),
                "upgrade slocc",
            ));
        }
        value.sort_all_objects();
        let file =
            <LockFile>::deserialize(value).map_err(|error| damaged(None, &error.to_string()))?;
        let canonical = CanonicalSpec { spec: file.spec, score: file.score };
        let version = Version::parse(&file.version)
            .map_err(|problem| damaged(text.find("\"version\""), &problem.message))?;
        if canonical.fingerprint() != file.fingerprint {
            return Err(damaged(
                text.find("\"fingerprint\""),
                "its fingerprint is not that of its content",
            ));
        }
        if names.iter().all(|name| canonical.spec["service"] != *name) {
            return Err(damaged(None, &format!("it is the lock of {}", quoted(&file.service))));
        }
        if !ends_in(&file.history, &file.version, &file.fingerprint) {
            return Err(damaged(
                text.find("\"version\""),
                "its history does not end in its version",
            ));
        }
        Ok(Self {
            version,
            fingerprint: file.fingerprint,
            canonical: canonical.into(),
            history: file.history,
        })
    }

    /// The canonical form is in the spec language, so it can be compiled like any spec.
    pub fn spec(&self, name: &str) -> Result<Spec, Vec<Diagnostic>> {
        let in_environment = |environment: Option<&str>| {
            let CanonicalSpec { spec, score } = self.canonical.view(environment);
            let mut document = spec.as_object().cloned().unwrap_or_default();
            document.insert("version".into(), self.version.to_string().into());
            if score.as_object().is_some_and(|score| !score.is_empty()) {
                document.insert("score".into(), score);
            }
            let mut document = Value::Object(document);
            mark_metricsql(&mut document);
            let mut report = Report::new(Source::new(name, format!("{document:#}")));
            let spec = spec::read(&mut report).specs.pop().ok_or_else(|| report.finish())?;
            Ok::<_, Vec<_>>(Spec { environment: environment.map(String::from), ..spec })
        };
        let mut named = BTreeMap::new();
        for environment in self.canonical.environments() {
            let spec = At::new(in_environment(Some(environment))?, Span::default());
            named.insert(environment.to_owned(), spec);
        }
        Ok(in_environment(None)?.with_environments(named))
    }
}

/// The canonical form has every query as plain text. A spec must say which are MetricsQL.
fn mark_metricsql(spec: &mut Value) {
    fn each(value: &mut Value, path: &[&str], change: &impl Fn(&mut Value)) {
        match (value, path) {
            (Value::Array(items), _) => items.iter_mut().for_each(|item| each(item, path, change)),
            (value, []) => change(value),
            (value, [key, rest @ ..]) => {
                value.get_mut(key).into_iter().for_each(|inner| each(inner, rest, change))
            }
        }
    }
    const QUERIES: [&[&str]; 7] = [
        &["diagnostics", "query"],
        &["slos", "diagnostics", "query"],
        &["slos", "scope", "join", "query"],
        &["slos", "sli", "ratio", "good"],
        &["slos", "sli", "ratio", "bad"],
        &["slos", "sli", "ratio", "total"],
        &["slos", "sli", "timeslice", "good"],
    ];
    let needs_mark = |text: &str| parse_query(text).is_err() && parse_metricsql(text).is_ok();
    for path in QUERIES {
        each(spec, path, &|query| {
            if query.as_str().is_some_and(needs_mark) {
                *query = serde_json::json!({"metricsql": query.take()});
            }
        });
    }
}
