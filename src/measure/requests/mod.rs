//! Judging request logs and benchmark results by a spec.

pub mod read;

crate::diagnostic::codes::codes! {}
