//! The panels of one SLO.

use super::grid::Grid;
use super::overview::budget_colors;
use super::panel::{self, Query, thresholds};
use super::{RATE_INTERVAL, add_diagnostics, selected};
use crate::emit::markdown::{link, text};
use crate::emit::prose;
use crate::model::{Slo, names};
use crate::promql::{Expr, aggregate};
use crate::rules::{Service, SloContext};
use crate::units::{percent, to_f64};
use crate::yaml::keyword::Keyword;

pub fn add(grid: &mut Grid, service: Service<'_>, slo: &Slo) {
    let context = service.context(slo);
    let state = if context.is_some() {
        format!("{} over {}", percent(*slo.target), slo.window)
    } else {
        "not measured".into()
    };
    grid.row(&format!("slo {}", *slo.name), &format!("{}: {state}", *slo.name));
    grid.add(
        24,
        4,
        panel::text(if context.is_some() { "Objective" } else { "Gap" }, &summary(slo)),
    );
    if let Some(context) = context {
        let row = Row { context };
        row.add_figures(grid);
        row.add_history(grid);
        row.add_burn_rates(grid);
    }
    let scope = [slo.scope.matchers.clone(), selected(&slo.group_labels())].concat();
    add_diagnostics(grid, &slo.diagnostics, |query| {
        query.filled(RATE_INTERVAL, &scope, &service.ruler.selector)
    });
}

fn summary(slo: &Slo) -> String {
    let promise = slo.description.as_deref().map(text).into_iter().chain([prose::objective(slo)]);
    let mut lines = vec![promise.collect::<Vec<_>>().join(" "), String::new()];
    lines.extend(
        prose::gap(slo, text)
            .into_iter()
            .chain(prose::limitations(slo))
            .map(|gap| format!("- **Gap:** {gap}")),
    );
    lines.extend(prose::good_event(slo).map(|good| format!("- **Good event:** {good}")));
    lines.extend(slo.runbook.as_deref().map(|runbook| format!("- **Runbook:** {}", link(runbook))));
    lines.join("\n")
}

struct Row<'a> {
    context: SloContext<'a>,
}

impl Row<'_> {
    /// `max` counts a series once when two replicas of the ruler have both recorded it.
    fn series(&self, name: &str) -> Expr {
        let by = &self.context.by;
        aggregate("max", by, self.context.recorded(name).with(&selected(by)).instant())
    }

    fn query(&self, name: &str, what: &str) -> Query {
        Query::new(self.series(name), self.legend(what))
    }

    fn legend(&self, what: &str) -> String {
        let group = self.context.by.iter().map(|label| format!("{{{{{label}}}}}"));
        group.chain([what.to_owned()]).collect::<Vec<_>>().join(" ")
    }

    fn add_figures(&self, grid: &mut Grid) {
        let slo = self.context.slo;
        let (target, noun) = (percent(*slo.target), prose::events_noun(slo));
        let decimals = slo.target.scale().max(3) - 1;
        let met = thresholds("red", &[(to_f64(*slo.target), "green")]);
        let about = format!("The good share of {noun} in the last {}.", slo.window);
        grid.add(
            6,
            5,
            panel::stat(
                &format!("Compliance (target {target})"),
                &about,
                "percentunit",
                decimals,
                met,
                [self.query(names::COMPLIANCE, "good")],
            ),
        );
        grid.add(
            6,
            5,
            panel::stat(
                "Budget left",
                &prose::budget(slo),
                "percentunit",
                1,
                budget_colors(),
                [self.query(names::BUDGET_REMAINING, "left")],
            ),
        );
        let counts = [(names::EVENTS, noun), (names::BAD_EVENTS, "bad")]
            .map(|(name, what)| Query::new(self.series(name).then("round"), self.legend(what)));
        grid.add(
            6,
            5,
            panel::stat(
                "Counts in the window",
                "What the ratios rest on.",
                "locale",
                0,
                thresholds("text", &[]),
                counts,
            ),
        );
        let about =
            "The share of the window that has data. Short retention or a new SLO lowers it.";
        grid.add(
            6,
            5,
            panel::stat(
                "Coverage",
                about,
                "percentunit",
                0,
                thresholds("orange", &[(0.95, "text")]),
                [self.query(names::COVERAGE, "covered")],
            ),
        );
    }

    fn add_history(&self, grid: &mut Grid) {
        let target = Query::new(
            aggregate("max", &[""; 0], self.context.recorded(names::TARGET).instant()),
            "target",
        );
        let compliance = [self.query(names::COMPLIANCE, "compliance"), target];
        grid.add(
            8,
            8,
            panel::timeseries(
                "Compliance against target",
                "The rolling window's good share.",
                "percentunit",
                compliance,
            ),
        );
        let burn_down = panel::timeseries(
            "Budget burn-down",
            "Below the line the budget is overspent.",
            "percentunit",
            [self.query(names::BUDGET_REMAINING, "left")],
        );
        grid.add(8, 8, panel::with_line(burn_down, 0.0));
        let noun = prose::events_noun(self.context.slo);
        let rates = [self.query(names::EVENTS_RATE, noun), self.query(names::BAD_RATE, "bad")];
        grid.add(
            8,
            8,
            panel::timeseries(
                "Traffic",
                &format!("Eligible and bad {noun} per second."),
                "cps",
                rates,
            ),
        );
    }

    fn add_burn_rates(&self, grid: &mut Grid) {
        let slo = self.context.slo;
        let has_alerts = slo.alerts.active_tiers().next().is_some();
        let tiers: Vec<_> = slo
            .alerts
            .tiers
            .iter()
            .filter(|tier| !has_alerts || slo.alerts.burn(tier.severity).is_some())
            .collect();
        for tier in &tiers {
            let threshold = tier.threshold(slo.allowed());
            let action = if has_alerts { tier.severity.word() } else { "no alert" };
            let title = format!(
                "Burn rate over {} and {} ({action} above {threshold})",
                tier.long, tier.short
            );
            let rates = [tier.long, tier.short]
                .map(|window| self.query(&names::burn_rate(window), &window.to_string()));
            let series = panel::timeseries(
                &title,
                "At 1 the budget lasts exactly one window. Both lines must be over the threshold.",
                "none",
                rates,
            );
            grid.add(
                24 / tiers.len().min(4) as u32,
                7,
                panel::with_line(series, to_f64(threshold)),
            );
        }
        grid.end_line();
    }
}
