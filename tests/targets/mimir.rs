//! Packing rules into Mimir's groups.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Engine, Sandbox};
use crate::{groups, items, many_slos};

fn built(spec: &str, settings: &str) -> (Sandbox, Vec<Value>) {
    let sandbox = Sandbox::with_spec(spec);
    sandbox.write("slocc.yaml", settings);
    sandbox.slocc(&["build", "--only", "rules"]).succeeds();
    let groups = groups(&sandbox);
    (sandbox, groups)
}

/// Each rule with its interval.
fn rules(groups: &[Value]) -> Vec<String> {
    let of_group = |group: &Value| -> Vec<String> {
        items(&group["rules"]).iter().map(|rule| format!("{} {rule}", group["interval"])).collect()
    };
    let mut rules: Vec<String> = groups.iter().flat_map(of_group).collect();
    rules.sort();
    rules
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn packing_keeps_every_rule_behind_those_it_reads() {
    let spec = many_slos(10)
        + "budget: {policy: [{below: 25%, action: Slow.}, {below: 0%, action: Stop.}]}\n";
    let (_, plain) = built(&spec, "target: prometheus");
    let (sandbox, packed) = built(&spec, "target: mimir");
    Engine::Prometheus2.check_rules(&sandbox, "generated/rules/api.yaml");
    assert_eq!(rules(&packed), rules(&plain));
    assert_eq!(packed.len(), rules(&plain).len().div_ceil(20), "no fewer groups could hold them");

    for group in &packed {
        assert!(items(&group["rules"]).len() <= 20);
        let mut recorded = BTreeSet::new();
        for rule in items(&group["rules"]) {
            let slo = rule["labels"]["slo_name"].as_str().unwrap();
            let peers = plain.iter().filter(|peers| peers["interval"] == group["interval"]);
            for name in peers
                .flat_map(|peers| items(&peers["rules"]))
                .filter_map(|peer| peer["record"].as_str())
            {
                let reads = rule["expr"].as_str().unwrap().contains(&format!("{name}{{"));
                assert!(!reads || recorded.contains(&(slo, name)), "{rule} runs without {name}");
            }
            recorded.extend(rule["record"].as_str().map(|name| (slo, name)));
        }
    }
}

#[test]
fn a_chain_longer_than_the_limit_is_cut() {
    // Where the steps of the counting would be cut apart, the rules do not rely on their order.
    for (limit, like) in [(1, "thanos"), (4, "thanos"), (12, "prometheus")] {
        let (_, plain) = built(&many_slos(2), &format!("target: {like}"));
        let settings = format!("{{target: mimir, deploy: {{rules_per_group: {limit}}}}}");
        let (_, packed) = built(&many_slos(2), &settings);
        assert_eq!(rules(&packed), rules(&plain));
        assert!(packed.iter().all(|group| items(&group["rules"]).len() <= limit));
    }
    let (_, unlimited) = built(&many_slos(9), "{target: mimir, deploy: {rules_per_group: 0}}");
    let names: Value = unlimited.iter().map(|group| group["name"].clone()).collect();
    assert_eq!(names, json!(["slo:api:1m:1", "slo:api:3m:1"]));
}

#[test]
fn more_than_70_groups_over_all_services_is_a_warning() {
    let sandbox = Sandbox::with_spec(many_slos(40));
    let warns =
        |arguments: &[&str]| sandbox.slocc(arguments).succeeds().stderr.contains("target-limit");
    assert!(!warns(&["validate", "--target", "mimir"]));
    sandbox.write("web.slo.yaml", many_slos(40).replace("service: api", "service: web"));
    assert!(warns(&["validate", "--target", "mimir"]));
    sandbox.write("slocc.yaml", "target: mimir");
    assert!(warns(&["validate"]) && !warns(&["validate", "--target", "prometheus"]));
    sandbox.write("slocc.yaml", "{target: mimir, deploy: {groups_per_tenant: 200}}");
    assert!(!warns(&["validate"]));
}
