//! Describes a comparison for the terminal.

use super::{CanaryResult, CheckKind, Comparison};
use crate::units::display::{figure, or_none, share, single_line, time};
use crate::units::table::Table;
use crate::yaml::keyword::Keyword;

impl Comparison {
    pub fn text(&self) -> String {
        let mut table =
            Table::new(["Check", "Of", ">Baseline", ">Candidate", ">Limit", "CanaryResult", ""]);
        for check in &self.checks {
            let show: fn(f64) -> String = match check.check {
                CheckKind::Latency => time,
                CheckKind::BudgetUsed => share,
                CheckKind::LateShare => |part| format!("{}%", figure(part * 100.0)),
                CheckKind::Fingerprint | CheckKind::TailAmplification => figure,
            };
            let values = [check.baseline, check.candidate, check.limit]
                .map(|value| or_none(value.map(show)));
            let verdict = format!("{:?}", check.verdict).to_lowercase().replace("fail", "FAIL");
            let names = [check.check.word().replace('_', " "), single_line(&check.subject)];
            table.row(
                names
                    .into_iter()
                    .chain(values)
                    .chain([verdict, check.reason.clone().unwrap_or_default()]),
            );
        }
        let verdict = match self.verdict {
            CanaryResult::Pass => "pass",
            CanaryResult::Fail => "FAIL",
            _ => "inconclusive, with too few events to tell",
        };
        format!("{table}\nVerdict: {verdict}.\n")
    }
}
