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

mod audit;
mod capacity;
mod check;
mod cli;
mod diagnostic;
mod emit;
mod gotemplate;
mod history;
mod host;
mod html;
mod interop;
mod model;
mod project;
mod promql;
mod requests;
mod rules;
mod spec;
mod target;
mod units;
mod version;
mod yaml;

#[cfg(test)]
#[path = "../tests/fuzz/mod.rs"]
mod fuzz;

pub use cli::run;
