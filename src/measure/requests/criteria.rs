//! What each SLO says about one request. Labels are matched once for each distinct set of them.

use super::finder::{Finder, Label};
use super::layout::{ITL, Layout, Request, Value, WALL_TIME_FROM, field_of, fields};
use super::read::{Nanos, SECOND};
use crate::diagnostic::{Problem, quoted};
use crate::promql::{MatchOp, Matcher, ValueTest};
use crate::spec::{Sli, Slo, Spec, Split, TimeSpan};
use crate::units::{Decimal, to_f64};

/// The labels that an SLO matches or groups by.
pub fn labels_of(slo: &Slo) -> Vec<&str> {
    let success = match &*slo.sli {
        Sli::Events(events) | Sli::Quality(events, _) => {
            events.split.as_ref().map_or(&[][..], |split| split.key_and_value().1)
        }
        Sli::Latency(latency) => &latency.good,
        _ => &[],
    };
    let matchers =
        success.iter().chain(&slo.scope.matchers).chain(slo.excluded_matchers().flatten());
    matchers.map(|matcher| matcher.label.as_str()).chain(slo.group_labels()).collect()
}

struct Condition {
    name: String,
    label: Label,
    test: ValueTest,
    is_negated: bool,
}

impl Condition {
    /// Spreadsheets and data frames save 500 as `500.0` and true as `TRUE`.
    fn holds(&self, cells: &[&str]) -> bool {
        let value = self.label.value(cells);
        let whole = value.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok());
        let truth = ["true", "false"].into_iter().find(|word| word.eq_ignore_ascii_case(value));
        let mut spellings = [value].into_iter().chain(whole).chain(truth);
        spellings.any(|spelling| self.test.matches(spelling) != self.is_negated) != self.is_negated
    }

    fn shown(&self, cells: &[&str]) -> String {
        let value: String = self.label.value(cells).chars().take(80).collect();
        format!("{}={value:?}", self.name)
    }
}

enum Success {
    Any,
    Matching(Split<Vec<Condition>>),
    /// The metric counts only successes, so the log's `status` must tell.
    ByStatus,
}

pub struct Criterion {
    scope: Vec<Condition>,
    exclusions: Vec<Vec<Condition>>,
    times: Vec<TimeSpan>,
    by: Vec<Option<Label>>,
    success: Success,
    /// Requests that were never graded are no part of a quality SLO.
    is_sampled: bool,
    /// The field, and its threshold.
    pub limit: Option<(usize, Nanos)>,
    pub members: Vec<usize>,
}

/// What a request's labels mean for one SLO.
pub enum Standing {
    OutOfScope,
    Counted { group: Vec<String>, is_excluded: bool, failure: Option<String> },
}

/// One request's part in one SLO. Only gaps between tokens make it more than one event.
#[derive(Clone, Copy, Default)]
pub struct Verdict {
    pub events: u64,
    pub failed: bool,
    pub late: u64,
    pub has_no_value: bool,
}

impl Verdict {
    pub fn bad(self) -> u64 {
        if self.failed || self.has_no_value { self.events } else { self.late }
    }

    /// One event that is good only if it is good in both.
    pub fn and(self, other: Self) -> Self {
        Self {
            events: (self.events + other.events).min(1),
            failed: self.failed || other.failed,
            late: (self.late + other.late).min(1),
            has_no_value: self.has_no_value || other.has_no_value,
        }
    }
}

pub struct Criteria {
    /// For each SLO, or why the file cannot measure it.
    pub slos: Vec<Result<Criterion, String>>,
    status: Option<Label>,
    /// Why a benchmark's request failed.
    error: Option<Label>,
    pub slice: Vec<Label>,
}

impl Criteria {
    /// A summary has no request's times, so its latency SLOs judge success alone.
    pub fn new(
        spec: &Spec,
        layout: &Layout,
        finder: &mut Finder<'_>,
        is_summary: bool,
    ) -> Result<Self, Problem> {
        let status = finder.label("status")?;
        let error = if finder.is_benchmark { finder.label("error")? } else { None };
        let has_status = status.is_some();
        let mut compiler =
            Compiler { spec, layout, finder, is_summary, has_status, missing: Vec::new() };
        let slos = spec.slos.iter().map(|slo| compiler.compile(slo)).collect::<Result<_, _>>()?;
        let Compiler { finder, missing, .. } = compiler;
        if let Some((first, slo)) = missing.first() {
            let mut names: Vec<String> =
                missing.iter().map(|(matcher, _)| quoted(&matcher.label)).collect();
            names.sort();
            names.dedup();
            let example = if first.op == MatchOp::Equal { &first.value } else { "VALUE" };
            return Err(Problem::new(
                format!("there is no column {}; `{slo}` has `{first}`", names.join(" or ")),
                finder.help_for(&first.label, example),
            ));
        }
        let options = finder.options;
        let slice = |name: &String| {
            finder.label(name)?.ok_or_else(|| {
                let message = format!("there is no column {} to slice by", quoted(name));
                Problem::new(message, crate::diagnostic::suggest(name, &finder.columns.names()))
            })
        };
        Ok(Self {
            slos,
            status,
            error,
            slice: options.by.iter().map(slice).collect::<Result<_, _>>()?,
        })
    }

    /// Whether the log's own `status` says that the request succeeded, if it is a usual word.
    pub fn succeeded(&self, cells: &[&str]) -> Option<bool> {
        let status = self.status.as_ref()?.value(cells).to_ascii_lowercase();
        match (status.as_str(), status.parse::<f64>()) {
            (_, Ok(200.0..400.0)) | ("success" | "succeeded" | "ok" | "completed", _) => Some(true),
            (_, Ok(400.0..600.0)) | ("error" | "failed" | "failure" | "timeout", _) => Some(false),
            _ => None,
        }
    }

    pub fn standing(&self, criterion: &Criterion, cells: &[&str]) -> Standing {
        let all = |conditions: &[Condition]| conditions.iter().all(|one| one.holds(cells));
        let is_ungraded = matches!(&criterion.success, Success::Matching(split)
            if criterion.is_sampled
                && split.key_and_value().1.iter().all(|one| one.label.value(cells).is_empty()));
        if !all(&criterion.scope) || is_ungraded {
            return Standing::OutOfScope;
        }
        let broke =
            self.error.as_ref().map(|error| error.value(cells)).filter(|why| !why.is_empty());
        let failure = match &criterion.success {
            // Whatever the matchers say, since they were written for a server's labels.
            _ if broke.is_some() && criterion.checks_success() => broke.map(str::to_owned),
            Success::Any => None,
            Success::Matching(Split::Good(good)) => {
                good.iter().find(|one| !one.holds(cells)).map(|one| one.shown(cells))
            }
            Success::Matching(Split::Bad(bad)) => all(bad)
                .then(|| bad.iter().map(|one| one.shown(cells)).collect::<Vec<_>>().join(", ")),
            Success::ByStatus => (self.status.as_ref())
                .filter(|_| self.succeeded(cells) != Some(true))
                .map(|status| format!("status={:?}", status.value(cells))),
        };
        let value = |label: &Option<Label>| {
            label.as_ref().map_or("", |label| label.value(cells)).to_owned()
        };
        Standing::Counted {
            group: criterion.by.iter().map(value).collect(),
            is_excluded: criterion.exclusions.iter().any(|conditions| all(conditions)),
            failure,
        }
    }
}

impl Criterion {
    pub fn checks_success(&self) -> bool {
        !matches!(self.success, Success::Any)
    }

    /// Whether the request starts or ends in excluded time. A weekly slot needs wall time.
    #[inline]
    pub fn is_off_duty(&self, request: &Request) -> bool {
        self.times.iter().any(|span| {
            [request.start, request.end].into_iter().flatten().any(|instant| {
                let since = instant.div_euclid(SECOND) - span.from;
                match span.period {
                    Some(_) if instant < WALL_TIME_FROM => false,
                    Some(period) => since.rem_euclid(period) < span.to - span.from,
                    None => (0..span.to - span.from).contains(&since),
                }
            })
        })
    }

    #[inline]
    pub fn verdict(&self, request: &Request, failed: bool) -> Verdict {
        let plain = Verdict { events: 1, failed, ..Verdict::default() };
        let Some((field, threshold)) = self.limit else { return plain };
        let samples = request.samples(field);
        let late = samples.iter().filter(|sample| **sample > threshold).count() as u64;
        match request.values[field] {
            Value::Missing => Verdict { has_no_value: true, ..plain },
            Value::Exempt if field == ITL => Verdict { events: u64::from(failed), ..plain },
            Value::Exempt => plain,
            Value::Of(_) => Verdict { events: samples.len() as u64, late, ..plain },
        }
    }
}

struct Compiler<'a, 'f> {
    spec: &'a Spec,
    layout: &'a Layout,
    finder: &'a mut Finder<'f>,
    is_summary: bool,
    has_status: bool,
    /// Matchers on columns that the file lacks, and their SLOs.
    missing: Vec<(Matcher, String)>,
}

impl Compiler<'_, '_> {
    fn members(&self, slo: &Slo) -> Vec<usize> {
        let Sli::AllOf(names) = &*slo.sli else { return Vec::new() };
        let slos = &self.spec.slos;
        (0..slos.len()).filter(|index| names.contains(&slos[*index].name)).collect()
    }

    fn field(&self, slo: &Slo) -> Option<(usize, String)> {
        let Sli::Latency(latency) = &*slo.sli else { return None };
        let name = field_of(latency);
        Some((fields(self.spec).iter().position(|field| *field == name)?, name))
    }

    fn is_chosen(&self, slo: &Slo) -> bool {
        let is_named = |slo: &Slo| self.finder.options.only.contains(&slo.name);
        let lists_it =
            |other: &Slo| matches!(&*other.sli, Sli::AllOf(names) if names.contains(&slo.name));
        self.finder.options.only.is_empty()
            || is_named(slo)
            || self.spec.slos.iter().any(|other| is_named(other) && lists_it(other))
    }

    /// Why this file cannot measure the SLO.
    fn obstacle(&mut self, slo: &Slo) -> Result<Option<String>, Problem> {
        if !self.is_chosen(slo) {
            return Ok(Some("`--slo` leaves it out".into()));
        } else if !slo.scope.joins.is_empty() {
            return Ok(Some("its scope joins a PromQL query".into()));
        }
        for member in self.members(slo).into_iter().map(|index| &self.spec.slos[index]) {
            if self.obstacle(member)?.is_some() {
                return Ok(Some(format!("it needs `{}`, which is not measured", *member.name)));
            }
        }
        Ok(match &*slo.sli {
            Sli::Ratio(_) | Sli::Timeslice(_) => {
                Some(format!("a `{}` SLI is a PromQL query", slo.sli.kind()))
            }
            Sli::Unmeasured { needs } => Some(format!("it needs: {needs}")),
            Sli::Events(events) if events.split.is_none() && !self.has_status => {
                Some("it needs a column `status`".into())
            }
            Sli::Quality(events, _) => {
                let matchers =
                    events.split.as_ref().map_or(&[][..], |split| split.key_and_value().1);
                let mut is_graded = !matchers.is_empty() && !self.finder.is_benchmark;
                for matcher in matchers {
                    is_graded &= self.finder.label(&matcher.label)?.is_some();
                }
                (!is_graded).then(|| "it needs the evaluation's results".into())
            }
            _ => (self.field(slo))
                .filter(|(field, _)| !self.is_summary && !self.layout.has(*field))
                .map(|(_, name)| format!("it needs {}", Layout::needs(&name))),
        })
    }

    fn compile(&mut self, slo: &Slo) -> Result<Result<Criterion, String>, Problem> {
        if let Some(reason) = self.obstacle(slo)? {
            return Ok(Err(reason));
        }
        let (mut success, mut limit) = (Success::Any, None);
        match &*slo.sli {
            Sli::Events(events) | Sli::Quality(events, _) => {
                success = match &events.split {
                    Some(Split::Good(good)) => {
                        Success::Matching(Split::Good(self.conditions(slo, good)?))
                    }
                    Some(Split::Bad(bad)) => {
                        Success::Matching(Split::Bad(self.conditions(slo, bad)?))
                    }
                    None => Success::ByStatus,
                }
            }
            Sli::Latency(latency) => {
                if !latency.good.is_empty() || self.is_summary {
                    success = Success::Matching(Split::Good(self.conditions(slo, &latency.good)?));
                }
                let threshold =
                    to_f64((latency.threshold.0 * Decimal::from(SECOND)).floor()) as Nanos;
                limit = self
                    .field(slo)
                    .filter(|_| !self.is_summary)
                    .map(|(field, _)| (field, threshold));
                let is_partial = |name: &String| {
                    ["token", "ttft", "tpot", "queue"].iter().any(|part| name.contains(part))
                };
                if latency.field.is_none() && latency.counters.names.iter().any(is_partial) {
                    let message = format!(
                        "`{}` has no `field`, so it is judged by the whole latency",
                        *slo.name
                    );
                    self.finder.warn(
                        message,
                        "if its histogram measures less, add `field: ttft` or the like",
                    );
                }
            }
            _ => {}
        }
        let mut by = Vec::new();
        for name in slo.group_labels() {
            by.push(self.finder.label(name)?);
            if matches!(by.last(), Some(None)) {
                let help = format!("add it, or give its value with `--set {name}=VALUE`");
                self.finder.warn(
                    format!("there is no column `{name}`, so its groups count as one"),
                    &help,
                );
            }
        }
        let exclusions = slo.excluded_matchers().map(|matchers| self.conditions(slo, matchers));
        Ok(Ok(Criterion {
            exclusions: exclusions.collect::<Result<_, _>>()?,
            scope: self.conditions(slo, &slo.scope.matchers)?,
            times: slo.excluded_times(),
            by,
            success,
            is_sampled: matches!(*slo.sli, Sli::Quality(..)),
            limit,
            members: self.members(slo),
        }))
    }

    fn conditions(&mut self, slo: &Slo, matchers: &[Matcher]) -> Result<Vec<Condition>, Problem> {
        let mut conditions = Vec::new();
        for matcher in matchers {
            let Some(label) = self.finder.label(&matcher.label)? else {
                self.missing.push((matcher.clone(), slo.name.value.clone()));
                continue;
            };
            let test = matcher.value_test().ok_or_else(|| {
                Problem::new(format!("`{matcher}` is too large to apply"), "simplify the regex")
            })?;
            let is_negated = matches!(matcher.op, MatchOp::NotEqual | MatchOp::NotRegex);
            conditions.push(Condition { name: matcher.label.clone(), label, test, is_negated });
        }
        Ok(conditions)
    }
}
