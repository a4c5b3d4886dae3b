//! Turns a report into tables and sentences, for the terminal and for the HTML page.

use std::fmt::Write;

use super::{Distribution, Report, SloCounts, SloEntry, Traffic};
use crate::model::figures::Figures;
use crate::requests::layout::WALL_TIME_FROM;
use crate::requests::read::seconds;
use crate::units::Duration;
use crate::units::display::{count, figure, label_set, or_none, single_line, time};
use crate::units::table::Table;
use crate::units::time::format_instant;

fn length(seconds: f64) -> Duration {
    Duration::millis((seconds * 1000.0).round() as u64)
}

fn whole(number: u64) -> String {
    count(number as f64)
}

impl SloEntry {
    /// Why its events are bad, or why it has none.
    fn remark(&self) -> String {
        let Some(reasons) = &self.bad_by_reason else {
            return self.unmeasured.clone().unwrap_or_default();
        };
        let mut failures: Vec<_> = reasons.failures.iter().collect();
        failures.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let mut ways: Vec<_> = failures
            .iter()
            .take(3)
            .map(|(way, count)| format!("{} {way}", whole(**count)))
            .collect();
        ways.extend((failures.len() > 3).then(|| "…".to_owned()));
        let parts = [
            (reasons.failed, format!("failed ({})", ways.join(", "))),
            (reasons.late, "late".into()),
            (reasons.failed_and_late, "of them both".into()),
            (reasons.no_value, "with no value".into()),
        ];
        let parts = parts.iter().filter(|(count, _)| *count > 0);
        parts
            .map(|(count, what)| format!("{} {what}", whole(*count)))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Report {
    pub(super) fn has_wall_time(&self) -> bool {
        self.run.from.is_some_and(|from| from >= seconds(WALL_TIME_FROM))
    }

    pub(super) fn headline(&self) -> String {
        let (run, origin) = (&self.run, &self.origin);
        let mut line = format!(
            "{} {} ({:.12}): {} request{}",
            origin.service,
            origin.version,
            origin.fingerprint,
            whole(run.all.requests),
            if run.all.requests == 1 { "" } else { "s" }
        );
        line.extend(run.duration_seconds.map(|duration| format!(" in {}", time(duration))));
        if run.malformed_rows > 0 {
            let _ = write!(line, "; malformed rows left out: {}", whole(run.malformed_rows));
        }
        line
    }

    pub(super) fn verdict(&self) -> String {
        let (failures, open) = (&self.gate.failures, &self.gate.not_judged);
        let mut line = match failures.len() {
            0 => "Gate: passed.".to_owned(),
            1..=10 => format!("Gate: FAILED: {}.", failures.join("; ")),
            all => format!("Gate: FAILED: {}; and {} more.", failures[..10].join("; "), all - 10),
        };
        line.extend((!open.is_empty()).then(|| format!(" Not judged: {}.", open.join(", "))));
        single_line(&line)
    }

    pub(super) fn slo_table(&self) -> Table {
        let mut table = Table::new(Figures::COLUMNS.into_iter().chain(["Result", "Why"]));
        for entry in &self.slos {
            let result = entry.shared.met.map(|met| if met { "met" } else { "MISSED" }.to_owned());
            table.row(entry.cells.iter().cloned().chain([or_none(result), entry.remark()]));
        }
        table
    }

    pub(super) fn percentile_table(&self) -> Table {
        let mut table =
            Table::new(["Field", ">Values", ">Mean", ">p50", ">p95", ">p99", ">Max", ">p99/p50"]);
        for (field, values) in &self.run.all.percentiles {
            let times = [values.mean, values.p50, values.p95, values.p99, values.max]
                .map(|value| value.map(time));
            let cells =
                times.into_iter().chain([values.tail_amplification.map(figure)]).map(or_none);
            table.row([field.clone(), whole(values.count)].into_iter().chain(cells));
        }
        table
    }

    pub(super) fn score_table(&self) -> Table {
        let mut table = Table::new([
            "Term",
            ">Value",
            ">Worst",
            ">Best",
            ">s",
            ">Weight",
            ">Adds",
            ">Sensitivity",
        ]);
        for term in self.score.iter().flat_map(|score| &score.terms) {
            let (worst, best, weight) = (Some(term.worst), Some(term.best), Some(term.weight));
            let numbers =
                [term.value, worst, best, term.s, weight, term.contribution, term.sensitivity];
            table.row(
                [term.name.to_owned()]
                    .into_iter()
                    .chain(numbers.map(|number| or_none(number.map(figure)))),
            );
        }
        table
    }

    fn breakdown<'a>(
        &self,
        title: &str,
        parts: impl Iterator<Item = (String, &'a Traffic, &'a [SloCounts])>,
    ) -> Table {
        let (mut parts, fields) = (parts.peekable(), &self.run.all.percentiles);
        let mut titles: Vec<String> =
            [title, ">Requests", ">Per second", ">Goodput"].map(String::from).into();
        titles.extend(fields.keys().map(|field| format!(">{field} p99")));
        titles.extend(
            parts.peek().iter().flat_map(|part| part.2).map(|slo| format!(">Bad: {}", slo.name)),
        );
        let mut table = Table::new(titles);
        for (name, traffic, slos) in parts {
            let rates = [traffic.throughput, traffic.goodput].map(|rate| or_none(rate.map(figure)));
            let p99 =
                |field| traffic.percentiles.get(field).and_then(|values: &Distribution| values.p99);
            let tails = fields.keys().map(|field| or_none(p99(field).map(time)));
            let bad =
                slos.iter().map(|slo| or_none((slo.events > 0).then(|| whole(slo.bad_events))));
            table.row(
                [name, whole(traffic.requests)].into_iter().chain(rates).chain(tails).chain(bad),
            );
        }
        table
    }

    pub(super) fn slice_table(&self) -> Table {
        let slices = self.run.slices.iter();
        self.breakdown(
            "Slice",
            slices.map(|slice| (label_set(&slice.labels), &slice.traffic, &*slice.slos)),
        )
    }

    fn window_table(&self) -> Table {
        let end = |to: f64| {
            if self.has_wall_time() { format_instant(to as i64) } else { format!("{to} s") }
        };
        let windows =
            self.run.windows.iter().map(|window| (end(window.to), &window.traffic, &*window.slos));
        self.breakdown(&format!("{} up to", length(self.run.window_seconds)), windows)
    }

    pub(super) fn window_caption(&self) -> String {
        let (window, step) = (length(self.run.window_seconds), length(self.run.step_seconds));
        format!("Each point is the requests that start in the {window} before it, every {step}.")
    }

    /// The rates, the cost, the checks and the sketch, a sentence each.
    pub(super) fn facts(&self) -> Vec<String> {
        let (run, mut facts) = (&self.run, Vec::new());
        let agreement = |consistent| if consistent { "consistent" } else { "NOT consistent" };
        facts.extend(run.all.throughput.map(|throughput| {
            let goodput = run.all.goodput.map(|goodput| format!(", goodput {}", figure(goodput)));
            format!("Throughput {} requests/s{}.", figure(throughput), goodput.unwrap_or_default())
        }));
        facts.extend(run.cost.as_ref().and_then(|cost| {
            let cap = cost.cap.map(|cap| format!(" (cap {cap})")).unwrap_or_default();
            Some(single_line(&format!(
                "Cost per request {} {}{cap}.",
                figure(cost.per_request?),
                cost.currency
            )))
        }));
        facts.extend(run.checks.stages.as_ref().map(|check| {
            let stages: Vec<_> = check
                .stages
                .iter()
                .map(|(stage, mean)| format!("{stage} {}", time(*mean)))
                .collect();
            let (stages, residual, latency) =
                (stages.join(", "), time(check.residual), time(check.latency));
            format!(
                "Stages: {stages} leave a residual of {residual} in {latency}: {}.",
                agreement(check.consistent)
            )
        }));
        facts.extend(run.checks.littles_law.as_ref().map(|law| {
            let seen = law.observed_in_flight.zip(law.observed_from).zip(law.consistent);
            let seen = seen.map(|((mean, from), agrees)| {
                format!("; {} by {from}: {}", figure(mean), agreement(agrees))
            });
            let (rate, mean, expected) =
                (figure(law.arrival_rate), time(law.mean_latency), figure(law.expected_in_flight));
            format!(
                "Little's law: {rate}/s × {mean} is {expected} in flight{}.",
                seen.unwrap_or_default()
            )
        }));
        facts.extend(run.sketch.as_ref().filter(|_| !run.all.percentiles.is_empty()).map(
            |sketch| {
                format!(
                    "Percentiles are within {}% ({}).",
                    figure(sketch.relative_accuracy * 100.0),
                    sketch.algorithm
                )
            },
        ));
        facts
    }

    pub fn text(&self, shows_windows: bool) -> String {
        let mut parts = vec![self.headline() + "\n"];
        let mut add =
            |table: Table| parts.extend((!table.rows.is_empty()).then(|| table.to_string()));
        [self.slo_table(), self.percentile_table(), self.slice_table()]
            .into_iter()
            .for_each(&mut add);
        add(if shows_windows { self.window_table() } else { Table::default() });
        parts.push(self.facts().iter().map(|fact| format!("{fact}\n")).collect());
        parts.extend(self.score.as_ref().map(|score| {
            let pass = score.pass.map(|pass| format!(" (pass mark {pass})")).unwrap_or_default();
            format!("{}Score {}{pass}.\n", self.score_table(), or_none(score.value.map(figure)))
        }));
        parts.push(self.verdict() + "\n");
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }
}
