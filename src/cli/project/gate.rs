//! Applies the version gate for `validate`, `build` and `bump`.

use std::path::Path;

use super::Checked;
use super::findings::FindingsFormat;
use crate::diagnostic::Diagnostic;
use crate::host::Failure;
use crate::host::lock::{Review, Search, path_of};
use crate::version::gate::{LOCK_CONFLICT, LOCK_STALE};

#[derive(clap::Args)]
pub struct BaseArgs {
    /// Compare with the commit where HEAD left this branch [default: the remote's default branch, or HEAD]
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
        let (paths, settings) = (&project.paths[..], &project.settings);
        Search { base: self.reference(project), paths, settings, takes_any_record: false }
    }

    /// Adds what the gate has against each spec to `findings`.
    pub fn enforce<'a>(
        &self,
        project: &'a Checked,
        stale: StaleLock,
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Review<'a>>, Failure> {
        let reviews = self.search(project).review(&project.specs, findings)?;
        for review in &reviews {
            let command = self.bump_command(project, review);
            let objection = review.assessment.objection(&command);
            let conflict =
                review.on_disk.as_ref().err().filter(|error| *error.code == LOCK_CONFLICT);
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

    fn bump_command(&self, project: &Checked, review: &Review<'_>) -> String {
        let mut words = vec!["slocc".to_owned(), "bump".to_owned(), argument(&review.loaded.path)];
        let flags =
            [("--base", self.base.clone()), ("--config", project.config.as_deref().map(argument))];
        for (flag, value) in flags {
            words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
        }
        words.iter().map(|word| for_shell(word)).collect::<Vec<_>>().join(" ")
    }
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
