//! These functions compute replica counts with safety margins, and estimate queueing. Rates are in
//! requests per second.

use crate::units::tidy;

/// The margins that a plan keeps on top of the demand: room for a burst, and for lost replicas.
#[derive(Clone, Copy, Debug)]
pub struct Reserve {
    /// The share of capacity that is kept free, under 1.
    pub burst: f64,
    pub lost: u64,
}

impl Reserve {
    /// The demand that `replicas` can carry with both margins intact.
    pub fn supported_demand(self, capacity: f64, replicas: u64) -> f64 {
        tidy(capacity * (1.0 - self.burst) * replicas.saturating_sub(self.lost) as f64)
    }

    /// The most that each replica may be given while all are up.
    pub fn planned_rate(self, capacity: f64, replicas: u64) -> f64 {
        tidy(self.supported_demand(capacity, replicas) / replicas as f64)
    }

    /// The fewest replicas that carry `demand`.
    pub fn replicas(self, capacity: f64, demand: f64) -> u64 {
        let serving = tidy(demand / (capacity * (1.0 - self.burst))).ceil().max(1.0);
        (serving as u64).saturating_add(self.lost)
    }
}

/// The mean wait of an M/M/1 queue, in service times. It is `None` for a queue that is always busy,
/// which grows without bound.
pub fn queue_wait(utilization: f64) -> Option<f64> {
    (utilization < 1.0).then(|| tidy(utilization / (1.0 - utilization)))
}

/// The share of seconds in which Poisson arrivals of this mean number more than `limit`.
pub fn share_of_seconds_above(mean: f64, limit: f64) -> f64 {
    // Weights are relative to the likeliest count, since e^-mean underflows from a mean of 746.
    const NEGLIGIBLE: f64 = 1e-18;
    let mode = mean.floor();
    let upwards = std::iter::successors(Some((mode, 1.0)), |&(count, weight): &(f64, f64)| {
        Some((count + 1.0, weight * mean / (count + 1.0)))
    });
    let downwards = std::iter::successors(Some((mode, 1.0)), |&(count, weight): &(f64, f64)| {
        Some((count - 1.0, weight * count / mean))
    });
    let matters = |&(_, weight): &(f64, f64)| weight > NEGLIGIBLE;
    let (mut above, mut all) = (0.0, 0.0);
    for (count, weight) in upwards.take_while(matters).chain(downwards.skip(1).take_while(matters))
    {
        all += weight;
        above += if count > limit { weight } else { 0.0 };
    }
    tidy(above / all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn planned_rate_keeps_room_for_a_burst_and_a_lost_replica() {
        let rate = |burst, lost| Reserve { burst, lost }.planned_rate(8.0, 4);
        assert_eq!([rate(0.0, 0), rate(0.2, 0), rate(0.2, 1)], [8.0, 6.4, 4.8]);
        let reserve = Reserve { burst: 0.2, lost: 1 };
        assert_eq!([reserve.replicas(8.0, 19.2), reserve.replicas(8.0, 19.201)], [4, 5]);
    }

    #[test]
    fn replicas_are_those_of_exact_arithmetic() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..20_000 {
            let (tenths, percent) = (random.u64(1..2000), random.u64(0..100));
            let (serving, lost) = (random.u64(1..500), random.u64(0..4));
            let reserve = Reserve { burst: percent as f64 / 100.0, lost };
            let thousandths = tenths * (100 - percent) * serving;
            let replicas =
                |demand: u64| reserve.replicas(tenths as f64 / 10.0, demand as f64 / 1e3);
            assert_eq!(replicas(thousandths), serving + lost);
            assert_eq!(replicas(thousandths + 1), serving + lost + 1);
        }
    }

    #[test]
    fn waiting_explodes_near_saturation() {
        let waits = [0.5, 0.8, 0.9, 0.95, 1.0].map(queue_wait);
        assert_eq!(waits, [Some(1.0), Some(4.0), Some(9.0), Some(19.0), None]);
    }

    #[test]
    fn poisson_arrivals_overshoot_their_mean() {
        assert!((share_of_seconds_above(6.0, 9.0) - 0.083_924).abs() < 1e-6);
        assert!((share_of_seconds_above(0.5, 0.9) - (1.0 - (-0.5f64).exp())).abs() < 1e-11);
        // Two standard deviations above a mean at which the distribution is all but normal.
        assert!((share_of_seconds_above(1e6, 1_002_000.0) - 0.022_75).abs() < 1e-4);
    }
}
