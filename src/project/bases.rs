//! Reads the files that specs extend, and the files that those extend.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::FileText;
use super::files::{Files, Kind};
use crate::diagnostic::{Diagnostic, Failure, Source, quoted};
use crate::spec::compose::{Bases, INVALID_BASE, MAX_BASES, extended_by};

/// Each file is read once, however many specs extend it.
pub fn read(files: &dyn Files, specs: &[(PathBuf, FileText)]) -> Result<Bases, Failure> {
    let (mut bases, mut texts) = (Bases::default(), HashMap::<PathBuf, FileText>::new());
    let readable = specs.iter().filter_map(|(path, text)| Some((path.clone(), text.clone().ok()?)));
    let mut round: Vec<(PathBuf, Arc<Source>)> = readable.collect();
    // A longer chain is refused when it is compiled.
    for _ in 0..=MAX_BASES {
        let written: Vec<Vec<String>> = round.par_iter().map(|(_, it)| extended_by(it)).collect();
        let (mut links, mut unread) = (Vec::new(), HashMap::new());
        for ((path, source), written) in round.iter().zip(written) {
            for written in written {
                let real = locate(files, path, &written).map(|path| {
                    let real = files.real_path(&path);
                    if !texts.contains_key(&real) {
                        unread.entry(real.clone()).or_insert(path);
                    }
                    real
                });
                links.push(((source.name.clone(), written), real));
            }
        }
        let (reals, paths): (Vec<PathBuf>, Vec<PathBuf>) = unread.into_iter().unzip();
        let read = files.read(&paths)?;
        round = paths
            .into_iter()
            .zip(&read)
            .filter_map(|(path, text)| Some((path, text.clone().ok()?)))
            .collect();
        texts.extend(reals.into_iter().zip(read));
        bases.0.extend(
            links.into_iter().map(|(key, real)| (key, real.and_then(|it| texts[&it].clone()))),
        );
    }
    Ok(bases)
}

/// The file that `written` names in the file at `from`.
fn locate(files: &dyn Files, from: &Path, written: &str) -> Result<PathBuf, Failure> {
    let refuse = |fault: String, help: &str| {
        let message = format!("the base {} {fault}", quoted(written));
        Err(Box::new(Diagnostic::error(&INVALID_BASE, message, help)))
    };
    if Path::new(written).has_root() || written.contains("://") || written.contains('\\') {
        let help = "keep the base in the repository, and write its path from this file, with `/`";
        return refuse("is not a relative path".into(), help);
    }
    let from = if files.is_link(from) { files.real_path(from) } else { from.to_owned() };
    let joined = from.parent().unwrap_or(Path::new("")).join(written);
    // `a/../b` reads better as `b`, but is another file if `a` is a link.
    let short = shortened(&joined);
    let is_same =
        files.kind(&joined).is_err() || files.real_path(&short) == files.real_path(&joined);
    let path = if is_same { short } else { joined };
    match files.kind(&path) {
        Ok(Kind::File) => Ok(path),
        Ok(Kind::Folder | Kind::Other) => refuse("is not a file".into(), "name one YAML file"),
        Err(_) => refuse(
            format!("is missing: there is no file {}", path.display()),
            "check the path, which is relative to the file that names it",
        ),
    }
}

fn shortened(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        match part {
            Component::ParentDir if short.file_name().is_some() => drop(short.pop()),
            _ => short.push(part),
        }
    }
    short
}
