//! Gives the change to a spec's file as a patch that `git apply` and `patch -p1` take.

use std::path::Path;

use similar::TextDiff;

use super::files::with_replacements;
use super::origin::Origins;
use crate::diagnostic::{Source, Span};

pub struct Patch {
    /// The file's path from the project's root, or else from the working directory.
    pub file: String,
    pub text: String,
    /// Those tools cannot patch a file in UTF-16.
    pub is_applicable: bool,
}

impl Patch {
    /// `old` was read from `path`.
    pub fn of(path: &Path, old: &Source, new: &str) -> Self {
        let name = Origins::new(Path::new(".")).name(path);
        let name = name.trim_start_matches("./");
        // A file from outside, or behind the links of a mounted ConfigMap, has no telling path.
        let is_astray = name.split('/').any(|part| part.starts_with(".."));
        let file = if is_astray { name.rsplit('/').next().unwrap_or(name) } else { name };

        // The text lacks the file's byte order mark.
        let on_disk = |text: &str| {
            let whole = Span { start: 0, end: old.text.len() };
            let bytes = with_replacements(path, old, vec![(whole, text.into())]);
            let text = bytes.map_or(Some(text.into()), |bytes| String::from_utf8(bytes).ok());
            text.filter(|text| !text.contains('\0'))
        };
        let texts = on_disk(&old.text).zip(on_disk(new));
        let is_applicable = texts.is_some();
        let (old, new) = texts.unwrap_or_else(|| (old.text.clone(), new.into()));
        // A tab tells `patch` where a name with spaces ends.
        let end = if file.contains(' ') { "\t" } else { "" };
        let [from, to] = ["a", "b"].map(|side| format!("{side}/{file}{end}"));
        let text = TextDiff::from_lines(&old, &new).unified_diff().header(&from, &to).to_string();
        Self { file: file.into(), text, is_applicable }
    }
}
