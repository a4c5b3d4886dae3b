//! A project: its settings and the specs that it holds.

pub mod settings;
