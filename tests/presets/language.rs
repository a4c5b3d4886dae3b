//! `preset` in a spec, a team's own preset files, and `slocc presets`.

use crate::support::{Sandbox, assert_committed, repository};
use crate::{assert_findings, findings, one_slo};

fn preset(keys: &str) -> String {
    one_slo(&format!("target: 99%\nsli:\n  preset: {keys}"))
}

fn canonical(text: &str) -> String {
    Sandbox::with_spec(text).slocc(&["fingerprint", "--canonical"]).succeeds().stdout
}

#[test]
fn mistakes_are_explained() {
    for (keys, expected) in [
        (
            "{name: vllm/ttft, threshold: 2s}",
            "error not-a-bucket…between 1s and 2.5s…`snap: true` takes 1s",
        ),
        ("{name: triton/ttft, threshold: 1s}", "error not-a-bucket…between 500ms and 2s"),
        (
            "{name: tgi/latency, threshold: 5s}",
            "error not-a-bucket…3.787675244106352s and 5.681512866159528s",
        ),
        (
            "{name: vllm/latency, threshold: 100ms, snap: true}",
            "error not-a-bucket…its lowest is 300ms",
        ),
        ("{name: vllm/ttft, buckets: [0.5, 2]}", "error not-a-bucket…no bucket at 1s"),
        ("{name: tgi/ttft, threshold: 1s}", "error unknown-preset…TGI has no histogram…unmeasured"),
        ("istio/swap", "error unknown-preset…Istio exports no such metric…unmeasured"),
        ("vlm/ttft", "error unknown-preset…did you mean `vllm`?"),
        ("vllm/sucess", "error unknown-preset…did you mean `vllm/success`?"),
        ("vllm", "error unknown-preset…`vllm/success`"),
        ("vllm/ttft@2", "error unknown-preset…newest…`@1`"),
        ("{name: vllm/success, threshold: 1s}", "error unknown-key…`threshold` does not apply"),
        ("{name: vllm/success, good: a=\"b\", bad: c=\"d\"}", "error conflicting-keys"),
        ("vllm/success\nby: [engine]", "error dropped-label…lacks the label `engine`"),
    ] {
        assert_findings(&findings(&Sandbox::with_spec(preset(keys)), &[]), &[expected], keys);
    }
    let alone =
        one_slo("target: 99%\nsli: {latency: {histogram: a_seconds, threshold: 1s, snap: true}}");
    assert_findings(&findings(&Sandbox::with_spec(alone), &[]), &["error missing-key…snap"], "");
}

#[test]
fn a_preset_is_the_sli_that_it_stands_for() {
    let by_hand = one_slo(
        "target: 99%\nscope: reporter=\"destination\"\nsli:\n  latency:\n    histogram: istio_request_duration_milliseconds\n    threshold: 250ms\n    good: response_code!~\"5..\"",
    );
    for keys in [
        "{name: istio/latency, threshold: 250ms}",
        "{name: istio/latency@1, threshold: 0.25s}",
        "{name: istio/latency, threshold: 499ms, snap: true}",
        "{name: istio/latency, threshold: 250ms, buckets: [250, 300]}\nsilence: {survivors-only: No.}",
    ] {
        assert_eq!(canonical(&preset(keys)), canonical(&by_hand), "{keys}");
    }
}

#[test]
fn overrides_replace_the_presets_keys() {
    let own = canonical(&preset(
        "{name: vllm/success, bad: finished_reason=\"error\", also_bad: []}\nby: [engine]",
    ));
    assert!(own.contains(r#""events":{"bad":"finished_reason=\"error\"","metric""#), "{own}");
    let source = canonical(&preset("istio/success\nscope: reporter=\"source\""));
    assert!(source.contains("source") && !source.contains("destination"), "{source}");
    assert!(
        canonical(&preset("{name: vllm/ttft, threshold: 2s, native: true}")).contains("\"2s\"")
    );
}

/// A change to a line of the pinned file would change users' fingerprints. Add a version instead.
#[test]
fn released_presets_are_frozen_and_read_back() {
    let listed = Sandbox::default().slocc(&["presets", "--format", "json"]).json();
    let mut pinned = String::new();
    for server in listed["servers"].as_array().unwrap() {
        for name in server["presets"]
            .as_array()
            .unwrap()
            .iter()
            .map(|preset| preset["name"].as_str().unwrap())
        {
            let form = canonical(&preset(name));
            let spec = form.strip_suffix("{}").unwrap().replacen('{', "{\"version\":\"1.0.0\",", 1);
            assert_eq!(canonical(&spec), form, "{name}");
            let slo = &serde_json::from_str::<serde_json::Value>(&spec).unwrap()["slos"][0];
            pinned += &format!("{name} {} {}\n", slo["sli"], slo["scope"]);
        }
    }
    assert_committed("tests/presets/released.txt", &pinned);
}

#[test]
fn blind_spots_go_into_the_document() {
    let sandbox = Sandbox::with_spec(preset("vllm/success"));
    sandbox.slocc(&["build"]).succeeds();
    let document = sandbox.read("generated/docs/api.md");
    for text in [
        "**Preset:** `vllm/success`",
        "- Releases before 0.13 do not count errors",
        "in order: Errors against",
    ] {
        assert!(document.contains(text), "{text:?} is not in:\n{document}");
    }
}

#[test]
fn presets_are_listed_and_explained() {
    let sandbox = Sandbox::default();
    sandbox.slocc(&["presets"]).succeeds().says("otel-http/latency").says("flexinfer/swap");
    sandbox.slocc(&["presets", "tgi"]).succeeds().says("No tgi/ttft").says("Queue depth");
    sandbox
        .slocc(&["presets", "vllm/ttft"])
        .succeeds()
        .says("vllm_time_to_first")
        .says("1s, 2.5s")
        .says("gives up");
    sandbox.slocc(&["presets", "tgi/ttft"]).exits(2).says("unmeasured");
    sandbox.slocc(&["init", "--preset", "sglnag"]).exits(2).says("did you mean `sglang`?");
}

/// The example in the manual, with its server named `name`.
fn own_presets(name: &str) -> String {
    let page = std::fs::read_to_string(repository("docs/presets.md")).unwrap();
    let example = &page[page.find("apiVersion: slocc/presets/v1").unwrap()..];
    example[..example.find("```").unwrap()].replace("server: acme", &format!("server: {name}"))
}

#[test]
fn a_team_adds_its_own_and_corrects_them() {
    let sandbox = Sandbox::with_spec(preset("acme/ttft"));
    assert_findings(&findings(&sandbox, &[]), &["error unknown-preset…slocc.yaml"], "");
    sandbox.write("slocc.yaml", "presets: [team]");
    sandbox.write("team/acme.yaml", own_presets("acme"));
    assert_findings(
        &findings(&sandbox, &[]),
        &["warning outdated-preset…timeouts…`acme/ttft@2`"],
        "",
    );
    assert!(!sandbox.slocc(&["fingerprint", "--canonical"]).stdout.contains("timeouts"));

    sandbox.slocc(&["init", "new", "--preset", "acme"]).succeeds();
    assert!(sandbox.read("new.slo.yaml").contains("acme/ttft@2"));
    assert_eq!(sandbox.slocc(&["build", "new.slo.yaml"]).succeeds().stderr, "");
    assert!(sandbox.read("generated/rules/new.yaml").contains("acme_timeouts_total"));
    sandbox.slocc(&["presets", "team/acme.yaml"]).succeeds().says("acme/ttft@2");

    sandbox.write("team/own-vllm.yaml", own_presets("vllm"));
    sandbox.slocc(&["presets", "vllm/ttft"]).succeeds().says("acme_first_token_seconds");
    sandbox.write("team/twice.yaml", own_presets("acme"));
    sandbox.slocc(&["validate"]).exits(1).says("team/twice.yaml:2:9").says("defined twice");
    sandbox.write(
        "team/twice.yaml",
        own_presets("other").replace("threshold: 500ms", "threshold: 3s"),
    );
    sandbox.slocc(&["validate"]).exits(1).says("team/twice.yaml").says("no bucket at 3s");
    sandbox.write("slocc.yaml", "presets: gone.yaml");
    sandbox.slocc(&["validate"]).exits(2).says("cannot read gone.yaml");
}

#[test]
fn the_schema_is_fresh_and_accepts_every_preset_file() {
    let run = Sandbox::default().slocc(&["schema", "presets"]).succeeds();
    assert_committed("schemas/presets.schema.json", &run.stdout);
    let validator = jsonschema::validator_for(&run.json()).unwrap();
    let built_in = std::fs::read_dir(repository("presets"))
        .unwrap()
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    for text in built_in.chain([own_presets("acme")]) {
        validator
            .validate(&crate::support::parse_yaml(&text))
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
    }
}
