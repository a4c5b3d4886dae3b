//! A build that is killed, runs out of space or meets another leaves each file whole.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use crate::support::{Run, Sandbox};
use crate::{SUCCESS, one_slo};

type Files = BTreeMap<String, String>;

fn write_spec(sandbox: &Sandbox, file: &str, service: &str, minor: u32) {
    // The prose makes the lock larger than the smallest output.
    let prose = "word ".repeat(200);
    let keys = format!("description: {prose}\nrunbook: https://example.com\ntarget: 99.{minor}%");
    let spec = one_slo(&format!("{keys}\n{SUCCESS}"))
        .replace("service: api", &format!("service: {service}"))
        .replace("1.0.0", &format!("1.{minor}.0"));
    sandbox.write(&format!("{file}.slo.yaml"), spec);
}

/// A built project whose specs have changed since.
fn outdated() -> Sandbox {
    let sandbox = Sandbox::default();
    let write = |minor| {
        let names = (0..6).map(|index| format!("s{index}"));
        names.for_each(|name| write_spec(&sandbox, &name, &name, minor));
    };
    write(0);
    sandbox.slocc(&["build"]).succeeds();
    write(1);
    sandbox
}

/// Its files before and after a build.
fn old_and_new() -> (Files, Files) {
    let sandbox = outdated();
    let old = sandbox.files("");
    sandbox.slocc(&["build"]).succeeds();
    let new = sandbox.files("");
    // A file that did not change would pass for both old and new. The overview names no service.
    let unchanged =
        old.iter().filter(|(name, text)| !name.ends_with(".slo.yaml") && **text == new[*name]);
    let unchanged = Vec::from_iter(unchanged.map(|(name, _)| name));
    assert!(
        matches!(unchanged[..], [name] if name.starts_with("generated/overview/")),
        "{unchanged:?}"
    );
    (old, new)
}

#[track_caller]
fn assert_whole_and_recovers(sandbox: &Sandbox, old: &Files, new: &Files) {
    let now = sandbox.files("");
    for (name, text) in old {
        assert!([text, &new[name]].contains(&&now[name]), "{name} is neither old nor new");
    }
    // Whatever else is left must be hidden, or a ruler's glob would load it.
    let strays =
        now.keys().filter(|name| !old.contains_key(*name) && !name.contains(".slocc-staged-"));
    assert_eq!(Vec::from_iter(strays), [""; 0]);
    sandbox.slocc(&["build"]).succeeds();
    let now = sandbox.files("");
    assert_eq!(Vec::from_iter(now.keys()), Vec::from_iter(new.keys()));
    assert!(now == *new);
}

/// Past the size limit a write kills the process or, with the signal ignored, fails as on a full disk.
fn build_with_file_limit(sandbox: &Sandbox, setup: &str, arguments: &str) -> Run {
    let script = format!("ulimit -c 0; {setup}; exec \"$0\" build {arguments}");
    Run::of(sandbox.command("bash").args(["-c", &script, env!("CARGO_BIN_EXE_slocc")]))
}

#[test]
fn a_build_killed_in_the_middle_of_a_file_is_recovered_from() {
    let (old, new) = old_and_new();
    // The last stops in a lock, since the outputs that it is asked for are smaller.
    for (limit, arguments) in [(0, ""), (16, ""), (1, "--only alertmanager")] {
        let sandbox = outdated();
        build_with_file_limit(&sandbox, &format!("ulimit -f {limit}"), arguments).exits(-1);
        assert!(sandbox.files("").len() > old.len(), "it was not killed while it wrote");
        assert_whole_and_recovers(&sandbox, &old, &new);
    }
}

#[test]
fn a_build_killed_at_any_moment_is_recovered_from() {
    let (old, new) = old_and_new();
    for millis in [5, 15, 30, 50, 80, 120, 200] {
        let sandbox = outdated();
        let mut build = sandbox.slocc_command().arg("build").stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(millis));
        build.kill().unwrap();
        build.wait().unwrap();
        assert_whole_and_recovers(&sandbox, &old, &new);
    }
}

#[test]
fn a_full_disk_changes_nothing() {
    let (old, new) = old_and_new();
    for (limit, arguments) in [(16, ""), (16, "--out a/new/folder"), (1, "--only alertmanager")] {
        let sandbox = outdated();
        let setup = format!("trap '' XFSZ; ulimit -f {limit}");
        build_with_file_limit(&sandbox, &setup, arguments).exits(2).says("cannot write");
        assert!(sandbox.files("") == old && !sandbox.path("a").exists());
        assert_whole_and_recovers(&sandbox, &old, &new);
    }
}

#[test]
fn a_read_only_folder_changes_nothing() {
    const NOBODY: u32 = 65534;
    let (old, new) = old_and_new();
    let set_mode =
        |path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    // Root writes anywhere, and another user may not be able to reach the build folder.
    let tools = Sandbox::default();
    Run::of(tools.command("cp").args([env!("CARGO_BIN_EXE_slocc"), "slocc"])).succeeds();
    set_mode(tools.path(""), 0o755);
    for folder in ["generated/rules", "generated/tests", ""] {
        let sandbox = outdated();
        Run::of(sandbox.command("chmod").args(["-R", "a+rwX", "."])).succeeds();
        set_mode(sandbox.path(folder), 0o555);
        let mut build = sandbox.command(tools.path("slocc"));
        if sandbox.path("").metadata().unwrap().uid() == 0 {
            build.uid(NOBODY).gid(NOBODY);
        }
        Run::of(build.arg("build")).exits(2).says("cannot write").says("permissions");
        assert!(sandbox.files("") == old, "{folder}");
        set_mode(sandbox.path(folder), 0o755);
        assert_whole_and_recovers(&sandbox, &old, &new);
    }
}

#[test]
fn builds_at_the_same_time_all_succeed() {
    let (_, new) = old_and_new();
    for has_outputs in [true, false] {
        let sandbox = outdated();
        if !has_outputs {
            fs::remove_dir_all(sandbox.path("generated")).unwrap();
        }
        std::thread::scope(|scope| {
            for out in ["generated", "generated", "generated", "other"] {
                let sandbox = &sandbox;
                scope.spawn(move || sandbox.slocc(&["build", "--out", out]).succeeds());
            }
        });
        assert!(sandbox.files("other") == sandbox.files("generated"));
        fs::remove_dir_all(sandbox.path("other")).unwrap();
        assert!(sandbox.files("") == new);
    }
}

#[test]
fn a_second_build_says_that_it_waits() {
    let (old, new) = old_and_new();
    let sandbox = outdated();
    let first = fs::File::open(sandbox.path("generated")).unwrap();
    first.lock().unwrap();
    let mut second = sandbox.slocc_command();
    let mut second =
        second.arg("build").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(second.stderr.take().unwrap()).lines();
    assert_eq!(said.next().unwrap().unwrap(), "Waiting for another build of generated.");
    assert!(sandbox.files("") == old);
    first.unlock().unwrap();
    assert!(second.wait().unwrap().success());
    assert!(sandbox.files("") == new);
}

#[test]
fn a_looping_link_in_place_of_a_file_or_folder_is_named() {
    for name in
        ["s0.slo.yaml", "s0.slo.lock", "generated/rules/s0.yaml", "generated/rules", "generated"]
    {
        let sandbox = outdated();
        let path = sandbox.path(name);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
        symlink(path.file_name().unwrap(), &path).unwrap();
        let before = sandbox.files("");
        let error = sandbox.slocc(&["build"]).exits(2).stderr;
        let heading = error.lines().next().unwrap();
        let has_cause =
            heading.contains("symbolic link") || heading.contains("not written by slocc");
        assert!(heading.contains(name) && has_cause, "{error}");
        assert!(sandbox.files("") == before, "{name}");
    }
}

#[test]
fn what_stands_in_the_place_of_the_output_folder_is_explained() {
    let sandbox = outdated();
    symlink("loop", sandbox.path("loop")).unwrap();
    sandbox.run("build --out loop").exits(2).says("symbolic link");
    sandbox.run("build --out s0.slo.yaml").exits(2).says("where a folder is needed");
}

#[test]
fn the_outputs_of_a_misnamed_spec_are_named_as_they_go() {
    let sandbox = outdated();
    fs::rename(sandbox.path("s0.slo.yaml"), sandbox.path("s0.yaml")).unwrap();
    sandbox.run("build").succeeds().says("Removed generated/rules/s0.yaml.");
    let left = sandbox.files("generated");
    // Five services of six files each, and the overview.
    assert!(
        left.len() == 5 * 6 + 1 && !left.keys().any(|name| name.contains("s0")),
        "{:?}",
        left.keys()
    );
}

#[test]
fn services_that_differ_only_in_letter_case_never_share_a_folder() {
    let sandbox = Sandbox::default();
    write_spec(&sandbox, "a/first", "Api", 0);
    write_spec(&sandbox, "b/second", "api", 0);
    sandbox.slocc(&["build"]).exits(1).says("letter case");
    sandbox.slocc(&["build", "a"]).succeeds();
    let before = sandbox.files("");
    sandbox.slocc(&["build", "b"]).exits(1).says("rename one of the two services");
    assert!(sandbox.files("") == before);

    write_spec(&sandbox, "a/first", "API", 0);
    sandbox.slocc(&["build", "a"]).succeeds();
    assert_eq!(Vec::from_iter(sandbox.files("generated/rules").into_keys()), ["API.yaml"]);
}
