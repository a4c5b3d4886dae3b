//! The compiler, from a spec's text to what real Prometheus makes of its outputs.

#[path = "../support/mod.rs"]
pub mod support;

mod cases;
