//! The Kubernetes outputs and the commands of docs/deploying.md, on a real API server.

use serde_json::Value;

use crate::api_server::ApiServer;
use crate::many_slos;
use crate::support::{Sandbox, manual_block, parse_yaml, repository};

const RULES: &str = "monitoring.coreos.com/v1/PrometheusRule";
const DASHBOARDS: &str = "core/v1/ConfigMap";
/// The manual's label for one project's objects.
const OURS: &str = "shop-production";

fn manual() -> String {
    std::fs::read_to_string(repository("docs/deploying.md")).unwrap().replace("\\\n", "")
}

/// The one command of the manual that has `text`.
fn command(text: &str) -> String {
    let manual = manual();
    let starts = ["kubectl ", "KUBECTL_"];
    let mut commands = manual.lines().filter(|line| starts.iter().any(|it| line.starts_with(it)));
    assert_eq!(commands.clone().count(), 4, "each command of the manual needs a test");
    commands.find(|line| line.contains(text)).unwrap().to_owned()
}

/// The services `api` and `web`, under the manual's settings.
fn project() -> Sandbox {
    let sandbox = Sandbox::with_spec(many_slos(1));
    sandbox.write("web.slo.yaml", many_slos(1).replace("service: api", "service: web"));
    let manual = manual();
    let mut blocks = manual.split("```").filter_map(|block| block.strip_prefix("yaml\n"));
    sandbox.write("slocc.yaml", blocks.find(|block| block.contains(OURS)).unwrap());
    sandbox
}

fn build(sandbox: &Sandbox, flags: &str) {
    sandbox.run(&format!("build --only rules,dashboards,overview {flags}")).succeeds();
}

fn remove(sandbox: &Sandbox, service: &str) {
    for ending in ["yaml", "lock"] {
        std::fs::remove_file(sandbox.path(&format!("{service}.slo.{ending}"))).unwrap();
    }
}

fn names(server: &ApiServer, kind: &str) -> Vec<String> {
    let objects = server.objects(kind.rsplit('/').next().unwrap());
    objects.iter().map(|object| object["metadata"]["name"].as_str().unwrap().into()).collect()
}

/// One server serves all, since starting it takes longer than any of them.
#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn the_manuals_commands_leave_what_was_built() {
    let server = ApiServer::start();
    serve_can_be_deployed(&server);
    server.run(&Sandbox::default(), "kubectl create namespace monitoring").succeeds();
    server.define(RULES, "Namespaced");
    stale_rules_go_and_all_else_stays(&server);
    every_kind_is_stored_as_written_and_pruned(&server);
    the_limits_on_size_are_the_servers(&server);
}

fn serve_can_be_deployed(server: &ApiServer) {
    let (sandbox, page) = (Sandbox::default(), "docs/serve-deploy.md");
    sandbox.write("slos/api.slo.yaml", many_slos(1));
    sandbox.write("slocc-serve.yaml", manual_block(page, "yaml slocc-serve.yaml"));
    server.run(&sandbox, "kubectl create namespace serve").succeeds();
    let strict = "kubectl label namespace serve pod-security.kubernetes.io/warn=restricted";
    server.run(&sandbox, strict).succeeds();
    for line in manual_block(page, "sh").lines() {
        let line = format!("{line} --namespace serve --warnings-as-errors");
        server.run(&sandbox, &line).succeeds().says("created");
    }
}

fn stale_rules_go_and_all_else_stays(server: &ApiServer) {
    let staging = project();
    let settings = staging.read("slocc.yaml").replace(OURS, "shop-staging");
    staging.write(
        "slocc.yaml",
        settings + "series_labels: {env: staging}\nselector: env=\"staging\"\n",
    );
    build(&staging, "");
    server.run(&staging, &command("generated/rules")).succeeds();
    let theirs = names(server, RULES);
    assert_eq!(theirs.len(), 2);

    let production = project();
    let deploy = || {
        build(&production, "");
        for kind in [DASHBOARDS, RULES] {
            server.run(&production, &command(kind)).succeeds();
        }
        let mut ours = names(server, RULES);
        assert!(theirs.iter().all(|name| ours.contains(name)));
        ours.retain(|name| !theirs.contains(name));
        (ours, names(server, DASHBOARDS))
    };
    let scope = format!("scope: 'job=~\"{}\"'\n", "some-job-a|".repeat(800));
    let large = many_slos(2).replace("service: api", "service: web") + &scope;
    production.write("web.slo.yaml", large);
    let (rules, dashboards) = deploy();
    assert_eq!(rules, ["slo-api", "slo-web", "slo-web.part-2"]);
    assert_eq!(dashboards, ["slo-api", "slo-web", "slocc-overview"]);

    remove(&production, "api");
    remove(&production, "web");
    production.write("web.slo.yaml", many_slos(1).replace("service: api", "service: web"));
    let (rules, dashboards) = deploy();
    assert_eq!(rules, ["slo-web"]);
    assert_eq!(dashboards, ["slo-web", "slocc-overview"]);
}

fn every_kind_is_stored_as_written_and_pruned(server: &ApiServer) {
    let google = "--target google-managed-prometheus";
    for (kind, flags, scope) in [
        ("operator.victoriametrics.com/v1beta1/VMRule", "--target vmrule", ""),
        ("monitoring.googleapis.com/v1/Rules", google, "namespace"),
        ("monitoring.googleapis.com/v1/ClusterRules", google, "cluster"),
        ("monitoring.googleapis.com/v1/GlobalRules", google, "global"),
        (
            "grafana.integreatly.org/v1beta1/GrafanaDashboard",
            "--dashboard-format grafana-operator",
            "",
        ),
    ] {
        assert!(manual().contains(&format!("`{kind}`")), "the manual does not list {kind}");
        server.define(
            kind,
            if ["", "namespace"].contains(&scope) { "Namespaced" } else { "Cluster" },
        );
        let sandbox = project();
        if !scope.is_empty() {
            sandbox.write(
                "slocc.yaml",
                sandbox.read("slocc.yaml") + &format!("  rule_scope: {scope}\n"),
            );
        }
        let (usual, folder) =
            if kind.contains("grafana") { (DASHBOARDS, "dashboards") } else { (RULES, "rules") };
        let deploy = || {
            build(&sandbox, flags);
            server.run(&sandbox, &command(usual).replace(usual, kind)).succeeds();
            server.objects(kind.rsplit('/').next().unwrap())
        };
        let before = deploy().len();
        remove(&sandbox, "web");
        let stored = deploy();
        let written = parse_yaml(&sandbox.read(&format!("generated/{folder}/api.yaml")));
        assert_eq!((stored.len(), &stored[0]["spec"]), (before - 1, &written["spec"]), "{kind}");
        assert_eq!(stored[0]["metadata"]["namespace"], written["metadata"]["namespace"], "{kind}");
    }
}

fn the_limits_on_size_are_the_servers(server: &ApiServer) {
    let sandbox = project();
    let settings = sandbox.read("slocc.yaml").replace(OURS, "large");
    sandbox.write("slocc.yaml", settings);
    let with_notes = |count: usize, format: &str| {
        let _ = std::fs::remove_file(sandbox.path("api.slo.lock"));
        let notes = (0..count).map(|index| format!("  - n{index}{}\n", "x".repeat(15_000)));
        sandbox.write("api.slo.yaml", many_slos(1) + "limitations:\n" + &String::from_iter(notes));
        sandbox.run(&format!("build --only dashboards,overview --dashboard-format {format}"))
    };
    let dashboard = |count: usize| {
        with_notes(count, "configmap").succeeds();
        parse_yaml(&sandbox.read("generated/dashboards/api.yaml"))["data"]["slo-api.json"].take()
    };
    // The most notes whose dashboard stays under that many KiB, by the size of 20 more.
    let [small, large] = [20, 40].map(dashboard);
    let most_under = |limit: usize, size: fn(&Value) -> usize| {
        20 + ((limit << 10) - size(&small)) * 20 / (size(&large) - size(&small))
    };
    let fits_a_config_map = most_under(1020, |text| text.as_str().unwrap().len());
    let fits_etcd = most_under(1500, |text| text.to_string().len());
    let plain = "kubectl apply -f generated/dashboards/api.yaml";
    let server_side = command("--server-side");

    with_notes(fits_a_config_map, "configmap").succeeds().says("--server-side");
    server.run(&sandbox, plain).exits(1).says("Too long");
    server.run(&sandbox, &server_side.replace(" -f", " --force-conflicts -f")).succeeds();
    remove(&sandbox, "web");
    with_notes(fits_a_config_map, "configmap").succeeds();
    server.run(&sandbox, &server_side).succeeds().says("configmap/slo-web pruned");

    // A build writes no object past the limit, so the largest is padded as more notes would.
    let create_padded = |place: &str, kib: usize| {
        let mut object = parse_yaml(&sandbox.read("generated/dashboards/api.yaml"));
        let content = object.pointer_mut(place).unwrap();
        *content = (content.as_str().unwrap().to_owned() + &" ".repeat(kib << 10)).into();
        object["metadata"]["name"] = format!("padded-{kib}").into();
        sandbox.write("object.json", object.to_string());
        server.run(&sandbox, "kubectl create -f object.json")
    };
    create_padded("/data/slo-api.json", 30).exits(1).says("Too long");
    with_notes(fits_a_config_map + 2, "configmap").exits(1).says("a ConfigMap holds 1024 KiB");

    with_notes(fits_etcd, "grafana-operator").succeeds();
    create_padded("/spec/json", 0).succeeds();
    create_padded("/spec/json", 60).exits(1).says("too large");
    with_notes(fits_etcd + 3, "grafana-operator").exits(1).says("a GrafanaDashboard holds");
}
