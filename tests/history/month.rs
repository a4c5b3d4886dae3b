//! Thirty days of known traffic and incidents on a real Prometheus.

use serde_json::{Value, json};

use crate::ruler::Ruler;
use crate::support::{Engine, Prometheus, Sandbox, spec};
use crate::{AVAILABILITY, DAY, HOUR, alerts, assert_near, browser, counter, over, serve, time};

const END: i64 = 30 * DAY;
const MODELS: [&str; 2] = ["large", "small"];

/// Each with its title, model, start, minutes and failures in a thousand.
const INCIDENTS: [(&str, &str, i64, i64, i64); 5] = [
    ("Bad driver rollout", "large", 4 * DAY + 603, 25, 300),
    ("Leaking connection pool", "large", 11 * DAY, 2 * DAY, 4),
    ("Zone outage", "large", 19 * DAY + 841, 7, 1000),
    ("One slow replica", "large", 26 * DAY + 200, 20, 5),
    ("Tokenizer crash loop", "small", 22 * DAY + 77, 3 * HOUR, 50),
];
/// Failures during it must count nowhere.
const MAINTENANCE: (i64, i64) = (8 * DAY + 120, 8 * DAY + 180);

fn requests(model: &str, minute: i64) -> i64 {
    let daily = 1.0 + 0.5 * (minute as f64 / DAY as f64 * std::f64::consts::TAU).sin();
    (daily * if model == "large" { 3000.0 } else { 200.0 }) as i64
}

fn is_maintenance(minute: i64) -> bool {
    MAINTENANCE.0 < minute && minute <= MAINTENANCE.1
}

fn failures(model: &str, minute: i64) -> i64 {
    let now = INCIDENTS.iter().find(|it| it.1 == model && it.2 < minute && minute <= it.2 + it.3);
    match now {
        _ if is_maintenance(minute) => requests(model, minute) / 2,
        Some(incident) => requests(model, minute) * incident.4 / 1000,
        None => i64::from(model == "large" && minute % 7 == 3),
    }
}

fn truth(count: impl Fn(i64) -> i64) -> f64 {
    (1..=END).filter(|minute| !is_maintenance(*minute)).map(count).sum::<i64>() as f64
}

fn project() -> Sandbox {
    let sandbox = Sandbox::with_spec(spec(&format!(
        "{AVAILABILITY}
    by: [model]
    exclusions:
      - during: {{from: {}, to: {}}}
        reason: Announced upgrade.
    budget:
      policy:
        - {{below: 25%, action: Pause rollouts.}}
        - {{below: 0%, action: Ship only fixes., block: true}}",
        time(MAINTENANCE.0),
        time(MAINTENANCE.1)
    )));
    let row = |it: &(&str, &str, i64, i64, i64)| {
        format!("{},{},{}\n", time(it.2), time(it.2 + it.3), it.0)
    };
    sandbox.write(
        "incidents.csv",
        format!("start,end,title\n{}", String::from_iter(INCIDENTS.iter().map(row))),
    );
    sandbox
}

fn traffic() -> String {
    let of_model = |model: &str| {
        let series =
            |code| format!("requests_total{{instance=\"a\",model=\"{model}\",code=\"{code}\"}}");
        counter(&series(200), END, |minute| requests(model, minute) - failures(model, minute))
            + &counter(&series(500), END, |minute| failures(model, minute))
    };
    MODELS.map(of_model).concat()
}

fn status(sandbox: &Sandbox, url: &str, more: &[&str]) -> crate::support::Run {
    let at = time(END);
    sandbox
        .slocc(&[&["status", "--prometheus", url, "--at", &at, "--format", "json"], more].concat())
}

#[track_caller]
fn assert_same_figures(status: &Value, backtest: &Value) {
    for group in 0..MODELS.len() {
        for key in ["events", "bad_events", "compliance", "budget_remaining"] {
            assert_near(
                &status["slos"][group][key],
                backtest["slos"][group][key].as_f64().unwrap(),
                1e-9,
            );
        }
        assert_near(&status["slos"][group]["coverage"], 1.0, 1e-3);
    }
}

fn backtest_agrees_with_the_rules(engine: Engine) {
    let sandbox = project();
    let server = serve(engine, &sandbox, &traffic());
    let backtest =
        over(&sandbox, "backtest", &server.url, END, &["--format", "json"]).succeeds().json();
    drop(server);

    let ruler = Ruler::run(engine, &sandbox, END, |_| true);
    for (entry, model) in backtest["slos"].as_array().unwrap().iter().zip(MODELS) {
        assert_eq!(entry["labels"], json!({"model": model}));
        assert_near(&entry["events"], truth(|minute| requests(model, minute)), 0.001);
        assert_near(&entry["bad_events"], truth(|minute| failures(model, minute)), 0.01);
        println!(
            "{engine:?} {model}: {} of {} events, {} of {} bad",
            entry["events"],
            truth(|minute| requests(model, minute)),
            entry["bad_events"],
            truth(|minute| failures(model, minute))
        );
        for severity in ["page", "ticket"] {
            let (replayed, (fired, interval)) =
                (alerts(entry, severity), ruler.firings(severity, model));
            println!("{engine:?} {model} {severity}: {replayed:?} against {fired:?}");
            assert!(!fired.is_empty() && replayed.len() == fired.len());
            for (replayed, fired) in replayed.iter().zip(fired) {
                assert!(
                    (replayed.0 - fired.0).abs() <= interval
                        && (replayed.1 - fired.1).abs() <= interval
                );
            }
        }
    }
    let recorded = status(&sandbox, &ruler.server.url, &[]).json();
    assert_same_figures(&recorded, &backtest);
    assert_eq!(recorded["slos"][0]["drift"], false);
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn backtest_agrees_with_the_rules_on_prometheus_2() {
    backtest_agrees_with_the_rules(Engine::Prometheus2);
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn backtest_agrees_with_the_rules_on_prometheus_3() {
    backtest_agrees_with_the_rules(Engine::Prometheus3);
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn a_backfill_gives_the_rules_the_backtests_window() {
    let source = project();
    let server = serve(Engine::Prometheus3, &source, &traffic());
    let backtest =
        over(&source, "backtest", &server.url, END, &["--format", "json"]).succeeds().json();
    over(&source, "backfill", &server.url, END, &["--out", "history.om"])
        .succeeds()
        .says("--max-block-duration");
    for engine in Engine::BOTH {
        let sandbox = project();
        Prometheus::load(
            engine,
            &sandbox,
            source.read("history.om").strip_suffix("# EOF\n").unwrap(),
        );
        let alone = Prometheus::start(engine, &sandbox, "");
        assert_same_figures(&status(&sandbox, &alone.url, &[]).json(), &backtest);
        drop(alone);
        let is_of_window = |name: &str| name.ends_with(":increase") || name.ends_with(":ratio");
        let ruler = Ruler::run(engine, &sandbox, END, is_of_window);
        let left = ruler
            .server
            .query("slo:budget_remaining:ratio{model=\"large\"}", Some(crate::START + END * 60));
        assert_near(&backtest["slos"][0]["budget_remaining"], left[0].1, 1e-9);
        assert_same_figures(&status(&sandbox, &ruler.server.url, &[]).json(), &backtest);
    }
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn the_pages_show_the_month() {
    let sandbox = project();
    let server = serve(Engine::Prometheus3, &sandbox, &traffic());
    let more = ["--incidents", "incidents.csv", "--html", "backtest.html"];
    let run = over(&sandbox, "backtest", &server.url, END, &more).succeeds();
    insta::assert_snapshot!(run.stdout);
    let history = over(&sandbox, "backfill", &server.url, END, &[]).succeeds().stdout;
    drop(server);
    let server = serve(Engine::Prometheus3, &sandbox, history.strip_suffix("# EOF\n").unwrap());
    status(&sandbox, &server.url, &["--html", "status.html"]);
    if let Some(folder) = std::env::var_os("SLOCC_KEEP_PAGES") {
        for page in ["backtest.html", "status.html"] {
            std::fs::copy(sandbox.path(page), std::path::Path::new(&folder).join(page)).unwrap();
        }
    }

    let plots = ["Budget left", "Burn rate over 1h", "Time line", "Traffic per second"].repeat(2);
    let alerts = run
        .stdout
        .lines()
        .filter(|line| line.starts_with("page") || line.starts_with("ticket"))
        .count();
    for (page, width, bars, words) in [
        ("backtest.html", 1200, alerts + 2 * INCIDENTS.len(), "Caught 4 of 5 incidents"),
        ("status.html", 400, alerts, "The gate"),
    ] {
        let seen = browser::look_at(&sandbox, page, width);
        assert_eq!(
            (&seen["plots"], &seen["drawn_lines"], &seen["bars"]),
            (&json!(plots), &json!(8), &json!(bars))
        );
        assert!(seen["text"].as_str().unwrap().contains(words), "{seen}");
    }
}
