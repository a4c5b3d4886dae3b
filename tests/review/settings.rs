//! slocc.yaml.

use crate::repo::{Repo, SPEC};
use crate::support::{RuleTest, Sandbox, assert_committed, parse_yaml};

const SETTINGS: &str = "apiVersion: slocc/v1
paths: [slos]
out: deploy/rules
base: main
series_labels: {env: staging}
selector: cluster=\"test\"
";

fn project() -> Repo {
    let repo = Repo::empty();
    repo.write("slos/api.slo.yaml", SPEC);
    repo.write("drafts/broken.slo.yaml", "service: [");
    repo.run("bump slos").succeeds();
    repo.write("slocc.yaml", SETTINGS);
    repo.commit();
    repo
}

#[test]
fn they_apply_from_any_folder_and_flags_override_them() {
    let repo = project();
    repo.run_in("drafts", "build").succeeds().says("Built 1 service in ../deploy/rules");
    let built = repo.files("deploy/rules");
    let (outside, specs) = (Sandbox::default(), repo.path("slos"));
    outside.slocc(&["build", specs.to_str().unwrap(), "--out", "here"]).succeeds();
    assert!(outside.files("here") == built);

    repo.git("switch -qc work");
    repo.replace("slos/api.slo.yaml", "99.9%", "99%");
    repo.run("validate").exits(1).says("(main)");
    repo.run("validate --base HEAD").exits(1).says("(HEAD)");
}

#[test]
fn they_are_no_part_of_a_fingerprint() {
    assert_eq!(
        project().run("fingerprint").succeeds().stdout,
        Sandbox::with_spec(SPEC).slocc(&["fingerprint"]).stdout
    );
}

#[test]
fn each_environment_may_have_its_own() {
    let repo = project();
    repo.write("prod/slocc.yaml", "series_labels: {env: prod}\nout: .");
    repo.run("build slos --config prod/slocc.yaml").succeeds();
    assert!(repo.read("prod/rules/api.yaml").contains("env: prod"));
    repo.run_in("prod", "build ../slos --check").succeeds();
    repo.run("validate slos prod").exits(2).says("choose one with `--config`");
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn two_environments_share_a_store_without_mixing() {
    let mut test = RuleTest::new(SPEC);
    test.sandbox.write("slocc.yaml", "series_labels: {env: staging}\nselector: cluster=\"test\"");
    test.sandbox.slocc(&["build", "--only", "rules"]).succeeds();
    let other = r#"slo:events:increase5m{slo_service="api", slo_name="availability", env="prod"}"#;
    test.series(r#"requests_total{cluster="test", code="200"}"#, "1000+0x5 1060+60x9 1600+0x10")
        .series(r#"requests_total{cluster="live", code="500"}"#, "0+600x25")
        .series(other, "9000+0x25")
        .near(r#"slo:events:increase{env="staging"}"#, 25, 600.0, 6.0)
        .near(r#"slo:bad_events:increase{env="staging"}"#, 25, 0.0, 0.0)
        .passes();
}

#[test]
fn all_mistakes_are_reported_with_their_places() {
    let repo = project();
    repo.write("slocc.yaml", "outt: x\nselector: env=prod\nseries_labels: {slo_name: x}\n");
    let run = repo.run("validate").exits(1).says("did you mean `out`?");
    run.says("slocc.yaml:2:11").says("the label `slo_name` is reserved");

    repo.write("slocc.yaml", SETTINGS);
    repo.replace("slos/api.slo.yaml", "95%", "95%\n    by: [env]");
    repo.run("validate").exits(1).says("would overwrite the label `env`");

    repo.write("slocc.yaml", "apiVersion: slocc/v2\nnovelty: 1");
    repo.run("validate").exits(1).says("upgrade slocc");
    repo.write("slocc.yaml", "# Nothing yet.\n");
    repo.run("fingerprint slos").succeeds();
}

#[test]
fn the_schema_agrees_with_the_reader() {
    let schema = Sandbox::default().slocc(&["schema", "settings"]).succeeds();
    assert_committed("schemas/settings.schema.json", &schema.stdout);
    let validator = jsonschema::validator_for(&schema.json()).unwrap();
    assert!(validator.is_valid(&parse_yaml(SETTINGS)));
    assert!(!validator.is_valid(&parse_yaml("outt: x")));
}
