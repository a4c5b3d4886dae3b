//! Lists the gaps of all SLOs for a reader, each with the backfill command that repairs it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::gap_search::{joined, settled_until};
use super::{State, Status};
use crate::history::{MINUTE, Period, counted, minute_of};
use crate::units::Duration;
use crate::units::display::{roughly, some_of};
use crate::units::table::Table;
use crate::units::time::format_instant;

/// The JSON has them all.
const MOST_LISTED: usize = 5;
/// Each rule group has its own second of the minute, so one outage gives SLOs slightly different gaps.
const SKEW: i64 = 2 * MINUTE;
/// A repair starts this long before its gap.
const LEAD: i64 = 5 * MINUTE;
/// A repair ends this long after its gap, because the five-minute sums that follow are short too.
const TAIL: i64 = 10 * MINUTE;

/// A service's name and an SLO's.
type Name<'a> = (&'a str, &'a str);

/// A gap that one or more SLOs have.
struct SharedGap<'a> {
    period: Period,
    slos: BTreeSet<Name<'a>>,
}

pub struct GapList<'a> {
    /// The longest first.
    gaps: Vec<SharedGap<'a>>,
    measured: BTreeSet<Name<'a>>,
    /// A gap that ends later than this has not been seen to end.
    settled_until: i64,
}

impl<'a> GapList<'a> {
    pub const ADVICE: &'static str = "A backfill works where the server still has the raw metrics of that time. Give it the same specs and `--prometheus`.";

    /// `None` without a gap.
    pub fn of(status: &Status<'a>) -> Option<Self> {
        let measured = status.groups.iter().filter(|group| group.state != State::Unmeasured);
        let by_slo = BTreeMap::from_iter(measured.map(|group| {
            let name = (group.figures.spec.service.as_str(), group.figures.slo.name.as_str());
            (name, group.gaps.as_deref().unwrap_or_default())
        }));
        let each = by_slo.iter().flat_map(|(name, gaps)| gaps.iter().map(|gap| (*gap, *name)));
        let mut gaps = shared(each.collect());
        gaps.sort_by_key(|gap| Reverse(gap.period.length()));
        let (measured, settled_until) = (by_slo.into_keys().collect(), settled_until(status.span));
        (!gaps.is_empty()).then_some(Self { gaps, measured, settled_until })
    }

    pub fn summary(&self) -> String {
        format!(
            "The rules were not evaluated for {} in {}, so the figures may lack events.",
            roughly(total_time(&self.gaps)),
            counted(self.gaps.len(), "gap")
        )
    }

    pub fn table(&self) -> Table {
        let mut table = Table::new(["Gap from (UTC)", ">Lasted", "SLOs", "Repair with"]);
        let (listed, rest) = self.gaps.split_at(self.gaps.len().min(MOST_LISTED));
        for SharedGap { period, slos } in listed {
            let ongoing = if period.to > self.settled_until { ", ongoing" } else { "" };
            let lasted = roughly(period.length()) + ongoing;
            table.row([minute_of(period.from), lasted, self.names(slos), repair(*period)]);
        }
        if let Some(all) = rest.iter().map(|gap| gap.period).reduce(around) {
            let slos = rest.iter().flat_map(|gap| gap.slos.iter().copied()).collect();
            let (more, lasted) = (format!("{} more", rest.len()), roughly(total_time(rest)));
            table.row([more, lasted, self.names(&slos), repair(all)]);
        }
        table
    }

    /// A service's name stands for all of its SLOs.
    fn names(&self, slos: &BTreeSet<Name<'a>>) -> String {
        let spared = BTreeSet::from_iter(self.measured.difference(slos).map(|name| name.0));
        if spared.is_empty() {
            return "all".into();
        }
        let name = |(service, slo): &Name<'_>| match spared.contains(service) {
            true => format!("{service}/{slo}"),
            false => service.to_string(),
        };
        let mut names = Vec::from_iter(slos.iter().map(name));
        names.dedup();
        some_of(names, ", ")
    }
}

/// Makes one gap of those that different SLOs have at nearly the same time.
fn shared(mut gaps: Vec<(Period, Name<'_>)>) -> Vec<SharedGap<'_>> {
    gaps.sort();
    let mut shared: Vec<SharedGap<'_>> = Vec::new();
    for (period, slo) in gaps {
        let recent = shared.iter_mut().rev();
        let same =
            recent.take_while(|other| period.from - other.period.from <= SKEW).find(|other| {
                (period.to - other.period.to).abs() <= SKEW && !other.slos.contains(&slo)
            });
        match same {
            Some(same) => {
                same.period = around(same.period, period);
                same.slos.insert(slo);
            }
            None => shared.push(SharedGap { period, slos: [slo].into() }),
        }
    }
    shared
}

fn around(one: Period, other: Period) -> Period {
    Period { from: one.from.min(other.from), to: one.to.max(other.to) }
}

/// Time that is in several gaps counts once.
fn total_time(gaps: &[SharedGap<'_>]) -> Duration {
    let periods = joined(gaps.iter().map(|gap| gap.period).collect());
    periods.into_iter().fold(Duration::ZERO, |sum, period| sum + period.length())
}

fn repair(gap: Period) -> String {
    let [from, to] = [gap.from - LEAD, gap.to + TAIL].map(format_instant);
    format!("slocc backfill --from {from} --to {to}")
}
