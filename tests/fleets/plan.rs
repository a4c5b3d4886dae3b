//! What happens to a fleet: when its processes run, and how they are scraped.

use std::ops::Range;

use fastrand::Rng;

use crate::MINUTE;
use crate::notation::STEP;

/// Requests arrive in this span. The idle time before it lets every old process be discovered.
pub const BUSY: Range<i64> = 10 * MINUTE..70 * MINUTE;
/// The window's figures are read here, when they have caught up even at a delay of five minutes.
pub const END: i64 = 96 * MINUTE;
pub const MAINTENANCE: Range<i64> = 35 * MINUTE..45 * MINUTE;

const MONTH_AGO: i64 = -30 * 24 * 60 * MINUTE;

/// The life of one replica of the service.
#[derive(Clone, Copy, PartialEq)]
pub enum Story {
    Steady,
    /// Each pod is replaced by one that starts shortly before it stops.
    RollingDeploys,
    /// Pods live for a few minutes, with none in between.
    ScaleToZero,
    /// The process crashes and comes back with the same labels.
    RestartsInPlace,
    /// Scrapes fail for under 30 minutes.
    LongGap,
    /// An old process's target gains a label.
    Relabelled,
    /// Scrapes fail from inside `MAINTENANCE` until after it.
    GapAfterMaintenance,
    /// A steady pod with `env="dev"`.
    OtherEnvironment,
}

pub struct Pod {
    /// The target's labels, in PromQL.
    pub labels: String,
    pub is_production: bool,
    /// The lifetime of each process, in order.
    pub processes: Vec<Range<i64>>,
    /// Whether an old process failed before the first scrape, and so has its error series.
    pub has_failed_before: bool,
    pub relabelled_at: Option<i64>,
    pub scrapers: Vec<Scraper>,
}

pub struct Scraper {
    pub replica: Option<&'static str>,
    pub interval: i64,
    pub phase: i64,
    /// The spans in which its scrapes fail.
    pub gaps: Vec<Range<i64>>,
}

impl Scraper {
    fn random(interval: i64, rng: &mut Rng) -> Self {
        Self {
            replica: None,
            interval,
            phase: STEP * rng.i64(0..interval / STEP),
            gaps: Vec::new(),
        }
    }
}

/// The pods of all these stories.
pub fn pods(stories: &[Story], scrape_interval: i64, rng: &mut Rng) -> Vec<Pod> {
    let mut pods = Vec::new();
    for &story in stories {
        for processes in lifetimes(story, rng) {
            let is_production = story != Story::OtherEnvironment;
            let (number, env) = (pods.len(), if is_production { "prod" } else { "dev" });
            let mut scraper = Scraper::random(scrape_interval, rng);
            scraper.gaps.extend(gap(story, &processes[0], scrape_interval, rng));
            pods.push(Pod {
                labels: format!(
                    r#"job="api",instance="10.0.0.{number}:80",pod="p{number}",env="{env}""#
                ),
                is_production,
                processes,
                // An error series that is born in a long gap is past the bound, and so not exact.
                has_failed_before: story == Story::LongGap || rng.bool(),
                relabelled_at: (story == Story::Relabelled).then(|| rng.i64(20 * MINUTE..BUSY.end)),
                scrapers: vec![scraper],
            });
        }
    }
    pods
}

/// Adds a second scraper, which finds the old processes some minutes after the first has.
pub fn scrape_twice(pod: &mut Pod, rng: &mut Rng) {
    let mut second = Scraper::random(pod.scrapers[0].interval, rng);
    second.gaps.push(0..rng.i64(3 * MINUTE..6 * MINUTE));
    pod.scrapers[0].replica = Some("a");
    pod.scrapers.push(Scraper { replica: Some("b"), ..second });
}

/// For each pod, the lifetimes of its processes.
fn lifetimes(story: Story, rng: &mut Rng) -> Vec<Vec<Range<i64>>> {
    let mut succession = |first: i64, life: Range<i64>, pause: Range<i64>| {
        let (mut lives, mut start) = (Vec::new(), first);
        loop {
            let stop = start.max(BUSY.start) + rng.i64(life.clone());
            if stop >= BUSY.end {
                lives.push(start..END);
                return lives;
            }
            lives.push(start..stop);
            start = stop + rng.i64(pause.clone());
        }
    };
    let a_pod_each = |lives: Vec<Range<i64>>| lives.into_iter().map(|life| vec![life]).collect();
    match story {
        Story::RollingDeploys => {
            a_pod_each(succession(MONTH_AGO, 12 * MINUTE..25 * MINUTE, -90..0))
        }
        Story::ScaleToZero => {
            a_pod_each(succession(BUSY.start, 20..6 * MINUTE, 6 * MINUTE..20 * MINUTE))
        }
        Story::RestartsInPlace => vec![succession(MONTH_AGO, 8 * MINUTE..30 * MINUTE, 1..40)],
        _ => vec![succession(MONTH_AGO, END..END + 1, 0..1)],
    }
}

fn gap(story: Story, life: &Range<i64>, interval: i64, rng: &mut Rng) -> Option<Range<i64>> {
    match story {
        Story::LongGap => {
            // The scrapes on either side of the gap must be under 30 minutes apart.
            let length = rng.i64(5 * MINUTE..30 * MINUTE - 2 * interval);
            let start = rng.i64(BUSY.start..BUSY.end - length);
            Some(start..start + length)
        }
        Story::GapAfterMaintenance => {
            // A shorter gap would end in minutes that the window leaves out in any case.
            Some(rng.i64(MAINTENANCE)..MAINTENANCE.end + rng.i64(5 * MINUTE..14 * MINUTE))
        }
        Story::Steady | Story::RollingDeploys => {
            let start = life.start.max(BUSY.start) + interval + rng.i64(0..8 * MINUTE);
            rng.bool().then(|| start..start + rng.i64(15..90))
        }
        _ => None,
    }
}
