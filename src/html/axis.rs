//! This module chooses the range of a plot's axis, its ticks and their labels.

use jiff::Timestamp;

use crate::units::Duration;
use crate::units::time::DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Numbers from 0, with this unit after each label.
    Number(&'static str),
    /// Fractions, shown as percentages. It need not start at 0.
    Percent,
    /// Powers of ten, with this unit.
    Log(&'static str),
    /// Unix seconds, shown in UTC.
    Time,
    /// Seconds since a start.
    Elapsed,
}

pub struct Axis {
    scale: Scale,
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn new(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let is_log = matches!(scale, Scale::Log(_));
        let mut has_zero = false;
        let values = values.inspect(|value| has_zero |= *value <= 0.0);
        let values = values.filter(|value| value.is_finite() && (!is_log || *value > 0.0));
        let (low, high) = values
            .map(|value| (value, value))
            .reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
            .unwrap_or((1.0, 1.0));
        let (low, high, ticks) = match scale {
            Scale::Number(unit) => linear(low.min(0.0), high, |value| short(value) + unit),
            Scale::Percent => linear(low, high, |value| short(value * 100.0) + "%"),
            Scale::Log(unit) => powers(low, high, unit, has_zero),
            Scale::Time | Scale::Elapsed => times(scale, low, high.max(low + 1.0)),
        };
        Self { scale, low, high, ticks }
    }

    /// The position of `value` along the axis, from 0 to 1.
    pub fn place(&self, value: f64) -> f64 {
        let measure = |value: f64| match self.scale {
            Scale::Log(_) => value.max(self.low).log10(),
            _ => value,
        };
        let (low, high) = (measure(self.low), measure(self.high));
        ((measure(value) - low) / (high - low)).clamp(0.0, 1.0)
    }
}

type Layout = (f64, f64, Vec<(f64, String)>);

fn linear(low: f64, high: f64, label: impl Fn(f64) -> String) -> Layout {
    let (low, high) = match high - low > high.abs() * 1e-9 {
        true => (low, high),
        false if high > 0.0 => (0.0, high),
        false => (low, low.abs().max(1.0)),
    };
    let rough = (high - low) / 5.0;
    let power = 10f64.powf(rough.log10().floor());
    let steps = [1.0, 2.0, 2.5, 5.0].map(|factor| factor * power);
    let step = steps.into_iter().find(|step| *step >= rough * 0.999).unwrap_or(10.0 * power);
    let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
    let ticks = (0..=((last - first) as usize).min(12)).map(|index| (first + index as f64) * step);
    (first * step, last * step, ticks.map(|value| (value, label(value))).collect())
}

/// Lays out a logarithmic axis. Zero gets its own tick below the others, so that it is not read as
/// the lowest power.
fn powers(low: f64, high: f64, unit: &str, has_zero: bool) -> Layout {
    let first = low.log10().floor() as i32 - i32::from(has_zero);
    let last = (high.log10().ceil() as i32).max(first + 1);
    let tick = |power: i32| match 10f64.powi(power) {
        value if has_zero && power == first => (value, "0".to_owned()),
        value => (value, short(value) + unit),
    };
    let ticks = (first..=last).step_by((last - first) as usize / 7 + 1).map(tick).collect();
    (10f64.powi(first), 10f64.powi(last), ticks)
}

fn times(scale: Scale, low: f64, high: f64) -> Layout {
    const STEPS: [i64; 14] =
        [1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];
    let rough = ((high - low) / 7.0).ceil() as i64;
    let step = STEPS.into_iter().find(|step| *step >= rough);
    let step = step.unwrap_or((rough / DAY + 1).saturating_mul(DAY));
    let label = |time: i64| match Timestamp::from_second(time) {
        _ if scale == Scale::Elapsed => Duration::seconds(time.unsigned_abs()).to_string(),
        Ok(instant) if time % DAY == 0 => instant.strftime("%b %-d").to_string(),
        Ok(instant) if step < 60 => instant.strftime("%H:%M:%S").to_string(),
        Ok(instant) => instant.strftime("%H:%M").to_string(),
        Err(_) => String::new(),
    };
    let ticks = (low / step as f64).ceil() as i64..=(high / step as f64).floor() as i64;
    let ticks = ticks.take(12).map(|index| index.saturating_mul(step));
    (low, high, ticks.map(|time| (time as f64, label(time))).collect())
}

/// Formats a number briefly, such as `2.5k` or `0.01`.
pub fn short(value: f64) -> String {
    let (size, suffix) = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(size, _)| value.abs() >= *size)
        .unwrap_or((1.0, ""));
    format!("{}{suffix}", (value / size * 1e9).round() / 1e9 + 0.0)
}
