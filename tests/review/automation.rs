//! The GitHub Action and the project's workflows. tests/install has how the action gets slocc.

use std::path::Path;

use serde_json::{Value, json};

use crate::repo::Repo;
use crate::support::{Run, parse_yaml, repository, tool};

fn committed(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

fn action() -> Value {
    parse_yaml(&committed("action.yml"))
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn actionlint_accepts_them() {
    let repo = Repo::empty();
    for path in ["action.yml", ".github/workflows/ci.yml", ".github/workflows/release.yml"] {
        repo.write(path, committed(path));
    }
    // Of an action, actionlint reads only the metadata, so its steps are also checked as a job's.
    let action = action();
    let names = action["inputs"].as_object().unwrap().keys();
    let inputs: Value = names.map(|name| (name.clone(), json!({"type": "string"}))).collect();
    let job = json!({"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]});
    let workflow = json!({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}});
    repo.write(".github/workflows/steps.yml", format!("{workflow:#}"));
    Run::of(&mut repo.isolated(tool("actionlint"))).succeeds();
}

/// Runs a step's script as a runner would.
fn step(repo: &Repo, id: &str, variables: &[(&str, &str)]) -> Run {
    let action = action();
    let step = action["runs"]["steps"].as_array().unwrap().iter().find(|step| step["id"] == id);
    let program = Path::new(env!("CARGO_BIN_EXE_slocc")).parent().unwrap().display();
    let mut bash = repo.isolated("bash");
    bash.args(["-eo", "pipefail", "-c", step.unwrap()["run"].as_str().unwrap()])
        .env("PATH", format!("{program}:{}", std::env::var("PATH").unwrap()))
        .env("RUNNER_TEMP", repo.path(".git"))
        .env("GITHUB_OUTPUT", repo.path(".git/output"))
        .env("GITHUB_STEP_SUMMARY", repo.path(".git/summary"))
        .envs([("PATHS", ""), ("BASE", ""), ("CHECK", "false"), ("GITHUB_BASE_REF", "")]);
    Run::of(bash.envs(variables.iter().copied()))
}

#[test]
fn the_action_refuses_a_change_without_a_bump_and_explains_it() {
    let repo = Repo::new();
    repo.git("update-ref refs/remotes/origin/trunk main");
    repo.write("team one/web.slo.yaml", repo.read("api.slo.yaml").replace("api\n", "web\n"));
    repo.run("bump").succeeds();
    repo.edit("99.9%", "99.5%");
    repo.commit();
    let request = [("GITHUB_BASE_REF", "trunk"), ("PATHS", "api.slo.yaml\nteam one\n")];
    step(&repo, "review", &request).exits(1).says("::error file=api.slo.yaml,line=3");
    assert!(repo.read(".git/summary").contains("the budget is 5 times larger"));

    repo.run("bump").succeeds();
    step(&repo, "review", &request).succeeds().says("Valid: 2 services");
    step(&repo, "review", &[]).succeeds();
    step(&repo, "review", &[("CHECK", "true")]).exits(1).says("title=slocc output-stale");
}
