//! This module writes each alert's summary and description, as Go templates that the ruler expands.

use super::SloContext;
use super::ratio::INVALID_AFTER;
use crate::gotemplate;
use crate::model::{Labels, PolicyStep, Ratio, Split, names};
use crate::promql::{Dialect, Expr};
use crate::units::percent;

fn annotations(summary: String, description: String) -> Labels {
    Labels::from([("summary".into(), summary), ("description".into(), description)])
}

impl SloContext<'_> {
    /// A template that names the SLO and the group, such as `api latency (model small)`.
    fn title(&self) -> String {
        let group = self.by.iter().map(|label| {
            format!("{{{{ with $labels.{label} }}}} ({label} {{{{ . }}}}){{{{ end }}}}")
        });
        format!("{} {}{}", *self.service.spec.service, *self.slo.name, group.collect::<String>())
    }

    fn promise(&self) -> String {
        let description =
            self.slo.description.as_deref().map(|text| format!("{} ", gotemplate::text(text)));
        format!("{}The target is {}.", description.unwrap_or_default(), self.objective())
    }

    /// A template pipeline that queries the remaining budget of the alerting group. `query` builds
    /// a `printf` format around the budget's selector. `more` holds the arguments for any `%` verbs
    /// that `query` adds.
    fn ask_about_budget(&self, query: impl Fn(String) -> String, more: &str) -> String {
        let identity = self.identity.text(Dialect::Prometheus).replace('%', "%%");
        let verbs: String = self.by.iter().flat_map(|label| [", ", label, "=%q"]).collect();
        let values: String = self.by.iter().flat_map(|label| [" $labels.", label]).collect();
        // PromQL and Go quote strings alike, so the PromQL printer can quote the format.
        let format =
            Expr::Text(query([names::BUDGET_REMAINING, "{", &identity, &verbs, "}"].concat()));
        ["printf ", &format.pretty(Dialect::Prometheus), &values, more, " | query"].concat()
    }

    /// A template that says how much of the budget is left, and when it will run out.
    fn outlook(&self) -> String {
        if !self.capabilities().runs_queries_in_templates {
            return format!(" What is left is in {}.", names::BUDGET_REMAINING);
        }
        let left = self.ask_about_budget(|budget| budget, "");
        let window = self.slo.window.length().as_secs();
        let lasts = self.ask_about_budget(
            |budget| format!("ceil(({budget} > 0) * {window} / %f / 60) * 60"),
            " $value",
        );
        [
            "{{ with ",
            &left,
            " }} Budget left: {{ . | first | value | humanizePercentage }}.",
            "{{ with ",
            &lasts,
            " }} At this rate it runs out in {{ . | first | value | humanizeDuration }}.",
            "{{ else }} It has run out.{{ end }}{{ end }}",
        ]
        .concat()
    }

    pub(super) fn burn_annotations(&self) -> Labels {
        let burn = r#"{{ $value | printf "%.1f" }}"#;
        annotations(
            format!(
                "{} is burning its error budget at {burn} times the sustainable rate",
                self.title()
            ),
            format!(
                "{} The error budget is being spent {burn} times as fast as that allows.{}",
                self.promise(),
                self.outlook()
            ),
        )
    }

    pub(super) fn budget_low_annotations(&self, step: &PolicyStep) -> Labels {
        let action = gotemplate::text(&step.action);
        let summary = format!(
            "{} has {{{{ $value | humanizePercentage }}}} of its error budget left",
            self.title()
        );
        let blocked = if step.block { " Releases are blocked." } else { "" };
        let mut annotations = annotations(
            summary,
            format!(
                "{} Below {} the policy is: {action}{blocked}",
                self.promise(),
                percent(step.below)
            ),
        );
        annotations.insert("action".into(), action);
        annotations
    }

    pub(super) fn invalid_ratio_annotations(&self, ratio: &Ratio) -> Labels {
        let fault = match ratio.split {
            Split::Good(_) => "`good` query has given more than its `total`",
            Split::Bad(_) => "`bad` query has been negative",
        };
        let description = format!(
            "The SLI's {fault} for {INVALID_AFTER}. That time is not counted and cannot alert, so check that both queries count the same events."
        );
        annotations(format!("{} has queries that disagree", self.title()), description)
    }

    pub(super) fn absent_annotations(&self) -> Labels {
        let cause = match (self.slo.sli.classic_histogram(), self.slo.sli.counters()) {
            (Some(latency), Some(counters)) => {
                format!(
                    "{} is missing from the scope, or some of its series have no bucket at {}",
                    counters.names.join(" or "),
                    *latency.threshold
                )
            }
            (None, Some(counters)) => {
                format!("{} is missing from the scope", counters.names.join(" or "))
            }
            (_, None) => "The SLI's query returns nothing".into(),
        };
        let description = format!(
            "{cause}. What is not measured cannot alert, so check the scrape, the metric's name and its labels."
        );
        annotations(format!("{} is not being measured", self.title()), description)
    }
}
