//! What a release promises: its flags, the keys of its results and files, and its fingerprints.

#[path = "../support/mod.rs"]
pub mod support;

mod commit;
mod editor;
mod flags;
mod formats;
mod results;
mod schemas;

use std::collections::{BTreeMap, BTreeSet};

use support::{Sandbox, assert_committed, repository};

/// The names that each place has, such as the keys of one object.
#[derive(Default)]
struct Listing(BTreeMap<String, BTreeSet<String>>);

impl Listing {
    fn add(&mut self, place: &str, names: impl IntoIterator<Item = impl Into<String>>) {
        self.0.entry(place.into()).or_default().extend(names.into_iter().map(Into::into));
    }

    /// All that the file lists must still be there. `SLOCC_BLESS=1` only adds to it.
    fn assert_keeps(&self, file: &str) {
        let path = format!("tests/interface/{file}");
        let released = std::fs::read_to_string(repository(&path)).unwrap();
        let is_gone = |line: &&str| {
            let (place, names) = line.split_once(" = ").unwrap_or((line, ""));
            let found = self.0.get(place);
            !found.is_some_and(|found| names.split_whitespace().all(|name| found.contains(name)))
        };
        let gone: Vec<&str> = released.lines().filter(is_gone).collect();
        assert!(gone.is_empty(), "users rely on all of these, and some are gone: {gone:#?}");

        let line = |(place, names): (&String, &BTreeSet<String>)| match names.is_empty() {
            true => format!("{place}\n"),
            false => format!("{place} = {}\n", Vec::from_iter(names.iter().cloned()).join(" ")),
        };
        assert_committed(&path, &String::from_iter(self.0.iter().map(line)));
    }
}

/// A spec and its lock as the first release wrote them.
fn first_release() -> Sandbox {
    let sandbox = Sandbox::default();
    for name in ["api.slo.yaml", "api.slo.lock"] {
        sandbox.write(name, std::fs::read(repository("tests/interface/v1").join(name)).unwrap());
    }
    sandbox
}
