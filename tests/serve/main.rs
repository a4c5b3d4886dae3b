//! `slocc serve`, asked over HTTP and worked in Chromium, on a real Prometheus.

#[path = "../support/mod.rs"]
pub mod support;

pub mod browser;
pub mod site;
pub mod traffic;
