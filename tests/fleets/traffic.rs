//! Random requests, and the metrics in which a process counts them.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;

use crate::MINUTE;
use crate::notation::Exposition;
use crate::plan::{BUSY, MAINTENANCE};

#[derive(Clone, Copy)]
pub struct Request {
    /// The second in which it is served. A scrape at the start of that second does not see it.
    pub time: i64,
    pub is_production: bool,
    pub model: &'static str,
    pub route: &'static str,
    /// None for a request that was shed, which only `shed_total` counts.
    pub code: Option<u16>,
    pub is_slow: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Health {
    /// Failures stay well within the target.
    Healthy,
    /// New processes fail for their first seconds, and all fail during `OUTAGE`.
    Outage,
    /// Half of the requests fail during `MAINTENANCE`, and none near it.
    Maintenance,
}

const OUTAGE: Range<i64> = 28 * MINUTE..40 * MINUTE;

impl Health {
    fn failing_share(self, time: i64, age: i64) -> f64 {
        let near_maintenance = MAINTENANCE.start - 10 * MINUTE..MAINTENANCE.end + 15 * MINUTE;
        match self {
            Self::Outage if age < 20 || OUTAGE.contains(&time) => 0.7,
            Self::Maintenance if MAINTENANCE.contains(&time) => 0.5,
            Self::Maintenance if near_maintenance.contains(&time) => 0.0,
            _ => 0.006,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    /// `requests_total`.
    Counter,
    /// From one process to the next: `requests_total`, `http_requests_total`, and both.
    RenamedCounter,
    /// `wait_seconds`, with a bucket at one second.
    ClassicHistogram,
    NativeHistogram,
}

/// Which series a service has. Each label that varies multiplies the cost of a test.
#[derive(Clone, Copy)]
pub struct Service {
    pub metric: Metric,
    pub models: &'static [&'static str],
    pub routes: &'static [&'static str],
    /// How requests fail.
    pub failures: &'static [Option<u16>],
}

impl Service {
    fn request(&self, time: i64, failing_share: f64, rng: &mut Rng) -> Request {
        let failure = *rng.choice(self.failures).unwrap();
        Request {
            time,
            is_production: true,
            model: rng.choice(self.models).unwrap(),
            route: rng.choice(self.routes).unwrap(),
            code: if rng.f64() < failing_share { failure } else { Some(200) },
            is_slow: rng.f64() < failing_share / 2.0,
        }
    }

    /// What a process serves in the busy part of `serving`. It starts with `serving`.
    pub fn requests(&self, serving: Range<i64>, health: Health, rng: &mut Rng) -> Vec<Request> {
        let per_second = 0.2 + 0.2 * rng.f64();
        let request = |time| {
            let failing_share = health.failing_share(time, time - serving.start);
            (rng.f64() < per_second).then(|| self.request(time, failing_share, rng))
        };
        (serving.start.max(BUSY.start)..serving.end.min(BUSY.end)).filter_map(request).collect()
    }

    /// The counters of an old process. If its failures were taken for news, they would page.
    pub fn lifetime(&self, has_failed: bool, rng: &mut Rng) -> Counters {
        let mut counters = Counters::default();
        for _ in 0..400 {
            counters.add(&self.request(0, if has_failed { 0.4 } else { 0.0 }, rng), 1000);
        }
        counters
    }

    /// The metrics of a fleet's `process`-th process, with the target's labels.
    pub fn expose(&self, counters: &Counters, process: usize, target: &str) -> Exposition {
        let mut exposition = Exposition::new();
        for (&(model, route, code), &(all, fast)) in &counters.0 {
            let Some(code) = code else {
                exposition
                    .insert(format!(r#"shed_total{{{target},model="{model}"}}"#), all.to_string());
                continue;
            };
            let labels = format!(r#"{target},model="{model}",route="{route}",code="{code}""#);
            let mut put = |name: &str, more: &str, value: String| {
                exposition.insert(format!("{name}{{{labels}{more}}}"), value);
            };
            match self.metric {
                Metric::Counter => put("requests_total", "", all.to_string()),
                Metric::RenamedCounter => {
                    let names = ["requests_total", "http_requests_total"];
                    for name in [&names[..1], &names[1..], &names[..]][process % 3] {
                        put(name, "", all.to_string());
                    }
                }
                Metric::ClassicHistogram => {
                    put("wait_seconds_count", "", all.to_string());
                    put("wait_seconds_bucket", r#",le="1.0""#, fast.to_string());
                    put("wait_seconds_bucket", r#",le="+Inf""#, all.to_string());
                }
                Metric::NativeHistogram => {
                    // The buckets end at 1, 2 and 4 seconds.
                    let (slow, sum) = (all - fast, fast + 3 * (all - fast));
                    let fields =
                        format!("schema:0 count:{all} sum:{sum} buckets:[{fast} 0 {slow}]");
                    put("wait_seconds", "", format!("{{{{{fields}}}}}"));
                }
            }
        }
        exposition
    }
}

/// The model, route and code that tell a process's series apart.
pub type SeriesKey = (&'static str, &'static str, Option<u16>);

impl Request {
    pub fn series(&self) -> SeriesKey {
        (self.model, if self.code.is_some() { self.route } else { "" }, self.code)
    }
}

/// All requests and the fast ones. A series is created at its first request.
#[derive(Clone, Default)]
pub struct Counters(BTreeMap<SeriesKey, (u32, u32)>);

impl Counters {
    pub fn add(&mut self, request: &Request, times: u32) {
        let (all, fast) = self.0.entry(request.series()).or_default();
        *all += times;
        *fast += if request.is_slow { 0 } else { times };
    }

    pub fn series(&self) -> impl Iterator<Item = SeriesKey> {
        self.0.keys().copied()
    }
}
