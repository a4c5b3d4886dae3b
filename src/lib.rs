//! slocc compiles SLO specs to Prometheus rules, queries, dashboards and documents.
//!
//! ```text
//! text -> syntax -> spec -> check
//!         interop --^  |-> version
//!                      |-> rules -> deploy -> emit
//!                      '-> measure
//! ```
//!
//! Only `cli` and `host` touch files, the terminal or the clock. The command line and its file
//! formats are the stable interface, so the library exposes one function.

mod check;
mod cli;
mod common;
mod deploy;
mod emit;
#[cfg(test)]
#[path = "../tests/fuzz/mod.rs"]
mod fuzz;
mod host;
mod interop;
mod measure;
mod rules;
mod settings;
mod spec;
mod syntax;
mod version;

pub use cli::run;
