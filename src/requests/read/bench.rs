//! Reads the results of `vllm bench serve --save-result`, with or without `--save-detailed`.

use std::io::{BufReader, Read};

use csv::ByteRecord;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::{Columns, Fault, Row, Rows, Text};
use crate::diagnostic::Problem;

/// A result is one JSON value, so it cannot be streamed.
const MAX_BYTES: u64 = 1 << 30;
const MAX_REQUESTS: u64 = 10_000_000;

#[derive(Deserialize)]
pub struct Run {
    /// Seconds.
    pub duration: f64,
    completed: u64,
    num_prompts: Option<u64>,
    failed: Option<u64>,
    ttfts: Option<Vec<Option<f64>>>,
    latencies: Option<Vec<Option<f64>>>,
    start_times: Option<Vec<Option<f64>>>,
    itls: Option<Vec<Vec<f64>>>,
    input_lens: Option<Vec<Option<f64>>>,
    output_lens: Option<Vec<Option<f64>>>,
    errors: Option<Vec<Option<String>>>,
    #[serde(rename = "generated_texts")]
    _texts: Option<IgnoredAny>,
    /// Every other key, those of `--metadata` included.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// Whether text that starts with `{` is a benchmark's result and not a request's line.
pub fn is_result(head: &[u8]) -> bool {
    let first = serde_json::Deserializer::from_slice(head).into_iter::<Map<String, Value>>().next();
    match first {
        Some(Ok(object)) => {
            object.contains_key("completed") && is_marked(|k| object.contains_key(k))
        }
        _ => is_marked(|key| String::from_utf8_lossy(head).contains(&format!("\"{key}\""))),
    }
}

fn is_marked(has: impl Fn(&str) -> bool) -> bool {
    ["num_prompts", "request_throughput", "ttfts", "total_input_tokens"].into_iter().any(has)
}

/// Every run in the file: `--append-result` writes one a line.
pub fn parse(text: Text<'_>) -> Result<Vec<Run>, Problem> {
    let mut limited = BufReader::new(text.take(MAX_BYTES));
    let runs: Result<Vec<Run>, _> =
        serde_json::Deserializer::from_reader(&mut limited).into_iter().collect();
    if limited.get_ref().limit() == 0 {
        return Err(Problem::new("it is larger than 1 GiB", "remove its `generated_texts`"));
    }
    let runs = runs.map_err(|error| {
        Problem::new(format!("it is not a whole `vllm bench serve` result: {error}"), AS_SAVED)
    })?;
    runs.iter().try_for_each(Run::check)?;
    Ok(runs)
}

/// Whether a top-level key would be mistaken for a column about each request.
fn is_figure(key: &str) -> bool {
    key.ends_with("_ms") || ["status", "error", "timestamp"].contains(&key)
}

const AS_SAVED: &str = "use the file as `vllm bench serve --save-result` wrote it";

impl Run {
    fn lengths(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let lengths = [
            ("errors", self.errors.as_ref().map(Vec::len)),
            ("output_lens", self.output_lens.as_ref().map(Vec::len)),
            ("ttfts", self.ttfts.as_ref().map(Vec::len)),
            ("itls", self.itls.as_ref().map(Vec::len)),
            ("input_lens", self.input_lens.as_ref().map(Vec::len)),
            ("latencies", self.latencies.as_ref().map(Vec::len)),
            ("start_times", self.start_times.as_ref().map(Vec::len)),
        ];
        lengths.into_iter().filter_map(|(key, length)| Some((key, length?)))
    }

    fn check(&self) -> Result<(), Problem> {
        let count = self.requests();
        let uneven = self.lengths().find(|(_, length)| *length as u64 != count);
        let message = match uneven.filter(|_| self.is_detailed()) {
            Some((key, length)) => format!("`{key}` has {length} entries for {count} requests"),
            None if self.duration <= 0.0 => "its `duration` is not positive".into(),
            None if count > MAX_REQUESTS => format!("it claims {count} requests"),
            None if self.completed > count => "it has more completed requests than sent".into(),
            None => return Ok(()),
        };
        Err(Problem::new(message, AS_SAVED))
    }

    /// Whether it has each request's outcome.
    pub fn is_detailed(&self) -> bool {
        self.output_lens.is_some() || self.errors.is_some()
    }

    /// How many were sent.
    pub fn requests(&self) -> u64 {
        let listed = self.lengths().next().filter(|_| self.is_detailed());
        let counted = self.failed.map(|failed| failed.saturating_add(self.completed));
        let sent = listed.map(|(_, length)| length as u64).or(counted).or(self.num_prompts);
        sent.unwrap_or(self.completed)
    }

    /// How many the summary calls completed, or none if they gave no token between them.
    pub fn successes(&self) -> u64 {
        if self.number("total_output_tokens") == Some(0.0) { 0 } else { self.completed }
    }

    /// A top-level number, which `--metadata` writes as text. `"inf"` is infinity.
    pub fn number(&self, key: &str) -> Option<f64> {
        let value = self.other.get(key)?;
        value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
    }

    /// What is the same for every request, as columns: `model`, and the top-level keys.
    pub fn labels(&self) -> Vec<(String, String)> {
        let text = |value: &Value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
            _ => None,
        };
        let model = ["model", "model_name"]
            .into_iter()
            .filter(|alias| !self.other.contains_key(*alias))
            .filter_map(|alias| Some((alias.to_owned(), text(self.other.get("model_id")?)?)));
        let keys = self.other.iter().filter(|(key, _)| !is_figure(key));
        keys.filter_map(|(key, value)| Some((key.clone(), text(value)?))).chain(model).collect()
    }

    /// The summary's percentiles of `ttft`, `tpot`, `itl` or `e2el` over completed requests, as
    /// (fraction, seconds) in rising order.
    pub fn percentiles(&self, metric: &str) -> Vec<(f64, f64)> {
        let suffix = format!("_{metric}_ms");
        let point = |(key, value): (&String, &Value)| {
            let fraction = match key.strip_suffix(&suffix)? {
                "median" => 0.5,
                rank => format!("{}e-2", rank.strip_prefix('p')?).parse().ok()?,
            };
            Some((fraction, value.as_f64()? / 1000.0))
        };
        let mut points: Vec<(f64, f64)> = self.other.iter().filter_map(point).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points
    }

    /// Each request's seconds from start to end, which newer summaries keep.
    pub fn latencies(&self) -> Option<impl Iterator<Item = f64>> {
        Some(self.latencies.as_ref()?.iter().flatten().copied().filter(|latency| *latency > 0.0))
    }

    /// One row for each request. A summary's rows tell only how many failed.
    pub fn rows(&self) -> Requests<'_> {
        let (labels, has_tokens) = (self.labels(), self.output_lens.is_some());
        let has_latency = self.latencies.is_some() || (self.ttfts.is_some() && self.itls.is_some());
        let own = [
            ("status", true),
            ("error", true),
            ("ts_start_s", self.start_times.is_some()),
            ("latency", has_latency),
            ("ttft", self.ttfts.is_some()),
            ("itls", self.itls.is_some()),
            ("input_tokens", self.input_lens.is_some()),
            ("output_tokens", has_tokens),
        ];
        let names = own.iter().enumerate().map(|(index, (name, is_there))| {
            if index < 2 || (*is_there && self.is_detailed()) { *name } else { "" }
        });
        let names = names.chain(labels.iter().map(|(name, _)| name.as_str()));
        let columns = Columns::of_json(names.map(|name| (name.into(), Vec::new())).collect());
        Requests { run: self, columns, labels, next: 0, record: ByteRecord::new() }
    }

    /// Why a request failed. One that gave no token did, whatever the benchmark says.
    fn failure(&self, index: usize) -> Option<String> {
        if !self.is_detailed() {
            let reason =
                if (index as u64) < self.completed { "no tokens" } else { "not completed" };
            return (index as u64 >= self.successes()).then(|| reason.into());
        }
        let error = self.errors.as_ref().and_then(|errors| errors[index].as_deref());
        // The last line of a traceback starts with the exception's name.
        if let Some(last) = error.and_then(|text| text.trim().lines().last()) {
            return Some(last.split(':').next().unwrap_or(last).chars().take(80).collect());
        }
        let lacks = |list: &Option<Vec<_>>| list.is_some() && at(list, index).unwrap_or(0.0) <= 0.0;
        (lacks(&self.output_lens) || (self.output_lens.is_some() && lacks(&self.ttfts)))
            .then(|| "no tokens".into())
    }
}

fn at(list: &Option<Vec<Option<f64>>>, index: usize) -> Option<f64> {
    *list.as_ref()?.get(index)?
}

pub struct Requests<'a> {
    run: &'a Run,
    columns: Columns,
    labels: Vec<(String, String)>,
    next: usize,
    record: ByteRecord,
}

impl Rows for Requests<'_> {
    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn next_row(&mut self) -> Result<Option<Row<'_>>, Fault> {
        let (run, index) = (self.run, self.next);
        if index as u64 == run.requests() {
            return Ok(None);
        }
        self.next += 1;
        let failure = run.failure(index);
        let gaps = run.itls.as_ref().and_then(|itls| itls.get(index)).map_or(&[][..], |gaps| gaps);
        let ttft = at(&run.ttfts, index);
        let latency = at(&run.latencies, index).or_else(|| Some(ttft? + gaps.iter().sum::<f64>()));
        let text =
            |number: Option<f64>| number.map(|number| number.to_string()).unwrap_or_default();
        // A failure's times are 0 or the time until it broke, and neither is a latency.
        let if_served = |cell: String| if failure.is_none() { cell } else { String::new() };
        let cells = [
            if failure.is_none() { "success" } else { "error" }.to_owned(),
            failure.clone().unwrap_or_default(),
            text(at(&run.start_times, index).filter(|start| *start > 0.0)),
            if_served(text(latency)),
            if_served(text(ttft)),
            if_served(gaps.iter().map(|gap| format!("{gap} ")).collect()),
            text(at(&run.input_lens, index)),
            text(at(&run.output_lens, index)),
        ];
        self.record.clear();
        self.record.extend(cells.iter().chain(self.labels.iter().map(|(_, value)| value)));
        Ok(Some(Row { line: self.next as u64, record: &self.record }))
    }
}
