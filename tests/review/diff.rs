use serde_json::json;

use crate::repo::{Repo, SPEC};
use crate::support::{Engine, Prometheus, Run, Sandbox};

fn compare(old: &str, new: &str, format: &str) -> Run {
    let folder = Sandbox::default();
    folder.write("old.yaml", old);
    folder.write("new.yaml", new);
    folder.slocc(&["diff", "old.yaml", "new.yaml", "--format", format]).succeeds()
}

#[test]
fn meaning_comes_first_and_then_the_files() {
    let text = compare(SPEC, &SPEC.replace("99.9%", "99.5%"), "text").stdout;
    // 14.4 times the budget is 1.44% or 7.2% of an hour: 0.9 or 4.3 minutes of failures, which the
    // five-minute rate trails by two.
    let start = "api 1.0.0
  minor: availability: target 99.9% -> 99.5%: the budget is 5 times larger; a full outage pages after about 8 minutes, not 4
  This needs a minor bump, to 1.1.0: run slocc bump.
  No recorded event would be counted differently, so history stays comparable.

--- a/rules/api.yaml
+++ b/rules/api.yaml
";
    assert!(text.starts_with(start), "{text}");
}

#[test]
fn each_change_is_told_with_its_effect_on_history() {
    let key = |key: &str| format!("99.9%\n    {key}");
    let during = "exclusions: [{during: {from: 2027-01-01, to: 2027-01-02}, reason: Move.}]";
    for (old, new, told, mixes) in [
        ("99.9%", "99.95%".into(), "the budget is 2 times smaller", false),
        ("95%", "94%".into(), "the budget is 20% larger", false),
        (
            "99.9%",
            key("window: 7d"),
            "window 30d -> 7d: a bad event now counts for 7d, not 30d",
            false,
        ),
        ("99.9%", key("alerts: {page: off}"), "a full outage no longer pages", false),
        ("99.9%", key("alerts: {page: {for: 10m}}"), "pages after about 14 minutes, not 4", false),
        ("99.9%", key("by: [route]"), "each new group starts with an empty window", false),
        ("99.9%", key(during), "exclusion added: {during:", false),
        ("99.9%", key("exclusions: [{match: a=\"b\", reason: No.}]"), "exclusion added", true),
        ("99.9%", key("scope: env=\"prod\""), "scope set to env=\"prod\"", true),
        ("5..", "5..|429".into(), "sli.bad code=~\"5..\" -> code=~\"5..|429\"", true),
        ("500ms", "250ms".into(), "events between 250ms and 500ms are now late", true),
        ("name: latency", "name: speed".into(), "renamed to speed: its window starts empty", false),
    ] {
        let changed = SPEC.replace(old, &new);
        compare(SPEC, &changed, "text").says(told);
        let result = compare(SPEC, &changed, "json").json();
        assert_eq!(result["services"][0]["mixes_history"], mixes, "{new}");
    }
}

#[test]
fn a_respelt_copy_is_no_change() {
    let copy = format!("# A comment.\n{}", SPEC.replace("99.9%", "0.999"));
    assert_eq!(compare(SPEC, &copy, "text").stdout, "No change since old.yaml.\n");
}

#[test]
fn the_patch_turns_the_old_outputs_into_the_new() {
    let repo = Repo::new();
    repo.edit("500ms", "1s");
    repo.run("bump").succeeds();
    let result = repo.run("diff --base main --format json").succeeds().json();
    let service = &result["services"][0];
    let facts = ["status", "old_version", "version", "bump", "version_ok"].map(|key| &service[key]);
    assert_eq!(json!(facts), json!(["changed", "1.0.0", "1.1.0", "minor", true]));
    let change = ["slo", "key", "old", "new"].map(|key| &service["changes"][0][key]);
    assert_eq!(json!(change), json!(["latency", "sli.latency.threshold", "500ms", "1s"]));

    let files = result["files"].as_array().unwrap().iter();
    repo.write("patch", files.map(|file| file["diff"].as_str().unwrap()).collect::<String>());
    repo.git("apply --directory generated patch");
    repo.run("build --check").succeeds();
}

#[test]
fn a_removed_service_shows_even_when_it_was_the_last() {
    let repo = Repo::new();
    repo.git("rm -q api.slo.yaml api.slo.lock");
    for command in ["diff", "diff --base main", "diff api.slo.yaml"] {
        let run = repo.run(command).succeeds().says("api 1.0.0: service removed, with 2 SLOs");
        run.says("--- a/rules/api.yaml\n+++ /dev/null");
    }
    repo.run("diff typo.slo.yaml").exits(2).says("cannot read typo.slo.yaml");
    repo.write("web.slo.yaml", SPEC.replace("service: api", "service: web"));
    let services = &repo.run("diff --format json").succeeds().json()["services"];
    assert_eq!(json!([services[0]["status"], services[1]["status"]]), json!(["removed", "added"]));
}

#[test]
fn a_moved_spec_is_the_same_service() {
    let repo = Repo::new();
    repo.write("slos/web.slo.yaml", SPEC.replace("99.9%", "99%"));
    repo.remove("api.slo.yaml");
    repo.run_in("slos", "diff --base main").succeeds().says("target 99.9% -> 99%");
}

#[test]
fn a_change_of_settings_shows_in_the_files() {
    let repo = Repo::new();
    repo.write("slocc.yaml", "selector: env=\"prod\"");
    repo.commit();
    repo.write("slocc.yaml", "selector: env=\"live\"");
    let run = repo.run("diff --only rules").succeeds().says("This needs a minor bump");
    let has =
        |sign, text| run.stdout.lines().any(|line| line.starts_with(sign) && line.contains(text));
    assert!(has('-', "env=\"prod\"") && has('+', "env=\"live\""));
}

#[test]
fn outside_git_it_compares_with_the_lock() {
    let folder = Repo(Sandbox::with_spec(SPEC));
    folder.run("build").succeeds();
    folder.run("diff").succeeds().says("No change");
    folder.edit("99.9%", "99%");
    folder.run("diff").succeeds().says("the budget is 10 times larger");
}

#[test]
fn a_comment_keeps_text_as_text_and_fits() {
    let hostile = SPEC.replace("platform", "'@everyone | <img src=x> ```'");
    let comment = compare(SPEC, &hostile, "markdown").stdout;
    let row = r"|  | owner platform -> @&#8203;everyone \| &lt;img src=x&gt; \`\`\` | patch |";
    assert!(comment.starts_with("<!-- slocc diff -->\n") && comment.contains(row), "{comment}");
    assert!(comment.contains("\n````diff\n"), "the fence must outlast the text's own");

    let services = |spec: &str| -> String {
        (0..12)
            .map(|index| format!("---\n{}", spec.replace("api\n", &format!("s{index}\n"))))
            .collect()
    };
    let comment =
        compare(&services(SPEC), &services(&SPEC.replace("99.9%", "99%")), "markdown").stdout;
    assert!(comment.len() < 65_536 && comment.contains("does not fit in a comment"));
    assert_eq!(comment.matches("the budget is 10 times larger").count(), 1);
    assert_eq!(comment.matches("<details>").count(), comment.matches("</details>").count());
}

#[test]
fn the_old_side_has_its_own_presets() {
    let repo = Repo::empty();
    repo.write("slocc.yaml", "presets: presets");
    let presets = "
apiVersion: slocc/presets/v1
server: team
title: Team
description: Our servers.
slis:
  - name: fast
    description: A request is fast.
    sli: {latency: {histogram: request_seconds, threshold: 500ms}}";
    repo.write("presets/team.yaml", presets);
    let own = "{latency: {histogram: request_seconds, threshold: 500ms}}";
    repo.write("api.slo.yaml", SPEC.replace(own, "{preset: {name: team/fast}}"));
    repo.run("bump").succeeds();
    repo.commit();
    repo.replace("presets/team.yaml", "request_seconds", "call_seconds");
    repo.run("diff").succeeds().says("histogram [request_seconds] -> [call_seconds]");
    repo.run("validate").exits(1).says("needs a minor bump");
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn with_a_server_it_tells_how_the_pages_would_differ() {
    const START: u64 = 1_767_571_200;
    // Half an hour in which a tenth fails: 50 times the old budget over an hour, and 5 times the new.
    let mut samples = String::new();
    for (code, usual, in_incident) in [(200, 600, 540), (500, 0, 60)] {
        let mut total = 0;
        for minute in 0..12 * 60 {
            total += if (480..510).contains(&minute) { in_incident } else { usual };
            samples +=
                &format!("requests_total{{code=\"{code}\"}} {total} {}\n", START + minute * 60);
        }
    }
    let (store, repo) = (Sandbox::default(), Repo::new());
    Prometheus::load(Engine::Prometheus3, &store, &samples);
    let server = Prometheus::start(Engine::Prometheus3, &store, "");
    repo.edit("99.9%", "99%");
    let command = format!(
        "diff --prometheus {} --from 2026-01-05T07:00:00Z --to 2026-01-05T11:00:00Z",
        server.url
    );
    repo.run(&command)
        .succeeds()
        .says("On past data, availability would have paged 0 times instead of 1");
    let result = repo.run(&format!("{command} --format json")).succeeds().json();
    assert_eq!(
        result["services"][0]["evidence"].as_array().unwrap().len(),
        1,
        "latency is unchanged"
    );
}

#[test]
fn history_is_not_called_comparable_when_series_end() {
    for (old, new) in [("name: latency", "name: speed"), ("99.9%", "99.9%\n    by: [route]")] {
        let run = compare(SPEC, &SPEC.replace(old, new), "text");
        assert!(!run.stdout.contains("stays comparable"), "{new}");
    }
}

#[test]
fn a_ref_in_place_of_a_path_is_pointed_to_the_flag() {
    let repo = Repo::new();
    for words in ["diff main", "diff main work", "diff main..work", "diff main...HEAD"] {
        repo.run(words).exits(2).says("write `--base main`");
    }
    repo.run("diff nowhere").exits(2).says("check the path");
}

#[test]
fn two_specs_of_different_services_may_be_a_glob() {
    let hint = "To compare both with git";
    compare(SPEC, &SPEC.replace("service: api", "service: cart"), "text").says(hint);
    assert!(!compare(SPEC, SPEC, "text").stderr.contains(hint));
}

#[test]
fn a_commit_is_searched_as_the_disk_is() {
    let repo = Repo::new();
    repo.write("evidence/manifest.json.sig", "");
    for folder in ["evidence/specs", ".cache", "node_modules/tool"] {
        repo.write(&format!("{folder}/api.slo.yaml"), SPEC);
    }
    repo.commit();
    repo.edit("99.9%", "99.5%");
    let result = repo.run("diff --format json").succeeds().json();
    assert_eq!(result["services"].as_array().unwrap().len(), 1, "{result}");
    assert_eq!(result["services"][0]["bump"], "minor");
}

#[cfg(unix)]
#[test]
fn a_commits_links_are_followed_as_the_disks_are() {
    let repo = Repo::empty();
    repo.write("teams/platform/api.slo.yaml", SPEC);
    repo.write("slos/README", "");
    for (link, target) in [
        ("slos/platform", "../teams/platform"),
        ("slos/again.slo.yaml", "platform/api.slo.yaml"),
        ("slos/itself", "."),
        ("slos/loop", "loop"),
        ("slos/nowhere", "../../outside"),
    ] {
        std::os::unix::fs::symlink(target, repo.path(link)).unwrap();
    }
    repo.commit();
    repo.replace("teams/platform/api.slo.yaml", "99.9%", "99.5%");
    repo.run("diff slos").succeeds().says("minor: availability: target 99.9% -> 99.5%");
    repo.remove("slos/again.slo.yaml");
    repo.git("commit -qm change slos");
    repo.run("diff slos").succeeds().says("minor: availability: target 99.9% -> 99.5%");
}
