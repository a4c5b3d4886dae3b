//! This module reads `deploy.intervals` and `deploy.delay` from slocc.yaml. They set how often the
//! rules are evaluated, and how far back they read raw samples.

use std::collections::BTreeMap;

use super::Deployment;
use crate::diagnostic::codes::{INVALID_VALUE, codes};
use crate::diagnostic::{Problem, Report, quoted, suggest};
use crate::model::Spec;
use crate::model::budget::{STEP, USUAL_DELAY};
use crate::units::Duration;
use crate::yaml::decode::{Pairs, scalar};
use crate::yaml::record::{Field, record};

codes! {
    INEXACT_INTERVAL "inexact-interval"
    "A page may come late, or the budget's series may have gaps."
    "An interval under `deploy.intervals` in `slocc.yaml` saves work at a price. At `fast: 2m` every event \
is still counted, but a page may come a minute later and the window's figures five minutes \
later. On Thanos and vmalert, which store results late, a `slow` over `3m` can outlast the five minutes for \
which a query finds a sample. Keep such an interval to the SLOs that need it:

```yaml
deploy:
  intervals:
    overrides:
      api/latency: {fast: 2m}
```";
}

/// Short enough that a series stays within the 5m lookback on a ruler that evaluates a minute late.
pub const SLOW_INTERVAL: Duration = Duration::minutes(3);
const SHORTEST: Duration = Duration::seconds(10);
/// At this interval, two or three evaluations still see each event in their five-minute rate.
const LONGEST_FAST: Duration = Duration::minutes(2);
/// A series is gone five minutes after its last sample.
const LONGEST_SLOW: Duration = Duration::minutes(4);
/// A delay postpones every alert, so a longer one is probably a mistake.
const LONGEST_DELAY: Duration = Duration::hours(1);

record! {
    /// How often rules are evaluated.
    pub struct IntervalSetting {
        /// For the base series and pages: `10s`, `15s`, `20s`, `30s`, `1m` or `2m`. The default is `1m`.
        optional fast: Fast,
        /// For the window's figures and tickets, from `10s` to `4m`. The default is `3m`.
        optional slow: Slow,
        /// Other intervals for a `SERVICE`, or for one `SERVICE/SLO`.
        optional overrides: Pairs<IntervalOverride>,
    }

    /// The intervals of one service or SLO. What it leaves out is inherited.
    pub struct IntervalOverride {
        /// For the base series and pages.
        optional fast: Fast,
        /// For the window's figures and tickets.
        optional slow: Slow,
    }
}

#[derive(Clone, Debug)]
pub struct Fast(Duration);

#[derive(Clone, Debug)]
pub struct Slow(Duration);

#[derive(Clone, Debug)]
pub struct Delay(pub Duration);

scalar!(Delay, INVALID_VALUE, "5m", {"type": "string"}, delay);
scalar!(Fast, INVALID_VALUE, "30s", {"type": "string"}, fast);
scalar!(Slow, INVALID_VALUE, "2m", {"type": "string"}, slow);

/// The base series are summed at steps of a minute, which other intervals would meet unevenly.
fn fast(text: &str) -> Result<Fast, Problem> {
    let interval = Duration::parse(text)?;
    let harm = match interval {
        LONGEST_FAST => return Ok(Fast(interval)),
        _ if interval > LONGEST_FAST => "a burst can be missed or counted twice",
        _ if interval < SHORTEST => "the rules cost more and tell nothing new",
        _ if STEP.is_multiple_of(interval) => return Ok(Fast(interval)),
        _ => "the minutes are sampled unevenly",
    };
    let help = "use `10s`, `15s`, `20s`, `30s`, `1m` or `2m`";
    Err(Problem::new(format!("at an interval of {interval}, {harm}"), help))
}

fn slow(text: &str) -> Result<Slow, Problem> {
    let interval = Duration::parse(text)?;
    let harm = match interval {
        _ if interval > LONGEST_SLOW => "the budget's series can vanish between two evaluations",
        _ if interval < SHORTEST => "the rules cost more and tell nothing new",
        _ => return Ok(Slow(interval)),
    };
    let help = format!("use an interval from `{SHORTEST}` to `{LONGEST_SLOW}`");
    Err(Problem::new(format!("at an interval of {interval}, {harm}"), help))
}

fn delay(text: &str) -> Result<Delay, Problem> {
    let help = format!("use whole minutes from `{USUAL_DELAY}` to `{LONGEST_DELAY}`");
    let delay = Duration::parse(text).map_err(|problem| Problem::new(problem.message, &help))?;
    let harm = match delay {
        _ if delay < USUAL_DELAY => "a scrape that is stored late would never be counted",
        _ if delay > LONGEST_DELAY => "a page would come too late to help",
        _ if !delay.is_multiple_of(STEP) => "the counted minutes would not line up with history",
        _ => return Ok(Delay(delay)),
    };
    Err(Problem::new(format!("at a delay of {delay}, {harm}"), help))
}

/// The evaluation intervals of one SLO's two rule groups.
#[derive(Clone, Copy, Debug)]
pub struct Intervals {
    pub fast: Duration,
    pub slow: Duration,
}

impl Default for Intervals {
    fn default() -> Self {
        Self { fast: STEP, slow: SLOW_INTERVAL }
    }
}

impl Intervals {
    fn overridden(self, fast: &Field<Fast>, slow: &Field<Slow>) -> Self {
        Self {
            fast: fast.get().map_or(self.fast, |given| given.0),
            slow: slow.get().map_or(self.slow, |given| given.0),
        }
    }
}

/// The intervals of all SLOs.
#[derive(Clone, Debug, Default)]
pub struct Schedule {
    usual: Intervals,
    overrides: BTreeMap<String, IntervalOverride>,
}

impl Schedule {
    pub fn of(&self, service: &str, slo: &str) -> Intervals {
        let own = [service, &format!("{service}/{slo}")].map(|name| self.overrides.get(name));
        let own = own.into_iter().flatten();
        own.fold(self.usual, |inherited, own| inherited.overridden(&own.fast, &own.slow))
    }
}

impl IntervalSetting {
    pub fn schedule(&self) -> Schedule {
        let overrides = self.overrides.get().into_iter().flat_map(|pairs| &pairs.0);
        Schedule {
            usual: Intervals::default().overridden(&self.fast, &self.slow),
            overrides: overrides
                .map(|(name, own)| (name.value.clone(), own.value.clone()))
                .collect(),
        }
    }

    /// Warns of intervals that cost accuracy, and of overrides for unknown SLOs. An override for a
    /// service outside `specs` is not reported, since it may be meant for another run.
    pub fn warn(&self, specs: &[&Spec], deployment: &Deployment, report: &mut Report) {
        if specs.is_empty() || !deployment.is_checked {
            return;
        }
        let overrides = self.overrides.get().map_or(&[][..], |pairs| &pairs.0);
        let own = overrides.iter().map(|(_, own)| (&own.fast, &own.slow));
        for (fast, slow) in own.chain([(&self.fast, &self.slow)]) {
            if let Some(fast) = fast.at().filter(|fast| fast.0 > STEP) {
                let message = "at this interval pages come later, and burn rates are coarser";
                let help = format!("use `{STEP}` unless the ruler cannot keep up");
                report.warning(&INEXACT_INTERVAL, fast.span, message, help);
            }
            let is_late = !deployment.capabilities().chains_rules;
            if let Some(slow) = slow.at().filter(|slow| is_late && slow.0 > SLOW_INTERVAL) {
                let message = "this ruler stores results late, so at this interval the budget's series can have gaps";
                let help = format!("use `{SLOW_INTERVAL}` or less");
                report.warning(&INEXACT_INTERVAL, slow.span, message, help);
            }
        }
        for (name, _) in overrides {
            let Some((service, slo)) = name.split_once('/') else { continue };
            let specs = specs.iter().filter(|it| *it.service == service);
            let slos: Vec<&str> =
                specs.flat_map(|it| &it.slos).map(|it| it.name.as_str()).collect();
            if !slos.is_empty() && !slos.contains(&slo) {
                let message = format!("`{service}` has no SLO {}", quoted(slo));
                report.warning(&INVALID_VALUE, name.span, message, suggest(slo, &slos));
            }
        }
    }
}
