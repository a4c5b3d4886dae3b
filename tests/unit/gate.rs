use serde_json::{Value, json};

use crate::diagnostic::{Report, Source};
use crate::model::{Spec, Version};
use crate::version::gate::{Assessment, Baseline};
use crate::version::lock::{Lock, file_name};
use crate::version::{Bump, fingerprint};

const SLOS: &str = "slos: [{name: a, target: 99%, sli: {events: {metric: r, bad: 'c=\"500\"'}}}]";

fn edited(version: &str, from: &str, to: &str) -> Spec {
    super::spec(version, &SLOS.replace(from, to))
}

fn released() -> Lock {
    Lock::first(&super::spec("1.2.3", SLOS))
}

fn assess<T>(spec: &Spec, ask: impl Fn(&Assessment<'_>) -> T) -> T {
    let baseline = Baseline {
        lock: released(),
        name: "main".into(),
        has_history: true,
        settings_changes: Vec::new(),
    };
    ask(&Assessment::new(spec, &fingerprint(spec), Some(baseline)))
}

fn version(text: &str) -> Version {
    Version::parse(text).unwrap()
}

#[test]
fn a_bump_resets_the_lower_parts() {
    let bumps = [None, Some(Bump::Patch), Some(Bump::Minor), Some(Bump::Major)];
    let raised = bumps.map(|bump| version("3.4.5").raised(bump).to_string());
    assert_eq!(raised, ["3.4.5", "3.4.6", "3.5.0", "4.0.0"]);
}

#[test]
fn a_version_must_rise_as_far_as_the_change_needs() {
    let (same, patch) = (("", ""), ("name: a", "description: x, name: a"));
    let (minor, major) = (("99%", "98%"), ("name: a", "name: b"));
    for ((from, to), version, objection) in [
        (same, "1.2.3", None),
        (same, "1.2.2", Some("version-fell")),
        (patch, "1.2.3", Some("bump-needed")),
        (patch, "1.2.4", None),
        (minor, "1.2.2", Some("version-fell")),
        (minor, "1.2.4", Some("bump-needed")),
        (minor, "1.3.0", None),
        (minor, "7.0.0", None),
        (major, "1.9.0", Some("bump-needed")),
        (major, "2.0.0", None),
    ] {
        let found = assess(&edited(version, from, to), |it| it.objection("slocc bump"));
        assert_eq!(found.map(|error| error.code.name), objection, "{to} at {version}");
    }
}

#[test]
fn an_objection_lists_forty_changes_and_counts_the_rest() {
    let last_line = |count: usize| {
        let labels = Vec::from_iter((0..count).map(|n| format!("l{n:02}: x"))).join(", ");
        let spec = edited("1.2.3", "name: a", &format!("labels: {{{labels}}}, name: a"));
        let message = assess(&spec, |it| it.objection("slocc bump")).unwrap().message;
        message.lines().last().unwrap().to_owned()
    };
    assert_eq!(last_line(40), "  patch: a: labels.l39 set to x");
    assert_eq!(last_line(43), "  and 3 more; see `slocc diff`");
}

#[test]
fn a_lock_must_have_the_version_the_meaning_and_the_history() {
    let (spec, new) = (edited("1.3.0", "99%", "98%"), version("1.3.0"));
    let fault = |lock: &Lock| assess(&spec, |it| it.fault_of(lock, new));
    let lock = assess(&spec, |it| it.lock_at(new));
    assert_eq!((fault(&lock), lock.history.len()), (None, 2));
    assert_eq!(fault(&released()).unwrap(), "is for version 1.2.3, not 1.3.0");
    assert!(fault(&Lock::first(&edited("1.3.0", "99%", "97%"))).unwrap().contains("not match"));
    assert!(fault(&Lock::first(&spec)).unwrap().contains("the history that main has"));
}

#[test]
fn only_a_new_version_or_meaning_adds_to_the_history() {
    let releases = |spec: Spec| assess(&spec, |it| it.lock_at(*spec.version).history.len());
    let specs = [edited("1.2.3", "", ""), edited("1.2.4", "", ""), edited("1.2.3", "99%", "98%")];
    assert_eq!(specs.map(releases), [1, 2, 2]);
}

#[test]
fn a_lock_whose_parts_disagree_is_refused_at_the_right_line() {
    let (lock, zeros) = (released(), "0".repeat(64));
    let read = |text: &str| {
        let read = Lock::read(&Source::new("lock", text), &["api"]);
        let quick = Lock::read_if_current(text.as_bytes(), &lock.fingerprint);
        assert_eq!(quick.map(|it| it.canonical), read.as_ref().ok().map(|it| it.canonical.clone()));
        read.map(|it| it.version).map_err(|it| format!("{} {}", it.code.name, it.place.unwrap()))
    };
    assert_eq!(read(&lock.text()), Ok(version("1.2.3")));
    for (pointer, value, refusal) in [
        ("/format_version", json!(2), "lock-too-new lock:3:1"),
        ("/version", json!("1.2.4"), "lock-damaged lock:5:1"),
        ("/fingerprint", json!(zeros), "lock-damaged lock:6:1"),
        ("/history/0/fingerprint", json!(zeros), "lock-damaged lock:5:1"),
        ("/spec/owner", json!("b"), "lock-damaged lock:6:1"),
    ] {
        let mut file: Value = serde_json::from_str(&lock.text()).unwrap();
        *file.pointer_mut(pointer).unwrap() = value;
        assert_eq!(read(&format!("{file:#}")), Err(refusal.into()), "{pointer}");
    }
    for marker in ["<<<<<<< HEAD", ">>>>>>> theirs"] {
        assert_eq!(read(&format!("{{\n\n{marker}\n")), Err("lock-conflict lock:3:1".into()));
    }
    assert!(Lock::read(&Source::new("lock", lock.text()), &["web"]).is_err());
    assert!(lock.canonical != Lock::first(&edited("1.2.3", "99%", "98%")).canonical);
}

#[test]
fn a_lock_gives_back_its_spec() {
    let query = "{metricsql: 'median_over_time(up[{{window}}]) == 1'}";
    let slos = format!(
        "slos: [{{name: a, target: 99%, sli: {{timeslice: {{slice: 1m, good: {query}}}}}}}]"
    );
    let lock = Lock::first(&super::spec(
        "1.0.0",
        &format!("{slos}\ndiagnostics: [{{title: t, query: 'rate(a[5m])'}}]"),
    ));
    assert!(lock.spec("lock").unwrap().texts.main.text.contains("\"rate(a[5m])\"\n"));
    assert_eq!(lock.spec("lock").unwrap().texts.main.text.matches("metricsql").count(), 1);
    assert_eq!(fingerprint(&lock.spec("lock").unwrap()), lock.fingerprint);
}

#[test]
fn the_examples_have_the_fingerprints_in_their_locks() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let source =
        |name: &str| Source::new(name, std::fs::read_to_string(folder.join(name)).unwrap());
    for service in ["chat-api", "flexinfer", "http-api"] {
        let contents = crate::spec::read(&mut Report::new(source(&format!("{service}.slo.yaml"))));
        let lock = Lock::read(&source(&file_name(service)), &[service]).unwrap();
        assert_eq!(fingerprint(&contents.specs[0]), lock.fingerprint);
        assert_eq!(fingerprint(&lock.spec(service).unwrap()), lock.fingerprint);
    }
}
