//! Wall time and peak memory of compiling many SLOs, each with a metric of its own.

use std::path::Path;
use std::time::Instant;

use crate::support::{Run, Sandbox};
use crate::{median, peer, slocc, slocc_slo, slocc_spec, sloth_slo, sloth_spec};

const REPEATS: usize = 5;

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

/// With `is_fresh`, the output folder is emptied before each run.
fn time(sandbox: &Sandbox, what: &str, program: &Path, arguments: &str, is_fresh: bool) {
    let run = |_| {
        if is_fresh {
            std::fs::remove_dir_all(sandbox.path("out")).unwrap();
            std::fs::create_dir(sandbox.path("out")).unwrap();
        }
        let start = Instant::now();
        Run::of(
            sandbox
                .command("/usr/bin/time")
                .args(["-f", "%M", "-o", "peak"])
                .arg(program)
                .args(arguments.split(' ')),
        )
        .succeeds();
        (
            start.elapsed().as_secs_f64(),
            sandbox.read("peak").trim().parse::<f64>().unwrap() * 1024.0 / 1e6,
        )
    };
    let (seconds, megabytes): (Vec<f64>, Vec<f64>) = (0..REPEATS).map(run).unzip();
    println!("{what:48} {:8.3} s {:7.0} MB", median(seconds), median(megabytes));
}

pub fn measure() {
    let rules = "build slocc --only rules --out out";
    let large = project(1000, 10);
    time(
        &large,
        "slokit, 1,000 files of 10 SLOs",
        &peer("slokit"),
        "generate -i sloth -o out/rules.yaml",
        true,
    );
    time(&large, "Sloth", &peer("sloth"), "generate --no-log -i sloth -o out", true);
    time(&large, "slocc build --only rules", &slocc(), rules, true);
    time(&large, "slocc build", &slocc(), "build slocc --out out", true);
    time(&large, "slocc build, unchanged", &slocc(), "build slocc --out out", false);
    time(
        &large,
        "slocc validate, one file",
        &slocc(),
        "validate --locked slocc/service-500.slo.yaml",
        false,
    );
    for (files, slos) in [(100, 10), (1, 1000), (1, 10_000)] {
        let project = project(files, slos);
        for (what, arguments) in [("build --only rules", rules), ("build", "build slocc --out out")]
        {
            time(
                &project,
                &format!("slocc {what}, {files} x {slos} SLOs"),
                &slocc(),
                arguments,
                true,
            );
        }
    }
}
