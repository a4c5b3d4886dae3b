//! Replays one group under today's definition and the tried one, and sets the two side by side.

use serde_json::{Value, json};

use crate::check::metrics;
use crate::diagnostic::codes::NOT_A_BUCKET;
use crate::history::backtest::Replayed;
use crate::history::queries::Queries;
use crate::history::replay::Firing;
use crate::history::{Comparison, Period};
use crate::host::prometheus::Client;
use crate::html::Tone;
use crate::model::{Labels, Severity};
use crate::rules::SloContext;
use crate::serve::trouble::Trouble;
use crate::units::Duration;
use crate::units::display::{count, or_none, roughly, share};

/// A composite needs every group of its members. A group takes about 50 kB for each day.
const MOST_GROUP_DAYS: i64 = 2000;
/// Groups are looked for in so much of the range's end.
const SAMPLE: Duration = Duration::hours(1);
const MOST_LISTED: usize = 50;
/// Under this share of today's events, the tried definition has lost sight of some.
const SAME_EVENTS: f64 = 0.999;

/// What `validate --prometheus` says of the threshold and the real histogram's buckets.
pub fn bucket_findings(
    client: &Client,
    tried: &SloContext<'_>,
) -> Result<Vec<metrics::Finding>, Trouble> {
    if tried.slo.sli.classic_histogram().is_none() {
        return Ok(Vec::new());
    }
    let selector = &tried.service.ruler.selector;
    let inventory = metrics::live::inventory(client, [tried.slo].into_iter(), selector)?;
    let mut findings = metrics::check(tried.slo, &inventory);
    findings.retain(|finding| *finding.code == NOT_A_BUCKET);
    Ok(findings)
}

pub struct Replay<'a> {
    client: &'a Client,
    copies: Vec<String>,
    period: Period,
}

impl<'a> Replay<'a> {
    pub fn new(
        client: &'a Client,
        today: &SloContext<'_>,
        period: Period,
    ) -> Result<Self, Trouble> {
        Ok(Self { client, copies: client.copy_labels(today.service.ruler, period)?, period })
    }

    /// The groups that the raw metrics have at the end of the range.
    pub fn groups(&self, context: &SloContext<'_>) -> Result<Vec<Labels>, Trouble> {
        let (queries, end) =
            (Queries::of(context, &self.copies), Period::ending(self.period.to, SAMPLE));
        Ok(self.client.raw_rates(&queries, end, drop)?.into_keys().collect())
    }

    fn check_size(&self, today: &SloContext<'_>) -> Result<(), Trouble> {
        if today.slo.sli.composite().is_none() {
            return Ok(());
        }
        let mut groups = 0;
        for member in today.leaves() {
            groups += if member.by.is_empty() { 1 } else { self.groups(&member)?.len() as i64 };
        }
        if groups * self.period.length().as_days().max(1) <= MOST_GROUP_DAYS {
            return Ok(());
        }
        Err(Trouble::bad_request(
            format!("this composite rests on {groups} groups, which is too many for this range"),
            format!("pick {}d or less, or use `slocc backtest`", MOST_GROUP_DAYS / groups),
        ))
    }

    /// What the template of the results needs.
    pub fn compare(
        &self,
        today: &SloContext<'_>,
        tried: &SloContext<'_>,
        group: &Labels,
    ) -> Result<Value, Trouble> {
        self.check_size(today)?;
        let queries = |context: &SloContext<'_>| Queries::of_group(context, &self.copies, group);
        let (new, old) =
            self.client.replay_both((tried, Some(today)), queries, self.period, drop)?;
        let [old, new] =
            [(today, old.unwrap_or_default()), (tried, new)].map(|(context, groups)| {
                let has = |label: &&str, it: &Labels| it.get(*label) == group.get(*label);
                let is_it =
                    |it: &Replayed<'_>| context.by.iter().all(|by| has(by, &it.figures.labels));
                let found = groups.into_iter().find(is_it);
                found.unwrap_or_else(|| Replayed::blank(context.service, context.slo))
            });

        let is_partial = new.events() < old.events() * SAME_EVENTS;
        let comparison =
            Comparison::new(Some(std::slice::from_ref(&old)), std::slice::from_ref(&new), None);
        let is_short =
            |it: &SloContext<'_>| Period::window(it.slo, self.period.to).from < self.period.from;
        Ok(json!({
            "has_data": old.has_data() || new.has_data(),
            "sentence": comparison.sentence(),
            "sides": [side(&old, &new, true), side(&new, &old, !is_partial)],
            "lost": is_partial.then(|| [new.events(), old.events()].map(count)),
            "is_short": is_short(today) || is_short(tried),
            "plots": new.plots_beside(&old, self.period).map(|plot| plot.live()),
        }))
    }
}

/// Figures that leave events out must not look healthy, so they need `is_whole`.
fn side(replayed: &Replayed<'_>, other: &Replayed<'_>, is_whole: bool) -> Value {
    let figures = &replayed.figures;
    let [_, _, compliance, events, bad, budget] =
        figures.cells().try_into().expect("there is a cell for each column");
    let fired = |severity| replayed.has_data().then(|| replayed.count(severity).to_string());
    // Equal counts may hide that one outage is missed and another is told twice.
    let is_alone = |alert: &Firing| {
        let overlaps = |it: Period| it.from <= alert.period.to && alert.period.from <= it.to;
        !other.alerts.iter().any(|it| it.severity == alert.severity && overlaps(it.period))
    };
    let pages = replayed.alerts.iter().filter(|alert| alert.severity == Severity::Page);
    let paging = pages.clone().fold(Duration::ZERO, |sum, page| sum + page.period.length());
    let alerts = replayed.alerts.iter().rev().take(MOST_LISTED).map(|alert| {
        json!({
            "severity": alert.severity,
            "from": alert.period.from,
            "lasted": roughly(alert.period.length()),
            "is_alone": is_alone(alert),
            "is_ongoing": alert.is_ongoing,
            "peak": format!("{:.1}× over {}", alert.peak_burn_rate, alert.tier.long),
        })
    });
    let is_met = figures.is_met().filter(|is_met| is_whole || !is_met);
    json!({
           "is_met": is_met,
           "tone": Tone::of(is_met),
           "budget": budget,
           "budget_remaining": figures.budget_remaining().filter(|_| is_met.is_some()),
           "compliance": compliance,
           "events": events,
           "bad": bad,
           "covered": or_none(replayed.covered().map(share)),
           "pages": or_none(fired(Severity::Page)),
           "paging": or_none((paging > Duration::ZERO).then(|| roughly(paging))),
    "pages_alone": pages.filter(|alert| is_alone(alert)).count(),
           "tickets": or_none(fired(Severity::Ticket)),
           "alerts": Vec::from_iter(alerts),
           "unlisted": replayed.alerts.len().saturating_sub(MOST_LISTED),
       })
}
