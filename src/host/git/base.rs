//! Chooses the commit that the working tree is compared with.

use std::path::Path;

use super::{Commit, ask, work_tree};
use crate::diagnostic::{Diagnostic, quoted};
use crate::host::Failure;

crate::diagnostic::codes::codes! {
    UNKNOWN_BASE "unknown-base" "Without the earlier state, a changed SLO could keep its version."
"The ref given with `--base`, or as `base` in slocc.yaml, names no commit, shares no history with `HEAD`, or the specs are not in a git repository.

```sh
slocc validate --base origin/mian
```

Check the spelling, and fetch the branch with `git fetch origin main`. In CI a branch usually exists only as `origin/main`.";
    SHALLOW_CLONE "shallow-clone" "Without the earlier state, a changed SLO could keep its version."
"The clone lacks the commit where `HEAD` left the base branch. Most CI systems clone like this:

```sh
git clone --depth 1 https://git.example.com/api.git
```

Run `git fetch --unshallow`. In GitHub Actions give `actions/checkout` the input `fetch-depth: 0`; in GitLab set `GIT_DEPTH: 0`. With `--base` this is an error. Without it, slocc warns and compares with `HEAD`.";
}

const DEEPEN: &str = "fetch the history: `git fetch --unshallow`, `fetch-depth: 0` in GitHub Actions, or `GIT_DEPTH: 0` in GitLab";

impl Commit {
    /// Where `HEAD` branched from `reference`, in the repository that `path` is in.
    pub fn base_of(path: &Path, reference: &str) -> Result<Self, Failure> {
        let shown = quoted(reference);
        let refuse = |code, message: String, help: &str| -> Result<Self, Failure> {
            Err(Box::new(Diagnostic::error(code, message, help)))
        };
        let Some(root) = work_tree(path) else {
            let message = format!(
                "cannot compare with {shown}: {} is not in a git repository",
                path.display()
            );
            return refuse(&UNKNOWN_BASE, message, "run it in a clone, or leave the base out");
        };
        let tip = commit_named(&root, reference)?;
        if let Some(tip) = &tip
            && let Some(id) = merge_base(&root, tip)?
        {
            return Ok(Self::new(root, id, reference));
        }
        let remote = format!("origin/{reference}");
        match (tip, is_shallow(&root)?) {
            (None, _) if commit_named(&root, &remote)?.is_some() => {
                let help = format!("did you mean {}?", quoted(&remote));
                refuse(&UNKNOWN_BASE, format!("git does not know the ref {shown}"), &help)
            }
            (None, true) => refuse(
                &SHALLOW_CLONE,
                format!("this shallow clone does not have the ref {shown}"),
                &format!("fetch that branch, and {DEEPEN}"),
            ),
            (None, false) => refuse(
                &UNKNOWN_BASE,
                format!("git does not know the ref {shown}"),
                "check the spelling, or fetch the branch",
            ),
            (Some(_), true) => refuse(
                &SHALLOW_CLONE,
                format!("this shallow clone does not reach back to where HEAD left {shown}"),
                DEEPEN,
            ),
            (Some(_), false) => refuse(
                &UNKNOWN_BASE,
                format!("HEAD and {shown} have no commit in common"),
                "name the branch that this one will be merged into",
            ),
        }
    }

    /// Where `HEAD` left the remote's default branch, or else `HEAD`. `None` before the first commit.
    pub fn default_base(
        root: &Path,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Option<Self>, Failure> {
        let commit = |id, name: &str| Self::new(root.to_owned(), id, name);
        let Some(head) = commit_named(root, "HEAD")? else { return Ok(None) };
        if let Some(branch) = default_branch(root)?
            && let Some(id) = merge_base(root, &format!("refs/remotes/{branch}"))?
        {
            return Ok(Some(commit(id, &branch)));
        }
        let is_shallow = is_shallow(root)?;
        if is_shallow {
            let message = "this shallow clone does not reach the default branch, so changes are compared with HEAD";
            warnings.push(Diagnostic::error(&SHALLOW_CLONE, message, DEEPEN).into_warning());
        }
        Ok(Some(Self { is_last_resort: !is_shallow, ..commit(head, "HEAD") }))
    }
}

fn commit_named(root: &Path, reference: &str) -> Result<Option<String>, Failure> {
    if reference.is_empty() || reference.starts_with(['-', '^']) {
        return Ok(None);
    }
    ask(root, &["rev-parse", "--verify", "--quiet", &format!("{reference}^{{commit}}")])
}

/// During a merge the work tree already holds the other side's changes, so that side counts too.
fn merge_base(root: &Path, tip: &str) -> Result<Option<String>, Failure> {
    let merging = commit_named(root, "MERGE_HEAD")?;
    let arguments = ["merge-base", tip, "HEAD"].into_iter().chain(merging.as_deref());
    ask(root, &arguments.collect::<Vec<_>>())
}

fn is_shallow(root: &Path) -> Result<bool, Failure> {
    Ok(ask(root, &["rev-parse", "--is-shallow-repository"])?.as_deref() == Some("true"))
}

/// Only `git clone` records a remote's default branch, so the usual names stand in for it.
fn default_branch(root: &Path) -> Result<Option<String>, Failure> {
    const NAMES: [&str; 3] = ["HEAD", "main", "master"];
    let [head, main, master] = NAMES.map(|name| format!("refs/remotes/*/{name}"));
    let format = "--format=%(refname:lstrip=2) %(symref:lstrip=2)";
    let listing = ask(root, &["for-each-ref", format, &head, &main, &master])?.unwrap_or_default();
    let branches = listing.lines().filter_map(|line| {
        let mut names = line.split_whitespace();
        let own = names.next()?;
        let (remote, name) = own.split_once('/')?;
        let rank = (remote != "origin", NAMES.iter().position(|known| *known == name));
        Some((rank, names.next().unwrap_or(own)))
    });
    Ok(branches.min().map(|(_, branch)| branch.to_owned()))
}
