//! Shows which values of which labels hold the bad events. `only=LABEL=VALUE` narrows the view.

use serde_json::{Value, json};

use super::{bar, figures, totals};
use crate::diagnostic::quoted;
use crate::history::Period;
use crate::history::causes::{Breakdown, MOST_VALUES, RawSeries, Search, Size, can_split_by};
use crate::model::Labels;
use crate::model::budget::Counts;
use crate::promql::{Dialect, Matcher, check_string};
use crate::rules::SloContext;
use crate::serve::pages::Visit;
use crate::serve::pages::slo::Subject;
use crate::serve::trouble::Trouble;
use crate::units::Duration;
use crate::units::display::{count, roughly, share};

/// At one time.
const MOST_SERIES: f64 = 10_000.0;
/// Each series is read for each minute.
const MOST_SERIES_DAYS: f64 = 5_000.0;
const MOST_LABELS: usize = 40;
/// The other values of a label share one row.
const MOST_ROWS: usize = 8;

const ONLY: &str = "only";

pub fn values(
    visit: &Visit,
    subject: &Subject<'_>,
    context: &SloContext<'_>,
) -> Result<Value, Trouble> {
    let only = Labels::from_iter(visit.query.labels(ONLY)?);
    let (matchers, period) = (matchers(subject, &only)?, subject.period);
    let series = RawSeries::of(context, &matchers).expect("it reads counters");
    let client = visit.client()?;
    let size = client.size_of(&series, period)?;
    check_size(size, period)?;

    let mut labels = client.labels_of(&series, period)?;
    labels.retain(|label| matchers.iter().all(|matcher| matcher.label != *label));
    let unread = labels.split_off(labels.len().min(MOST_LABELS));
    let copies = client.copy_labels(context.service.ruler, period)?;
    let search = Search::new(context, (&labels, &matchers), &copies, (period, visit.now));
    let search = search.expect("it reads counters");
    let tally = client.tally(&search, size)?;

    let view = View { visit, only: &only, total: tally.total.unwrap_or_default() };
    let breakdowns = tally.breakdowns(subject.slo);
    let narrowed = only.iter().map(|(label, value)| {
        let mut others = only.clone();
        others.remove(label);
        json!({"label": label, "value": value, "link": view.link(&others)})
    });
    let queries = search.queries().iter().map(|query| query.pretty(Dialect::Prometheus));
    Ok(json!({
        "total": tally.total.map(|counts| totals(subject, counts)),
        "counted_until": (search.counted_until < period.to).then_some(search.counted_until),
        "coverage": Some(tally.coverage(&search)).filter(|it| *it < 0.9).map(share),
        "narrowed": Vec::from_iter(narrowed),
        "breakdowns": Vec::from_iter(breakdowns.iter().map(|it| view.breakdown(it))),
        "unread": unread,
        "most_labels": MOST_LABELS,
        "given_up": tally.given_up,
        "most_values": count(MOST_VALUES as f64),
        "queries": Vec::from_iter(queries),
    }))
}

/// What the series of the chosen group and values meet. The URL gives only names and whole values.
fn matchers(subject: &Subject<'_>, only: &Labels) -> Result<Vec<Matcher>, Trouble> {
    if let Some(label) = only.keys().find(|label| !can_split_by(label)) {
        let message = format!("events cannot be told apart by the label {}", quoted(label));
        return Err(Trouble::bad_request(message, "take `only` out of the URL"));
    }
    let mut group = subject.group.clone();
    // A group in the list that lacks a label is of the series that lack it.
    if subject
        .glance
        .as_ref()
        .is_some_and(|row| !row.group.is_empty() || row.budget_remaining.is_some())
    {
        for label in subject.slo.group_labels() {
            group.entry(label.into()).or_default();
        }
    }
    let matcher = |(label, value): (&String, &String)| {
        check_string(value)?;
        Ok(Matcher::equal(label, value))
    };
    group.iter().chain(only).map(matcher).collect()
}

fn check_size(size: Size, period: Period) -> Result<(), Trouble> {
    const NARROW: &str = "add a label's value to the URL, as in `only=namespace=shop`";
    if size.peak > MOST_SERIES {
        let [found, most] = [size.peak, MOST_SERIES].map(count);
        let message = format!("there are {found} raw series, and this view reads at most {most}");
        return Err(Trouble::bad_request(message, NARROW));
    }
    let longest = MOST_SERIES_DAYS * Duration::days(1).as_secs_f64() / size.mean.max(1.0);
    if period.length().as_secs_f64() > longest {
        let (series, longest) = (count(size.mean), roughly(Duration::seconds(longest as u64)));
        let message = format!("the range is too long to read {series} raw series");
        return Err(Trouble::bad_request(
            message,
            format!("pick one under {longest}, or {NARROW}"),
        ));
    }
    Ok(())
}

struct View<'a> {
    visit: &'a Visit,
    only: &'a Labels,
    total: Counts,
}

impl View<'_> {
    fn link(&self, only: &Labels) -> String {
        self.visit.link(&self.visit.query.with_labels(ONLY, only))
    }

    fn row(&self, counts: Counts) -> Value {
        let mut row = figures(counts);
        // A histogram's bad events are a difference, which rounding may leave just above 0.
        row["of_bad"] = bar((self.total.bad >= 0.5).then(|| counts.bad / self.total.bad));
        row["of_events"] =
            bar((self.total.events > 0.0).then(|| counts.events / self.total.events));
        row
    }

    fn value_row(&self, label: &str, (value, counts): &(String, Counts)) -> Value {
        let mut only = self.only.clone();
        only.insert(label.into(), value.clone());
        let mut row = self.row(*counts);
        (row["value"], row["link"]) = (json!(value), json!(self.link(&only)));
        row
    }

    fn breakdown(&self, breakdown: &Breakdown) -> Value {
        let Breakdown { label, finding, values, suspects, .. } = breakdown;
        // One more value takes no more room than a row for it would.
        let shown = if values.len() > MOST_ROWS + 1 { MOST_ROWS } else { values.len() };
        let (shown, others) = values.split_at(shown);
        let mut rest = self.row(others.iter().map(|(_, counts)| *counts).sum());
        rest["count"] = count(others.len() as f64).into();
        json!({
            "label": label,
            "finding": finding,
            "rows": Vec::from_iter(shown.iter().map(|value| self.value_row(label, value))),
            "others": (!others.is_empty()).then_some(rest),
            "suspects": suspects,
            "of_suspects": self.row(values[..*suspects].iter().map(|(_, counts)| *counts).sum()),
        })
    }
}
