//! Reads and writes audit bundles on disk, where a bundle is a folder or a tar archive.

mod gather;
mod read;
mod sign;
mod write;

pub use gather::Evidence;
pub use read::read;
pub use sign::sign;
pub use write::write;

use std::path::Path;

/// Of all files together, unpacked.
const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: usize = 200_000;

/// A relative path as the manifest spells it on every system.
fn portable(path: &Path) -> String {
    let parts = path.iter().filter(|part| *part != ".").map(|part| part.to_string_lossy());
    parts.collect::<Vec<_>>().join("/")
}

fn too_large() -> String {
    format!("a bundle holds at most {} GiB in {MAX_FILES} files", MAX_BYTES >> 30)
}
