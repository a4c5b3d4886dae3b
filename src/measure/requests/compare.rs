//! Whether a candidate (a canary, or production) is fit to stand beside a baseline.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::report::{Distribution, FORMAT_VERSION, Rollback, figure, time};
use crate::common::diagnostic::Problem;
use crate::common::units::{Seconds, parse_percent, to_f64};
use crate::measure::figures::{Table, count, label_set, or_none, printable, share};
use crate::spec::Labels;

/// With no bad event among n, the true share is under 3 / n with 95% confidence.
const RULE_OF_THREE: f64 = 3.0;
/// As for a page: fewer bad events prove nothing, however few the rest.
const LEAST_BAD: f64 = 5.0;
const NOISE: f64 = 1e-9;

/// The JSON of `report`, `backtest` or `status`, or SLOReport.json.
#[derive(Deserialize)]
pub struct Side {
    format_version: Option<u32>,
    fingerprint: Option<String>,
    slos: Vec<Entry>,
    #[serde(default)]
    percentiles: BTreeMap<String, Distribution>,
    #[serde(default)]
    rollback: Rollback,
}

#[derive(Deserialize)]
struct Entry {
    service: String,
    name: String,
    #[serde(default)]
    labels: Labels,
    fingerprint: Option<String>,
    target: f64,
    events: Option<f64>,
    bad_events: Option<f64>,
    budget_remaining: Option<f64>,
    /// All that a benchmark's summary tells.
    compliance_bounds: Option<[f64; 2]>,
    kind: Option<String>,
    field: Option<String>,
    percentiles: Option<Distribution>,
    unmeasured: Option<serde_json::Value>,
}

impl Entry {
    fn title(&self) -> String {
        format!("{}{}", self.name, label_set(&self.labels))
    }

    fn bad_share(&self) -> Option<f64> {
        Some(self.bad_events? / self.events.filter(|events| *events > 0.0)?)
    }

    fn budget_used(&self) -> Option<f64> {
        self.budget_remaining.map(|remaining| 1.0 - remaining)
    }
}

impl Side {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let help = "give the folder of `slocc report --out`, its SLOReport.json, or the `--format json` of `report` or `backtest`";
        let mut side: Self = serde_json::from_str(text)
            .map_err(|error| Problem::new(format!("it is not a report: {error}"), help))?;
        if side.format_version.is_some_and(|version| version > FORMAT_VERSION) {
            return Err(Problem::new("a later slocc wrote it", "upgrade slocc"));
        }
        for entry in &mut side.slos {
            entry.fingerprint = entry.fingerprint.take().or(side.fingerprint.clone());
        }
        match side.slos.is_empty() || side.slos.iter().any(|entry| entry.fingerprint.is_none()) {
            true => Err(Problem::new("it has no SLO with a fingerprint", help)),
            false => Ok(side),
        }
    }

    fn find(&self, like: &Entry) -> Option<&Entry> {
        self.of(like).find(|entry| entry.labels == like.labels)
    }

    /// Whether the entry's percentiles are of every request, and so are compared already.
    fn is_all(&self, entry: &Entry) -> bool {
        let all = entry.field.as_ref().and_then(|field| self.percentiles.get(field));
        all.zip(entry.percentiles.as_ref()).is_some_and(|(all, own)| all.count == own.count)
    }

    /// Every group of the same SLO.
    fn of(&self, like: &Entry) -> impl Iterator<Item = &Entry> {
        self.slos
            .iter()
            .filter(move |entry| entry.service == like.service && entry.name == like.name)
    }

    fn fingerprints(&self) -> BTreeMap<&str, &str> {
        self.slos
            .iter()
            .filter_map(|entry| Some((&*entry.service, entry.fingerprint.as_deref()?)))
            .collect()
    }
}

/// How much slower a percentile may be.
#[derive(Clone, Copy, Debug)]
pub enum Allowance {
    Share(f64),
    Seconds(f64),
}

impl Allowance {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let refuse = || {
            Problem::new(
                "this is no allowance",
                "write a share such as `10%`, or a time such as `50ms`",
            )
        };
        match parse_percent(text).transpose()?.map(to_f64) {
            Some(share) => (share >= 0.0).then_some(Self::Share(share)).ok_or_else(refuse),
            None => {
                Seconds::parse(text).map(|time| Self::Seconds(to_f64(time.0))).map_err(|_| refuse())
            }
        }
    }

    fn limit(self, baseline: f64) -> f64 {
        match self {
            Self::Share(share) => baseline * (1.0 + share),
            Self::Seconds(seconds) => baseline + seconds,
        }
    }
}

pub struct Limits {
    /// Where `None`, the ScoreSpec's.
    pub rollback: Rollback,
    pub latency: Allowance,
    /// By how much the share of late events may rise, where there are no percentiles.
    pub late_share: Option<f64>,
    pub min_events: Option<u64>,
}

/// From the mildest to the most severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Skipped,
    Pass,
    Inconclusive,
    Fail,
}

#[derive(Serialize)]
pub struct Check {
    check: &'static str,
    subject: String,
    baseline: Option<f64>,
    candidate: Option<f64>,
    /// The most that the candidate's value may be.
    limit: Option<f64>,
    verdict: Verdict,
    reason: Option<String>,
}

#[derive(Serialize)]
pub struct Comparison {
    pub passed: bool,
    verdict: Verdict,
    checks: Vec<Check>,
}

impl Check {
    fn new(
        check: &'static str,
        subject: String,
        [baseline, candidate, limit]: [Option<f64>; 3],
    ) -> Self {
        let verdict = match candidate.zip(limit) {
            Some((value, limit)) if value > limit + NOISE => Verdict::Fail,
            Some(_) => Verdict::Pass,
            None => Verdict::Skipped,
        };
        Self { check, subject, baseline, candidate, limit, verdict, reason: None }
    }

    fn ruled(self, verdict: Verdict, reason: impl Into<String>) -> Self {
        Self { verdict, reason: Some(reason.into()), ..self }
    }

    /// Inconclusive unless there are enough events.
    fn needing(self, events: f64, needed: f64, limits: &Limits) -> Self {
        let needed = limits.min_events.map_or((needed - 1e-6).ceil(), |least| least as f64);
        match events < needed && self.verdict != Verdict::Skipped {
            true => self.ruled(
                Verdict::Inconclusive,
                format!("too few events: {} of {}", count(events), count(needed)),
            ),
            false => self,
        }
    }
}

pub fn compare(baseline: &Side, candidate: &Side, limits: &Limits) -> Comparison {
    let mut checks = fingerprints(baseline, candidate);
    if checks.iter().all(|check| check.verdict == Verdict::Pass) {
        let rollbacks = [limits.rollback, candidate.rollback, baseline.rollback];
        let most_used = rollbacks.iter().find_map(|rollback| rollback.budget_used).unwrap_or(1.0);
        let most_tail = rollbacks.iter().find_map(|rollback| rollback.tail_amplification);
        let services = baseline.fingerprints();
        for after in candidate.slos.iter().filter(|entry| services.contains_key(&*entry.service)) {
            checks.push(
                bounded_budget(after, most_used, limits)
                    .unwrap_or_else(|| budget(baseline, after, most_used, limits)),
            );
            let before = baseline
                .find(after)
                .filter(|before| !(baseline.is_all(before) && candidate.is_all(after)));
            checks.extend(
                before.map(|before| slo_latency(before, after, limits)).unwrap_or_default(),
            );
        }
        let is_shared =
            |entry: &&Entry| candidate.slos.iter().any(|other| other.service == entry.service);
        for before in
            baseline.slos.iter().filter(is_shared).filter(|entry| candidate.find(entry).is_none())
        {
            let check =
                Check::new("budget_used", before.title(), [before.budget_used(), None, None]);
            checks.push(check.ruled(Verdict::Skipped, "only in the baseline"));
        }
        for (field, after) in &candidate.percentiles {
            let before = baseline.percentiles.get(field);
            checks.extend(
                before.map(|before| gaps(field, before, after, limits)).unwrap_or_default(),
            );
        }
        checks.extend(tail(baseline, candidate, most_tail, limits));
    }
    let worst = checks
        .iter()
        .filter(|check| check.check != "fingerprint" || check.verdict == Verdict::Fail);
    let worst =
        worst.map(|check| check.verdict).max().filter(|verdict| *verdict != Verdict::Skipped);
    let verdict = worst.unwrap_or(Verdict::Inconclusive);
    Comparison { passed: verdict == Verdict::Pass, verdict, checks }
}

fn fingerprints(baseline: &Side, candidate: &Side) -> Vec<Check> {
    let (before, after) = (baseline.fingerprints(), candidate.fingerprints());
    let check = |service: &str| Check::new("fingerprint", service.into(), [None; 3]);
    let shared =
        after.iter().filter_map(|(service, new)| Some((service, before.get(service)?, new)));
    let mut checks: Vec<Check> = shared
        .map(|(service, old, new)| match old == new {
            true => check(service).ruled(Verdict::Pass, format!("{new:.12}")),
            false => check(service).ruled(
                Verdict::Fail,
                format!("{old:.12} and {new:.12} differ; judge both by one spec"),
            ),
        })
        .collect();
    if checks.is_empty() {
        let service = after.keys().next().copied().unwrap_or_default();
        checks.push(check(service).ruled(Verdict::Fail, "the baseline is of another service"));
    }
    checks
}

/// The check of an entry that has bounds in place of counts.
fn bounded_budget(after: &Entry, most_used: f64, limits: &Limits) -> Option<Check> {
    let allowed = 1.0 - after.target;
    let [most, least] = after.compliance_bounds?.map(|compliance| (1.0 - compliance) / allowed);
    let check = |used| Check::new("budget_used", after.title(), [None, used, Some(most_used)]);
    let reason = format!("the summary shows {} to {}", share(least), share(most));
    let check = match (check(Some(least)), check(Some(most))) {
        (over, _) if over.verdict == Verdict::Fail => over.ruled(Verdict::Fail, reason),
        (_, under) if under.verdict == Verdict::Pass => under.ruled(Verdict::Pass, reason),
        _ => return Some(check(None).ruled(Verdict::Inconclusive, reason)),
    };
    let events = after.events?;
    Some(budget_with_enough(check, events, least * allowed * events, allowed, most_used, limits))
}

fn budget(baseline: &Side, after: &Entry, most_used: f64, limits: &Limits) -> Check {
    let before = baseline.find(after).and_then(Entry::budget_used);
    let check =
        Check::new("budget_used", after.title(), [before, after.budget_used(), Some(most_used)]);
    let (Some(events), Some(bad)) = (after.events.filter(|events| *events > 0.0), after.bad_events)
    else {
        // A backtest cannot see what only request logs tell, and a log what only queries do.
        let is_blind = after.unmeasured.is_some()
            && !matches!(after.kind.as_deref(), Some("events" | "latency" | "all_of"));
        let has_traffic = |entry: &Entry| entry.events.is_some_and(|events| events > 0.0);
        return match baseline.of(after).any(has_traffic) && !is_blind {
            true => check.ruled(Verdict::Inconclusive, "the candidate has no counts"),
            false => check.ruled(Verdict::Skipped, "not measured"),
        };
    };
    budget_with_enough(check, events, bad, 1.0 - after.target, most_used, limits)
}

/// Inconclusive unless there are enough events, or so many bad ones that more would change nothing.
fn budget_with_enough(
    check: Check,
    events: f64,
    bad: f64,
    allowed: f64,
    most_used: f64,
    limits: &Limits,
) -> Check {
    let limit = most_used * allowed;
    let is_clearly_over = bad >= LEAST_BAD
        && bad / events > limit + 2.0 * (limit * (1.0 - limit).max(0.0) / events).sqrt();
    match check.verdict == Verdict::Fail && is_clearly_over && limits.min_events.is_none() {
        true => check,
        false => {
            check.needing(events, RULE_OF_THREE / if limit > 0.0 { limit } else { allowed }, limits)
        }
    }
}

fn slo_latency(before: &Entry, after: &Entry, limits: &Limits) -> Vec<Check> {
    match (&before.percentiles, &after.percentiles, before.bad_share(), after.bad_share()) {
        // Groups too, since one slow model hides among the others.
        (Some(old), Some(new), ..) => gaps(&after.title(), old, new, limits),
        (_, _, Some(old), Some(new)) if before.field.is_some() || after.field.is_some() => {
            let allowance = limits.late_share.unwrap_or(1.0 - after.target);
            let check =
                Check::new("late_share", after.title(), [old, new, old + allowance].map(Some));
            let events = before.events.unwrap_or(0.0).min(after.events.unwrap_or(0.0));
            vec![check.needing(events, RULE_OF_THREE / (1.0 - after.target), limits)]
        }
        (_, _, None, Some(new)) if after.field.is_some() && before.compliance_bounds.is_none() => {
            let check = Check::new("late_share", after.title(), [None, Some(new), None]);
            vec![check.ruled(Verdict::Inconclusive, "the baseline has no counts")]
        }
        _ => Vec::new(),
    }
}

/// A percentile means something once a few values lie beyond it.
fn needed_for(rank: f64) -> f64 {
    (RULE_OF_THREE / (1.0 - rank)).max(30.0)
}

fn gaps(subject: &str, before: &Distribution, after: &Distribution, limits: &Limits) -> Vec<Check> {
    if (before.count == 0) != (after.count == 0) {
        let side = if before.count == 0 { "baseline" } else { "candidate" };
        let check = Check::new("latency", subject.into(), [None; 3]);
        return vec![check.ruled(Verdict::Inconclusive, format!("the {side} has no values"))];
    }
    let values =
        Distribution::RANKS.into_iter().zip(before.values().into_iter().zip(after.values()));
    let check = |name: &str, rank: f64, old: Option<f64>, new: Option<f64>| {
        let check = Check::new(
            "latency",
            format!("{subject} {name}"),
            [old, new, old.map(|old| limits.latency.limit(old))],
        );
        let intervals = before.intervals.get(name).zip(after.intervals.get(name));
        let check = match intervals.is_some_and(|(old, new)| new[0] <= old[1])
            && limits.min_events.is_none()
        {
            true if check.verdict == Verdict::Fail => {
                check.ruled(Verdict::Inconclusive, "too few events to tell the gap from chance")
            }
            _ => check,
        };
        old.and(new)
            .map(|_| check.needing(before.count.min(after.count) as f64, needed_for(rank), limits))
    };
    values.filter_map(|((name, rank), (old, new))| check(name, rank, old, new)).collect()
}

fn tail(baseline: &Side, candidate: &Side, limit: Option<f64>, limits: &Limits) -> Option<Check> {
    let [before, after] = [baseline, candidate].map(|side| side.percentiles.get("latency"));
    let [old, new] = [before, after].map(|values| values?.tail_amplification);
    let check = Check::new("tail_amplification", "latency".into(), [old, new, limit]);
    match (after.filter(|_| new.is_some()), limit) {
        (None, None) => None,
        (Some(_), None) => Some(check.ruled(Verdict::Skipped, "no limit is set")),
        (None, Some(_))
            if candidate.format_version.is_some()
                && (old.is_some() || limits.rollback.tail_amplification.is_some())
                && !candidate.percentiles.is_empty() =>
        {
            Some(check.ruled(Verdict::Inconclusive, "the candidate has no whole latency"))
        }
        (None, Some(_)) => {
            Some(check.ruled(Verdict::Skipped, "the candidate has no whole latency"))
        }
        (Some(after), Some(_)) => Some(check.needing(after.count as f64, needed_for(0.99), limits)),
    }
}

impl Comparison {
    pub fn text(&self) -> String {
        let mut table =
            Table::new(["Check", "Of", ">Baseline", ">Candidate", ">Limit", "Verdict", ""]);
        for check in &self.checks {
            let show: fn(f64) -> String = match check.check {
                "latency" => time,
                "budget_used" => share,
                "late_share" => |part| format!("{}%", figure(part * 100.0)),
                _ => figure,
            };
            let values = [check.baseline, check.candidate, check.limit]
                .map(|value| or_none(value.map(show)));
            let verdict = format!("{:?}", check.verdict).to_lowercase().replace("fail", "FAIL");
            let names = [check.check.replace('_', " "), printable(&check.subject)];
            table.row(
                names
                    .into_iter()
                    .chain(values)
                    .chain([verdict, check.reason.clone().unwrap_or_default()]),
            );
        }
        let verdict = match self.verdict {
            Verdict::Pass => "pass",
            Verdict::Fail => "FAIL",
            _ => "inconclusive, with too few events to tell",
        };
        format!("{table}\nVerdict: {verdict}.\n")
    }
}
