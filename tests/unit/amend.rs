//! Amending an SLO edits its spec's text, however that is written, and changes nothing else.

use similar::{ChangeTag, TextDiff};

use crate::diagnostic::Source;
use crate::project::amend::{Amended, Original, Setting};
use crate::project::{Settings, Sources, compile};
use crate::version::lock::Lock;

const HEAD: &str = "apiVersion: slocc/v1\nservice: api\nversion: 1.0.0\nowner: a\n";
const EVENTS: &str = r#"{events: {metric: r_total, bad: 'code="500"'}}"#;
const LATENCY: &str = "{latency: {histogram: t_seconds, threshold: 1s}}";

#[derive(Default)]
struct Case<'a> {
    base: &'a str,
    environment: Option<&'a str>,
    lock: Option<Lock>,
}

fn filled(text: &str) -> String {
    text.replace("HEAD\n", HEAD).replace("EVENTS", EVENTS).replace("LATENCY", LATENCY)
}

impl Case<'_> {
    /// Amends the SLO `a` of `api` with settings such as `target=99%`.
    fn amend(self, text: &str, settings: &str) -> Result<Amended, String> {
        let mut sources = Sources::of_spec(Source::new("api.slo.yaml", text));
        let base = Source::new("base.yaml", filled(self.base));
        sources.bases.0.insert(("api.slo.yaml".into(), "base.yaml".into()), Ok(base));
        let mut chosen = Settings::default();
        chosen.chosen_environment = self.environment.map(Into::into);
        let compiled = compile(sources.clone(), chosen);
        let project = &compiled.project;
        let loaded = project.specs.iter().find(|it| *it.spec.service == "api");
        let loaded = loaded.unwrap_or_else(|| panic!("{text}\n{}", compiled.findings[0].message));
        let slo = loaded.spec.slos.iter().find(|slo| *slo.name == "a").unwrap();
        let settings = settings.split(',').map(|pair| {
            let (key, value) = pair.split_once('=').unwrap();
            let today = Setting::all_of(slo).into_iter().find(|it| it.key() == key);
            today.unwrap().parse(value).unwrap()
        });
        let original = Original { sources: &sources, project, loaded, slo };
        original.amend(&Vec::from_iter(settings), self.lock).map_err(|all| all[0].message.clone())
    }

    /// The lines of `marked` that start with `-` go, and those with `+` come. The version rises too.
    #[track_caller]
    fn check(self, settings: &str, marked: &str) {
        let side = |dropped: char| {
            let lines = marked.lines().skip(1).filter(|line| !line.starts_with(dropped));
            filled(&String::from_iter(lines.map(|line| format!("{}\n", &line[1..]))))
        };
        for line_end in ["\n", "\r\n"] {
            let [old, new] = ['+', '-'].map(|dropped| side(dropped).replace('\n', line_end));
            let amended = Self { lock: None, ..self }.amend(&old, settings).unwrap();
            assert_eq!(amended.loaded.spec.texts.main.text, new.replacen("1.0.0", "1.1.0", 1));
        }
    }
}

#[track_caller]
fn check(settings: &str, marked: &str) {
    Case::default().check(settings, marked);
}

#[test]
fn block_style_keeps_comments_and_quotes() {
    check(
        "target=99.5,threshold=0.25s,window=4w",
        r#"
 HEAD
 window: 7d  # for all
 slos:
 - name: a
-  target: "99%"  # agreed
+  target: "99.5%"  # agreed
+  window: 28d
   # why
   sli:
     latency:
       histogram: t_seconds
-      threshold: 1s
+      threshold: 250ms
   budget:
-    allowed: 1%
+    allowed: 0.5%
 - {name: b, target: 99%, sli: LATENCY}"#,
    );
}

#[test]
fn flow_style_and_calendar_windows() {
    check(
        "window=calendar month",
        "
 HEAD
-slos: [{name: a, target: 99%, sli: EVENTS}]
+slos: [{name: a, target: 99%, window: {calendar: month}, sli: EVENTS}]",
    );
    check(
        "window=7d",
        "
 HEAD
 zone: Europe/Berlin
 slos:
   - name: a
-    window:
-      calendar: month
+    window: 7d
     target: 99%
     sli: EVENTS",
    );
}

#[test]
fn what_shares_a_value_through_an_anchor_keeps_it() {
    check(
        "target=98%",
        "
 HEAD
 slos:
-  - {name: a, target: &usual 99%, sli: EVENTS}
-  - {name: b, target: *usual, sli: LATENCY}
+  - {name: a, target: &usual 98%, sli: EVENTS}
+  - {name: b, target: 99%, sli: LATENCY}",
    );
    check(
        "window=7d",
        "
 HEAD
 slos:
   - &first
     name: a
     target: 99%
+    window: 7d
     sli: EVENTS
   - <<: *first
     name: b
+    window: 30d",
    );
    check(
        "target=98%,threshold=2s",
        "
 HEAD
 slos:
   - &first {name: b, target: 99%, sli: {latency: &times {histogram: t_seconds, threshold: 1s}}}
   - <<: *first
     name: a
-    sli: {latency: *times}
+    target: 98%
+    sli: {latency: {<<: *times, threshold: 2s}}",
    );
}

#[test]
fn a_base_is_overridden_in_the_spec() {
    let case = || Case { base: "slos: [{name: a, target: 99%, sli: LATENCY}]", ..Case::default() };
    case().check(
        "target=98%,threshold=2s",
        "
 HEAD
 extends: base.yaml
+slos:
+  - name: a
+    target: 98%
+    sli:
+      latency:
+        threshold: 2s
 # the end",
    );
    case().check(
        "window=7d",
        "
 HEAD
 extends: base.yaml
 slos:
   - name: b
     target: 99%
     sli: EVENTS
     description: |
       Two
       lines.
+  - name: a
+    window: 7d
 
 runbook: https://example.com",
    );
}

#[test]
fn only_the_served_environment_changes() {
    let case = || Case { environment: Some("prod"), ..Case::default() };
    case().check(
        "target=98%",
        "
 HEAD
 slos: [{name: a, target: 99%, sli: EVENTS}]
 environments:
-  prod:
+  prod: {slos: [{name: a, target: 98%}]}
   staging: {}",
    );
    Case { base: "environments: {prod: {slos: [{name: a, target: 90%}]}}", ..case() }.check(
        "target=98%",
        "
 HEAD
 extends: base.yaml
 slos: [{name: a, target: 99%, sli: EVENTS}]
+environments:
+  prod:
+    slos:
+      - name: a
+        target: 98%",
    );
}

#[test]
fn a_preset_gets_a_parameter() {
    check(
        "threshold=5s",
        "
 HEAD
 slos:
   - name: a
     target: 99%
-    sli: {preset: vllm/ttft}
+    sli: {preset: {name: vllm/ttft, threshold: 5s}}",
    );
    check(
        "threshold=2d",
        "
 HEAD
 slos:
   - name: a
     target: 99%
     sli:
       preset:
         name: cronjob/freshness
+        threshold: 2d",
    );
}

#[test]
fn what_cannot_be_done_is_refused_with_the_reason() {
    let error = |text, settings| Case::default().amend(&filled(text), settings).err().unwrap();
    let preset = "HEAD\nslos: [{name: a, target: 99%, sli: {preset: vllm/ttft}}]";
    assert!(error(preset, "threshold=3s").contains("no bucket at 3s"));
    let shared = "HEAD\nslos: [{name: a, target: &t 99%, sli: EVENTS}]\ndescription: *t";
    assert!(error(shared, "target=98%").contains("something else too (description changed)"));
}

#[test]
fn the_bump_is_from_the_lock() {
    let text =
        |target| filled(&format!("HEAD\nslos: [{{name: a, target: {target}, sli: EVENTS}}]"));
    let locked = super::spec("1.0.0", &filled("slos: [{name: a, target: 95%, sli: EVENTS}]"));
    let amend = |text: &str, settings| {
        let case = Case { lock: Some(Lock::first(&locked)), ..Case::default() };
        let amended = case.amend(text, settings).unwrap();
        (amended.loaded.spec.version.to_string(), amended.bump.is_some(), amended.unreleased.len())
    };
    assert_eq!(amend(&text("95%"), "target=98%"), ("1.1.0".into(), true, 0));
    // One bump serves both changes.
    let bumped = text("99%").replace("1.0.0", "1.1.0");
    assert_eq!(amend(&bumped, "target=98%"), ("1.1.0".into(), true, 1));
    assert_eq!(amend(&text("99%"), "target=95%"), ("1.0.0".into(), false, 1));
}

#[test]
fn random_layouts_take_the_change_and_keep_their_comments() {
    let mut random = fastrand::Rng::with_seed(18);
    for _ in 0..150 {
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let mut slo = |name: &str| {
            let mut entries = [
                format!("name: {name}"),
                format!("target: {}", pick(&["99%", "'99'", "0.99", "*target", "!!str 99%"])),
                format!("sli: {}", pick(&["LATENCY", "*sli", "{preset: vllm/ttft}"])),
                pick(&["window: 1w", "window: {calendar: week}", "<<: *more", "class: x"]).into(),
                pick(&["description: é — ü", "budget: {allowed: 1%}", "runbook: 'a: b'"]).into(),
            ];
            entries.rotate_left(pick(&["", "1", "22", "333"]).len());
            match pick(&["flow", "block"]) {
                "flow" => {
                    format!("  - {{{}{}}} # note\n", entries.join(", "), pick(&["", ",", " "]))
                }
                _ => format!("  - {}\n", entries.join(pick(&["\n    ", " # note\n\n    "]))),
            }
        };
        let [a, b] = ["a", "b"].map(&mut slo);
        let anchors = "x-shared: [&target 99%, &sli LATENCY, &more {window: 2w}]";
        let before = pick(&["", "---\n", "# note\n"]);
        let slos = if pick(&["a", "b"]) == "a" { a + &b } else { b + &a };
        let text = filled(&format!("{before}HEAD\n{anchors}\nslos:\n{slos}"));
        let text = text.trim_end().replace('\n', pick(&["\n", "\r\n"]));
        let window = pick(&["3d", "quarter"]);
        let amended =
            Case::default().amend(&text, &format!("target=97%,threshold=5s,window={window}"));
        let new = amended.unwrap_or_else(|error| panic!("{error}\n{text}")).loaded.spec;

        let slo = new.slos.iter().find(|slo| *slo.name == "a").unwrap();
        let taken = Vec::from_iter(Setting::all_of(slo).iter().map(Setting::to_string)).join(" ");
        assert_eq!(taken.replace("calendar ", ""), format!("97% 5s {window}"), "{text}");
        let edited = &new.texts.main.text;
        assert_eq!(edited.matches("# note").count(), text.matches("# note").count(), "{edited}");
        let diff = TextDiff::from_lines(&text, edited);
        let removed = diff.iter_all_changes().filter(|it| it.tag() == ChangeTag::Delete);
        assert!(removed.count() <= 6, "{text}\n{edited}");
    }
}
