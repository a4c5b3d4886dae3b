//! Declares the `--html` flag that the commands with plots share.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, codes};
use crate::host::Failure;

#[derive(clap::Args)]
pub struct HtmlArgs {
    /// Also write a page with plots [default: COMMAND.html, in the folder of `--out` if there is one]
    #[arg(long, value_name = "FILE")]
    html: Option<Option<PathBuf>>,
}

impl HtmlArgs {
    /// Where the page goes, if one is wanted.
    pub fn path(&self, usual: impl AsRef<Path>) -> Result<Option<PathBuf>, Failure> {
        let Some(given) = &self.html else { return Ok(None) };
        let path = given.clone().unwrap_or_else(|| usual.as_ref().into());
        // `--html api.slo.yaml` is a spec that was meant as the next argument.
        let is_page =
            path.extension().is_some_and(|end| end.eq_ignore_ascii_case("html") || end == "htm");
        if !is_page && path.exists() {
            return Err(Box::new(Diagnostic::error(
                &codes::FOREIGN_FILE,
                format!("`--html` would overwrite {}", path.display()),
                "name a file that ends in `.html`",
            )));
        }
        Ok(Some(path))
    }
}
