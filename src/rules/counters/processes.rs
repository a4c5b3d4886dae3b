//! The second step of counting reads `process_start_time_seconds`. It finds the processes that have
//! just started or restarted, and those that are scraped for the first time.

use super::doubt::Origin;
use super::{Counted, MEMORY};
use crate::model::{Counters, DEFAULT_TARGET_LABELS, names};
use crate::promql::{Expr, Selector, aggregate, call};
use crate::rules::timing::just_recorded;
use crate::rules::{Rule, SloContext};
use crate::units::Duration;

/// The label that identifies a process, by joining the values of its `job`, `instance` and so on.
/// Among the recorded changes, the doubtful values have it and the rises do not.
pub const PROCESS: &str = "slo_process";

const START_TIME: &str = "process_start_time_seconds";

/// Further labels that identify a process where they exist. They tell apart processes behind one
/// collector, the same address in two clusters, and two scrapers' copies of one process.
const FURTHER_LABELS: [&str; 4] = ["cluster", "pod", "prometheus_replica", "replica"];

/// Labels that are usually the same on all series of a scrape target. The rules apply the scope's
/// matchers on these to the start times, to avoid reading those of every other service.
const USUAL_TARGET_LABELS: [&str; 9] =
    ["app", "container", "env", "environment", "instance", "job", "namespace", "region", "service"];

/// A process of this age or less has no old events that could be mistaken for new ones.
const YOUNG: Duration = Duration::minutes(5);
/// A start time must rise by more than this to show a restart. Clients compute it from the boot
/// time, which moves when the clock is adjusted.
const JITTER_SECONDS: f64 = 2.0;

pub(super) fn labels<'a>(context: &'a SloContext<'_>, counters: &'a Counters) -> Vec<&'a str> {
    let ruler = context.service.ruler;
    let mut labels: Vec<&str> = match &counters.target_labels {
        Some(labels) => labels.iter().map(String::as_str).collect(),
        None => DEFAULT_TARGET_LABELS.to_vec(),
    };
    labels.extend(FURTHER_LABELS);
    labels.extend(ruler.deployment.external_labels.iter().map(String::as_str));
    // slocc sets these labels on every recorded series, whether or not the raw series have them.
    // Matching the two on such a label would fail.
    labels.retain(|label| context.service.series_labels().all(|(name, _)| name != label));
    labels.sort_unstable();
    labels.dedup();
    labels
}

impl Counted<'_> {
    pub(super) fn start_times(&self) -> Selector {
        let narrowing = self.context.slo.scope.matchers.iter().filter_map(|matcher| {
            match matcher.label.as_str() {
                label if self.process_labels.contains(&label) => Some(matcher.clone()),
                // The application may set this label itself, and then the start time lacks it.
                label if USUAL_TARGET_LABELS.contains(&label) => matcher.or_absent(),
                _ => None,
            }
        });
        Selector::new(START_TIME)
            .with(&self.context.service.ruler.selector)
            .with(&Vec::from_iter(narrowing))
    }

    pub(super) fn with_process(&self, values: Expr) -> Expr {
        values.joined(PROCESS, "/", &self.process_labels)
    }

    /// The Unix time that was `age` before the end of the counted minute.
    fn time_before(&self, age: Duration) -> Expr {
        call("time", []) - (self.context.delay() + age).as_secs_f64()
    }

    pub(super) fn restarts_rule(&self) -> Rule {
        let (now, before) = (self.now(self.start_times()), self.before(self.start_times()));
        self.context.record(
            names::RESTARTS,
            "The processes whose start time rose in the counted minute, by more than clocks drift.",
            aggregate("group", &self.process_labels, now.above(before + JITTER_SECONDS)),
        )
    }

    /// The processes that were up when the counted minute began, and started within [`MEMORY`]. The
    /// previous value of one of their series may date from before the restart.
    pub(super) fn recently_started(&self) -> Expr {
        self.start_times().offset(self.minute_start()).above(self.time_before(MEMORY))
    }

    /// The [`Origin`] of every process that has one, in scope or not.
    fn origins(&self, restarted: Expr) -> Expr {
        let now = || self.now(self.start_times());
        let started = now().above(self.time_before(YOUNG)).or(restarted);
        let discovered = now().unless(self.before(self.start_times()));
        let marked =
            |processes: Expr, origin: Origin| processes.labelled(Origin::LABEL, origin.word());
        marked(started, Origin::Started).or(marked(discovered, Origin::Discovered))
    }

    fn by_process(&self, origins: Expr) -> Expr {
        aggregate("group", &[Origin::LABEL, PROCESS], self.with_process(origins))
    }

    /// The origins of the SLO's processes, as a query that needs no recorded series.
    pub fn origins_query(&self) -> Expr {
        let also_bad = self.failure_counters().into_iter().map(|counter| self.now(counter));
        let own = also_bad.fold(self.counts().read(|series| self.now(series)), Expr::or);
        self.by_process(self.origins(self.restarts_rule().expr).and(own).on(&self.process_labels))
    }

    /// Records the origins of the SLO's own processes only. Otherwise each SLO would record a
    /// series for every pod.
    pub(super) fn origins_rule(&self, restarted: Expr) -> Rule {
        let context = self.context;
        let origins = match context.chains_rules() {
            true => {
                let own = just_recorded(context.recorded(names::CHANGES));
                self.by_process(self.origins(restarted)).and(own).on(&[PROCESS])
            }
            false => self.origins_query(),
        };
        let comment = "The processes that are under five minutes old or just restarted, and those not scraped for 30 minutes before.";
        context.record(names::ORIGINS, comment, origins)
    }
}
