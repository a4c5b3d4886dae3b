//! Works out how soon a tier fires in a full outage of steady traffic, and how soon it clears
//! afterwards.

use super::{BASE_WINDOW, STEP, Tier};
use crate::units::{Decimal, Duration, to_f64};

/// The failing share of the base series' window, `minutes` after the outage began.
fn ramp(minutes: u64) -> f64 {
    (minutes as f64 * STEP.as_secs_f64() / BASE_WINDOW.as_secs_f64()).min(1.0)
}

/// The error ratio that the rules compute over `lookback`, `minutes` after the outage began.
fn failing_share(lookback: Duration, minutes: u64) -> f64 {
    let steps = if lookback == BASE_WINDOW { 1 } else { lookback.as_secs() / STEP.as_secs() };
    let ramp_steps = BASE_WINDOW.as_secs() / STEP.as_secs();
    let sum_up_to = |last: u64| {
        (1..=last.min(ramp_steps)).map(ramp).sum::<f64>() + last.saturating_sub(ramp_steps) as f64
    };
    (sum_up_to(minutes) - sum_up_to(minutes.saturating_sub(steps))) / steps as f64
}

/// The first minute at which the share over `lookback` satisfies `test`. The share only rises.
fn first_minute(lookback: Duration, test: impl Fn(f64) -> bool) -> Duration {
    let (mut low, mut high) = (0, (lookback + BASE_WINDOW).as_secs() / STEP.as_secs());
    while low < high {
        let middle = low.midpoint(high);
        if test(failing_share(lookback, middle)) { high = middle } else { low = middle + 1 }
    }
    Duration::minutes(low)
}

impl Tier {
    /// Before floors and the alert's own `for`.
    pub fn detection_time(&self, allowed: Decimal) -> Duration {
        let limit = to_f64(self.threshold(allowed) * allowed);
        first_minute(self.long, |share| share > limit) + self.pending
    }

    /// After an outage that filled the short window.
    pub fn reset_time(&self, allowed: Decimal) -> Duration {
        let limit = to_f64(self.threshold(allowed) * allowed);
        first_minute(self.short, |recovered| 1.0 - recovered <= limit)
    }
}
