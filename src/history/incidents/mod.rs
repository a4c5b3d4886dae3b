//! Matches replayed alerts with known incidents, to show which incidents were caught and which
//! alerts were false.

mod read;
mod result;

pub use read::read;
pub use result::IncidentScore;

use super::backtest::Replayed;
use super::replay::Firing;
use super::{Period, counted, minute_of, seconds};
use crate::diagnostic::Place;
use crate::html::Tone;
use crate::model::{Severity, Slo, Spec};
use crate::units::Duration;
use crate::units::display::{or_none, roughly};
use crate::units::table::Table;
use crate::yaml::keyword::Keyword;

/// The base series trail events by five minutes, and an alert is evaluated a little later still.
const GRACE: Duration = Duration::minutes(10);

#[derive(Clone, Debug)]
pub struct Incident {
    pub title: String,
    pub period: Period,
    /// Only this service's alerts can catch it.
    pub service: Option<String>,
    /// Only this SLO's alerts can catch it.
    pub slo: Option<String>,
    pub place: Place,
    /// Not if it began before the replay, which cannot tell when it was first noticed. It still
    /// explains a page.
    pub is_scored: bool,
}

impl Incident {
    pub fn concerns(&self, spec: &Spec, slo: &Slo) -> bool {
        self.service.as_ref().is_none_or(|service| service.eq_ignore_ascii_case(&spec.service))
            && self.slo.as_ref().is_none_or(|name| slo.is_named(spec, name))
    }

    /// A page counts if it was firing during the incident. A ticket can linger for hours after an
    /// earlier one, so it must begin during it.
    fn raised(&self, alert: &Firing, slo: &Slo) -> bool {
        let pending = slo.alerts.burn(alert.severity).map_or(Duration::ZERO, |alert| alert.pending);
        alert.period.from <= self.period.to + seconds(GRACE + alert.tier.pending + pending)
            && match alert.severity {
                Severity::Page => alert.period.to > self.period.from,
                Severity::Ticket => alert.period.from >= self.period.from,
            }
    }
}

impl Slo {
    /// `name` is `slo` or `service/slo`.
    pub fn is_named(&self, spec: &Spec, name: &str) -> bool {
        match name.split_once('/') {
            Some((service, name)) => service == *spec.service && name == *self.name,
            None => name == *self.name,
        }
    }
}

struct Detection {
    severity: Severity,
    after: Duration,
    by: String,
}

pub struct Score {
    /// With the first page, or else the first ticket.
    outcomes: Vec<(Incident, Option<Detection>)>,
    stray_pages: usize,
}

impl Score {
    /// Of the incidents that concern any of `groups`.
    pub fn new(incidents: &[Incident], groups: &[&Replayed<'_>]) -> Self {
        let concerns = |incident: &Incident, group: &Replayed<'_>| {
            incident.concerns(group.figures.spec, group.figures.slo)
        };
        let alerts = || {
            groups.iter().flat_map(|group| group.alerts.iter().map(move |alert| (*group, alert)))
        };
        let outcome = |incident: &Incident| {
            let raised = alerts().filter(|(group, alert)| {
                concerns(incident, group) && incident.raised(alert, group.figures.slo)
            });
            let first = raised.min_by_key(|(_, alert)| (alert.severity, alert.period.from));
            let detection = first.map(|(group, alert)| Detection {
                severity: alert.severity,
                after: Period { to: alert.period.from, ..incident.period }.length(),
                by: group.figures.title(),
            });
            (incident.clone(), detection)
        };
        // A page by another of the service's SLOs than the one named is no false alarm.
        let is_stray = |(group, alert): &(&Replayed<'_>, &Firing)| {
            let (spec, slo) = (group.figures.spec, group.figures.slo);
            let explains = |incident: &Incident| {
                incident.raised(alert, slo)
                    && spec.slos.iter().any(|any| incident.concerns(spec, any))
            };
            alert.severity == Severity::Page && !incidents.iter().any(explains)
        };
        let relevant = incidents.iter().filter(|incident| {
            incident.is_scored && groups.iter().any(|group| concerns(incident, group))
        });
        Self {
            outcomes: relevant.map(outcome).collect(),
            stray_pages: alerts().filter(is_stray).count(),
        }
    }

    fn detections(&self) -> impl Iterator<Item = &Detection> {
        self.outcomes.iter().filter_map(|(_, detection)| detection.as_ref())
    }

    pub fn total(&self) -> usize {
        self.outcomes.len()
    }

    pub fn caught(&self) -> usize {
        self.detections().count()
    }

    pub fn only_ticketed(&self) -> usize {
        self.detections().filter(|detection| detection.severity == Severity::Ticket).count()
    }

    /// The incidents that `old` caught and this does not.
    pub fn lost_since<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = &'a Incident> {
        let outcomes = self.outcomes.iter().zip(&old.outcomes);
        outcomes.filter(|(new, old)| new.1.is_none() && old.1.is_some()).map(|(new, _)| &new.0)
    }

    fn median_time_to_detect(&self) -> Option<Duration> {
        let mut times: Vec<u64> = self.detections().map(|found| found.after.as_secs()).collect();
        times.sort_unstable();
        let upper = times.get(times.len() / 2)?;
        Some(Duration::seconds(upper.midpoint(times[(times.len() - 1) / 2])))
    }

    pub fn sentence(&self) -> String {
        let (caught, total) = (self.caught(), self.total());
        let mut text = format!("Caught {caught} of {}", counted(total, "incident"));
        if self.only_ticketed() > 0 {
            text += &format!(" ({} only by a ticket)", self.only_ticketed());
        }
        text += &format!(" and missed {}", total - caught);
        if let Some(median) = self.median_time_to_detect() {
            text += &format!("; median time to detect {}", roughly(median));
        }
        format!("{text}; {} with no incident.", counted(self.stray_pages, "page"))
    }

    pub fn tone(&self) -> Tone {
        match () {
            () if self.caught() < self.total() => Tone::Bad,
            () if self.stray_pages + self.only_ticketed() > 0 => Tone::Warning,
            () => Tone::of((self.total() > 0).then_some(true)),
        }
    }

    pub fn table(&self) -> (Table, Vec<Tone>) {
        let mut table =
            Table::new(["Incident", "Start (UTC)", ">Lasted", "Outcome", ">Time to detect"]);
        for (incident, detection) in &self.outcomes {
            let caught = |found: &Detection| format!("{} by {}", found.severity.word(), found.by);
            table.row([
                incident.title.clone(),
                minute_of(incident.period.from),
                roughly(incident.period.length()),
                detection.as_ref().map_or("missed".into(), caught),
                or_none(detection.as_ref().map(|found| roughly(found.after))),
            ]);
        }
        (table, self.outcomes.iter().map(|(_, found)| Tone::of(Some(found.is_some()))).collect())
    }

    pub fn spans(&self) -> Vec<(Period, String)> {
        self.outcomes
            .iter()
            .map(|(incident, _)| (incident.period, incident.title.clone()))
            .collect()
    }
}
