//! Defines the alert tiers. A tier fires when the budget burns faster than its rate over both a
//! long and a short window.

use super::BASE_WINDOW;
use crate::model::Severity;
use crate::units::{Decimal, Duration, rounded};

/// Under this window the default lookbacks shrink, which keeps a page's burn rate well above 1.
const SHORTEST_FULL_WINDOW: Duration = Duration::days(7);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tier {
    pub severity: Severity,
    pub long: Duration,
    pub short: Duration,
    /// As specified. [`Tier::threshold`] is what alerts compare with.
    pub burn_rate: Decimal,
    /// `for`: whole minutes through which both windows must exceed the threshold. The alert's own
    /// `for` starts after them.
    pub pending: Duration,
}

impl Tier {
    /// Each minute of a tier's `for` is read again at every evaluation.
    pub const LONGEST_PENDING: Duration = Duration::days(7);

    /// The burn rate, lowered where even a full outage could not exceed it. The cap is 90% of
    /// events failing or, for very loose targets, half way from the budget to all of them.
    pub fn threshold(&self, allowed: Decimal) -> Decimal {
        let usual_cap = Decimal::new(9, 1);
        // Nearly always so, and it spares two slow divisions.
        if self.burn_rate * allowed < usual_cap {
            return self.burn_rate;
        }
        let highest_error_ratio = usual_cap.max((Decimal::ONE + allowed) / Decimal::TWO);
        let cap = highest_error_ratio / allowed;
        if self.burn_rate > cap { rounded(cap, 6) } else { self.burn_rate }
    }
}

/// The burn rate that spends `share` of the budget in `long`, but never one within the budget.
pub fn burn_rate(share: Decimal, window: Duration, long: Duration) -> Decimal {
    rounded(share * window.ratio(long), 6).max(Decimal::ONE)
}

pub fn usual_short_window(long: Duration) -> Duration {
    Duration::millis(long.as_millis() / 12).round_up_to(BASE_WINDOW)
}

pub fn default_tiers(window: Duration) -> Vec<Tier> {
    let tier = |severity, percent, hours| {
        let full = Duration::hours(hours).as_secs();
        let scaled =
            full * window.min(SHORTEST_FULL_WINDOW).as_secs() / SHORTEST_FULL_WINDOW.as_secs();
        let long = Duration::seconds(scaled).round_up_to(BASE_WINDOW).max(Duration::minutes(10));
        Tier {
            severity,
            long,
            short: usual_short_window(long),
            burn_rate: burn_rate(Decimal::new(percent, 2), window, long),
            pending: Duration::ZERO,
        }
    };
    in_order(vec![
        tier(Severity::Page, 2, 1),
        tier(Severity::Page, 5, 6),
        tier(Severity::Ticket, 10, 24),
        tier(Severity::Ticket, 10, 72),
    ])
}

/// Pages first, then by lookback. Of tiers with the same windows, a higher rate matters only if it
/// waits less.
pub fn in_order(mut tiers: Vec<Tier>) -> Vec<Tier> {
    tiers.sort();
    let windows = |tier: &Tier| (tier.severity, tier.long, tier.short);
    tiers.dedup_by(|tier, lower| windows(tier) == windows(lower) && tier.pending >= lower.pending);
    tiers
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(window: Duration) -> Vec<String> {
        default_tiers(window)
            .iter()
            .map(|tier| format!("{}/{} {}", tier.long, tier.short, tier.burn_rate))
            .collect()
    }

    #[test]
    fn default_burn_rates_follow_the_window() {
        assert_eq!(table(Duration::days(30)), ["1h/5m 14.4", "6h/30m 6", "1d/2h 3", "3d/6h 1"]);
        assert_eq!(
            table(Duration::days(28)),
            ["1h/5m 13.44", "6h/30m 5.6", "1d/2h 2.8", "3d/6h 1"]
        );
        assert_eq!(table(Duration::days(7)), ["1h/5m 3.36", "6h/30m 1.4", "1d/2h 1", "3d/6h 1"]);
        assert_eq!(
            table(Duration::days(1)),
            ["10m/5m 2.88", "55m/5m 1.30909", "3h30m/20m 1", "10h20m/55m 1"]
        );
    }

    #[test]
    fn every_threshold_is_over_budget_and_reachable() {
        for hours in [1, 6, 24, 168, 720, 8760] {
            for permille in 1..1000 {
                let allowed = Decimal::new(permille, 3);
                for tier in default_tiers(Duration::hours(hours)) {
                    let threshold = tier.threshold(allowed);
                    assert!(
                        threshold >= Decimal::ONE && threshold * allowed < Decimal::ONE,
                        "{tier:?} at {allowed}"
                    );
                    assert!(tier.short <= tier.long && tier.long <= Duration::hours(hours));
                }
            }
        }
    }
}
