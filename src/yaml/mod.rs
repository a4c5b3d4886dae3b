//! From bytes to typed values that remember where they were written.

pub mod decode;
pub mod encoding;
pub mod keyword;
pub mod record;
pub mod tree;
