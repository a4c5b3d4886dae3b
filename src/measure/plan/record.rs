//! Runs from the rows of a table and from benchmark results, which name their figures alike.

use super::arithmetic::tidy;
use super::names::{config_from_path, pool_named};
use super::summary::{Statistic, Summary, field_of};
use super::{Footprint, Run};
use crate::diagnostic::{Problem, quoted};
use crate::measure::requests::read::{Column, Columns, Row, Rows, bench, same_name, seconds};
use crate::spec::{Slo, Spec};

const CONFIG: &[&str] = &["config", "configuration", "label"];
const POOL: &[&str] = &["pool"];
const RATE: &[&str] = &[
    "rate",
    "request_rate",
    "offered_rate",
    "rate_rps",
    "rate_req_s",
    "offered_rps",
    "qps",
    "rps",
];
const CONCURRENCY: &[&str] = &["max_concurrency", "concurrency"];
const THROUGHPUT: &[&str] =
    &["throughput", "request_throughput", "throughput_rps", "throughput_req_s", "achieved_rate"];
const BATCH_SIZE: &[&str] = &["batch_size", "max_batch_size", "max_num_seqs", "batch"];
const GPUS: &[&str] = &["gpus", "num_gpus", "gpu_count", "gpus_per_replica"];

const MAX_RUNS: usize = 100_000;
const LARGEST: f64 = 1e9;

pub fn header_names() -> Vec<&'static str> {
    [CONFIG, RATE, CONCURRENCY, THROUGHPUT, BATCH_SIZE, GPUS].concat()
}

/// Each method takes the alternative names of one figure.
trait Record {
    fn text(&self, names: &[&str]) -> Result<Option<String>, Problem>;
    fn number(&self, names: &[&str]) -> Result<Option<f64>, Problem>;

    fn amount(&self, names: &[&str], least: f64) -> Result<Option<f64>, Problem> {
        match self.number(names)? {
            Some(number) if !(least..=LARGEST).contains(&number) => Err(Problem::new(
                format!("`{}` cannot be {}", names[0], tidy(number)),
                format!("write a number from {least} to {LARGEST:e}"),
            )),
            number => Ok(number),
        }
    }

    /// A setting of which `inf` means that there is no limit.
    fn limit(&self, names: &[&str]) -> Result<Option<f64>, Problem> {
        match self.text(names)?.unwrap_or_default().to_lowercase().as_str() {
            "inf" | "infinity" | "∞" => Ok(None),
            _ => self.amount(names, 1e-6),
        }
    }

    fn run(&self, source: String) -> Result<Run, Problem> {
        let config = self.text(CONFIG)?.unwrap_or_default();
        let pool = match self.text(POOL)? {
            None => pool_named(&config),
            Some(pool) => Some(pool_named(&pool).ok_or_else(|| {
                let help = "write `prefill` or `decode`, or leave it empty";
                Problem::new(format!("{} is not a pool", quoted(&pool)), help)
            })?),
        };
        let run = Run {
            source,
            config,
            pool,
            batch_size: self.amount(BATCH_SIZE, 0.0)?,
            rate: self.limit(RATE)?,
            concurrency: self.limit(CONCURRENCY)?,
            throughput: self.amount(THROUGHPUT, 0.0)?,
            footprint: Footprint {
                gpus: self.amount(GPUS, 1e-3)?,
                cpus: self.amount(&["cpus"], 0.0)?,
                memory_gb: self.amount(&["memory_gb"], 0.0)?,
                io_gb: self.amount(&["io_gb"], 0.0)?,
                network_gb: self.amount(&["network_gb"], 0.0)?,
            },
            ..Run::default()
        };
        if run.rate.is_none()
            && (run.throughput.is_none() || self.text(RATE)?.is_none() && run.concurrency.is_none())
        {
            let help =
                "give the offered `rate` or, for a closed loop, `concurrency` and `throughput`";
            return Err(Problem::new("this run has no rate", help));
        }
        Ok(run)
    }
}

struct TableRow<'a>(&'a Columns, &'a Row<'a>);

impl Record for TableRow<'_> {
    fn text(&self, names: &[&str]) -> Result<Option<String>, Problem> {
        let text = self.column(names)?.map(|column| self.1.text(column.index));
        if let Some(text) = text.as_ref().filter(|it| it.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(Problem::new(
                format!("{} is not UTF-8", quoted(text)),
                "save it as CSV UTF-8",
            ));
        }
        Ok(text.filter(|text| !text.is_empty()))
    }

    fn number(&self, names: &[&str]) -> Result<Option<f64>, Problem> {
        self.column(names)?.map_or(Ok(None), |column| column.number(self.1.cell(column.index)))
    }
}

impl TableRow<'_> {
    fn column(&self, names: &[&str]) -> Result<Option<&Column>, Problem> {
        names.iter().find_map(|name| self.0.find(name).transpose()).transpose()
    }

    /// From `error_rate` or `success_rate`, as a fraction or a percentage, or from counts.
    fn success(&self) -> Result<Option<f64>, Problem> {
        let share = |name: &str| {
            let names = [name, &format!("{name}_pct"), &format!("{name}_percent")];
            let Some(column) = self.column(&names)? else { return Ok(None) };
            let cell = self.1.text(column.index);
            let is_percent =
                cell.ends_with('%') || column.name.contains('%') || !same_name(&column.name, name);
            let number = column.number(cell.trim_end_matches('%').trim_end().as_bytes())?;
            Ok::<_, Problem>(number.map(|number| if is_percent { number / 100.0 } else { number }))
        };
        let (completed, failed) =
            (self.amount(&["completed"], 0.0)?, self.amount(&["failed"], 0.0)?);
        let sent = self.amount(&["requests", "num_prompts"], 1.0)?;
        let sent = sent.or(completed.zip(failed).map(|(completed, failed)| completed + failed));
        let counted = sent.and_then(|sent| Some(completed.or(failed.map(|it| sent - it))? / sent));
        match share("success_rate")?.or(share("error_rate")?.map(|it| 1.0 - it)).or(counted) {
            Some(share) if !(0.0..=1.0).contains(&share) => Err(Problem::new(
                "the share of failed requests is not between 0 and 1",
                "write a fraction such as `0.02`, or a percentage such as `2%`",
            )),
            share => Ok(share),
        }
    }
}

/// One run a row, or every row's problem. Without a `config` column, all are of `default_config`.
pub fn from_table(
    file: &str,
    default_config: &str,
    rows: &mut dyn Rows,
    slos: &[Slo],
) -> Result<Vec<Run>, Vec<(Option<u64>, Problem)>> {
    let columns = rows.columns().clone();
    let statistics = statistics(&columns, slos).map_err(|problem| vec![(None, problem)])?;
    let read = |row: &Row| {
        let record = TableRow(&columns, row);
        let mut run = record.run(format!("{file}:{}", row.line))?;
        if run.config.is_empty() {
            if record.column(CONFIG)?.is_some() {
                let help = "repeat it in every row; merged cells are saved as empty ones";
                return Err(Problem::new("this run has no `config`", help));
            }
            run.config = record.text(POOL)?.unwrap_or_else(|| default_config.into());
        }
        let mut summary = Summary { success: record.success()?, ..Summary::default() };
        for (statistic, column) in &statistics {
            let value = column.duration(row.cell(column.index))?;
            summary.percentiles.extend(value.map(|nanos| (statistic.clone(), seconds(nanos))));
        }
        Ok(Run { checks: slos.iter().map(|slo| summary.check(slo)).collect(), ..run })
    };
    let (mut runs, mut problems) = (Vec::new(), Vec::new());
    loop {
        match rows.next_row() {
            Ok(None) => break,
            Ok(Some(row)) => match read(&row) {
                Ok(run) => runs.push(run),
                Err(problem) => problems.push((Some(row.line), problem)),
            },
            Err(fault) => {
                problems.push((Some(fault.line), fault.problem));
                if fault.is_fatal {
                    break;
                }
            }
        }
        if runs.len() + problems.len() > MAX_RUNS {
            let help = "a sweep has one row for each run, not for each request";
            return Err(vec![(
                None,
                Problem::new(format!("it has more than {MAX_RUNS} rows"), help),
            )]);
        }
    }
    if problems.is_empty() { Ok(runs) } else { Err(problems) }
}

/// The percentile columns that the SLOs read.
fn statistics(columns: &Columns, slos: &[Slo]) -> Result<Vec<(Statistic, Column)>, Problem> {
    let has = |names| columns.find_any(names).map(|column| column.is_some());
    if !has(RATE)? && !has(CONCURRENCY)? {
        let names = super::text::some_of(columns.names().into_iter().map(quoted).collect(), ", ");
        let help =
            "a sweep has one run a row, with `config`, `rate` and columns such as `ttft_p90_ms`";
        return Err(Problem::new(format!("it has no `rate` column, only {names}"), help));
    }
    has(CONFIG)?;
    let fields: Vec<String> = slos.iter().filter_map(field_of).collect();
    let mut found: Vec<(Statistic, Column)> = Vec::new();
    for column in &columns.all {
        let Some(statistic) =
            Statistic::named(&column.stem).filter(|it| fields.contains(&it.field))
        else {
            continue;
        };
        let is_same = |other: &Statistic| {
            (&other.field, other.quantile) == (&statistic.field, statistic.quantile)
        };
        if let Some((_, other)) = found.iter().find(|(other, _)| is_same(other)) {
            let message =
                format!("{} and {} are one figure", quoted(&other.name), quoted(&column.name));
            return Err(Problem::new(message, "remove one of them"));
        }
        let mut column = column.clone();
        column.unit = column.unit.or(statistic.unit);
        found.push((statistic, column));
    }
    Ok(found)
}

/// A benchmark's top-level keys, those of `--metadata` included.
struct Metadata(Vec<(String, String)>);

impl Record for Metadata {
    fn text(&self, names: &[&str]) -> Result<Option<String>, Problem> {
        let value =
            |name: &&str| self.0.iter().find(|(key, it)| same_name(key, name) && !it.is_empty());
        Ok(names.iter().find_map(value).map(|(_, value)| value.clone()))
    }

    fn number(&self, names: &[&str]) -> Result<Option<f64>, Problem> {
        let parse = |text: String| {
            let message = format!("`{}` is {}, which is not a number", names[0], quoted(&text));
            text.trim().parse().map_err(|_| Problem::new(message, "correct the `--metadata`"))
        };
        self.text(names)?.map(parse).transpose()
    }
}

/// `stem` is the file's path inside the sweep, without its extension.
pub fn from_benchmark(
    source: String,
    stem: &str,
    result: &bench::Run,
    spec: &Spec,
    _constants: &[(String, String)],
) -> Result<Run, Problem> {
    let slos = &spec.slos;
    let mut metadata = Metadata(result.labels());
    let (sent, successes) = (result.requests() as f64, result.successes() as f64);
    if sent == 0.0 {
        return Err(Problem::new("this run sent no request", "repeat it, or remove the file"));
    }
    metadata.0.insert(0, (THROUGHPUT[0].into(), (successes / result.duration).to_string()));
    let mut run = metadata.run(source)?;
    // A cap that all requests fit under never held one back.
    run.concurrency = run.concurrency.filter(|cap| run.rate.is_none() || *cap < sent);
    if run.config.is_empty() {
        run.config = config_from_path(stem, run.rate.or(run.concurrency));
        run.pool = run.pool.or(pool_named(&run.config));
    }
    if run.config.is_empty() {
        run.config = metadata.text(&["model_id"])?.unwrap_or_else(|| "default".into());
    }
    let shards = [
        ["tp", "tensor_parallel_size"],
        ["pp", "pipeline_parallel_size"],
        ["dp", "data_parallel_size"],
    ];
    let shards: Vec<_> =
        shards.iter().map(|names| metadata.amount(names, 1.0)).collect::<Result<_, _>>()?;
    run.footprint.gpus = run.footprint.gpus.or(shards.into_iter().flatten().reduce(|a, b| a * b));
    // These count successes only.
    let mean = |key| Some(result.number(key)? / successes).filter(|_| successes > sent / 2.0);
    run.lengths = ["total_input_tokens", "total_output_tokens"].map(mean);

    let percentiles = slos.iter().filter_map(field_of).flat_map(|field| {
        let point = |(quantile, seconds)| {
            (Statistic { field: field.clone(), quantile, unit: None }, tidy(seconds))
        };
        result.percentiles(&field).into_iter().map(point).collect::<Vec<_>>()
    });
    let summary = Summary {
        percentiles: percentiles.collect(),
        success: Some(successes / sent),
        of_successes: true,
    };
    Ok(Run { checks: slos.iter().map(|slo| summary.check(slo)).collect(), ..run })
}
