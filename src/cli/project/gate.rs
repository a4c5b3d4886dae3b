//! Applies the version gate for `validate`, `build` and `bump`.

use std::path::{Path, PathBuf};

use super::Checked;
use super::findings::FindingsFormat;
use crate::cli::terminal::note;
use crate::diagnostic::Diagnostic;
use crate::host::baseline::{Found, Search};
use crate::host::coverage::lost_services;
use crate::host::git::Commit;
use crate::host::lock::{Review, path_of};
use crate::host::{Failure, unwritable};
use crate::version::gate::{LOCK_CONFLICT, LOCK_STALE};

#[derive(clap::Args)]
pub struct BaseArgs {
    /// Compare with the commit where HEAD left this branch [default: as in slocc.yaml, the remote's default branch, or HEAD]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
}

/// The flags that `validate` and `build` share.
#[derive(clap::Args)]
pub struct GateArgs {
    #[command(flatten)]
    pub base: BaseArgs,
    /// Fail if a lock file is missing or does not match its spec; `validate --base` and `build --check` imply it
    #[arg(long)]
    pub locked: bool,
    /// How to print the findings and the result
    #[arg(long, value_enum, default_value_t)]
    pub format: FindingsFormat,
}

/// What becomes of a lock that does not match its spec.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StaleLock {
    Warn,
    Refuse,
    Rewrite,
}

impl BaseArgs {
    pub fn is_given(&self) -> bool {
        self.base.is_some()
    }

    /// The flag, or else the setting.
    pub fn reference<'a>(&'a self, project: &'a Checked) -> Option<&'a str> {
        self.base.as_deref().or(project.settings.base())
    }

    pub fn search<'a>(&'a self, project: &'a Checked) -> Search<'a> {
        Search { base: self.reference(project), today: project.reach(), takes_any_record: false }
    }

    /// Adds what the gate has against each spec to `findings`.
    pub fn enforce<'a>(
        &'a self,
        project: &'a Checked,
        stale: StaleLock,
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Review<'a>>, Failure> {
        // The spec with the error may be the one that seems lost.
        let is_complete = !findings.iter().any(Diagnostic::is_error);
        let Found { reviews, commits } = self.search(project).review(findings)?;
        commits.iter().for_each(note_last_resort);
        for commit in commits.iter().filter(|_| is_complete) {
            findings.extend(lost_services(commit, project.reach())?);
        }
        let changed = reviews.iter().filter(|review| review.assessment.needed_bump().is_some());
        let is_wide = project.is_whole && changed.count() > 1;
        for review in &reviews {
            let command = self.bump_command(project, (!is_wide).then_some(&review.loaded.path));
            let objection = review.assessment.objection(&command);
            let conflict =
                review.on_disk.as_ref().err().filter(|error| *error.code == LOCK_CONFLICT);
            // Once the version is right, a build can write the lock again from the baseline.
            let conflict = conflict.filter(|_| stale != StaleLock::Rewrite || objection.is_some());
            if let Some(error) = review.obstacle().or(conflict.map(|error| &**error)) {
                findings.push(error.clone());
            } else if objection.is_none() && stale != StaleLock::Rewrite {
                findings.extend(staleness(review, &command).map(|error| match stale {
                    StaleLock::Warn => error.into_warning(),
                    _ => error,
                }));
            }
            findings.extend(objection);
        }
        Ok(reviews)
    }

    /// Without a spec, the command is for the whole project.
    fn bump_command(&self, project: &Checked, spec: Option<&PathBuf>) -> String {
        let mut words = vec!["slocc".to_owned(), "bump".to_owned()];
        words.extend(spec.map(|path| argument(path)));
        let flags =
            [("--base", self.base.clone()), ("--config", project.config.as_deref().map(argument))];
        for (flag, value) in flags {
            words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
        }
        words.iter().map(|word| for_shell(word)).collect::<Vec<_>>().join(" ")
    }
}

/// In CI everything is committed, so a gate that compares with `HEAD` would let anything through.
pub fn note_last_resort(commit: &Commit) {
    if commit.is_last_resort {
        note(
            "No remote default branch was found, so the baseline is only HEAD. To check committed changes too, give `--base REF`.",
        );
    }
}

/// Removes the locks under earlier names. Call it only once the new locks are written.
pub fn remove_superseded(reviews: &[Review<'_>]) -> Result<(), Failure> {
    for path in reviews.iter().flat_map(Review::superseded) {
        std::fs::remove_file(&path).map_err(|error| unwritable(&path, error))?;
        note(&format!(
            "Removed {}, whose history is now in the renamed service's lock.",
            path.display()
        ));
    }
    Ok(())
}

fn staleness(review: &Review<'_>, command: &str) -> Option<Diagnostic> {
    let assessment = &review.assessment;
    let fault = match &review.on_disk {
        Err(error) => return Some((**error).clone()),
        Ok(None) => "is missing".into(),
        Ok(Some(lock)) => assessment.fault_of(lock, *assessment.spec.version)?,
    };
    let message = format!("the lock {} {fault}", path_of(review.loaded).display());
    let help = format!("run `slocc build` or `{command}`, and commit the lock");
    Some(Diagnostic::error(&LOCK_STALE, message, help).at(assessment.place()))
}

fn argument(path: &Path) -> String {
    let path = path.display().to_string();
    if path.starts_with('-') { format!("./{path}") } else { path }
}

fn for_shell(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "-_./:@+".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
