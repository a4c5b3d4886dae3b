//! Running a pod and scraping it, which gives the samples and the requests that they show.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::MINUTE;
use crate::notation::{Exposition, Samples};
use crate::plan::{END, Pod, Scraper};
use crate::traffic::{Counters, Health, Request, SeriesKey, Service};

/// A request that a scrape saw.
pub struct Seen {
    pub request: Request,
    /// The first scrape that saw it.
    pub scraped_at: i64,
    /// The last successful scrape of the target before that one.
    pub previous_scrape: i64,
    /// When its series appeared, or came back after more than 30 minutes.
    pub series_born_at: i64,
    /// The first scrape of the process that took the place of the request's own.
    pub restart_seen_at: Option<i64>,
    /// The first scrape with the target's new labels, if it has them yet.
    pub relabelling_seen_at: Option<i64>,
}

struct Process {
    /// Its place among the fleet's processes.
    number: usize,
    initial: Counters,
    requests: Vec<Request>,
}

/// Stores the scrapes of all pods, and gives the requests that they saw, each once.
pub fn run(
    pods: &[Pod],
    service: &Service,
    health: Health,
    samples: &mut Samples,
    rng: &mut Rng,
) -> Vec<Seen> {
    let (mut seen, mut numbers) = (Vec::new(), 0..);
    for pod in pods {
        // With two scrapers a process drains before it stops, so that both see the same requests.
        let drain = pod.scrapers.get(1).map_or(0, |second| 2 * second.interval + 2 * MINUTE);
        let processes = pod.processes.iter().zip(&mut numbers).map(|(life, number)| {
            let mut requests = service.requests(life.start..life.end - drain, health, rng);
            requests.iter_mut().for_each(|request| request.is_production = pod.is_production);
            let lifetime = (life.start < 0).then(|| service.lifetime(pod.has_failed_before, rng));
            Process { number, initial: lifetime.unwrap_or_default(), requests }
        });
        let processes: Vec<Process> = processes.collect();
        let views =
            pod.scrapers.iter().map(|scraper| scrape(pod, &processes, scraper, service, samples));
        seen.extend(views.max_by_key(Vec::len).unwrap());
    }
    seen
}

fn scrape(
    pod: &Pod,
    processes: &[Process],
    scraper: &Scraper,
    service: &Service,
    samples: &mut Samples,
) -> Vec<Seen> {
    let mut seen: Vec<Seen> = Vec::new();
    let (mut previous, mut previous_scrape) = (Exposition::new(), 0);
    // The process that was last scraped, its counters, and how many of its requests they hold.
    let (mut running, mut counters, mut counted) = (None, Counters::default(), 0);
    // When each series was born, and when it was last scraped.
    let mut series: BTreeMap<SeriesKey, (i64, i64)> = BTreeMap::new();
    let mut relabelling_seen_at = None;
    for time in (scraper.phase..END).step_by(scraper.interval as usize) {
        let is_failing = scraper.gaps.iter().any(|gap| gap.contains(&time));
        let alive = pod.processes.iter().position(|life| life.contains(&time));
        let Some(index) = alive.filter(|_| !is_failing) else {
            samples.store(time, &std::mem::take(&mut previous), &Exposition::new());
            continue;
        };
        let process = &processes[index];
        if running != Some(index) {
            (running, counters, counted) = (Some(index), process.initial.clone(), 0);
            for earlier in &mut seen {
                earlier.restart_seen_at.get_or_insert(time);
            }
        }
        let served = process.requests.partition_point(|request| request.time < time);
        let news = &process.requests[std::mem::replace(&mut counted, served)..served];
        news.iter().for_each(|request| counters.add(request, 1));
        for key in counters.series() {
            let remembered = series.get(&key).filter(|(_, last)| time - last <= 30 * MINUTE);
            series.insert(key, (remembered.map_or(time, |&(born, _)| born), time));
        }
        if pod.relabelled_at.is_some_and(|change| change <= time) {
            relabelling_seen_at.get_or_insert(time);
        }
        seen.extend(news.iter().map(|&request| Seen {
            request,
            scraped_at: time,
            previous_scrape,
            series_born_at: series[&request.series()].0,
            restart_seen_at: None,
            relabelling_seen_at,
        }));

        let target = target_labels(pod, scraper, relabelling_seen_at.is_some());
        let mut current = service.expose(&counters, process.number, &target);
        let started = pod.processes[index].start.to_string();
        current.insert(format!("process_start_time_seconds{{{target}}}"), started);
        samples.store(time, &previous, &current);
        (previous, previous_scrape) = (current, time);
    }
    seen
}

fn target_labels(pod: &Pod, scraper: &Scraper, is_relabelled: bool) -> String {
    let replica = scraper.replica.map(|name| format!(r#",replica="{name}""#)).unwrap_or_default();
    let zone = if is_relabelled { r#",zone="west""# } else { "" };
    format!("{}{replica}{zone}", pod.labels)
}
