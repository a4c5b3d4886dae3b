//! This module reads YAML into typed values that remember where they were written. `encoding` turns
//! bytes into text, `tree` parses the text, and `decode` reads values from the tree. `record` and
//! `keyword` declare the mappings and enums that can be read, and `hints` explains a wrong key.
//! `edit` changes a value in the text.

pub mod decode;
pub mod edit;
pub mod encoding;
mod hints;
pub mod keyword;
pub mod record;
pub mod tree;
