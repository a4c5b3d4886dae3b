//! The review workflow: locks, the gate, bump, diff, settings, findings for programs, and the
//! generated rule tests.

#[path = "../support/mod.rs"]
pub mod support;

mod automation;
mod bump;
mod check;
mod diff;
mod explain;
mod findings;
mod fingerprints;
mod gate;
mod pull_request;
mod repo;
mod rule_tests;
mod settings;
