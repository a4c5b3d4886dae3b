//! Applies `extends` and `environments`. It merges YAML trees, before anything is decoded, so the
//! rest of the reader sees only whole specs and moving a line into a base changes nothing.

mod bases;
mod draft;
mod merge;

pub use bases::{Bases, MAX_BASES, extended_by};
use draft::{Draft, Layer};

use crate::diagnostic::{At, Report, Texts, codes, nearest, quoted};
use crate::spec::input::values::name;
use crate::yaml::decode::expected;
use crate::yaml::tree::{Entry, Node, Value};

crate::diagnostic::codes::codes! {
    INVALID_BASE "invalid-base" "The spec would lack what it was meant to inherit, or nobody could tell which value wins."
"A file after `extends` is missing, is not one mapping, has a key that belongs to one service, or extends itself.

```yaml
extends: missing.yaml
```

The path is relative to the file that names it. A base has any keys of a spec but `service`, `version` and `renamed_from`.";
    UNKNOWN_ENVIRONMENT "unknown-environment" "A misspelt name would deploy the default targets and alerts where others were meant."
"No spec has the environment that `--env`, or `env` in slocc.yaml, names. It is also a warning when a spec's environment looks like a misspelling of one in its base.

```sh
slocc build --env stagign
```

Check the spelling, or add it under `environments`. An environment that changes nothing is written `production: {}`.";
}

/// The keys that belong to one service, so neither a base nor an environment may have them.
pub const OWN_KEYS: [&str; 3] = ["service", "version", "renamed_from"];
/// The other keys that an environment may not have.
pub const SAME_EVERYWHERE: [&str; 3] = ["apiVersion", "extends", "environments"];
/// The lock holds the whole spec once for each.
const MAX_ENVIRONMENTS: usize = 20;

/// A spec with its bases merged in.
pub struct Composed {
    /// With no environment chosen.
    pub document: Node,
    pub environments: Vec<At<String>>,
    draft: Draft,
    /// What each file says about an environment, in the order of merging, and whether it is a base.
    overrides: Vec<(Entry, bool)>,
}

/// `None` if a base cannot be read. `report` learns where the text of the bases is.
pub fn compose(document: &Node, bases: &Bases, report: &mut Report) -> Option<Composed> {
    let mut texts = Texts::of(report.source().clone());
    texts.extends = document.get("extends").map(|node| node.span);
    report.set_texts(texts);
    let (environments, draft, overrides) = (Vec::new(), Draft::empty(), Vec::new());
    let mut composed = Composed { document: document.clone(), environments, draft, overrides };
    if document.get("extends").or(document.get("environments")).is_none() {
        return Some(composed);
    }
    let bases = bases::in_order(document, bases, report)?;
    for (document, is_base) in bases.iter().map(|base| (base, true)).chain([(document, false)]) {
        composed.draft.add(Layer { document, is_base, is_environment: false }, report);
        if let Some(environments) = document.get("environments") {
            composed.add_environments(environments, is_base, report);
        }
    }
    composed.document = composed.draft.document(report);
    Some(composed)
}

impl Composed {
    fn add_environments(&mut self, node: &Node, is_base: bool, report: &mut Report) -> Option<()> {
        let Value::Map(entries) = &node.value else {
            let help = "write each as `staging:`, with the keys that differ under it";
            return expected("a mapping", help, node, report);
        };
        let inherited = self.environments.len();
        for entry in entries.iter() {
            check_environment(entry, report);
            if self.environments.iter().all(|known| known.value != *entry.key) {
                let others = self.environments[..inherited].iter().map(|it| it.as_str());
                if let Some(meant) = nearest(&entry.key, others).filter(|_| !is_base) {
                    let message = format!("no base has the environment {}", quoted(&entry.key));
                    let help =
                        format!("did you mean `{meant}`? If not, add it to the base as `{{}}`");
                    report.warning(&UNKNOWN_ENVIRONMENT, entry.key_span, message, help);
                }
                self.environments.push(At::new(entry.key.to_string(), entry.key_span));
            }
            if self.environments.len() > MAX_ENVIRONMENTS {
                let message = format!("this spec has more than {MAX_ENVIRONMENTS} environments");
                let help =
                    "clusters that share their targets can share one, with a slocc.yaml each";
                report.error(&codes::LIMIT, entry.key_span, message, help);
                return None;
            }
            if matches!(entry.value.value, Value::Map(_)) {
                self.overrides.push((entry.clone(), is_base));
            }
        }
        Some(())
    }

    pub fn varies_by_environment(&self, key: &str) -> bool {
        self.overrides.iter().any(|(entry, _)| entry.value.get(key).is_some())
    }

    pub fn in_environment(&self, name: &str, report: &mut Report) -> Node {
        let mut draft = self.draft.clone();
        for (entry, is_base) in self.overrides.iter().filter(|(entry, _)| &*entry.key == name) {
            let document = &entry.value;
            draft.add(Layer { document, is_base: *is_base, is_environment: true }, report);
        }
        draft.document(report)
    }
}

fn check_environment(entry: &Entry, report: &mut Report) {
    if let Err(problem) = name(&entry.key) {
        report.error(&codes::INVALID_VALUE, entry.key_span, problem.message, problem.help);
    }
    if !matches!(entry.value.value, Value::Map(_) | Value::Null) {
        let help = "write the keys that differ there, or `{}` for none";
        expected::<()>("a mapping", help, &entry.value, report);
    }
    let is_fixed =
        |it: &&Entry| OWN_KEYS.iter().chain(&SAME_EVERYWHERE).any(|key| **key == *it.key);
    for fixed in entry.value.entries().iter().filter(is_fixed) {
        let message = format!("an environment cannot have `{}`", fixed.key);
        let help = "it is the same in every environment, so put it at the top of the spec";
        report.error(&codes::UNKNOWN_KEY, fixed.key_span, message, help);
    }
}
