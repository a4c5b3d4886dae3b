//! The values of an SLO that can be amended, and where a spec writes each.

use std::fmt;

use crate::diagnostic::Problem;
use crate::model::preset::Bound;
use crate::model::{Calendar, Slo, Window};
use crate::spec::input::values;
use crate::units::{Decimal, Duration, Seconds, parse_decimal, percent};
use crate::version::changes::Change;
use crate::yaml::edit::Step::{self, Key};
use crate::yaml::keyword::{self, Keyword};
use crate::yaml::tree::Node;

/// It is typed, so nothing that a user wrote reaches the spec's text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    Target(Decimal),
    Threshold(Seconds),
    Window(Window),
}

impl Setting {
    /// Those that `slo` has.
    pub fn all_of(slo: &Slo) -> Vec<Self> {
        let threshold = threshold(slo).map(Self::Threshold);
        [Some(Self::Target(*slo.target)), threshold, Some(Self::Window(slo.window))]
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn key(self) -> &'static str {
        match self {
            Self::Target(_) => "target",
            Self::Threshold(_) => "threshold",
            Self::Window(_) => "window",
        }
    }

    /// The value that `slo` has for this key.
    pub fn in_slo(self, slo: &Slo) -> Option<Self> {
        Self::all_of(slo).into_iter().find(|it| it.key() == self.key())
    }

    /// Reads another value for this key.
    pub fn parse(self, text: &str) -> Result<Self, Problem> {
        match self {
            Self::Target(_) => values::target(text).map(Self::Target),
            Self::Threshold(_) => Seconds::parse(text).map(Self::Threshold),
            Self::Window(_) => {
                match keyword::parse::<Calendar>(text.trim_start_matches("calendar ")) {
                    Ok(calendar) => Ok(Self::Window(Window::Calendar(calendar))),
                    Err(_) => Window::rolling(Duration::parse(text)?).map(Self::Window),
                }
            }
        }
    }

    /// Each path in an SLO that must change, with its new YAML. `slo` has its bases merged in.
    pub(super) fn writings(self, slo: &Node) -> Vec<(Vec<Step<'static>>, String)> {
        let has = |outer, inner| slo.get(outer).is_some_and(|it| it.get(inner).is_some());
        let own = Key(self.key());
        match self {
            Self::Target(target) if has("budget", "allowed") => vec![
                (vec![own], self.to_string()),
                (vec![Key("budget"), Key("allowed")], percent(Decimal::ONE - target)),
            ],
            Self::Threshold(_) => {
                let kind = if has("sli", "preset") { "preset" } else { "latency" };
                vec![(vec![Key("sli"), Key(kind), own], self.to_string())]
            }
            Self::Window(Window::Calendar(calendar)) => {
                vec![(vec![own], format!("{{calendar: {}}}", calendar.word()))]
            }
            Self::Target(_) | Self::Window(_) => vec![(vec![own], self.to_string())],
        }
    }

    /// Whether a change to the SLO follows from setting this. Tiers are derived from the window and
    /// the target, and the zone has a meaning only for some windows.
    pub(super) fn explains(self, change: &Change) -> bool {
        let fields: &[&str] = match self {
            Self::Target(_) => &["target", "alerts.tiers"],
            Self::Threshold(_) => &["sli.latency.threshold", "sli.timeslice.good"],
            Self::Window(_) => &["window", "zone", "alerts.tiers"],
        };
        fields.contains(&change.field.as_str())
    }
}

/// That of a latency SLI, or of a preset that holds a gauge to a duration.
fn threshold(slo: &Slo) -> Option<Seconds> {
    if let Some(latency) = slo.sli.latency() {
        return Some(*latency.threshold);
    }
    let Bound::Threshold(_) = slo.preset.as_ref()?.preset().bound? else { return None };
    let bound = *slo.sli.timeslice()?.good.value.clone().bound_mut()?;
    parse_decimal(&bound.to_string()).ok().map(Seconds)
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Target(target) => f.write_str(&percent(*target)),
            // `1d2h` is easier to read than `93600s`.
            Self::Threshold(time) => match Duration::parse(&time.to_string()) {
                Ok(long) if long > Duration::minutes(2) => long.fmt(f),
                _ => time.fmt(f),
            },
            Self::Window(window) => window.fmt(f),
        }
    }
}
