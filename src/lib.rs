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

mod audit;
mod budget;
mod cli;
mod deploy;
mod diagnostic;
mod emit;
mod host;
mod html;
mod interop;
mod lint;
mod measure;
mod preset;
mod promql;
mod reality;
mod rules;
mod settings;
mod spec;
mod syntax;
mod units;
mod version;

pub use cli::run;
