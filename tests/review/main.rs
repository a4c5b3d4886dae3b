//! The review workflow: locks, the gate, bump, diff, settings, findings for programs, and the
//! generated rule tests.

#[path = "../support/mod.rs"]
pub mod support;

mod automation;
mod bases;
mod bump;
mod check;
mod company;
mod diff;
mod environments;
mod explain;
mod findings;
mod fingerprints;
mod gate;
mod holes;
mod pull_request;
mod renames;
mod repo;
mod rule_tests;
mod settings;
mod teams;
