//! Compares an SLO's backtest with the backtest of its earlier definition.

mod result;

pub use result::Evidence;

use super::backtest::Replayed;
use super::counted;
use super::incidents::{Incident, Score};
use crate::model::Severity;
use crate::units::display::single_line;

pub struct Comparison {
    pub service: String,
    pub name: String,
    /// `None` for an SLO that is new.
    old: Option<Tally>,
    new: Tally,
}

/// Over all of an SLO's groups.
struct Tally {
    has_data: bool,
    pages: usize,
    tickets: usize,
    /// That of the group with the least.
    budget_remaining: Option<f64>,
    score: Option<Score>,
}

impl Tally {
    fn new(groups: &[Replayed<'_>], incidents: Option<&[Incident]>) -> Self {
        let count = |severity| groups.iter().map(|group| group.count(severity)).sum();
        let budgets = groups.iter().filter_map(|group| group.figures.budget_remaining());
        Self {
            has_data: groups.iter().any(Replayed::has_data),
            pages: count(Severity::Page),
            tickets: count(Severity::Ticket),
            budget_remaining: budgets.reduce(f64::min),
            score: incidents.map(|incidents| Score::new(incidents, &Vec::from_iter(groups))),
        }
    }
}

impl Comparison {
    /// `new` is not empty: an SLO without data has an entry too.
    pub fn new(
        old: Option<&[Replayed<'_>]>,
        new: &[Replayed<'_>],
        incidents: Option<&[Incident]>,
    ) -> Self {
        Self {
            service: new[0].figures.spec.service.to_string(),
            name: new[0].figures.slo.name.to_string(),
            old: old.map(|old| Tally::new(old, incidents)),
            new: Tally::new(new, incidents),
        }
    }

    /// "would have paged 2 times instead of 9, and still caught all 3 incidents".
    pub fn sentence(&self) -> String {
        let (new, old) = (&self.new, self.old.as_ref().filter(|old| old.has_data));
        if !new.has_data {
            let before = old.map(|old| format!(", where it paged {}", counted(old.pages, "time")));
            return format!(
                "has no data, so it could never have paged{}",
                before.unwrap_or_default()
            );
        }
        let mut text = format!("would have paged {}", counted(new.pages, "time"));
        match old {
            Some(old) if old.pages == new.pages => text += " as before",
            Some(old) => text += &format!(" instead of {}", old.pages),
            None if self.old.is_some() => text += " where it had no data",
            None => text += " as a new SLO",
        }
        if let Some(score) = new.score.as_ref().filter(|score| score.total() > 0) {
            text += &format!(", and {}", catches(score, old.and_then(|old| old.score.as_ref())));
        }
        if let Some(old) = old.filter(|old| old.tickets != new.tickets) {
            text += &format!("; {} instead of {}", counted(new.tickets, "ticket"), old.tickets);
        }
        text
    }
}

fn catches(new: &Score, old: Option<&Score>) -> String {
    let mut text = match (new.caught(), new.total()) {
        (1, 1) => "caught the 1 incident".to_owned(),
        (caught, total) if caught == total => format!("caught all {total} incidents"),
        (caught, total) => format!("caught {caught} of {}", counted(total, "incident")),
    };
    let lost = old.into_iter().flat_map(|old| new.lost_since(old));
    let lost: Vec<String> = lost.map(|incident| single_line(&incident.title)).collect();
    match old.map(Score::caught) {
        Some(before) if before != new.caught() => text += &format!(" instead of {before}"),
        Some(1..) if lost.is_empty() => text.insert_str(0, "still "),
        _ => {}
    }
    if new.only_ticketed() > 0 {
        text += &format!(" ({} only by a ticket)", new.only_ticketed());
    }
    if !lost.is_empty() {
        text += &format!("; it now misses {}", lost.join(", "));
    }
    text
}
