//! Writes a bundle whole or not at all. A bundle is a record, so it never replaces an existing
//! file.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::{fs, io};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::diagnostic::{Diagnostic, codes};
use crate::host::files::{STAGING_PREFIX, create_new, folder_of};
use crate::host::{Failure, unwritable};

/// The one folder that an archive unpacks to.
const ARCHIVE_ROOT: &str = "audit";

type Files = BTreeMap<String, Vec<u8>>;

/// The name of `out` decides between an archive and a folder. `created` is in Unix seconds.
pub fn write(out: &Path, files: &Files, created: u64) -> Result<(), Failure> {
    let name = out.to_string_lossy().to_ascii_lowercase();
    let archive = if name.ends_with(".tar.gz") || name.ends_with(".tgz") {
        tar(GzEncoder::new(Vec::new(), Compression::default()), files, created)
            .and_then(GzEncoder::finish)
    } else if name.ends_with(".tar") {
        tar(Vec::new(), files, created)
    } else if name.ends_with(".zip") {
        let help = "end the name in `.tar.gz` or `.tar`, or name a folder";
        return Err(Box::new(Diagnostic::error(&codes::USAGE, "a bundle is not a zip file", help)));
    } else if out.exists() && !fs::read_dir(out).is_ok_and(|mut inside| inside.next().is_none()) {
        let message = format!("{} already exists", out.display());
        let help = "choose another `--out`, or remove it first";
        return Err(Box::new(Diagnostic::error(&codes::FOREIGN_FILE, message, help)));
    } else {
        return folder(out, files).map_err(|error| unwritable(out, error));
    };
    create_new(out, &archive.map_err(|error| unwritable(out, error))?)
}

fn tar<W: Write>(sink: W, files: &Files, created: u64) -> io::Result<W> {
    let mut archive = tar::Builder::new(sink);
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(created);
        archive.append_data(&mut header, format!("{ARCHIVE_ROOT}/{name}"), bytes.as_slice())?;
    }
    archive.into_inner()
}

fn folder(out: &Path, files: &Files) -> io::Result<()> {
    fs::create_dir_all(folder_of(out))?;
    let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(folder_of(out))?;
    let root = staging.path().join(ARCHIVE_ROOT);
    for (name, bytes) in files {
        let path = root.join(name);
        fs::create_dir_all(folder_of(&path))?;
        fs::write(path, bytes)?;
    }
    fs::rename(root, out)
}
