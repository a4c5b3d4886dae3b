//! Wall time and peak memory of compiling many SLOs, each with a metric of its own.

use std::path::PathBuf;
use std::time::Instant;

use crate::support::{Run, Sandbox};
use crate::{median, peer, slocc, slocc_slo, slocc_spec, sloth_slo, sloth_spec};

const ROUNDS: usize = 9;

fn project(files: usize, slos_per_file: usize) -> Sandbox {
    let sandbox = Sandbox::default();
    for file in 0..files {
        let slos = |write: fn(&str, &str, &str) -> String| -> String {
            (0..slos_per_file)
                .map(|slo| {
                    write(&format!("slo-{slo}"), &format!("requests_{file}_{slo}_total"), "")
                })
                .collect()
        };
        let service = format!("service-{file}");
        sandbox.write(&format!("slocc/{service}.slo.yaml"), slocc_spec(&service, &slos(slocc_slo)));
        sandbox.write(&format!("sloth/{service}.yaml"), sloth_spec(&service, &slos(sloth_slo)));
    }
    committed(sandbox)
}

/// A thousand four-line specs that share a base of ten SLOs.
fn company() -> Sandbox {
    let sandbox = Sandbox::default();
    let slos =
        (0..10).map(|slo| slocc_slo(&format!("slo-{slo}"), &format!("requests_{slo}_total"), ""));
    let slos = String::from_iter(slos).replace("job=\"api\"", "job=\"{{service}}\"");
    let staging = "environments: {staging: {alerts: {page: off}}}";
    sandbox.write(
        "slocc/base.yaml",
        format!("owner: platform\nrunbook: https://example.com\n{staging}\nslos:\n{slos}"),
    );
    for service in (0..1000).map(|file| format!("service-{file}")) {
        let spec = format!(
            "apiVersion: slocc/v1\nextends: base.yaml\nservice: {service}\nversion: 1.0.0\n"
        );
        sandbox.write(&format!("slocc/{service}.slo.yaml"), spec);
    }
    committed(sandbox)
}

fn committed(sandbox: Sandbox) -> Sandbox {
    // The lock files, committed, as in a real repository.
    Run::of(sandbox.command(slocc()).args([
        "build",
        "slocc",
        "--only",
        "alertmanager",
        "--out",
        "out",
    ]))
    .succeeds();
    for arguments in [
        "init -q",
        "add slocc",
        "-c user.name=bench -c user.email=bench@example.com commit -qm Specs",
    ] {
        Run::of(sandbox.command("git").args(arguments.split(' '))).succeeds();
    }
    sandbox
}

struct Case<'a> {
    name: String,
    project: &'a Sandbox,
    program: PathBuf,
    arguments: &'a str,
    /// Whether the output folder stays as the case before left it.
    keeps_output: bool,
}

impl Case<'_> {
    /// Seconds and megabytes.
    fn run(&self) -> (f64, f64) {
        if !self.keeps_output {
            std::fs::remove_dir_all(self.project.path("out")).unwrap();
            std::fs::create_dir(self.project.path("out")).unwrap();
        }
        let mut command = self.project.command("/usr/bin/time");
        command.args(["-f", "%M", "-o", "peak"]).arg(&self.program).args(self.arguments.split(' '));
        let start = Instant::now();
        Run::of(&mut command).succeeds();
        let seconds = start.elapsed().as_secs_f64();
        (seconds, self.project.read("peak").trim().parse::<f64>().unwrap() * 1024.0 / 1e6)
    }
}

pub fn measure() {
    let (rules, all) = ("build slocc --only rules --out out", "build slocc --out out");
    let case = |name: &str, project, program, arguments| Case {
        name: name.into(),
        project,
        program,
        arguments,
        keeps_output: false,
    };
    let (large, company) = (project(1000, 10), company());
    let one_file = "validate --locked slocc/service-500.slo.yaml";
    let mut cases = vec![
        case("Sloth, 1000 x 10 SLOs", &large, peer("sloth"), "generate --no-log -i sloth -o out"),
        case("slokit", &large, peer("slokit"), "generate -i sloth -o out/rules.yaml"),
        case("slocc build --only rules", &large, slocc(), rules),
        case("slocc build", &large, slocc(), all),
        Case { keeps_output: true, ..case("slocc build, unchanged", &large, slocc(), all) },
        Case { keeps_output: true, ..case("slocc validate, one file", &large, slocc(), one_file) },
        Case {
            keeps_output: true,
            ..case("slocc validate, one file on a base", &company, slocc(), one_file)
        },
    ];
    let others = [(100, 10), (1, 1000), (1, 10_000)]
        .map(|(files, slos)| (format!("{files} x {slos} SLOs"), project(files, slos)));
    for (size, project) in &others {
        cases.push(case(&format!("slocc build --only rules, {size}"), project, slocc(), rules));
        cases.push(case(&format!("slocc build, {size}"), project, slocc(), all));
    }

    // In turns, so that a slow minute of the machine does not fall on one case.
    let rounds: Vec<Vec<(f64, f64)>> =
        (0..ROUNDS).map(|_| cases.iter().map(Case::run).collect()).collect();
    for (index, case) in cases.iter().enumerate() {
        let (mut seconds, megabytes): (Vec<f64>, Vec<f64>) =
            rounds.iter().map(|round| round[index]).unzip();
        seconds.sort_by(f64::total_cmp);
        let range = format!("({:.3} to {:.3})", seconds[0], seconds[ROUNDS - 1]);
        println!(
            "{:44} {:7.3} s {range:20} {:5.0} MB",
            case.name,
            median(seconds),
            median(megabytes)
        );
    }
}
