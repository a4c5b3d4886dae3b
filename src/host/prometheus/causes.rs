//! Fetches what shows where an SLO's bad events are.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::recorded::Recording;
use super::{Client, locked};
use crate::history::batch::Batch;
use crate::history::causes::{Answers, RawSeries, Search, Size, Tally, can_split_by};
use crate::history::rates::Groups;
use crate::history::{Period, seconds};
use crate::host::Failure;
use crate::model::budget::BASE_WINDOW;
use crate::rules::SloContext;
use crate::units::Duration;

/// Series are counted at so many times at most. In a day, those times miss no series.
const MOST_COUNTS: u64 = 288;

impl Client {
    pub fn size_of(&self, series: &RawSeries, period: Period) -> Result<Size, Failure> {
        let step = Duration::seconds(period.length().as_secs() / MOST_COUNTS);
        let step = step.round_up_to(BASE_WINDOW).max(BASE_WINDOW);
        let steps = (period.to - period.from) / seconds(step);
        let first = period.to - steps * seconds(step);
        let found = self.query_range(series.count_query(), first, period.to, step)?;
        let counts = || found.values().flatten().map(|(_, count)| *count);
        let mean = counts().sum::<f64>() / (steps + 1) as f64;
        Ok(Size { peak: counts().fold(0.0, f64::max), mean })
    }

    /// The labels that events can be split by. A store may add some of a nearby time.
    pub fn labels_of(&self, series: &RawSeries, period: Period) -> Result<Vec<String>, Failure> {
        let selectors = Vec::from_iter(series.0.iter().map(ToString::to_string));
        let [start, end] = [period.from, period.to].map(|time| time.to_string());
        let mut form = vec![("start", start.as_str()), ("end", end.as_str())];
        form.extend(selectors.iter().map(|selector| ("match[]", selector.as_str())));
        let names: BTreeSet<String> = self.call("labels", &form)?;
        Ok(names.into_iter().filter(|name| can_split_by(name)).collect())
    }

    pub fn tally(&self, search: &Search, size: Size) -> Result<Tally, Failure> {
        let tally = Mutex::new(Tally::new(search));
        Vec::from_iter(search.evaluated.parts(size.part())).into_par_iter().try_for_each(
            |part| {
                let mut answers = Vec::new();
                for (piece, planned) in self.plan(&search.split, part)? {
                    for query in planned {
                        answers.push(self.each_minute(query, piece)?);
                    }
                }
                let mut answers = Answers::new(answers);
                for period in answers.periods() {
                    answers.settle(period, &self.changes(&search.own, period, |_| {})?);
                }
                locked(&tally).add(search, &answers);
                Ok::<_, Failure>(())
            },
        )?;
        Ok(tally.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// A composite's rates with its members', from what the members' rules recorded.
    pub fn member_rates(
        &self,
        context: &SloContext<'_>,
        split_by: &[String],
        period: Period,
    ) -> Result<Groups, Failure> {
        Ok(Recording::over(self, context, split_by, period, period).read(&Batch::ALL)?.0)
    }
}
