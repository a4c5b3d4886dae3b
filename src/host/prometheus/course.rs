//! Fetches what the history of one group is shown from.

use std::collections::BTreeSet;

use super::Client;
use super::recorded::Recording;
use crate::history::course::panels::Times;
use crate::history::course::{Question, releases_query};
use crate::history::rates::Rates;
use crate::history::{Matrix, seconds};
use crate::host::Failure;
use crate::promql::Expr;
use crate::units::Duration;

impl Client {
    /// The group's base series, if it has any, and the store's labels whose values they combine.
    pub fn rates_of_group(
        &self,
        question: Question<'_>,
        now: i64,
    ) -> Result<(Option<Rates>, BTreeSet<String>), Failure> {
        let Question { context, split_by, group, .. } = question;
        let recording =
            Recording::over(self, context, split_by, question.judged(), question.needed(now));
        let (mut groups, combined) = recording.read(&question.batch())?;
        Ok((groups.remove(group), combined))
    }

    pub fn releases(&self, question: Question<'_>) -> Result<Matrix, Failure> {
        let ((query, step), period) = (releases_query(question), question.period);
        let first = period.from - (-seconds(period.length())).rem_euclid(seconds(step));
        self.query_range(query, first, period.to, step)
    }

    /// One request, which the store is told to give up after `limit`. [`Self::query_range`] would go
    /// on with a costly query in ever smaller parts.
    pub fn panel(&self, query: &Expr, times: Times, limit: Duration) -> Result<Matrix, Failure> {
        let [start, end, step, limit] =
            [times.first, times.period.to, seconds(times.step), seconds(limit)]
                .map(|number| number.to_string());
        let query = query.to_string();
        let form = [
            ("query", &*query),
            ("start", &start),
            ("end", &end),
            ("step", &step),
            ("timeout", &limit),
        ];
        let answer = self.results("query_range", &form, "matrix")?.into_iter().map(|series| {
            let points = series.values.iter().map(|point| (point.0.round() as i64, point.1.0));
            (series.metric, points.collect())
        });
        Ok(answer.collect())
    }
}
