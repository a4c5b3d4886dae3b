//! `slocc serve`, asked over HTTP and worked in Chromium, on a real Prometheus.

#[path = "../support/mod.rs"]
pub mod support;

pub mod browser;
pub mod relay;
mod demo;
pub mod site;
pub mod traffic;

mod causes;
mod causes_limits;
mod fleet;
mod guards;
mod incident;
mod list;
mod promise;
mod proxy;
mod report;
mod trial;
mod unattended;
mod victoriametrics;
