//! Lays out the report on a week, month or quarter, with one section for each owner.

use std::collections::BTreeMap;

use super::{Standing, State, Status};
use crate::history::{Period, minute_of};
use crate::html::{Page, Tone};
use crate::model::figures::{Figures, compliance};
use crate::units::display::{count, or_none, roughly, share};
use crate::units::table::Table;
use crate::units::{Duration, markdown, percent};

pub struct Section<'s> {
    pub owner: &'s str,
    pub summary: String,
    pub results: Listing<'s>,
    /// The tables that follow, each with its caption.
    pub details: Vec<(&'static str, Listing<'s>)>,
}

pub struct Listing<'s> {
    pub table: Table,
    /// The colours of the rows, if they have any.
    pub tones: Vec<Tone>,
    /// The group and the time that each row is about, if it is about one.
    pub subjects: Vec<(&'s Figures<'s>, Period)>,
}

/// No data is never shown as met.
pub(super) fn result(figures: &Figures<'_>) -> &'static str {
    match (figures.is_met(), figures.counts) {
        (Some(true), _) => "met",
        (Some(false), _) => "missed",
        (None, Some(_)) => "no events",
        (None, None) if figures.slo.sli.is_measured() => "no data",
        (None, None) => "not measured",
    }
}

fn good_share(figures: &Figures<'_>) -> Option<String> {
    figures.compliance().map(|ratio| compliance(ratio, figures.slo))
}

impl Standing<'_> {
    pub(super) fn is_complete(&self) -> bool {
        self.span.now >= self.span.whole(self.figures.slo).to
    }

    fn result_row(&self) -> [String; 10] {
        let (figures, sla) = (&self.figures, self.sla());
        let so_far = if self.is_complete() || figures.is_met().is_none() { "" } else { " so far" };
        let of_part = |coverage: Option<f64>| {
            coverage.map(|it| format!(", on {} of the time", share(it))).unwrap_or_default()
        };
        let before = |it: &Figures<'_>| {
            Some(format!(
                "{} ({}{})",
                good_share(it)?,
                result(it),
                of_part(self.review.previous_coverage)
            ))
        };
        let excluded = Some(self.excluded_time()).filter(|time| *time != Duration::ZERO);
        [
            figures.title(),
            format!("{}{so_far}{}", result(figures), of_part(self.thin_coverage())),
            percent(*figures.slo.target),
            or_none(good_share(figures)),
            or_none(self.review.previous.as_ref().and_then(before)),
            or_none(figures.budget_remaining().map(share)),
            or_none(self.coverage.map(share)),
            or_none(excluded.map(|time| time.to_string())),
            or_none(sla.map(|sla| percent(sla.target))),
            or_none(sla.and_then(|sla| sla.credit).map(percent)),
        ]
    }

    /// A time on the clocks of the SLO's zone.
    pub(super) fn local(&self, time: i64) -> String {
        let zone = self.figures.slo.zone;
        format!("{} {zone}", minute_of(zone.local(time)))
    }
}

fn episodes<'s>(groups: &[&'s Standing<'s>]) -> Listing<'s> {
    let mut subjects = Vec::new();
    let mut table = Table::new(["SLO", "Start", ">Lasted", ">Bad", ">Budget spent"]);
    for (group, episode) in
        groups.iter().flat_map(|group| group.review.episodes.iter().map(move |it| (group, it)))
    {
        let (start, lasted) = (group.local(episode.period.from), roughly(episode.period.length()));
        table.row([group.figures.title(), start, lasted, count(episode.bad), share(episode.spent)]);
        subjects.push((&group.figures, episode.period));
    }
    Listing { table, tones: Vec::new(), subjects }
}

fn exclusions<'s>(groups: &[&Standing<'_>]) -> Listing<'s> {
    let mut table = Table::new(["SLO", "Not counted", ">Time", "Reason"]);
    for groups in groups.chunk_by(|a, b| a.is_of(b.figures.spec, b.figures.slo)) {
        let name = format!("{}/{}", *groups[0].figures.spec.service, *groups[0].figures.slo.name);
        for it in groups[0].left_out() {
            table.row([
                name.clone(),
                it.what,
                or_none(it.time.map(|time| time.to_string())),
                it.reason,
            ]);
        }
    }
    Listing { table, tones: Vec::new(), subjects: Vec::new() }
}

impl<'a> Status<'a> {
    pub(super) fn by_owner(&self) -> BTreeMap<&'a str, Vec<&Standing<'a>>> {
        let mut owners = BTreeMap::<&str, Vec<_>>::new();
        for group in &self.groups {
            owners.entry(group.figures.spec.owner.trim()).or_default().push(group);
        }
        owners
    }

    pub fn sections<'s>(&'s self) -> Vec<Section<'s>> {
        let before =
            format!(">{}", self.span.previous().and_then(|it| it.name()).unwrap_or_default());
        let section = |(owner, groups): (&'s str, Vec<&'s Standing<'s>>)| {
            let mut results = Table::new([
                "SLO",
                "Result",
                ">Target",
                ">Compliance",
                &before,
                ">Budget left",
                ">Coverage",
                ">Excluded",
                ">SLA",
                ">Credit",
            ]);
            groups.iter().for_each(|group| results.row(group.result_row()));
            let tone = |it: &&Standing<'_>| match it.figures.is_met() {
                _ if it.state == State::NoData => Tone::Bad,
                Some(true) if it.thin_coverage().is_some() => Tone::Warning,
                is_met => Tone::of(is_met),
            };
            let mut counts = BTreeMap::<&str, usize>::new();
            groups.iter().for_each(|group| *counts.entry(result(&group.figures)).or_default() += 1);
            let counts =
                Vec::from_iter(counts.iter().map(|(result, count)| format!("{count} {result}")));
            let subjects = groups.iter().map(|it| (&it.figures, self.span.period(it.figures.slo)));
            let (tones, subjects) = (groups.iter().map(tone).collect(), subjects.collect());
            let results = Listing { table: results, tones, subjects };
            let mut details = vec![
                ("The episodes that spent the most budget", episodes(&groups)),
                ("What was not counted", exclusions(&groups)),
            ];
            details.retain(|(_, listing)| !listing.table.rows.is_empty());
            let end = if groups.iter().all(|it| it.is_complete()) { "." } else { ", so far." };
            Section { owner, summary: counts.join(", ") + end, results, details }
        };
        self.by_owner().into_iter().map(section).collect()
    }

    pub(super) fn report_title(&self) -> Option<String> {
        self.span.name().map(|name| format!("SLO report for {name}"))
    }

    pub(super) fn add_report(&self, page: &mut Page) {
        for Section { owner, summary, results, details } in self.sections() {
            page.heading(owner);
            page.paragraph(&summary);
            page.table(&results.table, &results.tones);
            for (caption, listing) in details {
                page.paragraph(&format!("{caption}:"));
                page.table(&listing.table, &listing.tones);
            }
        }
    }

    /// What a reader must know about the report's figures.
    pub fn report_notes(&self) -> Vec<String> {
        let gaps = super::gap_list::GapList::of(self).map(|gaps| gaps.summary());
        self.notes().into_iter().chain(gaps).collect()
    }

    /// `warnings` come before the figures, each as a paragraph.
    pub fn markdown(&self, warnings: &[String]) -> String {
        let title = self.report_title().unwrap_or_default();
        let mut blocks = vec![format!("# {title}\n"), markdown::text(&self.heading()) + ".\n"];
        blocks.extend(warnings.iter().map(|warning| markdown::text(warning) + "\n"));
        for Section { owner, summary, results, details } in self.sections() {
            blocks.extend([format!("## {}\n", markdown::text(owner)), summary + "\n"]);
            blocks.push(markdown::table(&results.table));
            for (caption, listing) in details {
                blocks.extend([format!("{caption}:\n"), markdown::table(&listing.table)]);
            }
        }
        let notes = self.report_notes().into_iter();
        let notes: String = notes.map(|note| format!("- {}\n", markdown::text(&note))).collect();
        blocks.extend((!notes.is_empty()).then(|| format!("## Notes\n\n{notes}")));
        blocks.join("\n")
    }
}
