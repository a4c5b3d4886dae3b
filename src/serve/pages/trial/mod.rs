//! "Try a change": what history would have given under another target, threshold or window, with
//! the patch that makes it so. The spec is amended in memory only.

mod evidence;
mod form;
mod proposal;

use std::path::Path;

use serde_json::{Value, json};

use super::slo::Subject;
use super::{Content, Visit, range};
use crate::diagnostic::{Diagnostic, Level};
use crate::host::lock;
use crate::model::{Labels, Slo};
use crate::project::amend::{Amended, Original, Setting};
use crate::rules::SloContext;
use crate::serve::query::Query;
use crate::serve::trouble::Trouble;
use crate::units::Duration;
use evidence::Replay;
use form::Form;

/// Of the other groups, so many are linked to.
const MOST_GROUPS: usize = 12;

/// Long enough for today's window and the tried one, as far as a range may go.
pub fn usual_range(query: &Query, slo: &Slo) -> Duration {
    let tried = query.get("window").map(|text| Setting::Window(slo.window).parse(text));
    let needed = match tried {
        Some(Ok(Setting::Window(tried))) if tried != slo.window => tried.longest(),
        _ => Duration::ZERO,
    };
    needed.min(range::LONGEST).max(slo.window.length())
}

/// What stands beside the form.
#[derive(Default)]
struct Remarks(Vec<Value>);

impl Remarks {
    fn add(&mut self, level: Level, message: &str, help: &str) {
        self.0.push(json!({"is_error": level == Level::Error, "message": message, "help": help}));
    }

    /// Each says where it is, since it may be about another spec, such as a composite's.
    fn add_all(&mut self, findings: &[Diagnostic]) {
        for finding in findings {
            let name = finding.place.as_ref().and_then(|it| Path::new(&it.source.name).file_name());
            let file = name.map(|name| format!("in `{}`, ", name.display()));
            self.add(finding.level, &(file.unwrap_or_default() + &finding.message), &finding.help);
        }
    }
}

pub fn content(visit: &Visit, subject: &Subject<'_>) -> Result<Content, Trouble> {
    let (slo, specs) = (subject.slo, &visit.specs);
    let original = Original {
        sources: &specs.sources,
        project: &specs.project,
        loaded: subject.loaded(specs),
        slo,
    };
    let (form, mut remarks) = (Form::read(&visit.query, slo), Remarks::default());
    let mut changed = form.changed();
    if visit.query.get("threshold").is_some() && !form.has("threshold") {
        remarks.add(Level::Error, "this SLO has no threshold", "try its target or its window");
        changed = None;
    }
    let others = visit.query.without(&Form::PARAMETERS).without(&["format"]);
    let mut values = json!({
        "fields": form.fields(slo),
        "others": others.pairs(),
        "reset": visit.link(&others),
        "is_blank": changed.as_ref().is_some_and(Vec::is_empty),
        "has_groups": !slo.by.is_empty(),
        "period": [subject.period.from, subject.period.to],
    });

    let changed = changed.unwrap_or_default();
    if let Some(amended) = amend(original, &changed, &mut remarks) {
        if visit.query.get("format") == Some("patch") {
            let name = format!("{}-{}.patch", *subject.service.spec.service, *slo.name);
            let text = proposal::patch(original, &amended).text;
            return Ok(Content::Download { name, media_type: "text/x-diff; charset=utf-8", text });
        }
        values["proposal"] = proposal::describe(original, &amended);
        values["download"] = visit.link(&visit.query.with("format", "patch")).into();
        let service = specs.project.service(&amended.loaded);
        let tried = service.spec.slos.iter().find(|it| it.name == slo.name);
        match subject.service.context(slo).zip(tried.and_then(|it| service.context(it))) {
            // The patch and the bump need no store, so they are shown without it.
            Some((today, tried)) => match results(visit, subject, [&today, &tried], &mut remarks) {
                Ok(Some(results)) => values["results"] = results,
                Ok(None) => values["proposal"] = Value::Null,
                Err(trouble) => values["trouble"] = json!(trouble),
            },
            None => values["is_unmeasured"] = true.into(),
        }
    }
    values["remarks"] = remarks.0.into();
    Ok(Content::Html(visit.fill("trial.html", values)))
}

/// `None` if the spec would not compile, or would mean what it does today.
fn amend(original: Original<'_>, changed: &[Setting], remarks: &mut Remarks) -> Option<Amended> {
    if changed.is_empty() {
        return None;
    }
    let lock = lock::read(original.loaded).unwrap_or_else(|failure| {
        let message = format!("{}, so the bump is from the spec as it is", failure.message);
        remarks.add(Level::Warning, &message, &failure.help);
        None
    });
    let amended = original.amend(changed, lock).map_err(|errors| remarks.add_all(&errors)).ok()?;
    remarks.add_all(&amended.warnings);
    let slo = amended.loaded.spec.slos.iter().find(|it| it.name == original.slo.name)?;
    for asked in changed {
        if let Some(taken) = asked.in_slo(slo).filter(|taken| taken != asked) {
            let message = format!("`snap` lowers {asked} to the bucket at {taken}");
            remarks.add(Level::Warning, &message, "a threshold must be a bucket's boundary");
        }
    }
    (!amended.changes.is_empty()).then_some(amended)
}

/// `None` if the real histogram lacks the tried threshold.
fn results(
    visit: &Visit,
    subject: &Subject<'_>,
    [today, tried]: [&SloContext<'_>; 2],
    remarks: &mut Remarks,
) -> Result<Option<Value>, Trouble> {
    let client = visit.client()?;
    if today.slo.sli != tried.slo.sli {
        let findings = evidence::bucket_findings(&client, tried)?;
        findings.iter().for_each(|it| remarks.add(it.level, &it.problem.message, &it.problem.help));
        if findings.iter().any(|finding| finding.level == Level::Error) {
            return Ok(None);
        }
    }
    let replay = Replay::new(&client, today, subject.period)?;
    // Until its rules run, only the raw metrics know an SLO's groups.
    let is_chosen = today.by.iter().any(|label| subject.group.contains_key(*label));
    let found = if is_chosen || today.by.is_empty() { Vec::new() } else { replay.groups(today)? };
    let with = |own: &Labels| subject.group.clone().into_iter().chain(own.clone());
    let found = Vec::from_iter(found.iter().map(|own| with(own).collect()));
    let mut results = replay.compare(today, tried, found.first().unwrap_or(&subject.group))?;
    let link = |group| json!({"group": group, "link": visit.link(&visit.query.with_group(group))});
    results["groups"] = found.iter().take(MOST_GROUPS).map(link).collect();
    Ok(Some(results))
}
