//! Writes the report on a week, month or quarter as CSV, with one row for each SLO and group.

use super::report::result;
use super::{Standing, Status};
use crate::model::figures::json_count;
use crate::units::display::{label_set, roughly, share, single_line};
use crate::units::time::format_instant;
use crate::units::{tidy, to_f64};

/// A spreadsheet would run a cell that starts like a formula.
fn text(text: &str) -> String {
    let text = single_line(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

fn number(number: Option<f64>) -> String {
    number.map(|number| tidy(number).to_string()).unwrap_or_default()
}

fn count(count: Option<f64>) -> String {
    count.and_then(json_count).map(|count| count.to_string()).unwrap_or_default()
}

impl Standing<'_> {
    fn columns(&self) -> [(&'static str, String); 23] {
        let (figures, previous, sla) = (&self.figures, self.review.previous.as_ref(), self.sla());
        let whole = self.span.whole(figures.slo);
        let left_out = self.left_out().into_iter().map(|it| match it.time {
            Some(time) => format!("{} ({time}): {}", it.what, it.reason),
            None => format!("{}: {}", it.what, it.reason),
        });
        let episodes = self.review.episodes.iter().map(|it| {
            let (start, lasted) = (self.local(it.period.from), roughly(it.period.length()));
            format!("{start} for {lasted} spent {}", share(it.spent))
        });
        [
            ("owner", text(&figures.spec.owner)),
            ("service", text(&figures.spec.service)),
            ("slo", text(&figures.slo.name)),
            ("group", text(&label_set(&figures.labels))),
            ("zone", figures.slo.zone.to_string()),
            ("from", format_instant(whole.from)),
            ("to", format_instant(whole.to)),
            ("complete", self.is_complete().to_string()),
            ("result", result(figures).into()),
            ("target", number(Some(to_f64(*figures.slo.target)))),
            ("compliance", number(figures.compliance())),
            ("events", count(figures.counts.map(|counts| counts.events))),
            ("bad_events", count(figures.counts.map(|counts| counts.bad))),
            ("budget_remaining", number(figures.budget_remaining())),
            ("previous_result", previous.map(result).unwrap_or_default().into()),
            ("previous_compliance", number(previous.and_then(|it| it.compliance()))),
            ("coverage", number(self.coverage)),
            ("sla_target", number(sla.map(|sla| to_f64(sla.target)))),
            ("sla_met", sla.and_then(|sla| sla.met).map(|met| met.to_string()).unwrap_or_default()),
            ("credit", number(sla.and_then(|sla| sla.credit).map(to_f64))),
            ("excluded_seconds", self.excluded_time().as_secs().to_string()),
            ("exclusions", text(&Vec::from_iter(left_out).join("; "))),
            ("episodes", Vec::from_iter(episodes).join("; ")),
        ]
    }
}

impl Status<'_> {
    /// Each of `broken`, a spec's owner and service, gets a row without figures.
    pub fn csv(&self, broken: &[(&str, &str)]) -> String {
        const IN_MEMORY: &str = "text of equal rows is written to memory";
        let mut writer = csv::Writer::from_writer(Vec::new());
        for (index, group) in self.by_owner().into_values().flatten().enumerate() {
            let (names, cells): (Vec<_>, Vec<_>) = group.columns().into_iter().unzip();
            if index == 0 {
                writer.write_record(names).expect(IN_MEMORY);
            }
            writer.write_record(cells).expect(IN_MEMORY);
        }
        let Some(columns) = self.groups.first().map(Standing::columns) else {
            return String::new();
        };
        for (owner, service) in broken {
            let cells = columns.iter().map(|(name, _)| match *name {
                "owner" => text(owner),
                "service" => text(service),
                "result" => "broken spec".into(),
                _ => String::new(),
            });
            writer.write_record(cells).expect(IN_MEMORY);
        }
        String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect(IN_MEMORY)
    }
}
