//! Hashes the files of a bundle in place. Nothing is unpacked and no link is followed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use walkdir::WalkDir;

use super::{MAX_BYTES, MAX_FILES, portable, too_large};
use crate::audit::{Contents, MANIFEST, SIGNATURE};
use crate::diagnostic::{Diagnostic, codes};
use crate::host::{Failure, unreadable};
use crate::units::sha256_hex;

pub fn read(path: &Path) -> Result<Contents, Failure> {
    let is_folder = path.metadata().map_err(|error| unreadable(path, error))?.is_dir();
    let mut found = Found::default();
    let refuse = |reason: String| {
        let message = format!("cannot read {} as an audit bundle: {reason}", path.display());
        let help = "name the archive or the folder that `slocc audit` wrote";
        Box::new(Diagnostic::error(&codes::UNREADABLE, message, help))
    };
    if is_folder { found.folder(path) } else { found.archive(path) }
        .map_err(|error| refuse(error.to_string().escape_debug().take(200).collect()))?;
    found.into_contents().ok_or_else(|| refuse(format!("it has no {MANIFEST}")))
}

struct Entry {
    path: String,
    sha256: Option<String>,
    /// Kept for what may be the manifest or its signature.
    bytes: Option<Vec<u8>>,
}

#[derive(Default)]
struct Found {
    entries: Vec<Entry>,
    bytes_read: u64,
}

impl Found {
    fn folder(&mut self, root: &Path) -> io::Result<()> {
        for entry in WalkDir::new(root).min_depth(1) {
            let entry = entry?;
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            if entry.file_type().is_file() {
                self.add(path, entry.metadata()?.len(), Some(File::open(entry.path())?))?;
            } else if !entry.file_type().is_dir() {
                self.add(path, 0, None::<File>)?;
            }
        }
        Ok(())
    }

    fn archive(&mut self, path: &Path) -> io::Result<()> {
        let mut file = BufReader::new(File::open(path)?);
        let stream: Box<dyn Read> = match file.fill_buf()? {
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
            _ => Box::new(file),
        };
        // Headers and padding are bounded too, with room for those of the largest bundle.
        let mut stream = stream.take(2 * MAX_BYTES);
        let mut archive = tar::Archive::new(&mut stream);
        // `tar --ignore-zeros` would unpack what was appended after the end.
        archive.set_ignore_zeros(true);
        for entry in archive.entries()? {
            let entry = entry?;
            let (path, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
            if !kind.is_dir() && !kind.is_pax_global_extensions() {
                self.add(&path, entry.size(), kind.is_file().then_some(entry))?;
            }
        }
        if stream.limit() == 0 { Err(io::Error::other(too_large())) } else { Ok(()) }
    }

    fn add(&mut self, path: &Path, size: u64, file: Option<impl Read>) -> io::Result<()> {
        // The manifest and its signature come on top of the files that a bundle may hold.
        const ROOM_FOR_MANIFEST: u64 = 128 << 20;
        self.bytes_read = self.bytes_read.saturating_add(size);
        if self.bytes_read > MAX_BYTES + ROOM_FOR_MANIFEST || self.entries.len() >= MAX_FILES + 2 {
            return Err(io::Error::other(too_large()));
        }
        let mut bytes = Vec::new();
        let is_file =
            file.map(|file| file.take(size).read_to_end(&mut bytes)).transpose()?.is_some();
        self.entries.push(Entry {
            path: portable(path),
            sha256: is_file.then(|| sha256_hex(&bytes)),
            bytes: (is_file && (path.ends_with(MANIFEST) || path.ends_with(SIGNATURE)))
                .then_some(bytes),
        });
        Ok(())
    }

    /// Paths count from the topmost manifest, so an archive may have been packed from any folder.
    fn into_contents(self) -> Option<Contents> {
        let roots = self.entries.iter().filter(|entry| entry.bytes.is_some()).filter_map(|entry| {
            entry.path.strip_suffix(SIGNATURE).or_else(|| entry.path.strip_suffix(MANIFEST))
        });
        let root = roots.min_by_key(|root| (root.matches('/').count(), *root))?.to_owned();
        let mut contents = Contents::default();
        for Entry { path, sha256, bytes } in self.entries {
            match path.strip_prefix(&root) {
                Some(MANIFEST) if contents.manifest.is_none() && bytes.is_some() => {
                    contents.manifest = bytes;
                }
                Some(SIGNATURE) if contents.signature.is_none() && bytes.is_some() => {
                    contents.signature = bytes;
                }
                Some(inside) => contents.entries.push((inside.into(), sha256)),
                None => contents.entries.push((format!("../{path}"), sha256)),
            }
        }
        Some(contents)
    }
}
