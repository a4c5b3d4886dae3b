//! The example of a company's repository, for tests of what many services share.

use crate::repo::Repo;
use crate::support::{Run, repository};

impl Repo {
    /// `main` has examples/company, and the branch `work` is checked out.
    pub fn company() -> Self {
        let repo = Self::empty();
        let example = repository("examples/company/.");
        Run::of(repo.command("cp").arg("-r").arg(example).arg(".")).succeeds();
        repo.write(".gitignore", "generated\n");
        repo.commit();
        repo.git("switch -qc work");
        repo
    }
}
