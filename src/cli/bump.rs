//! Implements `slocc bump`, which raises each changed spec's version and updates its lock.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Serialize;

use super::project::SpecArgs;
use super::project::gate::{BaseArgs, note_last_resort, remove_superseded};
use super::project::result::ChangeEntry;
use super::target::TargetArgs;
use super::terminal::{self, print, print_json};
use super::{Format, Outcome, Status, editor};
use crate::diagnostic::{Diagnostic, Span, codes};
use crate::host::Failure;
use crate::host::baseline::{Found, Search};
use crate::host::files::{with_replacements, write_all};
use crate::host::lock::Review;
use crate::host::origin::{resolved, with_slashes};
use crate::model::Version;
use crate::version::Bump;
use crate::version::gate::BUMP_NEEDED;
use crate::yaml::keyword::Keyword;

/// Raise the version of each changed spec, and update its lock
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    specs: SpecArgs,
    /// Raise by this much, not by the least that is needed; `slocc bump major` is short for it
    #[arg(long, value_enum)]
    level: Option<Bump>,
    #[command(flatten)]
    base: BaseArgs,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// The versions that were raised and the locks that were updated.
#[derive(Serialize, JsonSchema)]
pub struct BumpResult {
    /// The specs whose version was raised.
    services: Vec<BumpedSpec>,
    /// The paths of the locks that were written.
    locks: Vec<String>,
    /// The paths of the schema files that were written for editors.
    schemas: Vec<String>,
}

/// A spec whose version was raised.
#[derive(Serialize, JsonSchema)]
struct BumpedSpec {
    /// The service's name.
    service: String,
    /// The path of the spec's file.
    file: String,
    /// The version that the file had before this command.
    old_version: String,
    /// The version that it has now.
    version: String,
    /// The SHA-256 of the spec's meaning, in hexadecimal.
    fingerprint: String,
    /// The least bump that the changes need, whatever `--level` says. It is null without a change.
    bump: Option<Bump>,
    /// What has changed since the last record of the spec.
    changes: Vec<ChangeEntry>,
}

pub fn run(mut args: Args) -> Outcome {
    let level = args.level.or_else(|| take_level(&mut args.specs.paths));
    let mut findings = Vec::new();
    let project = args.specs.read(&TargetArgs::default(), &mut findings)?;
    let search = Search { takes_any_record: true, ..args.base.search(&project) };
    let Found { reviews, commits } = search.review(&mut findings)?;
    commits.iter().for_each(note_last_resort);
    findings.extend(reviews.iter().filter_map(|review| review.obstacle().cloned()));
    findings.extend(reviews.iter().filter_map(|review| too_small(review, level?)));
    terminal::show(&findings);
    if Status::of(&findings) != Status::Fine {
        return Ok(Status::of(&findings));
    }

    let (mut bumps, mut locks) = (Vec::new(), Vec::new());
    for review in &reviews {
        let needed = review.assessment.needed_bump();
        let version = review.assessment.version_after(needed.and(level).or(needed));
        locks.extend(review.update(version));
        if version != *review.loaded.spec.version {
            bumps.push((review, version));
        }
    }
    let specs = rewritten(&bumps)?;
    let files = specs.iter().map(|(path, bytes)| (path.clone(), &bytes[..]));
    let files = files.chain(locks.iter().map(|(path, text)| (path.clone(), text.as_bytes())));
    write_all(&files.collect::<Vec<_>>())?;
    remove_superseded(&reviews)?;
    let schemas = editor::refresh(&project.specs, !locks.is_empty());

    let locks: Vec<String> = locks.iter().map(|(path, _)| with_slashes(path)).collect();
    match args.format {
        Format::Json => {
            let services = bumps.iter().map(bumped).collect();
            print_json(&BumpResult { services, locks, schemas: schemas.0 })?
        }
        Format::Text => print(&(as_text(&bumps, &locks) + &schemas.as_text()))?,
    }
    Ok(Status::Fine)
}

/// A folder that is named like a level is still a path.
fn take_level(paths: &mut Vec<PathBuf>) -> Option<Bump> {
    let level = |path: &Path| Bump::from_str(path.to_str()?, true).ok().filter(|_| !path.exists());
    let index = paths.iter().position(|path| level(path).is_some())?;
    level(&paths.remove(index))
}

fn too_small(review: &Review<'_>, level: Bump) -> Option<Diagnostic> {
    let assessment = &review.assessment;
    let needed = assessment.needed_bump()?;
    if assessment.version_after(Some(level)) >= assessment.version_after(Some(needed)) {
        return None;
    }
    let help = format!("a {} bump is not enough; leave the level out", level.word());
    Some(Diagnostic { code: &BUMP_NEEDED, help, ..assessment.objection("")? })
}

/// Each spec file with its new versions, and every other byte as it was.
fn rewritten(bumps: &[(&Review<'_>, Version)]) -> Result<Vec<(PathBuf, Vec<u8>)>, Failure> {
    let mut files = BTreeMap::new();
    for (review, version) in bumps {
        let spec = &review.loaded.spec;
        let (old, span) = (spec.version.to_string(), spec.version.span);
        let Some(offset) = spec.texts.main.text[span.start..span.end].find(&old) else {
            let (message, help) = ("this version cannot be rewritten", "write it without escapes");
            let error = Diagnostic::error(&codes::INVALID_VALUE, message, help);
            return Err(Box::new(error.at(review.assessment.place())));
        };
        let digits = Span { start: span.start + offset, end: span.start + offset + old.len() };
        let (_, edits) =
            files.entry(resolved(&review.loaded.path)).or_insert((&spec.texts.main, Vec::new()));
        edits.push((digits, version.to_string()));
    }
    let edit = |(path, (source, edits)): (PathBuf, (&std::sync::Arc<_>, Vec<_>))| {
        with_replacements(&path, source, edits).map(|bytes| (path, bytes))
    };
    files.into_iter().map(edit).collect()
}

fn bumped((review, version): &(&Review<'_>, Version)) -> BumpedSpec {
    let spec = &review.loaded.spec;
    BumpedSpec {
        service: spec.service.to_string(),
        file: spec.texts.main.name.clone(),
        old_version: spec.version.to_string(),
        version: version.to_string(),
        fingerprint: review.loaded.fingerprint.clone(),
        bump: review.assessment.needed_bump(),
        changes: review.assessment.changes.iter().map(ChangeEntry::of).collect(),
    }
}

fn as_text(bumps: &[(&Review<'_>, Version)], locks: &[String]) -> String {
    let mut text = String::new();
    for (review, version) in bumps {
        let spec = &review.loaded.spec;
        text += &format!("{} {} -> {version}\n", *spec.service, *spec.version);
        text.extend(
            review.assessment.changes.iter().map(|change| format!("  {}\n", change.line())),
        );
    }
    if bumps.is_empty() {
        text += "No version needs raising.\n";
    }
    text.extend(locks.iter().map(|lock| format!("Updated {lock}; commit it.\n")));
    text
}
