//! Shows a status as text and as an HTML page.

use std::collections::BTreeSet;

use super::gap_list::GapList;
use super::{Span, Standing, State};
use crate::diagnostic::quoted;
use crate::history::{counted, gap, minute_of};
use crate::html::{Page, Tone};
use crate::model::Calendar;
use crate::model::figures::Figures;
use crate::units::display::{NO_FIGURE, or_none, roughly, share, single_line};
use crate::units::table::Table;
use crate::units::{Duration, Zone, percent};
use crate::yaml::keyword::Keyword;

const MOST_PLOTTED: usize = 50;

pub struct Status<'a> {
    pub span: Span,
    pub groups: Vec<Standing<'a>>,
}

impl Standing<'_> {
    pub(super) fn tone(&self) -> Tone {
        match self.state {
            _ if self.needs_waiver() => Tone::Bad,
            State::Measured if self.step_in_force().is_some() => Tone::Warning,
            State::Measured => Tone::of(self.figures.is_met()),
            _ => Tone::Muted,
        }
    }

    pub(super) fn figure_cells(&self) -> Vec<String> {
        let mut cells = self.figures.cells();
        if self.state == State::Unmeasured {
            cells[2] = NO_FIGURE.into();
        }
        cells
    }

    pub(super) fn burn_cell(&self) -> String {
        or_none(self.burn_rate.map(|rate| format!("{rate:.1}×")))
    }

    pub(super) fn runs_out_cell(&self) -> String {
        let runs_out = |left| if left == Duration::ZERO { "spent".into() } else { roughly(left) };
        or_none(self.time_to_exhaustion().map(runs_out))
    }

    pub(super) fn policy_cell(&self) -> Option<String> {
        self.step_in_force().map(|step| format!("{}: {}", step.trigger, step.action))
    }

    fn cells(&self, with_sla: bool) -> Vec<String> {
        let mut cells = self.figure_cells();
        let waived = if self.waiver.is_some() { ", waived" } else { "" };
        let (coverage, state) =
            (or_none(self.coverage.map(share)), self.condition().word().replace('_', " ") + waived);
        if self.span.dated.is_some() {
            let sla = self.sla();
            let shares = [sla.map(|sla| sla.target), sla.and_then(|sla| sla.credit)];
            let shares =
                shares.map(|share| or_none(share.map(percent))).into_iter().filter(|_| with_sla);
            cells.extend([coverage].into_iter().chain(shares).chain([state]));
            return cells;
        }
        cells.extend([
            self.burn_cell(),
            self.runs_out_cell(),
            coverage,
            state,
            or_none(self.policy_cell()),
        ]);
        cells
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let Figures { spec, slo, counts, .. } = self.figures;
        let (name, title) = (format!("{}/{}", *spec.service, *slo.name), self.figures.title());
        let mut notes =
            Vec::from_iter(gap(slo).map(|gap| format!("{name} is unmeasured: it {gap}")));
        if self.state == State::NoData {
            notes.push(match counts {
                _ if self.is_invalid => format!(
                    "{title} has no figures while its `ratio` gives a negative number of bad events: check its queries"
                ),
                _ if self.is_garbled => format!(
                    "{title} has recent rates that are missing or not numbers: check its queries and the ruler's log"
                ),
                Some(_) => format!(
                    "{name} has had no data for {}, so its figures are stale",
                    slo.sli.usual_silence(slo.window)
                ),
                None if !self.figures.labels.is_empty() => format!(
                    "{title} has figures that are missing or not numbers: check the ruler's log; a new group gets them within ten minutes"
                ),
                None if self.span.dated.is_some() => {
                    format!("{name} has no data in that period: check the server's retention, and that its rules ran then")
                }
                None if slo.sli.composite().is_some() && !self.deployed.is_empty() => {
                    format!("{name} has no data, since one of its members has none")
                }
                None if self.deployed.is_empty() => format!(
                    "{name} has no data: load its rules, or see what they would record with `slocc backtest`"
                ),
                None => format!(
                    "{name} has no data, though its rules are loaded: check its metric with `slocc validate --prometheus`"
                ),
            });
        }
        notes.extend(self.silence_note());
        notes.extend(self.figures.spending_note());
        if let Some(coverage) = self.thin_coverage() {
            notes.push(format!("{title}: only {} of the time has data", share(coverage)));
        }
        if self.figures.is_met() == Some(false) && self.figures.budget_remaining() >= Some(0.0) {
            notes.push(format!(
                "{title} missed its target, though its budget also counts slices without data"
            ));
        }
        let is_owed = self.sla().is_some_and(|sla| sla.met.is_some());
        if let Some(coverage) = self.coverage.filter(|coverage| is_owed && *coverage < 0.99) {
            notes.push(format!(
                "{title}: the credit rests on only {} of the {}",
                share(coverage),
                self.span.calendar().map_or("window", Keyword::word)
            ));
        }
        if !self.is_covered() && self.steps_reached().next().is_some() {
            let least = percent(slo.budget.min_coverage);
            notes.push(format!("{title}: the policy applies once {least} of the window has data"));
        }
        let short = |fingerprint: &str| fingerprint.chars().take(12).collect::<String>();
        for (version, fingerprint) in
            self.deployed.iter().filter(|it| it.1 != self.service.fingerprint)
        {
            notes.push(format!(
                "{} has drift: the deployed rules are version {version} (fingerprint {}), and the spec is {} ({})",
                *spec.service,
                short(fingerprint),
                *spec.version,
                short(self.service.fingerprint)
            ));
        }
        let waived = if self.is_singled_out { title } else { name };
        notes.extend(self.waiver.iter().map(|reason| format!("{waived} is waived: {reason}")));
        notes
    }
}

impl Status<'_> {
    pub fn passes(&self) -> bool {
        !self.groups.iter().any(Standing::fails_gate)
    }

    fn measurable(&self) -> impl Iterator<Item = usize> {
        (0..self.groups.len()).filter(|index| self.groups[*index].state != State::Unmeasured)
    }

    /// The indexes of the groups that the page plots, in its order.
    pub fn plotted(&self) -> Vec<usize> {
        let mut plotted = Vec::from_iter(self.measurable());
        if plotted.len() > MOST_PLOTTED {
            let left =
                |index: &usize| self.groups[*index].figures.budget_remaining().unwrap_or(f64::MAX);
            plotted.sort_by(|a, b| left(a).total_cmp(&left(b)));
            plotted.truncate(MOST_PLOTTED);
        }
        plotted
    }

    pub fn heading(&self) -> String {
        let Some((calendar, period)) = self.span.calendar().zip(self.span.in_zone(Zone::UTC))
        else {
            return format!("Each SLO's window up to {} UTC", minute_of(self.span.now));
        };
        let zones =
            BTreeSet::from_iter(self.groups.iter().map(|it| it.figures.slo.zone.to_string()));
        let zone = match Vec::from_iter(zones).as_slice() {
            [only] => only.clone(),
            _ => "in each SLO's zone".into(),
        };
        let rest = if self.groups.iter().all(Standing::is_complete) { "" } else { ", so far" };
        let [from, to] = [period.from, period.to].map(minute_of);
        format!("The {} from {from} to {to} {zone}{rest}", calendar.word())
    }

    fn table(&self) -> Table {
        let with_sla = self.span.calendar() == Some(Calendar::Month)
            || self.groups.iter().any(|it| it.sla().is_some());
        let more: &[&str] = match self.span.dated {
            Some(_) if with_sla => &[">Coverage", ">SLA", ">Credit", "State"],
            Some(_) => &[">Coverage", "State"],
            None => &[">Burn rate", ">Runs out in", ">Coverage", "State", "Policy"],
        };
        let mut table = Table::new(Figures::COLUMNS.iter().chain(more));
        self.groups.iter().for_each(|group| table.row(group.cells(with_sla)));
        table
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let notes = self.groups.iter().flat_map(Standing::notes).map(|note| single_line(&note));
        notes.filter(|note| seen.insert(note.clone())).chain(self.combination()).collect()
    }

    /// A replica's label that slocc does not know doubles the events, so the labels are named.
    fn combination(&self) -> Option<String> {
        let combined = self.groups.iter().filter(|group| !group.combined.is_empty());
        let labels = BTreeSet::from_iter(
            combined.clone().flat_map(|it| it.combined.iter().map(String::as_str)),
        );
        let has_slices = combined.clone().any(|group| group.figures.slo.sli.slice().is_some());
        let slices = if has_slices { ", and of time slices the worst counts" } else { "" };
        Some(format!(
            "Events are summed over {}{slices}. `--by {}` splits them. If a label marks replicas, list it in `deploy.replica_labels`.",
            Vec::from_iter(labels.iter().map(|label| quoted(label))).join(" and "),
            single_line(labels.first()?)
        ))
    }

    /// A week, month or quarter without a fault has nothing to say about a release.
    fn verdict(&self) -> Option<(String, Tone)> {
        let failing = || self.groups.iter().filter(|group| group.fails_gate());
        let blocked = failing().filter(|group| group.is_blocked()).count();
        let causes =
            [(blocked, "at a blocking step"), (failing().count() - blocked, "with no data")];
        let causes = causes.into_iter().filter(|(count, _)| *count > 0);
        let causes = Vec::from_iter(
            causes.map(|(count, why)| format!("{} {why}", counted(count, "budget"))),
        );
        Some(match self.span.dated {
            _ if !causes.is_empty() => {
                (format!("The gate fails: {}.", causes.join(", ")), Tone::Bad)
            }
            Some(_) => return None,
            _ if self.groups.iter().any(Standing::needs_waiver) => {
                ("The gate passes by a waiver.".into(), Tone::Warning)
            }
            _ if self.groups.iter().all(|group| group.state == State::Unmeasured) => {
                ("The gate passes, but no SLO is measured.".into(), Tone::Muted)
            }
            _ => ("The gate passes.".into(), Tone::Good),
        })
    }

    pub fn text(&self) -> String {
        let lines = self.notes().into_iter().chain(self.verdict().map(|verdict| verdict.0));
        let lines: String = lines.map(|line| line + "\n").collect();
        let mut parts = vec![self.heading() + "\n", self.table().to_string()];
        if let Some(gaps) = GapList::of(self) {
            parts.push(format!("{}\n{}\n", gaps.summary(), GapList::ADVICE));
            parts.push(gaps.table().to_string());
        }
        parts.extend((!lines.is_empty()).then_some(lines));
        parts.join("\n")
    }

    pub fn html(&self) -> String {
        let mut page =
            Page::new(&self.report_title().unwrap_or("SLO status".into()), &self.heading());
        if let Some((text, tone)) = self.verdict().filter(|_| self.span.dated.is_none()) {
            page.verdict(&text, tone);
        }
        let notes = self.notes();
        if self.span.dated.is_some() {
            self.add_report(&mut page);
            (!notes.is_empty()).then(|| page.heading("Notes"));
        } else {
            page.table(&self.table(), &Vec::from_iter(self.groups.iter().map(Standing::tone)));
        }
        notes.iter().for_each(|note| page.paragraph(note));
        if let Some(gaps) = GapList::of(self) {
            page.heading("Gaps");
            page.paragraph(&format!("{} {}", gaps.summary(), GapList::ADVICE));
            page.table(&gaps.table(), &[]);
        }

        let plotted = self.plotted();
        if plotted.len() < self.measurable().count() {
            page.paragraph(&format!(
                "The {MOST_PLOTTED} groups with the least budget are plotted."
            ));
        }
        for Standing { figures, history, .. } in
            plotted.into_iter().map(|index| &self.groups[index])
        {
            let Some((curves, lanes)) = history else { continue };
            page.heading(&figures.title());
            page.plots(curves.plots(figures.slo, lanes.clone()));
        }
        page.render()
    }
}
