//! Each figure in docs/limits.md is read from there and tried on the product.

#[path = "../support/mod.rs"]
pub mod support;

mod data;
mod specs;

use support::{Run, Sandbox, repository};

fn rows() -> Vec<(String, String)> {
    let page = std::fs::read_to_string(repository("docs/limits.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" | "));
    rows.skip(1).map(|(what, limits)| (what.into(), limits.into())).collect()
}

/// The numbers in a row of the table, sizes in bytes.
#[track_caller]
fn figures<const N: usize>(what: &str) -> [usize; N] {
    let (_, limits) = rows().into_iter().find(|(name, _)| name == what).unwrap();
    let figure = regex::Regex::new("([0-9][0-9,]*)(?: ([KMG])iB)?").unwrap();
    let figures = figure.captures_iter(&limits).map(|found| {
        let power = found.get(2).map_or(0, |unit| " KMG".find(unit.as_str()).unwrap());
        found[1].replace(',', "").parse::<usize>().unwrap() << (10 * power)
    });
    figures.collect::<Vec<_>>().try_into().unwrap()
}

/// `count` copies of `item`, each with its number in place of `#`.
fn list(count: usize, item: &str, separator: &str) -> String {
    let items = (0..count).map(|index| item.replace('#', &index.to_string()));
    items.collect::<Vec<_>>().join(separator)
}

#[track_caller]
fn refused(run: Run, message: &str) {
    assert!(matches!(run.code, 1 | 2), "{run:?}");
    run.says(message);
}

/// `run` succeeds at the limit, and says `message` one past it.
#[track_caller]
fn ends_at(limit: usize, message: &str, run: impl Fn(usize) -> Run) {
    run(limit).succeeds();
    refused(run(limit + 1), message);
}

/// A file of zeros that takes no room on disk.
fn hollow(sandbox: &Sandbox, name: &str, bytes: usize) {
    let file = std::fs::File::create(sandbox.write(name, "")).unwrap();
    file.set_len(bytes as u64).unwrap();
}

#[test]
fn every_row_is_tried() {
    let tests = [include_str!("specs.rs"), include_str!("data.rs")].concat();
    for (what, _) in rows() {
        assert!(tests.contains(&format!("({what:?})")), "{what}");
    }
}
