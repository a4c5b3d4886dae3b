//! Reads the range of time that a page is about, from `range`, or from `from` and `to`.

use serde_json::{Value, json};

use super::Visit;
use crate::diagnostic::quoted;
use crate::history::Period;
use crate::host::clock;
use crate::model::Slo;
use crate::serve::trouble::Trouble;
use crate::units::Duration;

/// Holds a quarter. An SLO with a longer window may be asked about all of that.
pub const LONGEST: Duration = Duration::days(93);
const SHORTEST: Duration = Duration::minutes(5);
const USUAL: [&str; 4] = ["1h", "6h", "1d", "1w"];
pub const PARAMETERS: [&str; 3] = ["range", "from", "to"];

impl Visit {
    /// Whole minutes that have passed.
    pub(super) fn range(&self, slo: &Slo, usual: Duration) -> Result<Period, Trouble> {
        let time = |name| {
            let read = |text| {
                clock::instant(text).map_err(|help| {
                    Trouble::bad_request(
                        format!("`{name}` is {}, which is no time", quoted(text)),
                        help,
                    )
                })
            };
            self.query.get(name).map(read).transpose()
        };
        let longest = LONGEST.max(slo.window.longest());
        let too_long = || {
            let message = format!("the range is longer than {longest}");
            Trouble::bad_request(message, "pick a shorter one, or use `slocc backtest`")
        };
        let length = self.query.get("range").map_or(Ok(usual), Duration::parse)?;
        if length > longest {
            return Err(too_long());
        }
        let to = clock::whole_minute(time("to")?.unwrap_or(self.now).min(self.now));
        let from = clock::whole_minute(time("from")?.unwrap_or(Period::ending(to, length).from));
        match (Period { from, to }) {
            period if period.length() > longest => Err(too_long()),
            period if period.length() < SHORTEST => Err(Trouble::bad_request(
                format!("less than {SHORTEST} of that range has passed"),
                "make it start earlier",
            )),
            period => Ok(period),
        }
    }

    /// What the template of the range picker needs.
    pub(super) fn range_picker(&self, slo: &Slo, period: Option<Period>) -> Value {
        let others = self.query.without(&PARAMETERS);
        let window = slo.window.length().to_string();
        let lengths = USUAL
            .into_iter()
            .filter(|it| Duration::parse(it).is_ok_and(|it| it < slo.window.length()));
        let choice = |length: &str| {
            let is_it =
                |it: Period| it.to == self.now && Duration::parse(length) == Ok(it.length());
            let is_current = period.is_some_and(is_it);
            json!({"name": length, "link": self.link(&others.with("range", length)), "is_current": is_current})
        };
        let choices = Vec::from_iter(lengths.chain([window.as_str()]).map(choice));
        let wider = period.and_then(|Period { from, to }| {
            let to_wider = (to + (to - from) / 2).min(self.now);
            let wider = Period { from: to_wider - 2 * (to - from), to: to_wider };
            (wider.length() <= LONGEST)
                .then(|| self.link(&others.with("from", wider.from).with("to", wider.to)))
        });
        json!({
            "choices": choices,
            "from": period.map(|it| it.from),
            "to": period.map(|it| it.to),
            "wider": wider,
            "others": others.pairs(),
        })
    }
}
