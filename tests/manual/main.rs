//! The README and docs/, run as a reader would. docs/architecture.md says how to write a block.

/// Ends a check with this problem unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($problem:tt)*) => {
        if !$condition {
            return Err(format!($($problem)*));
        }
    };
}

#[path = "../support/mod.rs"]
pub mod support;

mod blocks;
mod diagnostics;
mod fragment;
mod page;
mod references;
mod scene;
mod servers;

use rayon::prelude::*;

type Outcome<T = ()> = Result<T, String>;

/// Checks every item, so that one run shows all that is wrong.
#[track_caller]
fn assert_all<T: Sync>(items: &[T], check: impl Fn(&T) -> Outcome + Sync) {
    assert!(!items.is_empty());
    let start = |text: String| String::from_iter(text.split_inclusive('\n').take(40));
    let problems = items.par_iter().filter_map(|item| check(item).err());
    let problems: Vec<String> = problems.map(start).collect();
    assert!(problems.is_empty(), "\n{}\n", problems.join("\n\n"));
}
