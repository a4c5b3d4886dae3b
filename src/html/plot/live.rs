//! Gives a plot to the browser, where `plot.html` and `plots.js` of `slocc serve` draw it.

use serde_json::{Value, json};

use super::{Mark, Plot, Series};
use crate::html::Tone;
use crate::html::axis::{Axis, Scale, short};
use crate::units::sha256_hex;

/// SVG dash patterns, so that lines differ by more than colour.
const DASHES: [&str; 6] = ["", "5 3", "2 2", "9 3 2 3", "12 4", "6 2 2 2 2 2"];
const LEVEL_DASH: &str = "1 4";
/// A legend explains so many kinds of shading. Pointing at a span gives its reason in any case.
const MOST_SHADES_NAMED: usize = 6;

/// What only a served plot shows.
#[derive(Default)]
pub(super) struct Extras {
    id: Option<String>,
    shades: Vec<(f64, f64, Tone, String)>,
    backdrops: Vec<(f64, f64, Tone, String)>,
    moments: Vec<(f64, String)>,
    queries: Vec<(String, String)>,
    note: Option<String>,
    failure: Option<String>,
}

impl Plot {
    /// Its element's id, which must be unique in the page. The usual one comes from the title.
    pub fn id(mut self, id: &str) -> Self {
        self.extras.id = Some(id.into());
        self
    }

    /// Shades a span of the x axis, and says why.
    pub fn shade(mut self, from: f64, to: f64, tone: Tone, reason: &str) -> Self {
        self.extras.shades.push((from, to, tone, reason.into()));
        self
    }

    /// A shade that many plots share. The page explains it once, so the legend does not.
    pub fn backdrop(mut self, from: f64, to: f64, reason: &str) -> Self {
        self.extras.backdrops.push((from, to, Tone::Muted, reason.into()));
        self
    }

    /// A vertical line.
    pub fn moment(mut self, x: f64, label: &str) -> Self {
        self.extras.moments.push((x, label.into()));
        self
    }

    /// Adds a query for the reader to unfold. The name may be empty.
    pub fn query(mut self, name: &str, text: &str) -> Self {
        self.extras.queries.push((name.into(), text.into()));
        self
    }

    /// A sentence below the plot. Backticks mark code.
    pub fn note(mut self, text: &str) -> Self {
        self.extras.note = Some(text.into());
        self
    }

    /// Says why it has no lines, which is not the same as having no data.
    pub fn failed(mut self, reason: &str) -> Self {
        self.extras.failure = Some(reason.into());
        self
    }

    /// The argument of the template's macro `plot`.
    pub fn live(&self) -> Value {
        let Extras { id, shades, backdrops, moments, queries, note, failure } = &self.extras;
        let points = || self.series.iter().flat_map(|series| &series.points);
        let xs = points().map(|point| point.0).chain(self.x_range.iter().copied());
        let ys = points().map(|point| point.1).chain(self.levels.iter().map(|level| level.0));
        let dashed = || self.series.iter().zip(DASHES.into_iter().cycle());

        let lines = dashed().map(|(series, dash)| (&series.name, series.tone, Some(dash)));
        let levels = self.levels.iter().map(|(_, name, tone)| (name, *tone, Some(LEVEL_DASH)));
        let mut reasons = Vec::new();
        for (_, _, tone, reason) in shades {
            if reasons.len() < MOST_SHADES_NAMED && !reasons.contains(&(reason, *tone, None)) {
                reasons.push((reason, *tone, None));
            }
        }
        let legend = lines.chain(levels).chain(reasons).filter(|entry| !entry.0.is_empty());

        let lanes = self.lanes.iter().map(|lane| json!({"name": lane.name, "spans": lane.spans}));
        let data = json!({
            "x": axis(self.scales.0, xs),
            "y": axis(self.scales.1, ys),
            "series": Value::from_iter(dashed().map(|(series, dash)| series.live(dash))),
            "levels": self.levels,
            "lanes": Value::from_iter(lanes),
            "shades": Vec::from_iter(backdrops.iter().chain(shades)),
            "moments": moments,
        });
        json!({
            "id": id.clone().unwrap_or_else(|| format!("plot-{}", &sha256_hex(self.title.as_bytes())[..8])),
            "title": self.title,
            "legend": Vec::from_iter(legend),
            "is_empty": self.lanes.is_empty() && !points().any(|point| point.1.is_finite()),
            "has_lanes": !self.lanes.is_empty(),
            "summary": self.summary(),
            "queries": queries,
            "note": note,
            "failure": failure,
            "data": data.to_string(),
        })
    }

    /// The plot in words, for a reader who cannot see it.
    fn summary(&self) -> String {
        let show = |value: f64| match self.scales.1 {
            Scale::Percent => format!("{}%", rounded(value * 100.0, 4)),
            Scale::Number(unit) | Scale::Log(unit) => short(rounded(value, 3)) + unit,
            Scale::Time | Scale::Elapsed => value.to_string(),
        };
        let series = self.series.iter().map(|series| {
            let name = if series.name.is_empty() { &self.title } else { &series.name };
            let values = || series.points.iter().map(|point| point.1).filter(|it| it.is_finite());
            match [values().reduce(f64::min), values().reduce(f64::max), values().next_back()]
                .map(|value| value.map(show))
            {
                [Some(low), Some(high), Some(last)] => {
                    format!("{name}: between {low} and {high}, last {last}.")
                }
                _ => format!("{name}: no data."),
            }
        });
        let lanes = self.lanes.iter().map(|lane| format!("{}: {}.", lane.name, lane.spans.len()));
        Vec::from_iter(series.chain(lanes)).join(" ")
    }
}

impl Series {
    /// JSON has no NaN, so a gap becomes `null`.
    fn live(&self, dash: &str) -> Value {
        json!({
            "name": self.name,
            "tone": self.tone,
            "dash": dash,
            "is_filled": self.mark == Mark::Area,
            "has_dots": self.mark == Mark::Dots,
            "x": Vec::from_iter(self.points.iter().map(|point| point.0)),
            "y": Vec::from_iter(self.points.iter().map(|point| rounded(point.1, 6))),
        })
    }
}

/// The browser labels a time axis itself, since only it knows the reader's zone.
fn axis(scale: Scale, values: impl Iterator<Item = f64>) -> Value {
    let (kind, unit) = match scale {
        Scale::Number(unit) => ("number", unit),
        Scale::Elapsed => ("number", "s"),
        Scale::Percent => ("percent", "%"),
        Scale::Log(unit) => ("log", unit),
        Scale::Time => ("time", ""),
    };
    let Axis { low, high, ticks, .. } = Axis::new(scale, values);
    json!({"kind": kind, "unit": unit, "low": low, "high": high, "ticks": ticks})
}

/// Keeps so many significant digits.
fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
