//! Holds the source to the rules in docs/architecture.md.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

struct SourceFile {
    /// From `src`, such as `emit/dashboard/mod.rs`.
    name: String,
    /// Without comments.
    code: String,
}

impl SourceFile {
    fn folder(&self) -> &str {
        self.name.split('/').next().unwrap()
    }
}

const SRC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

/// The files in the folders of `src`.
static FILES: LazyLock<Vec<SourceFile>> = LazyLock::new(|| {
    let entries = walkdir::WalkDir::new(SRC).min_depth(2).into_iter().map(Result::unwrap);
    let read = |path: &Path| {
        let text = std::fs::read_to_string(path).unwrap();
        let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let name = path.strip_prefix(SRC).unwrap().to_str().unwrap().replace('\\', "/");
        SourceFile { name, code: Vec::from_iter(lines).join("\n") }
    };
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| read(entry.path())).collect()
});

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The folders from the lowest to the highest, as `lib.rs` declares them.
static LAYERS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let declared = captures(r"(?m)^mod (\w+);", include_str!("../../src/lib.rs"));
    declared.into_iter().filter(|name| Path::new(SRC).join(name).is_dir()).collect()
});

fn height(folder: &str) -> usize {
    let position = LAYERS.iter().position(|layer| layer == folder);
    position.unwrap_or_else(|| panic!("`{folder}` is not a folder that lib.rs declares"))
}

/// The top-level names that a file reaches through `crate::`, or by climbing with `super::`.
fn imports(file: &SourceFile) -> Vec<String> {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(crate::|(?:super::)+)(\w+|\{[^;]*;)").unwrap());
    static LISTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[{,]\s*(\w+)").unwrap());
    let depth = file.name.trim_end_matches("/mod.rs").split('/').count();
    let mut names = Vec::new();
    for found in PATH.captures_iter(&file.code) {
        if &found[1] == "crate::" || found[1].matches("super").count() >= depth {
            let listed = format!(",{}", &found[2]);
            names.extend(LISTED.captures_iter(&listed).map(|name| name[1].to_owned()));
        }
    }
    names.retain(|name| LAYERS.contains(name));
    names
}

fn upward_imports(file: &SourceFile) -> Vec<String> {
    let upward = imports(file).into_iter().filter(|used| height(used) > height(file.folder()));
    upward.map(|used| format!("{} uses {used}", file.name)).collect()
}

/// Each match of `pattern` in the files for which `applies` holds.
fn uses(pattern: &str, applies: impl Fn(&SourceFile) -> bool) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let in_file = |file: &SourceFile| {
        let found = pattern.find_iter(&file.code);
        Vec::from_iter(found.map(|found| format!("{}: {}", file.name, found.as_str())))
    };
    FILES.iter().filter(|file| applies(file)).flat_map(in_file).collect()
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_folder_uses_only_the_folders_before_it() {
    assert!(FILES.iter().flat_map(imports).count() > 500, "the imports were not found");
    assert_none(FILES.iter().flat_map(upward_imports).collect());
}

#[test]
fn every_way_of_writing_an_import_is_seen() {
    for (name, code) in [
        ("model/sli.rs", "use crate::emit::File;"),
        ("model/sli.rs", "use crate::{units, emit};"),
        ("model/sli.rs", "use crate::{\n    units::{A, B},\n    emit::File,\n};"),
        ("model/sli.rs", "let file = crate::emit::files();"),
        ("model/sli.rs", "use super::super::emit;"),
        ("model/mod.rs", "use super::emit;"),
    ] {
        let file = SourceFile { name: name.into(), code: code.into() };
        assert_eq!(upward_imports(&file), [format!("{name} uses emit")], "{code}");
    }
}

#[test]
fn the_architecture_page_lists_the_same_layers() {
    let page = include_str!("../../docs/architecture.md");
    assert_eq!(captures(r"(?m)^\| \d+ \| `(\w+)` \|", page), *LAYERS);
}

#[test]
fn no_layer_before_host_touches_the_outside() {
    let outside = r"\b(fs|env|process|net)::\w+|\be?print(ln)?!|\b(Timestamp|Zoned|SystemTime|Instant)::now|TimeZone::system|\b(reqwest|walkdir|tempfile)::|\.(exists|is_file|is_dir|canonicalize|read_dir)\(\)";
    assert_none(uses(outside, |file| height(file.folder()) < height("host")));
}

#[test]
fn only_cli_uses_clap() {
    assert_none(uses(r"\bclap\w*::", |file| file.folder() != "cli"));
}

#[test]
fn only_target_tells_the_vendors_apart() {
    assert_none(uses(r"\bTarget::[A-Z]\w+", |file| file.folder() != "target"));
}

/// With a wildcard, `if let` or `matches!`, a new kind of SLI would compile and be ignored.
#[test]
fn every_match_on_an_sli_names_every_kind() {
    let kind = r"\b(?:Sli|EventSource)::[A-Z]";
    assert_none(uses(&format!(r"\blet [^=;]*{kind}|matches!\([^;]*{kind}"), |_| true));

    let arm = Regex::new(&format!(r"^\s*(\| )?(\(|Some\(|Ok\()*{kind}")).unwrap();
    let catch_all = Regex::new(r"^\s*([a-z_]+|\w*\([a-z_, ]+\)) =>").unwrap();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut faults = Vec::new();
    for file in FILES.iter() {
        let lines = Vec::from_iter(file.code.lines().filter(|line| !line.is_empty()));
        for (index, first) in lines.iter().enumerate().filter(|(_, line)| arm.is_match(line)) {
            let rest = lines[index..].iter().take_while(|line| indent(line) >= indent(first));
            let mut siblings = rest.filter(|line| indent(line) == indent(first));
            let fault = siblings.find(|line| catch_all.is_match(line));
            faults.extend(fault.map(|line| format!("{}: {}", file.name, line.trim())));
        }
    }
    assert_none(faults);
}
