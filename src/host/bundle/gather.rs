//! Collects the files of a bundle, and finds those that do not belong with the specs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{MAX_BYTES, MAX_FILES, portable, too_large};
use crate::audit::{self, ServiceEntry, holds_private_key, is_lock_of, stale_report};
use crate::diagnostic::{Diagnostic, codes};
use crate::emit::File;
use crate::host::files::folder_of;
use crate::host::origin::{Origins, resolved};
use crate::host::output::is_current;
use crate::host::{Failure, lock, unreadable};
use crate::project::Loaded;
use crate::version::canonical_text;

#[derive(Default)]
pub struct Evidence {
    pub services: Vec<ServiceEntry>,
    /// By their paths in the bundle.
    pub files: BTreeMap<String, Vec<u8>>,
    pub findings: Vec<Diagnostic>,
    bytes_read: u64,
}

impl Evidence {
    /// The specs with their bases and locks, and the canonical forms that their fingerprints are hashes of.
    pub fn add_specs(&mut self, specs: &[Loaded]) -> Result<(), Failure> {
        let folders: Vec<_> = specs.iter().map(|spec| resolved(folder_of(&spec.path))).collect();
        let bases = specs.iter().flat_map(|loaded| loaded.spec.texts.bases());
        let bases = BTreeSet::from_iter(bases.map(|base| Path::new(&base.name)));
        let base_folders = Vec::from_iter(bases.iter().map(|base| resolved(folder_of(base))));
        let all_folders = [&folders[..], &base_folders].concat();
        let root = common_folder(&all_folders);
        // The folders keep their places, so that `extends` works in the bundle too.
        let name_in = |folder: &Path, file: &Path| {
            let inside = Path::new("specs").join(folder.strip_prefix(root).unwrap_or(folder));
            portable(&inside.join(file.file_name().unwrap_or_default()))
        };
        for (base, folder) in bases.iter().zip(&base_folders) {
            self.copy(base, name_in(folder, base))?;
        }
        for (loaded, folder) in specs.iter().zip(&folders) {
            let service = loaded.spec.service.as_str();
            let name = |path: &Path| name_in(folder, path);
            self.copy(&loaded.path, name(&loaded.path))?;
            self.files
                .insert(format!("canonical/{service}.txt"), canonical_text(&loaded.spec).into());
            let entry = ServiceEntry {
                service: service.into(),
                version: loaded.spec.version.to_string(),
                fingerprint: loaded.fingerprint.clone(),
            };
            let lock = lock::path_of(loaded);
            if lock.exists() {
                let locked = self.copy(&lock, name(&lock))?;
                if !is_lock_of(locked, &entry) {
                    let message = format!("{} does not match the spec", lock.display());
                    self.stale(message, "run `slocc build`");
                }
            } else {
                let message = format!("{} does not exist, so it is not bundled", lock.display());
                self.findings.push(Diagnostic::warning(
                    &audit::MISSING_LOCK,
                    message,
                    "run `slocc build`",
                ));
            }
            self.services.push(entry);
        }
        Ok(())
    }

    /// Freshly compiled files. Where `folder` holds one too, that is what ships, so it must agree.
    pub fn add_outputs(&mut self, folder: &Path, files: Vec<File>) -> Result<(), Failure> {
        let origins = Origins::new(folder);
        for file in files {
            let (path, name) =
                (folder.join(&file.path), format!("outputs/{}", portable(&file.path)));
            if !path.exists() {
                self.files.insert(name, file.text.into());
            } else if !is_current(
                &String::from_utf8_lossy(self.copy(&path, name)?),
                &file.text,
                &origins,
            ) {
                self.stale(
                    format!("{} is not what the spec compiles to", path.display()),
                    "run `slocc build`, or give `audit` the target flags that `build` had",
                );
            }
        }
        Ok(())
    }

    /// A file, or a folder's files apart from hidden ones and the bundle that is being replaced.
    pub fn add_reports(&mut self, path: &Path, bundle: &Path) -> Result<(), Failure> {
        let (root, bundle) = (resolved(path), resolved(bundle));
        let named = pathdiff::diff_paths(&root, folder_of(&root)).unwrap_or_default();
        let is_wanted = |entry: &walkdir::DirEntry| {
            let is_hidden =
                entry.depth() > 0 && entry.file_name().to_string_lossy().starts_with('.');
            !is_hidden && resolved(entry.path()) != bundle
        };
        let mut is_empty = true;
        for entry in WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_wanted) {
            let entry = entry.map_err(|error| unreadable(path, error))?;
            if entry.file_type().is_file() {
                let inner = entry.path().strip_prefix(path).unwrap_or(entry.path());
                let name = portable(&named.join(inner));
                // `--reports reports` should not give `reports/reports/`.
                let name = name.strip_prefix("reports/").unwrap_or(&name);
                self.add_report(entry.path(), format!("reports/{name}"))?;
                is_empty = false;
            }
        }
        if is_empty {
            return Err(unreadable(path, "it holds no report"));
        }
        Ok(())
    }

    fn add_report(&mut self, path: &Path, name: String) -> Result<(), Failure> {
        self.copy(path, name.clone())?;
        if let Some(fingerprint) = stale_report(&name, &self.files[&name], &self.services) {
            self.stale(
                format!(
                    "{} was made from another spec, with fingerprint {fingerprint}",
                    path.display()
                ),
                "make the report again, or bundle it with the spec that it was made from",
            );
        }
        Ok(())
    }

    pub fn copy(&mut self, path: &Path, name: String) -> Result<&[u8], Failure> {
        let refuse = |code, problem: &str, help: &str| {
            Err(Box::new(Diagnostic::error(code, format!("{} {problem}", path.display()), help)))
        };
        let metadata = path.metadata().map_err(|error| unreadable(path, error))?;
        if !metadata.is_file() {
            return Err(unreadable(path, "only regular files can be bundled"));
        }
        self.bytes_read += metadata.len();
        if self.bytes_read > MAX_BYTES || self.files.len() >= MAX_FILES {
            return refuse(&codes::LIMIT, "does not fit", &too_large());
        }
        let bytes = fs::read(path).map_err(|error| unreadable(path, error))?;
        if holds_private_key(&bytes) {
            let help = "a bundle is for handing out: keep keys out of the folders that go into it";
            return refuse(&audit::SSH_KEY, "holds a private key", help);
        }
        if self.files.get(&name).is_some_and(|other| *other != bytes) {
            let problem = format!("and another file would both be {name} in the bundle");
            return refuse(&codes::USAGE, &problem, "name a folder that holds both, or rename one");
        }
        Ok(self.files.entry(name).or_insert(bytes))
    }

    fn stale(&mut self, message: String, help: &str) {
        self.findings.push(Diagnostic::error(&audit::STALE_EVIDENCE, message, help));
    }
}

fn common_folder(folders: &[PathBuf]) -> &Path {
    let mut candidates = folders.iter().take(1).flat_map(|first| first.ancestors());
    candidates
        .find(|root| folders.iter().all(|folder| folder.starts_with(root)))
        .unwrap_or(Path::new(""))
}
