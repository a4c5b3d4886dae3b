//! Fills in the diagnostic panels of an SLO, of its preset and of its service, and plots the answers.

use crate::history::replicas::NAME;
use crate::history::{Matrix, Period, seconds};
use crate::html::{Mark, Plot, Scale, Tone};
use crate::model::budget::{BASE_WINDOW, STEP};
use crate::model::{Labels, Panel, Slo};
use crate::promql::{Dialect, Expr, LabelList, Matcher, number};
use crate::rules::Service;
use crate::units::Duration;

const MOST_POINTS: u64 = 360;
/// The store gives only so many series for each point, the highest first.
const MOST_FETCHED: usize = 30;
/// There are so many colours and dashes.
const MOST_DRAWN: usize = 6;
const LONGEST_NAME: usize = 60;

/// The times at which the panels are evaluated. The last is the end of the range.
#[derive(Clone, Copy)]
pub struct Times {
    pub period: Period,
    pub first: i64,
    pub step: Duration,
}

impl Times {
    pub fn of(period: Period) -> Self {
        let step =
            Duration::seconds(period.length().as_secs().div_ceil(MOST_POINTS)).round_up_to(STEP);
        Self { period, first: period.from + seconds(period.length()) % seconds(step), step }
    }

    /// `{{window}}`. The windows overlap, so that a rate misses no rise between two of them.
    fn window(self) -> Duration {
        (self.step + STEP).max(BASE_WINDOW)
    }
}

pub struct Filled {
    pub title: String,
    description: Option<String>,
    unit: Option<String>,
    /// Each query, with the preset's legend for it.
    lines: Vec<(Option<String>, Expr)>,
}

/// In the order of the dashboard, and with its scopes. `split_by` are the store's labels in `group`.
pub fn filled(
    (service, slo): (Service<'_>, &Slo),
    group: &Labels,
    split_by: &[String],
    times: Times,
) -> Vec<Filled> {
    let (of_store, own): (Vec<_>, Vec<_>) = group
        .iter()
        .map(|(label, value)| Matcher::equal(label, value))
        .partition(|matcher| split_by.contains(&matcher.label));
    let scope = [slo.scope.matchers.to_vec(), own].concat();
    // A gauge may lack the labels that the SLO's metric has.
    let relaxed =
        |matchers: &[Matcher]| Vec::from_iter(matchers.iter().filter_map(Matcher::or_absent));
    let everywhere = [service.ruler.selector.to_vec(), relaxed(&of_store)].concat();
    let written = |panel: &Panel, scope: &[Matcher]| Filled {
        title: panel.title.clone(),
        description: panel.description.clone(),
        unit: panel.unit.clone(),
        lines: Vec::from_iter(
            panel
                .queries
                .iter()
                .map(|it| (None, it.filled(times.window().into(), scope, &everywhere))),
        ),
    };

    let mut panels = Vec::from_iter(slo.diagnostics.iter().map(|panel| written(panel, &scope)));
    if let Some(applied) = &slo.preset {
        let matchers = [relaxed(&scope), everywhere.clone()].concat();
        let line = |legend: &str, query: &Expr| {
            (Some(legend.to_owned()), query.filled(times.window().into(), &[], &matchers))
        };
        panels.extend(applied.server.errors.iter().map(|errors| Filled {
            title: "Errors".into(),
            description: None,
            unit: Some("reqps".into()),
            lines: vec![line("errors", errors)],
        }));
        panels.extend(applied.server.panels.iter().map(|panel| Filled {
            title: panel.title.clone(),
            description: panel.description.clone(),
            unit: panel.unit.clone(),
            lines: panel.lines.iter().map(|(legend, query)| line(legend, query)).collect(),
        }));
    }
    panels.extend(service.spec.diagnostics.iter().map(|panel| written(panel, &[])));
    panels
}

impl Filled {
    /// Each gives a bounded number of points, however many series it selects.
    pub fn queries(&self) -> impl Iterator<Item = Expr> {
        self.lines.iter().map(|(_, query)| Expr::Aggregate {
            op: "topk",
            grouping: LabelList::Only(Vec::new()),
            args: vec![number(MOST_FETCHED as f64), query.clone()],
        })
    }

    /// The panel without lines.
    pub fn blank(&self, Times { period, .. }: Times) -> Plot {
        let scale = match self.unit.as_deref().unwrap_or("short") {
            "percentunit" => Some(Scale::Percent),
            "percent" => Some(Scale::Number("%")),
            "reqps" | "ops" | "cps" => Some(Scale::Number("/s")),
            "s" => Some(Scale::Number(" s")),
            "ms" => Some(Scale::Number(" ms")),
            "short" | "none" => Some(Scale::Number("")),
            _ => None,
        };
        let unit = self.unit.as_ref().filter(|_| scale.is_none());
        let title = unit.map_or(self.title.clone(), |unit| format!("{} ({unit})", self.title));
        let plot = Plot::new(&title, Scale::Time, scale.unwrap_or(Scale::Number("")))
            .spanning(period.from as f64, period.to as f64);
        self.lines
            .iter()
            .fold(plot, |plot, (_, query)| plot.query("", &query.pretty(Dialect::Prometheus)))
    }

    /// `answers` are to [`Self::queries`].
    pub fn plot(&self, answers: &[Matrix], times: Times) -> Plot {
        let mut all = Vec::new();
        for (index, ((legend, _), answer)) in self.lines.iter().zip(answers).enumerate() {
            for (labels, points) in answer {
                let values = points.iter().map(|point| point.1).filter(|it| it.is_finite());
                let Some(peak) = values.reduce(f64::max) else { continue };
                let name = match name(legend.as_deref(), labels) {
                    name if name.is_empty() && self.lines.len() > 1 => {
                        format!("query {}", index + 1)
                    }
                    name => name.chars().take(LONGEST_NAME).collect(),
                };
                all.push((all.len(), peak, name, points));
            }
        }
        let count = all.len();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all.truncate(MOST_DRAWN);
        // A line keeps its colour when another passes it.
        all.sort_by_key(|line| line.0);

        let mut plot = self.blank(times);
        for (index, (_, _, name, points)) in all.into_iter().enumerate() {
            plot = plot.series(&name, Tone::Nth(index), Mark::Line, with_gaps(points, times));
        }
        let or_more =
            if answers.iter().any(|it| it.len() >= MOST_FETCHED) { " or more" } else { "" };
        let cut = (count > MOST_DRAWN)
            .then(|| format!("The {MOST_DRAWN} highest of {count}{or_more} series."));
        plot.note(&Vec::from_iter(self.description.iter().cloned().chain(cut)).join(" "))
    }
}

/// A preset's legend names labels as Grafana's do: `rejected: {{reason}}`.
fn name(legend: Option<&str>, labels: &Labels) -> String {
    let Some(legend) = legend else {
        let shown = labels.iter().filter(|(label, _)| *label != NAME || labels.len() == 1);
        return Vec::from_iter(shown.map(|(_, value)| value.as_str())).join(", ");
    };
    let part = |part: &str| match part.split_once("}}") {
        Some((label, rest)) => format!("{}{rest}", labels.get(label.trim()).map_or("", |it| it)),
        None => part.to_owned(),
    };
    legend.split("{{").map(part).collect()
}

/// The store leaves out the points that have no value. A line must not be drawn across them.
fn with_gaps(points: &[(i64, f64)], times: Times) -> impl Iterator<Item = (f64, f64)> {
    let step = seconds(times.step);
    (times.first..=times.period.to).step_by(step as usize).map(move |time| {
        // Some stores move a range query to multiples of its step.
        let latest = points[..points.partition_point(|point| point.0 <= time)].last();
        (
            time as f64,
            latest.filter(|point| time - point.0 < step).map_or(f64::NAN, |point| point.1),
        )
    })
}
