//! Defines what `status` sums over, and works out each group's standing in it from the base series.

use jiff::civil::Date;

use super::{Standing, State};
use crate::history::backtest::gaps;
use crate::history::budgeted::BudgetedTimes;
use crate::history::plots::{Curves, alert_lanes};
use crate::history::rates::{Groups, Rates};
use crate::history::sums::{Sums, Way};
use crate::history::{Period, replay, seconds};
use crate::model::budget::Counts;
use crate::model::figures::Figures;
use crate::model::{Calendar, Labels, Slo};
use crate::rules::SloContext;
use crate::units::Zone;
use crate::units::time::date_of;

#[derive(Clone, Copy)]
pub struct Span {
    /// The time up to which there is history.
    pub now: i64,
    /// A week, month or quarter, and its first day. With none, it is each SLO's own window.
    pub dated: Option<(Calendar, Date)>,
}

impl Span {
    pub fn calendar(self) -> Option<Calendar> {
        self.dated.map(|(calendar, _)| calendar)
    }

    pub fn in_zone(self, zone: Zone) -> Option<Period> {
        self.dated.map(|(calendar, first)| calendar.period(first, zone).into())
    }

    /// `2027-W05`, `2027-02` or `2027-Q1`.
    pub fn name(self) -> Option<String> {
        self.dated.map(|(calendar, first)| match calendar {
            Calendar::Week => first.strftime("%G-W%V").to_string(),
            Calendar::Month => first.strftime("%Y-%m").to_string(),
            Calendar::Quarter => format!("{}-Q{}", first.year(), (first.month() + 2) / 3),
        })
    }

    /// The week, month or quarter before this one.
    pub fn previous(self) -> Option<Self> {
        let (calendar, first) = self.dated?;
        Some(Self { dated: Some((calendar, calendar.first_day(first.yesterday().ok()?))), ..self })
    }

    /// The week, month or quarter after this one.
    pub fn next(self) -> Option<Self> {
        let (calendar, _) = self.dated?;
        Some(Self { dated: Some((calendar, date_of(self.in_zone(Zone::UTC)?.to))), ..self })
    }

    pub fn has_begun(self, slo: &Slo) -> bool {
        self.whole(slo).from < self.now
    }

    /// What the budget is of. It may end after now.
    pub fn whole(self, slo: &Slo) -> Period {
        self.in_zone(slo.zone).unwrap_or_else(|| Period::window(slo, self.now))
    }

    /// The part of [`Self::whole`] that has passed.
    pub fn period(self, slo: &Slo) -> Period {
        let Period { from, to } = self.whole(slo);
        Period { from, to: to.min(self.now).max(from) }
    }

    /// The time whose base series the figures and the alerts depend on.
    pub fn needed(self, context: &SloContext<'_>) -> Period {
        let shift = context.leaves().iter().map(SloContext::tile_shift).max().unwrap_or_default();
        let period = self.period(context.slo).starting_earlier(replay::memory(context.slo));
        Period { to: (period.to + seconds(shift)).min(self.now), ..period }
    }

    pub(super) fn summed(self, sums: &Sums<'_>) -> (Period, Way) {
        match self.dated {
            Some(_) => (self.period(sums.slo), Way::OnTheClock),
            None => sums.window_part(self.period(sums.slo)),
        }
    }

    /// From the base series. A group whose samples are not numbers has no data.
    pub fn standings<'a>(self, context: &SloContext<'a>, groups: &Groups) -> Vec<Standing<'a>> {
        let (slo, period, whole) = (context.slo, self.period(context.slo), self.whole(context.slo));
        let follows_alerts =
            self.dated.is_none() && slo.budget.policy.iter().any(|it| it.alert().is_some());
        let blank = Standing::blank(context.service, slo, self);
        let standing = |(labels, rates): (&Labels, &Rates)| {
            let sums = Sums::new(context, rates);
            let figures =
                sums.figures((context.service.spec, slo, labels), self.summed(&sums), whole);
            let alerts =
                follows_alerts.then(|| replay::alerts(&sums, period)).into_iter().flatten();
            Standing {
                state: if figures.counts.is_some() { State::Measured } else { State::NoData },
                figures: Figures {
                    is_final: self.dated.is_some() && self.now >= whole.to,
                    ..figures
                },

                coverage: Some(sums.coverage(period, whole)),
                holding: alerts.filter(|it| it.is_ongoing).map(|it| it.severity).collect(),
                ..blank.sibling(Labels::new())
            }
        };
        groups.iter().map(standing).collect()
    }

    /// Gives each standing that is among `groups` its plots.
    pub fn plot(
        self,
        context: &SloContext<'_>,
        groups: &Groups,
        standings: &mut [&mut Standing<'_>],
    ) {
        let period = self.period(context.slo);
        let budgeted = BudgetedTimes::new(context.slo, period);
        for standing in standings {
            let Some(rates) = groups.get(&standing.figures.labels) else { continue };
            let sums = Sums::new(context, rates);
            let remaining = |to| match self.dated {
                None => sums.burn_down(period, to, &budgeted),
                Some(_) => {
                    let bad = sums.count(Period { to, ..period }, Way::OnTheClock)?.bad;
                    let counts = Counts { bad, ..standing.figures.counts? };
                    context.slo.budget_remaining(counts, standing.figures.period)
                }
            };
            let lanes = alert_lanes(&replay::alerts(&sums, period), &gaps(&sums, period));
            standing.history = Some((Curves::new(&sums, period, remaining), lanes));
        }
    }
}
