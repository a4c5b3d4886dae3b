//! Ways round the version gate that do not edit a spec, and changes that `diff` must not miss.

use crate::repo::{Repo, SPEC};

fn with_settings(settings: &str) -> Repo {
    let repo = Repo::empty();
    repo.write("slocc.yaml", settings);
    repo.write(".gitignore", "generated\n");
    repo.write("slos/api.slo.yaml", SPEC);
    repo.write("more/web.slo.yaml", SPEC.replace("service: api", "service: web"));
    repo.run("build").succeeds();
    repo.commit();
    repo.git("switch -qc work");
    repo
}

#[test]
fn another_selector_needs_a_minor_bump() {
    let repo = with_settings("selector: env=\"prod\", zone=\"a\"");
    let fingerprints = repo.run("fingerprint").stdout;
    repo.write("slocc.yaml", "selector: zone='a', env='prod' # respelt");
    repo.run("validate --base main").succeeds();

    repo.write("slocc.yaml", "selector: env=\"lab\"");
    let line = r#"minor: selector in the settings env="prod", zone="a" -> env="lab""#;
    repo.run("build").exits(1).says(line);
    let diff = repo.run("diff --only rules").succeeds().says(line).says("mixes two definitions");
    assert!(!diff.stdout.contains("meaning is the same"));
    repo.run("bump").succeeds().says("api 1.0.0 -> 1.1.0").says("web 1.0.0 -> 1.1.0");
    repo.commit();
    repo.run("validate --base main").succeeds();
    assert_eq!(repo.run("fingerprint").stdout, fingerprints);
}

#[test]
fn deleting_or_renaming_the_settings_hides_no_selector() {
    let repo = with_settings("selector: env=\"prod\"");
    repo.remove("slocc.yaml");
    repo.run("validate").exits(1).says("selector in the settings removed");
    repo.write("slocc.yml", "selector: env=\"prod\"");
    repo.run("validate").succeeds();
    repo.write("slocc.yml", "selector: env=\"lab\"");
    repo.run("validate").exits(1).says("needs a minor bump");
}

#[test]
fn settings_files_that_share_a_lock_are_each_compared_with_their_own_past() {
    let repo = Repo::company();
    let validate =
        |name: &str| repo.run(&format!("validate --base main --config {name}/slocc.yaml"));
    repo.write(
        "lab/slocc.yaml",
        repo.read("staging/slocc.yaml")
            .replace("\"staging\"", "\"lab\"")
            .replace("env: staging}", "env: lab}"),
    );
    repo.replace("staging/slocc.yaml", "env=\"staging\"", "env=~\"staging|qa\"");
    validate("production").succeeds();
    validate("lab").succeeds();
    validate("staging").exits(1).says("slocc bump --base main --config staging/slocc.yaml");
    repo.run("bump --config staging/slocc.yaml").succeeds();
    ["production", "staging"].into_iter().for_each(|name| drop(validate(name).succeeds()));
}

#[test]
fn pointing_production_at_another_environment_needs_a_bump() {
    let repo = Repo::company();
    repo.replace("production/slocc.yaml", "env: production\n", "env: staging\n");
    repo.run("validate --config production/slocc.yaml")
        .exits(1)
        .says("env in the settings production -> staging");
}

#[test]
fn a_spec_that_is_no_longer_read_is_an_error_while_its_lock_remains() {
    let losses: [fn(&Repo); 5] = [
        |repo| drop(repo.git("mv slos/api.slo.yaml slos/api.yaml")),
        |repo| drop(repo.write("slocc.yaml", "paths: [more]")),
        |repo| repo.remove("slos/api.slo.yaml"),
        |repo| repo.replace("slos/api.slo.yaml", "service: api", "service: shop"),
        |repo| {
            repo.git("mv slos more/deeper");
            repo.git("mv more/deeper/api.slo.yaml more/deeper/api.yaml");
        },
    ];
    for lose in losses {
        let repo = with_settings("paths: [.]");
        lose(&repo);
        for command in ["validate", "build"] {
            repo.run(command).exits(1).says("error[spec-not-read]: the spec of `api`");
        }
        assert!(repo.path("generated/rules/api.yaml").exists());
        repo.run("diff --only rules")
            .succeeds()
            .says("spec-not-read")
            .says("api 1.0.0: service removed");
        repo.run("validate more/web.slo.yaml").succeeds();
    }
}

#[test]
fn a_run_on_a_folder_warns_of_a_misnamed_spec_in_it() {
    let repo = with_settings("paths: [.]");
    repo.git("mv slos/api.slo.yaml slos/api.yaml");
    repo.run("validate .").succeeds().says("warning[spec-not-read]: the spec of `api`");
    assert!(!repo.run("validate more").succeeds().stderr.contains("`api`"));
}

#[test]
fn a_new_spec_outside_the_paths_is_said_to_be() {
    let repo = with_settings("paths: [slos]");
    repo.run("init shop").succeeds().says("outside `paths`");
    assert!(!repo.run("init shop --out slos").succeeds().stderr.contains("`paths`"));
}

#[test]
fn deleting_a_spec_with_its_lock_is_announced() {
    let repo = with_settings("paths: [.]");
    repo.git("rm -qr slos");
    repo.run("validate --base main").succeeds().says("the service `api` is removed since main");
    repo.run("diff --only rules").succeeds().says("api 1.0.0: service removed");
}

#[test]
fn a_service_that_the_settings_never_covered_is_not_missed() {
    let repo = with_settings("paths: [slos]");
    repo.run("build more").succeeds();
    repo.commit();
    assert!(!repo.run("validate --base work").succeeds().stderr.contains("`web`"));
}

#[test]
fn a_copy_that_paths_now_points_at_has_the_baseline_of_its_original() {
    for before in ["paths: [slos]", "out: generated"] {
        let repo = with_settings(before);
        repo.write("new/api.slo.yaml", SPEC.replace("99.9%", "90%"));
        repo.write("slocc.yaml", "paths: [new, more]");
        for command in ["validate", "validate new", "diff"] {
            repo.run(command).exits(i32::from(command != "diff")).says("target 99.9% -> 90%");
        }
    }
}

#[test]
fn settings_in_a_subfolder_are_not_ignored_in_silence() {
    let repo = with_settings("");
    repo.write("more/slocc.yaml", "series_labels: {team: web}");
    repo.run("validate").succeeds().says("warning[settings-ignored]: more/slocc.yaml is ignored");
    for command in ["validate more", "validate slos", "validate --config slocc.yaml"] {
        assert!(!repo.run(command).succeeds().stderr.contains("settings-ignored"), "{command}");
    }
    repo.write("slocc.yaml", "paths: [slos, more]");
    repo.run("validate").succeeds().says("warning[settings-ignored]: more/slocc.yaml is ignored");
}

#[test]
fn a_baseline_that_is_only_head_is_said_to_be() {
    let repo = Repo::new();
    for command in ["validate", "build", "bump", "diff"] {
        repo.run(command).succeeds().says("the baseline is only HEAD");
        assert!(!repo.run(&format!("{command} --base main")).succeeds().stderr.contains("HEAD"));
    }
    repo.git("update-ref refs/remotes/origin/main main");
    assert!(!repo.run("validate").succeeds().stderr.contains("HEAD"));
}

#[test]
fn newly_excluded_time_says_what_it_gives_back() {
    for (what, words) in [
        // 1 of 720 hours, against a budget of 0.72 hours.
        (
            "during: {from: 2020-01-01T00:00:00Z, to: 2020-01-01T01:00:00Z}",
            "1h of the window stops counting, also where it is already recorded, so its bad events go back into the budget: up to 139% of it",
        ),
        (
            "weekly: {days: [sat, sun], from: '02:00', to: '09:00'}",
            "2d12h of the window stops counting",
        ),
    ] {
        let repo = Repo::new();
        repo.edit("99.9%", &format!("99.9%\n    exclusions: [{{{what}, reason: Planned.}}]"));
        let diff = repo.run("diff --only alertmanager").succeeds().says(words);
        assert!(!diff.stdout.contains("No recorded event"), "{}", diff.stdout);
    }
}

#[test]
fn bump_and_build_repair_a_merge_conflict() {
    for style in ["merge", "diff3"] {
        let repo = Repo::new();
        repo.remove(".gitignore");
        let change = |from: &str, to: &str| {
            repo.edit(from, to);
            repo.run("bump --base main").succeeds();
            repo.run("build").succeeds();
            repo.commit();
        };
        repo.commit();
        repo.git("branch -f main");
        change("99.9%", "99.5%");
        repo.git("switch -q main");
        change("500ms", "1s");
        repo.git("switch -q work");
        repo.try_git(&format!("-c merge.conflictStyle={style} merge main")).exits(1);
        assert!(repo.read("generated/dashboards/api.json").contains("\n<<<<<<< "));

        repo.run("build --base main").exits(1).says("slocc bump");
        repo.run("bump --base main").succeeds().says("1.1.0 -> 1.2.0");
        repo.run("build --base main").succeeds();
        repo.commit();
        repo.run("build --check --base main").succeeds();
        repo.try_git("grep -q ^<<<<<<<").exits(1);
    }
}
