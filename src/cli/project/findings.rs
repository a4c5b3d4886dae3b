//! How `validate` and `build` hand over their findings and their result.

use std::path::Path;

use serde_json::{Value, json};

use crate::cli::terminal::{self, print, print_json};
use crate::cli::{Outcome, Status};
use crate::diagnostic::{Diagnostic, formats};
use crate::host::Failure;
use crate::host::git::work_tree;
use crate::host::origin::{resolved, with_slashes};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FindingsFormat {
    #[default]
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Text, and annotations for GitHub Actions
    Github,
}

/// What a command has to say, as far as it got.
pub struct Results {
    pub findings: Vec<Diagnostic>,
    pub text: String,
    /// An object. It has all its keys from the start, so that its shape is the same after a failure.
    pub json: Value,
}

impl Results {
    pub fn status(&self) -> Status {
        Status::of(&self.findings)
    }
}

impl FindingsFormat {
    /// Runs `work` and prints what it leaves. A failure is one more finding, so that a program
    /// that reads the output always gets a whole document.
    pub fn report(
        self,
        json: Value,
        work: impl FnOnce(&mut Results) -> Result<(), Failure>,
    ) -> Outcome {
        let mut results = Results { findings: Vec::new(), text: String::new(), json };
        let failure = work(&mut results).err();
        let status = if failure.is_some() { Status::Trouble } else { results.status() };
        let Results { mut findings, text, mut json } = results;
        findings.extend(failure.map(|failure| *failure));
        match self {
            Self::Text => {
                terminal::show(&findings);
                print(&text)?;
            }
            Self::Github => {
                terminal::show(&findings);
                print(&formats::github(&findings, from_repository_root))?;
                print(&text)?;
            }
            Self::Sarif => print_json(&formats::sarif(&findings, from_repository_root))?,
            Self::Json => {
                json["passed"] = json!(status == Status::Fine);
                json["diagnostics"] = findings.iter().map(formats::json).collect();
                print_json(&json)?;
            }
        }
        Ok(status)
    }
}

/// Code hosts know a file by this name, whatever folder slocc ran in.
fn from_repository_root(name: &str) -> String {
    let path = resolved(Path::new(name));
    let inside = work_tree(&path).and_then(|root| path.strip_prefix(root).ok());
    with_slashes(inside.unwrap_or(Path::new(name)))
}
