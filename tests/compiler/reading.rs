//! Files as people save and type them.

use crate::support::{Sandbox, spec};

const PLAIN: &str = r#"
description: Café
slos:
  - name: a
    target: 99.5%
    window: 28d
    scope: env="prod", zone!="lab"
    sli:
      events:
        metric: r_total
        good: status="ok"
  - name: b
    target: 99%
    window: 28d
    scope: env="prod", zone!="lab"
    sli:
      events:
        metric: r_total
        good: status="ok"
"#;

fn fingerprint(content: impl AsRef<[u8]>) -> String {
    Sandbox::with_spec(content).slocc(&["fingerprint"]).succeeds().stdout
}

#[test]
fn encodings_and_line_ends_mean_the_same() {
    let plain = spec(PLAIN);
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    for saved in [
        windows.clone().into_bytes(),
        plain.replace('\n', "\r").into_bytes(),
        plain.trim_end().into(),
        format!("---\n{plain}...\n---\n# nothing\n").into_bytes(),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
        utf16(&plain, u16::to_le_bytes),
    ] {
        assert_eq!(fingerprint(saved), fingerprint(&plain));
    }
}

#[test]
fn anchors_merges_inheritance_and_spelling_mean_the_same() {
    let respelt = r#"
description: "Caf\u00e9"
window: 4w
scope: zone != 'lab'
x-common: &common
  target: 99
  scope: '{env="prod",}'
  sli: {events: {good: status="ok", metric: [r_total], first_values: {target_labels: [job, instance]}}}
slos:
  - {<<: *common, name: b, alerts: {page: {min_bad_events: 5, for: 0s}, absent: {for: 600s}}}
  - name: a
    target: 0.995
    <<: [*common]
    budget: {allowed: 0.5%}
"#;
    assert_eq!(fingerprint(spec(respelt)), fingerprint(spec(PLAIN)));
}

#[test]
fn each_document_is_a_service() {
    let sandbox = Sandbox::with_spec(format!(
        "{}---\n{}",
        spec(PLAIN),
        spec(PLAIN).replace("service: api", "service: web")
    ));
    sandbox.slocc(&["build"]).succeeds();
    assert_eq!(
        sandbox.files("generated/rules").into_keys().collect::<Vec<_>>(),
        ["api.yaml", "web.yaml"]
    );
}

#[test]
fn a_legacy_encoding_is_named_at_its_first_bad_character() {
    let latin1: Vec<u8> = spec(PLAIN).chars().map(|character| character as u8).collect();
    Sandbox::with_spec(latin1)
        .slocc(&["validate"])
        .exits(1)
        .says("api.slo.yaml:5:17")
        .says("UTF-8");
}

#[test]
fn what_pasting_brings_along_is_named() {
    let plain = spec(PLAIN);
    for (pasted, cause) in [
        (format!("```yaml\n{plain}```\n"), "Markdown fence"),
        (plain.replace("owner: ", "owner:\u{a0}"), "non-breaking"),
    ] {
        Sandbox::with_spec(pasted).slocc(&["validate"]).exits(1).says(cause);
    }
}

#[test]
fn columns_count_characters_on_lines_of_any_length() {
    let line = format!("labels: {{a: {}, 1b: x}}", "é".repeat(80_000));
    let run = Sandbox::with_spec(spec(&format!("{line}\n{PLAIN}")))
        .slocc(&["validate"])
        .exits(1)
        .says("api.slo.yaml:5:80015");
    assert!(run.stderr.len() < 2000);
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let bomb: String = (1..30)
        .map(|level| format!("x-{level}: &a{level} [*a{0}, *a{0}, *a{0}, *a{0}]\n", level - 1))
        .collect();
    let chain: String =
        (1..5000).map(|level| format!("x-{level}: &a{level} [*a{}]\n", level - 1)).collect();
    for text in [
        format!("x-0: &a0 x\n{bomb}"),
        format!("x-0: &a0 x\n{chain}"),
        format!("slos: {}", "[".repeat(100_000)),
        "slos: &a [*a]".into(),
    ] {
        Sandbox::with_spec(spec(&text)).slocc(&["validate"]).exits(1).says("api.slo.yaml:");
    }
}
