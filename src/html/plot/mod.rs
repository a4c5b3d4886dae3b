//! This module describes a plot, and lays it out as coordinates, which the page's template draws.

mod live;

use std::fmt::Write;

use serde_json::{Value, json};

use super::Tone;
use super::axis::{Axis, Scale};

const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 190.0;
const LEFT: f64 = 62.0;
const RIGHT: f64 = WIDTH - 20.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = HEIGHT - 24.0;
/// The least width of a span, so that an alert of one minute still shows in a plot of a month.
const NARROWEST: f64 = 2.5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Line,
    /// A line that is filled down to zero.
    Area,
    /// A line with a dot on each point.
    Dots,
}

struct Series {
    name: String,
    tone: Tone,
    mark: Mark,
    points: Vec<(f64, f64)>,
}

struct Lane {
    name: String,
    /// Each span's start, end, tone and tooltip.
    spans: Vec<(f64, f64, Tone, String)>,
}

pub struct Plot {
    title: String,
    scales: (Scale, Scale),
    x_range: Vec<f64>,
    series: Vec<Series>,
    levels: Vec<(f64, String, Tone)>,
    lanes: Vec<Lane>,
    extras: live::Extras,
}

impl Plot {
    pub fn new(title: &str, x: Scale, y: Scale) -> Self {
        Self {
            title: title.into(),
            scales: (x, y),
            x_range: Vec::new(),
            series: Vec::new(),
            levels: Vec::new(),
            lanes: Vec::new(),
            extras: live::Extras::default(),
        }
    }

    /// Shows at least this much of the x axis.
    pub fn spanning(self, from: f64, to: f64) -> Self {
        Self { x_range: vec![from, to], ..self }
    }

    /// Adds a series of any number of points, which must be sorted by x. A y that is NaN leaves a
    /// gap.
    pub fn series(
        mut self,
        name: &str,
        tone: Tone,
        mark: Mark,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let points = points.into_iter().filter(|(x, _)| x.is_finite()).collect();
        self.series.push(Series { name: name.into(), tone, mark, points });
        self
    }

    /// A dashed horizontal line.
    pub fn level(mut self, y: f64, label: &str, tone: Tone) -> Self {
        self.levels.push((y, label.into(), tone));
        self
    }

    /// Adds a row to a timeline. Each span has a start, end, tone and tooltip. Lanes replace the y
    /// axis.
    pub fn lane(
        mut self,
        name: &str,
        spans: impl IntoIterator<Item = (f64, f64, Tone, String)>,
    ) -> Self {
        self.lanes.push(Lane { name: name.into(), spans: spans.into_iter().collect() });
        self
    }

    pub(super) fn laid_out(&self) -> Value {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let xs = points().map(|point| point.0);
        let ys = points().map(|point| point.1).chain(self.levels.iter().map(|level| level.0));
        let frame = Frame {
            x: Axis::new(self.scales.0, xs.chain(self.x_range.iter().copied())),
            y: Axis::new(self.scales.1, ys),
        };
        let y_ticks = frame.y.ticks.iter().filter(|_| self.lanes.is_empty());
        let named = self.series.iter().map(|series| (&series.name, series.tone, false));
        let dashed = self.levels.iter().map(|line| (&line.1, line.2, true));
        json!({
            "title": self.title,
            "frame": {"width": WIDTH, "height": HEIGHT, "left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM},
            "is_empty": self.lanes.is_empty() && !points().any(|point| point.1.is_finite()),
            "legend": Vec::from_iter(named.chain(dashed).filter(|entry| !entry.0.is_empty())),
            "x_ticks": Vec::from_iter(frame.x.ticks.iter().map(|(x, label)| (frame.x(*x), label))),
            "y_ticks": Vec::from_iter(y_ticks.map(|(y, label)| (frame.y(*y), label))),
            "series": Value::from_iter(self.series.iter().map(|series| frame.series(series))),
            "levels": Vec::from_iter(self.levels.iter().map(|line| (frame.y(line.0), line.2))),
            "lanes": Value::from_iter((0..self.lanes.len()).map(|row| frame.lane(&self.lanes, row))),
        })
    }
}

struct Frame {
    x: Axis,
    y: Axis,
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

impl Frame {
    fn x(&self, value: f64) -> f64 {
        tenths(LEFT + self.x.place(value) * (RIGHT - LEFT))
    }

    fn y(&self, value: f64) -> f64 {
        tenths(BOTTOM - self.y.place(value) * (BOTTOM - TOP))
    }

    fn series(&self, series: &Series) -> Value {
        let placed: Vec<_> = series.points.iter().map(|(x, y)| (self.x(*x), *y)).collect();
        let (mut line, mut area, mut dots) = (String::new(), String::new(), Vec::new());
        for run in thinned(&placed).split(|point| !point.1.is_finite()) {
            let (Some(first), Some(last)) = (run.first(), run.last()) else { continue };
            let mut path = String::new();
            for (x, y) in run {
                let _ = write!(path, " {x},{}", self.y(*y));
            }
            // A path of no length is drawn as a dot, so a lone point shows.
            let _ = write!(line, "M{path}h0");
            match series.mark {
                Mark::Line => {}
                Mark::Area => {
                    let zero = self.y(0.0);
                    let _ = write!(area, "M{path} {},{zero} {},{zero}Z", last.0, first.0);
                }
                Mark::Dots => dots.extend(run.iter().map(|(x, y)| (*x, self.y(*y)))),
            }
        }
        json!({"tone": series.tone, "line": line, "area": area, "dots": dots})
    }

    fn lane(&self, lanes: &[Lane], row: usize) -> Value {
        let pitch = (BOTTOM - TOP) / lanes.len() as f64;
        let spans = lanes[row].spans.iter().map(|(from, to, tone, tooltip)| {
            (self.x(*from), tenths(self.x(*to) - self.x(*from)).max(NARROWEST), tone, tooltip)
        });
        json!({
            "name": lanes[row].name,
            "middle": tenths(TOP + pitch * (row as f64 + 0.5)),
            "height": tenths((pitch * 0.6).min(22.0)),
            "spans": Vec::from_iter(spans),
        })
    }
}

/// Keeps only the lowest and highest point of each pixel column, so that no spike is lost.
fn thinned(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let mut kept = Vec::new();
    for column in points.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
        let known = || (0..column.len()).filter(|index| column[*index].1.is_finite());
        let by_value = |a: &usize, b: &usize| column[*a].1.total_cmp(&column[*b].1);
        let lowest = known().min_by(by_value).unwrap_or(0);
        let highest = known().max_by(by_value).unwrap_or(0);
        kept.push(column[lowest.min(highest)]);
        kept.extend((lowest != highest).then(|| column[lowest.max(highest)]));
    }
    kept
}
