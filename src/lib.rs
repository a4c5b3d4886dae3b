//! slocc compiles SLO specs to Prometheus rules, queries, dashboards and documents.
//!
//! ```text
//! text -> syntax (YAML with spans) -> spec (checked, resolved)
//!                                       |-> version (canonical form, fingerprint)
//!                                       '-> rules (typed PromQL) -> emit (files)
//! ```
//!
//! Only `cli` and `host` touch files, the terminal or the clock. The command line and its file
//! formats are the stable interface, so the library exposes one function.

mod budget;
mod cli;
mod diagnostic;
mod emit;
mod host;
mod promql;
mod rules;
mod spec;
mod syntax;
mod units;
mod version;

pub use cli::run;
