//! Judging real events by a spec: from history, from request logs and from load tests.

pub mod audit;
pub mod figures;
pub mod history;
pub mod html;
pub mod plan;
pub mod requests;
mod spellings;
