//! Fetching where each SLO stands from its recorded series.

use std::collections::HashMap;

use super::Client;
use crate::common::promql::Expr;
use crate::host::Failure;
use crate::measure::history::replay;
use crate::measure::history::status::{self, Recorded, Span, Standing, Vector};
use crate::rules::{Subject, names};

/// Asks each question about a service once, for all of its SLOs.
pub struct StatusReader<'a> {
    client: &'a Client,
    at: Option<i64>,
    answers: HashMap<String, Vector>,
}

impl<'c> StatusReader<'c> {
    /// As of `at`, or of the server's now.
    pub fn new(client: &'c Client, at: Option<i64>) -> Self {
        Self { client, at, answers: HashMap::new() }
    }

    fn ask(&mut self, query: &Expr, subject: &Subject<'_>) -> Result<Vector, Failure> {
        let query = query.to_string();
        if !self.answers.contains_key(&query) {
            let samples = self.client.query(&query, self.at)?.into_iter();
            self.answers.insert(query.clone(), samples.map(|it| (it.labels, it.value)).collect());
        }
        let samples = self.answers[&query].iter();
        Ok(samples.filter(|it| it.0.get(names::SLO) == Some(&subject.slo.name)).cloned().collect())
    }

    pub fn standings<'a>(
        &mut self,
        subject: &Subject<'a>,
        span: Span,
        with_plots: bool,
    ) -> Result<Vec<Standing<'a>>, Failure> {
        let [reporting, events, bad] = status::activity_queries(subject);
        let recorded = Recorded {
            snapshot: self.ask(&status::snapshot_query(subject.service), subject)?,
            reporting: self.ask(&reporting, subject)?,
            recent: [self.ask(&events, subject)?, self.ask(&bad, subject)?],
        };
        let is_summed = span.calendar().is_some() || recorded.lacks_figures();
        if !is_summed && !with_plots {
            return Ok(recorded.standings(subject));
        }
        let period = span.period(subject.slo).starting_earlier(replay::memory(subject.slo));
        let rates = self.client.recorded_rates(subject, period)?;
        let mut standings = match span {
            Span::Calendar(..) => {
                recorded.or_blank(subject, span.calendar(), span.standings(subject, &rates))
            }
            _ if is_summed => recorded.as_of_now(subject, span.standings(subject, &rates)),
            _ => recorded.standings(subject),
        };
        if with_plots {
            span.plot(subject, &rates, &mut standings);
        }
        Ok(standings)
    }
}
