//! Plots one group's replay under a tried definition, beside that under today's.

use super::Replayed;
use crate::history::Period;
use crate::history::plots::tone;
use crate::html::{Mark, Plot, Scale, Tone};
use crate::model::Severity;

impl Replayed<'_> {
    /// The share of the last window that has data.
    pub fn covered(&self) -> Option<f64> {
        self.has_data().then_some(self.coverage)
    }

    /// In the whole period.
    pub fn events(&self) -> f64 {
        self.whole_period.map_or(0.0, |counts| counts.events)
    }

    /// Both burn-downs in one plot, and the time lines of pages and of tickets.
    pub fn plots_beside(&self, today: &Replayed<'_>, period: Period) -> [Plot; 3] {
        let plot = |title| {
            let (from, to) = (period.from as f64, period.to as f64);
            Plot::new(title, Scale::Time, Scale::Percent).spanning(from, to)
        };
        let line = |side: &Replayed<'_>| {
            let points = side.curves.iter().flat_map(|curves| curves.burn_down());
            Vec::from_iter(points.map(|(time, left)| (time as f64, left.unwrap_or(f64::NAN))))
        };
        let budget = plot("Budget left")
            .series("Today", Tone::Muted, Mark::Area, line(today))
            .series("Tried", Tone::Plain, Mark::Line, line(self))
            .level(0.0, "spent", Tone::Bad);

        let time_line = |title, severity| {
            let spans = |side: &Replayed<'_>| {
                let alerts = side.alerts.iter().filter(|alert| alert.severity == severity);
                Vec::from_iter(alerts.map(|alert| {
                    let about = format!("Burn rate up to {:.1}×", alert.peak_burn_rate);
                    (alert.period.from as f64, alert.period.to as f64, tone(severity), about)
                }))
            };
            plot(title).lane("Today", spans(today)).lane("Tried", spans(self))
        };
        [
            budget.id("plot-budget"),
            time_line("Pages", Severity::Page).id("plot-pages"),
            time_line("Tickets", Severity::Ticket).id("plot-tickets"),
        ]
    }
}
