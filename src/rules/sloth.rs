//! This module records the series that Sloth would, so that dashboards built on them keep working.
//! It derives them from slocc's own series.

use super::windows::error_ratio;
use super::{Count, Group, Rule, SloContext};
use crate::model::budget::BASE_WINDOW;
use crate::model::{Labels, names};
use crate::promql::{Expr, number};
use crate::units::{Decimal, Duration, to_f64};

/// Label names that slocc reserves for `slo:info`. The importer moves Sloth labels with these names
/// to `alerts.labels`.
const LABELS_UNDER_ALERTS: [&str; 4] = ["owner", "version", "window", "fingerprint"];

impl SloContext<'_> {
    pub(super) fn sloth_groups(&self) -> Vec<Group> {
        if !self.service.spec.sloth_series {
            return Vec::new();
        }
        let slo = self.slo;
        // The sum drops slocc's labels, so that each series continues the one that Sloth recorded.
        let read = |name: &str| self.recorded(name).instant().sum_by(&self.by);
        let constant = |value: Decimal| number(to_f64(value)).then("vector");
        let allowed = to_f64(slo.allowed());
        let period = error_ratio(read(Count::Bad.increase()), read(Count::Events.increase()));

        let windows =
            self.burn_windows().into_iter().filter(|window| *window != slo.window.length());
        let ratios = windows.map(|window| (window, read(&names::burn_rate(window)) * allowed));
        let mut rules: Vec<Rule> = ratios
            .chain([(slo.window.length(), period.clone())])
            .map(|(window, ratio)| {
                let window = spelled(window);
                let name = format!("slo:sli_error:ratio_rate{window}");
                self.sloth_rule(&name, ratio, &[("sloth_window", &window)])
            })
            .collect();
        let figures = [
            ("slo:objective:ratio", constant(*slo.target)),
            ("slo:error_budget:ratio", constant(slo.allowed())),
            ("slo:time_period:days", constant(slo.window.count_of(Duration::days(1)))),
        ];
        rules.extend(figures.map(|(name, expr)| self.sloth_rule(name, expr, &[])));
        let burns = [
            ("slo:current_burn_rate:ratio", read(&names::burn_rate(BASE_WINDOW)), BASE_WINDOW),
            ("slo:period_burn_rate:ratio", period / allowed, slo.window.length()),
            (
                "slo:period_error_budget_remaining:ratio",
                read(names::BUDGET_REMAINING),
                slo.window.length(),
            ),
        ];
        rules.extend(burns.map(|(name, expr, window)| {
            self.sloth_rule(name, expr, &[("sloth_window", &spelled(window))])
        }));
        let objective = (*slo.target * Decimal::ONE_HUNDRED).normalize().to_string();
        let info = [
            ("sloth_mode", "slocc"),
            ("sloth_objective", &objective),
            ("sloth_spec", crate::spec::API_VERSION),
            ("sloth_version", "slocc"),
        ];
        rules.push(self.sloth_rule("sloth_slo_info", constant(Decimal::ONE), &info));

        let name = format!("slo:{}:{}:sloth", *self.service.spec.service, *slo.name);
        vec![Group { name, interval: self.intervals().fast, rules }]
    }

    fn sloth_rule(&self, name: &str, expr: Expr, more: &[(&str, &str)]) -> Rule {
        let mut labels: Labels = self.slo.alerts.routing.labels.clone();
        labels.retain(|name, value| {
            LABELS_UNDER_ALERTS.contains(&name.as_str()) && !value.contains("{{")
        });
        labels.extend(self.slo.labels.clone());
        labels.extend(
            self.service.series_labels().map(|(name, value)| (name.clone(), value.clone())),
        );
        labels.extend(Self::sloth_identity(&self.service.spec.service, &self.slo.name));
        labels.extend(more.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
        Rule {
            labels: labels.into(),
            ..self.record(name, "Sloth's series of this name, from slocc's own.", expr)
        }
    }

    /// The labels by which Sloth tells SLOs apart.
    pub fn sloth_identity(service: &str, slo: &str) -> Labels {
        Labels::from([
            ("sloth_id".into(), format!("{service}-{slo}")),
            ("sloth_service".into(), service.into()),
            ("sloth_slo".into(), slo.into()),
        ])
    }
}

/// Spells a window as Prometheus does, with years and weeks where they fit exactly: `4w`, but
/// `30d`.
fn spelled(window: Duration) -> String {
    [(Duration::days(365), "y"), (Duration::days(7), "w")]
        .into_iter()
        .find(|(unit, _)| window.is_multiple_of(*unit))
        .map_or_else(|| window.to_string(), |(unit, name)| format!("{}{name}", window.ratio(unit)))
}
