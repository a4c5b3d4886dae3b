//! One group's figures in the JSON shape that `status`, `backtest` and `report` share, and how
//! figures are written for people.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::common::budget::Counts;
use crate::common::units::{Decimal, Duration, percent, to_f64};
use crate::spec::{Labels, Slo, Spec};

/// Stands for a figure that cannot be known.
pub const NO_FIGURE: &str = "-";

/// One group of one SLO.
#[derive(Clone, Debug)]
pub struct Figures<'a> {
    pub spec: &'a Spec,
    pub slo: &'a Slo,
    /// The group's `by` labels.
    pub labels: Labels,
    /// `None` is no data. Zero events is data, but gives no compliance.
    pub counts: Option<Counts>,
    /// The time that a time-slice budget is of.
    pub period: Duration,
}

/// How these events stand against the SLA.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Sla {
    #[serde(serialize_with = "as_float")]
    #[schemars(with = "f64")]
    pub target: Decimal,
    pub met: Option<bool>,
    /// The share of the bill that is given back.
    #[serde(serialize_with = "as_optional_float")]
    #[schemars(with = "Option<f64>")]
    pub credit: Option<Decimal>,
}

fn as_float<S: Serializer>(number: &Decimal, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(to_f64(*number))
}

fn as_optional_float<S: Serializer>(
    number: &Option<Decimal>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    number.map(to_f64).serialize(serializer)
}

impl<'a> Figures<'a> {
    pub const COLUMNS: [&'static str; 6] =
        ["SLO", ">Target", ">Compliance", ">Events", ">Bad", ">Budget left"];

    pub fn new(spec: &'a Spec, slo: &'a Slo, labels: Labels, counts: Option<Counts>) -> Self {
        Self { spec, slo, labels, counts, period: slo.window }
    }

    pub fn compliance(&self) -> Option<f64> {
        self.counts?.compliance()
    }

    pub fn budget_remaining(&self) -> Option<f64> {
        self.slo.budget_remaining(self.counts?, self.period)
    }

    /// Whether the budget held; `None` without events.
    pub fn is_met(&self) -> Option<bool> {
        self.budget_remaining().map(|remaining| remaining >= 0.0)
    }

    pub fn sla(&self) -> Option<Sla> {
        let target = *self.slo.sla.as_ref()?.target;
        let met = self.counts.and_then(|counts| counts.meets(target));
        let tier = self.counts.and_then(|counts| self.slo.credit(counts));
        let credit = met.map(|_| tier.map_or(Decimal::ZERO, |tier| tier.credit));
        Some(Sla { target, met, credit })
    }

    /// `service/name{label="value"}`.
    pub fn title(&self) -> String {
        format!("{}/{}{}", *self.spec.service, *self.slo.name, label_set(&self.labels))
    }

    /// An entry of `slos`: the shared keys, then those of the object `more`.
    pub fn json(&self, more: Value) -> Value {
        let mut entry = json!({
            "service": *self.spec.service,
            "name": *self.slo.name,
            "labels": self.labels,
            "target": to_f64(*self.slo.target),
            "window": self.slo.window.to_string(),
            "events": self.counts.map(|counts| json_count(counts.events)),
            "bad_events": self.counts.map(|counts| json_count(counts.bad)),
            "compliance": self.compliance(),
            "budget_remaining": self.budget_remaining(),
            "met": self.is_met(),
        });
        if let (Value::Object(entry), Value::Object(more)) = (&mut entry, more) {
            entry.extend(more);
        }
        entry
    }

    /// The cells under [`Self::COLUMNS`].
    pub fn cells(&self) -> Vec<String> {
        let silence = if self.counts.is_some() { "no events" } else { "no data" };
        vec![
            self.title(),
            percent(*self.slo.target),
            self.compliance().map_or(silence.into(), |ratio| compliance(ratio, self.slo)),
            or_none(self.counts.map(|counts| count(counts.events))),
            or_none(self.counts.map(|counts| count(counts.bad))),
            or_none(self.budget_remaining().map(share)),
        ]
    }
}

/// A whole count is a JSON integer, and any other loses the noise of summing.
pub fn json_count(count: f64) -> Value {
    let count = (count * 1e6).round() / 1e6;
    if count.fract() == 0.0 && count.abs() < 9e15 { json!(count as i64) } else { json!(count) }
}

/// `{model="a"}`, or nothing.
pub fn label_set(labels: &Labels) -> String {
    let pairs: Vec<_> = labels.iter().map(|(name, value)| format!("{name}={value:?}")).collect();
    if pairs.is_empty() { String::new() } else { format!("{{{}}}", pairs.join(", ")) }
}

pub fn or_none(text: Option<String>) -> String {
    text.unwrap_or_else(|| NO_FIGURE.into())
}

/// `1,234,568`.
pub fn count(count: f64) -> String {
    let digits = format!("{:.0}", count.max(0.0));
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `0.256` as `25.6%`.
pub fn share(ratio: f64) -> String {
    format!("{:.1}%", ratio * 100.0)
}

/// Two digits finer than the target, and rounded down, so that a miss never reads as a hit.
pub fn compliance(ratio: f64, slo: &Slo) -> String {
    let digits = slo.target.normalize().scale().clamp(2, 10) as usize;
    let scale = 10f64.powi(digits as i32);
    format!("{:.digits$}%", (ratio * 100.0 * scale + 1e-6).floor() / scale)
}

/// The two largest units: `3d4h`, `1h5m`, `40s`.
pub fn roughly(duration: Duration) -> String {
    let unit = match duration.as_secs() {
        86_400.. => 3600,
        3600.. => 60,
        _ => 1,
    };
    Duration::seconds((duration.as_secs() + unit / 2) / unit * unit).to_string()
}

/// Rows of text, for a terminal (`Display`) or an HTML page.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub title: String,
    pub is_numeric: bool,
}

impl Table {
    /// A title that starts with `>` is aligned to the right.
    pub fn new(titles: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let column = |title: &str| Column {
            title: title.trim_start_matches('>').to_owned(),
            is_numeric: title.starts_with('>'),
        };
        let columns = titles.into_iter().map(|title| column(title.as_ref())).collect();
        Self { columns, rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push(cells.into_iter().map(|cell| printable(cell.as_ref())).collect());
    }
}

/// One line that cannot move a terminal's cursor.
pub fn printable(text: &str) -> String {
    text.trim_end().replace(char::is_control, " ")
}

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let titles: Vec<String> = self.columns.iter().map(|column| column.title.clone()).collect();
        let lines = || [&titles].into_iter().chain(&self.rows);
        let widths: Vec<usize> = (0..titles.len())
            .map(|index| lines().filter_map(move |line| Some(line.get(index)?.chars().count())))
            .map(|widths| widths.max().unwrap_or(0))
            .collect();
        for line in lines() {
            let mut text = String::new();
            for ((cell, column), width) in line.iter().zip(&self.columns).zip(&widths) {
                let padding = " ".repeat(width - cell.chars().count());
                let parts = if column.is_numeric { [&padding, cell] } else { [cell, &padding] };
                text.extend([parts[0].as_str(), parts[1].as_str(), "  "]);
            }
            writeln!(f, "{}", text.trim_end())?;
        }
        Ok(())
    }
}
