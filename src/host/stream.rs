//! Writes output that is too large to hold in memory.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use super::files::{STAGING_PREFIX, folder_of};

/// Without a path, to standard output. A file appears whole or not at all.
pub fn deliver<T>(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<T>,
) -> std::io::Result<T> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let result = write(&mut out)?;
        out.flush().map(|()| result)
    };
    let Some(path) = path else {
        return buffered(&mut std::io::stdout().lock());
    };
    // A pipe or a device must be written to, not replaced.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return buffered(&mut File::create(path)?);
    }
    std::fs::create_dir_all(folder_of(path))?;
    let mut staged = tempfile::Builder::new()
        .prefix(STAGING_PREFIX)
        .make_in(folder_of(path), |name| File::create_new(name))?;
    let result = buffered(&mut staged)?;
    staged.persist(path)?;
    Ok(result)
}
