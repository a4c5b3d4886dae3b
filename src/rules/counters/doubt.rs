//! The value of a new or reset series is doubtful: it may be new events, as on a new pod, or old
//! ones, as after a relabelling. This module decides when such a value counts.
//!
//! `accepted` makes the same decision in PromQL. The commands that replay history use these plain
//! functions, since a server would take several times as long to run that PromQL.

use super::BUCKET;
use super::outcome::{BAD, GOOD, OUTCOME};
use super::processes::PROCESS;
use crate::model::Labels;
use crate::model::budget::Counts;
use crate::units::Duration;

/// Up to this many events from one process are plausible, even if its group has been idle.
pub(super) const ALWAYS_PLAUSIBLE: f64 = 100.0;
/// The time over which a group's traffic is measured: the counted minute and the five before it.
pub const TRAFFIC_WINDOW: Duration = Duration::minutes(6);

/// The kinds of doubtful value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// The whole value of a series that is new, or that fell because it was reset.
    Fresh,
    /// The previous value of a series that rose although its process restarted. A series that
    /// restarts at 67 and reaches 71 seems to rise by 4, so the other 67 may be events too.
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

    /// Reads the process and the kind of value from the labels of a `slo:counters:changes` series.
    /// Returns `None` for a rise, which has neither label.
    pub fn of(labels: &Labels) -> Option<(&str, Self)> {
        let word = labels.get(Self::LABEL)?;
        let change = [Self::Fresh, Self::Overtaken].into_iter().find(|it| it.word() == word)?;
        Some((labels.get(PROCESS)?, change))
    }
}

/// What a process's start time shows about it, which helps to judge its doubtful values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The process is under five minutes old, or it restarted in the counted minute.
    Started,
    /// The process is scraped for the first time. Its values are old events, unless it has also
    /// just started.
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

    /// Reads the process and its origin from the labels of a `slo:processes:origin` series.
    pub fn of(labels: &Labels) -> Option<(&str, Self)> {
        let word = labels.get(Self::LABEL)?;
        let origin = [Self::Started, Self::Discovered].into_iter().find(|it| it.word() == word)?;
        Some((labels.get(PROCESS)?, origin))
    }
}

/// Whether one process could have served `doubtful` events. `traffic` is how much the series of its
/// group rose in the [`TRAFFIC_WINDOW`].
pub fn is_plausible(doubtful: f64, traffic: f64) -> bool {
    doubtful <= ALWAYS_PLAUSIBLE.max(traffic)
}

/// Whether a doubtful value counts. `has` tells whether its process has a given origin, and
/// `is_plausible` whether that process's values are plausible in every group.
pub fn is_accepted(change: Change, has: impl Fn(Origin) -> bool, is_plausible: bool) -> bool {
    (change == Change::Fresh && has(Origin::Started)) || (is_plausible && !has(Origin::Discovered))
}

/// The events and bad events that one `slo:counters:changes` sample adds to the base series. A
/// histogram's count is added as bad, and its bucket subtracts the events that were in time.
pub fn counts_of_change(labels: &Labels, value: f64) -> Counts {
    let outcome = labels.get(OUTCOME).map_or("", String::as_str);
    match labels.contains_key(BUCKET) {
        true => Counts { events: 0.0, bad: if outcome == BAD { 0.0 } else { -value } },
        false => Counts { events: value, bad: if outcome == GOOD { 0.0 } else { value } },
    }
}
