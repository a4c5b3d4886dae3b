//! slocc compiles SLO specs to Prometheus rules, queries, dashboards and documents.
//!
//! `slocc build` is this pipeline:
//!
//! ```text
//! Files          the working tree or a git commit
//!   | project::Sources::find
//! Sources        the text of the specs and presets
//!   | project::compile(sources, settings): yaml -> spec -> check -> version
//! Project        each service's checked model and fingerprint, and the findings
//!   | emit::files: rules are built once for each service, and every output uses them
//! emit::File     rule files, dashboards, queries, documents and rule tests
//!   | host::output
//! the disk
//! ```
//!
//! The other commands start from the same `Project`. The modules below are listed in layers, and
//! each may use only those before it; docs/architecture.md is the map. The command line and its
//! file formats are the stable interface, so the library exposes one function.

// Findings, and exact numbers and times.
mod diagnostic;
mod units;

// One foreign language each. They know nothing of SLOs.
mod yaml;
mod promql;
mod gotemplate;

// A checked service, and the arithmetic of its budgets.
mod model;

// From text to the model, and what each ruler can do.
mod spec;
mod target;

// From the model to PromQL, and to a fingerprint.
mod rules;
mod version;

// Pages, lints, figures from a log or a server, and the generated files.
mod html;
mod check;
mod requests;
mod history;
mod emit;

// Capacity plans, signed bundles, and other tools' formats.
mod capacity;
mod audit;
mod interop;

// Finding a project's sources, and `compile`.
mod project;

// The disk, git, the clock and the network.
mod host;

// HTTP routes, and the arguments and the terminal.
mod serve;
mod cli;

#[cfg(all(test, feature = "full-suite"))]
#[path = "../tests/fuzz/mod.rs"]
mod fuzz;
#[cfg(test)]
#[path = "../tests/unit/mod.rs"]
mod unit;

pub use cli::run;
