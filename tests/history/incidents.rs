//! Reading lists of incidents, and scoring alerts against them.

use serde_json::{Value, json};

use crate::mock::{Mock, answer};
use crate::support::{Run, Sandbox, spec};
use crate::{AVAILABILITY, DAY, time};

/// Full outages begin at 02:00 and 20:00 of the first day, and a leak at the second midnight.
fn score(name: &str, content: impl AsRef<[u8]>) -> Run {
    score_from(0, name, content)
}

fn score_from(first: i64, name: &str, content: impl AsRef<[u8]>) -> Run {
    let mock = Mock::start(|request| {
        let bad = |minute| match minute {
            121..=125 | 1201..=1205 => 10.0,
            7201..=9000 => 0.04,
            _ => 0.0,
        };
        answer("200 OK", &request.traffic(bad).to_string())
    });
    let sandbox = Sandbox::with_spec(spec(AVAILABILITY));
    sandbox.write(name, content);
    let (from, to) = (time(first), time(8 * DAY));
    let period = ["backtest", "--prometheus", &mock.url, "--from", &from, "--to", &to];
    sandbox.slocc(&[&period[..], &["--incidents", name, "--format", "json"]].concat())
}

#[test]
fn an_incident_that_began_before_the_period_explains_its_page_and_is_not_scored() {
    let list = format!("start,end\n{},{}\n{},{}\n", time(120), time(125), time(1200), time(1205));
    let json = score_from(124, "a.csv", list).succeeds().says("began before the period").json();
    assert_eq!(crate::alerts(&json["slos"][0], "page").len(), 2);
    let score = &json["incidents"];
    assert_eq!([&score["caught"], &score["missed"], &score["pages_without_incident"]], [1, 0, 0]);
    assert_eq!(score["median_time_to_detect_seconds"], 180);
}

#[test]
fn incidents_are_caught_or_missed_and_pages_are_explained_or_not() {
    let run = score(
        "incidents.csv",
        "start,end,title,slo
2025-11-01T02:00:00Z,2025-11-01T02:05:00Z,Outage,api/availability
2025-11-01T05:00:00Z,2025-11-01T05:30:00Z,Unseen while a ticket lingers,
2025-11-06T00:00:00Z,2025-11-07T06:00:00Z,Leak,availability
2025-11-01T20:00:00Z,2025-11-01T20:05:00Z,Misspelt,availabilty
2025-10-01T00:00:00Z,2025-10-01T01:00:00Z,Too old,
",
    );
    let json = run.succeeds().says("Left out 1 incident").says("availabilty").json();
    let score = &json["incidents"];
    assert_eq!([&score["caught"], &score["missed"], &score["pages_without_incident"]], [2, 1, 1]);
    let outcomes = score["details"].as_array().unwrap().iter();
    let outcomes =
        Value::from_iter(outcomes.map(|it| json!([it["severity"], it["time_to_detect_seconds"]])));
    // Four times the allowed rate passes 3 over a day after 18 hours, and the next tile ends at 18:05.
    assert_eq!(outcomes, json!([["page", 180], [null, null], ["ticket", 65_100]]));
    assert_eq!(json["slos"][0]["incidents"], *score);
}

#[test]
fn a_list_reads_the_same_however_it_was_saved() {
    let clean = "start,end,title\n2025-11-01T02:00:00Z,2025-11-01T02:05:00Z,Outage\n";
    let expected = score("a.csv", clean).succeeds().json()["incidents"].take();
    assert_eq!(expected["caught"], 1);
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, content) in [
        ("a.csv", &utf16[..]),
        ("a.csv", b"Incidents\r\n\r\nName;Started At;Resolved At\r\nOutage;01.11.2025 02:00;01.11.2025 02:05\r\n;;\r\n"),
        ("a.csv", b"title,start,duration\nOutage,2025-11-01T02:00:00Z,5m\n"),
        ("a.csv", b"title,start,end,duration\nOutage,1761962400,1761962700,a while\n"),
        ("a.txt", b"title\tstart\tduration_minutes\nOutage\t1761962400\t5\n"),
        ("a.yaml", b"incidents:\n  - {name: Outage, from: 2025-11-01T03:00:00+01:00, duration: 5m, service: API, severity: 1}\n"),
        ("list", b"# Ours\n- title: Outage\n  start: 2025-11-01 02:00:00Z\n  end: 1761962700\n"),
    ] {
        assert_eq!(score(name, content).succeeds().json()["incidents"], expected, "{name}");
    }
}

#[test]
fn a_list_that_is_unclear_is_refused_at_its_line() {
    for (name, content, place, words) in [
        ("a.csv", "when,what\n2025-11-01,x\n", "a.csv:1", "no column `start`"),
        ("a.csv", "start,end\n01/11/2025 02:00,01/11/2025 03:00\n", "a.csv:2", "day or the month"),
        ("a.csv", "start,end\n2025-11-01,2025-11-02\n2025-11-03,\n", "a.csv:3", "no `end`"),
        ("a.csv", "start,duration\n2025-11-01,30\n", "a.csv:2", "a number and a unit"),
        ("a.csv", "start,end\n45962.08,45962.09\n", "a.csv:2", "count of days"),
        ("a.csv", "start,end\n120,180\n", "a.csv:2", "starts at 1970"),
        ("a.yaml", "- {start: 2025-11-02, end: 2025-11-01}", "a.yaml:1", "does not end after"),
        ("a.yaml", "\n- {start: 2025-11-01T02:00:00, end: 2025-11-02}", "a.yaml:2", "no time zone"),
        ("a.yaml", "# Exported\n", "a.yaml:1", "is empty"),
        ("a.yaml", "start: 2025-11-01", "a.yaml:1", "expected a list"),
    ] {
        assert_eq!(score(name, content).exits(2).says(place).says(words).stdout, "");
    }
}
