//! Commands, flags and their values, as the help gives them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::Listing;
use crate::support::Sandbox;

/// Adds each argument of the command with its short form and its choices, and then its subcommands.
fn list(command: &str, listing: &mut Listing) {
    let help = Sandbox::default().run(&format!("{command} -h")).succeeds().stdout;
    let help = Regex::new(r"\n {10,}").unwrap().replace_all(&help, "  ");
    let choices = Regex::new(r"\[possible\s+values:\s+(.*?)\]").unwrap();
    let name = format!("slocc {command}");
    listing.add(name.trim(), [""; 0]);
    for section in help.split("\n\n") {
        for line in section.lines().filter(|line| line.starts_with("  ")).map(str::trim) {
            let argument = line.split("  ").next().unwrap();
            if section.starts_with("Commands:") && argument != "help" {
                list(format!("{command} {argument}").trim(), listing);
            } else if argument.starts_with(['-', '<', '[']) && !argument.ends_with("--help") {
                let found = choices.captures(line).map(|found| found[1].replace(',', " "));
                let (short, long) = argument.split_once(", ").unwrap_or(("", argument));
                let words = found.iter().flat_map(|found| found.split_whitespace());
                let place = format!("{} {long}", name.trim());
                listing.add(&place, short.split_whitespace().chain(words));
            }
        }
    }
}

static HELP: LazyLock<Listing> = LazyLock::new(|| {
    let mut listing = Listing::default();
    list("", &mut listing);
    listing
});

/// The kinds that `slocc schema` takes.
pub fn schema_kinds() -> &'static BTreeSet<String> {
    &HELP.0["slocc schema [KIND]"]
}

/// The commands that take `--format json`.
pub fn json_commands() -> BTreeSet<&'static str> {
    let places = HELP.0.iter().filter(|(_, choices)| choices.contains("json"));
    let commands =
        places.filter_map(|(place, _)| place.strip_prefix("slocc ")?.split_once(" --format"));
    commands.map(|(command, _)| command).collect()
}

#[test]
fn no_command_flag_or_choice_disappears() {
    HELP.assert_keeps("flags.txt");
}

#[test]
fn the_man_page_has_every_command_and_its_flags() {
    let page = Sandbox::default().run("man").succeeds().stdout.replace("\\-", "-");
    assert_eq!(page.matches(".TH ").count(), 1);
    for place in HELP.0.keys().filter(|place| !place.contains(['<', '[']) || place.contains(" --"))
    {
        let (command, flag) = place.split_once(" --").unwrap_or((place, "help"));
        let heading =
            if command == "slocc" { ".TH".into() } else { format!(".SS \"{command}\"\n") };
        let (_, rest) = page.split_once(&heading).expect(place);
        let flag = format!(r"\fB--{}\fR", flag.split([' ', '[']).next().unwrap());
        assert!(rest.split(".SS ").next().unwrap().contains(&flag), "{place}");
    }
}

#[test]
fn a_page_never_replaces_the_spec_that_follows_its_flag() {
    let sandbox = crate::first_release();
    let spec = sandbox.read("api.slo.yaml");
    // Nothing is asked of the server before the refusal.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("--timeout 1s --prometheus http://{}", listener.local_addr().unwrap());
    for command in
        [format!("status {server}"), format!("backtest {server}"), "report --requests log".into()]
    {
        sandbox.run(&format!("{command} --html api.slo.yaml")).exits(2).says("would overwrite");
    }
    assert_eq!(sandbox.read("api.slo.yaml"), spec);
}

#[test]
fn a_value_is_written_one_way_for_every_command() {
    let sandbox = crate::first_release();
    sandbox.write("log.csv", "status,latency,model,route\nsuccess,0.1,a,/\n");
    let json = |line: &str| sandbox.run(&format!("{line} --format json")).json();
    let simulated =
        json("simulate --rate 30/m --failing 0.2 --duration 1h --slo api/quick,success");
    let planned = json("plan --prefill-rate 60/m --decode-rate 1 --demand 30/m --burst 20%");
    assert_eq!([&simulated["rate"], &planned["demand"]], [0.5; 2]);
    assert_eq!([&simulated["failing"], &planned["margins"]["burst"]], [0.2; 2]);
    let reported = json("report --requests log.csv --set env=prod --slo api/quick,success");
    for result in [simulated, reported] {
        // A report also lists the SLOs that it did not judge.
        let judged = result["slos"].as_array().unwrap().iter().filter(|slo| !slo["met"].is_null());
        let names = judged.map(|slo| &slo["name"]);
        assert_eq!(Vec::from_iter(names), ["quick", "success"]);
    }
    for command in ["fingerprint", "report --requests log.csv", "plan --sweep log.csv --demand 1"] {
        sandbox.run(&format!("{command} --service apy")).exits(2).says("did you mean `api`");
    }
}
