//! The values of new and reset series, which may be events or may be old, and when they count.
//!
//! `accepted` makes the same decision in PromQL. The commands that replay history use these plain
//! functions, since a server would take several times as long to run that PromQL.

use super::BUCKET;
use super::outcome::{BAD, GOOD, OUTCOME};
use super::processes::PROCESS;
use crate::model::Labels;
use crate::model::budget::Counts;
use crate::units::Duration;

/// So many events from one process are believed even of a group that has been idle.
pub(super) const ALWAYS_PLAUSIBLE: f64 = 100.0;
/// The counted minute and the five before it.
pub const TRAFFIC_WINDOW: Duration = Duration::minutes(6);

/// Why a value may be events, and may as well be old.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// The whole value of a series that is new or that fell.
    Fresh,
    /// The previous value of a series that rose although its process restarted. If the series was
    /// reset, its rise is short by that much.
    Overtaken,
}

impl Change {
    pub(super) const LABEL: &str = "slo_change";

    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Overtaken => "overtaken",
        }
    }

    /// The process and the change of one series of the changes. A rise has neither.
    pub fn of(labels: &Labels) -> Option<(&str, Self)> {
        let word = labels.get(Self::LABEL)?;
        let change = [Self::Fresh, Self::Overtaken].into_iter().find(|it| it.word() == word)?;
        Some((labels.get(PROCESS)?, change))
    }
}

/// What a process's start time says of its doubtful values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// It is young, or it restarted in the counted minute.
    Started,
    /// It is scraped for the first time. Unless it is young too, its values are old.
    Discovered,
}

impl Origin {
    pub(super) const LABEL: &str = "slo_origin";

    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Discovered => "discovered",
        }
    }

    /// The process and the origin of one series of the origins.
    pub fn of(labels: &Labels) -> Option<(&str, Self)> {
        let word = labels.get(Self::LABEL)?;
        let origin = [Self::Started, Self::Discovered].into_iter().find(|it| it.word() == word)?;
        Some((labels.get(PROCESS)?, origin))
    }
}

/// Whether one process could have served `doubtful` events of a group whose series rose by `traffic`
/// in the [`TRAFFIC_WINDOW`].
pub fn is_plausible(doubtful: f64, traffic: f64) -> bool {
    doubtful <= ALWAYS_PLAUSIBLE.max(traffic)
}

/// Whether a doubtful value counts. A process is plausible if its values are so in every group.
pub fn is_accepted(change: Change, has: impl Fn(Origin) -> bool, is_plausible: bool) -> bool {
    (change == Change::Fresh && has(Origin::Started)) || (is_plausible && !has(Origin::Discovered))
}

/// What one series of the changes adds to the base series.
pub fn counts_of_change(labels: &Labels, value: f64) -> Counts {
    let outcome = labels.get(OUTCOME).map_or("", String::as_str);
    match labels.contains_key(BUCKET) {
        true => Counts { events: 0.0, bad: if outcome == BAD { 0.0 } else { -value } },
        false => Counts { events: value, bad: if outcome == GOOD { 0.0 } else { value } },
    }
}
