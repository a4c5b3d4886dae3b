//! This module reads a load-test run from a result file of `vllm bench serve`.

use super::names::{config_from_path, pool_named};
use super::record::{Record, THROUGHPUT};
use super::summary::{Statistic, Summary, counted, field_of};
use super::{Check, Run};
use crate::diagnostic::{Problem, quoted};
use crate::model::{Slo, Spec};
use crate::requests::read::{bench, same_name};
use crate::requests::{Options, SloResult, judge_run, metric};
use crate::units::tidy;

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
    options: &Options,
) -> Result<Run, Problem> {
    let mut metadata = Metadata(result.labels());
    let (sent, successes) = (result.requests() as f64, result.successes() as f64);
    if sent == 0.0 {
        return Err(Problem::new("this run sent no request", "repeat it, or remove the file"));
    }
    metadata.0.insert(0, (THROUGHPUT[0].into(), (successes / result.duration).to_string()));
    let mut run = metadata.run(source)?;
    // A concurrency cap that is at least the number of requests never held one back.
    run.concurrency = run.concurrency.filter(|cap| run.rate.is_none() || *cap < sent);
    if run.config.is_empty() {
        run.config = config_from_path(stem, run.rate.or(run.concurrency));
        run.pool = run.pool.or(pool_named(&run.config));
    }
    if run.config.is_empty() {
        run.config = metadata.text(&["model_id"])?.unwrap_or_else(|| "default".into());
    }
    // The token totals count only successful requests.
    let mean = |key| Some(result.number(key)? / successes).filter(|_| successes > sent / 2.0);
    run.lengths = ["total_input_tokens", "total_output_tokens"].map(mean);

    let checks = if result.is_detailed() {
        let check = |it: &SloResult| Some(counted(it.slo, it.compliance()?, "were good"));
        judge_run(spec, result, options).map_err(with_our_flags)?.slos.iter().map(check).collect()
    } else {
        spec.slos.iter().map(|slo| check_summary(result, slo, successes / sent)).collect()
    };
    metadata.of_one_replica(Run { checks, ..run })
}

/// Replaces help that suggests `--column`. `plan` has no such flag, since a benchmark's columns are
/// fixed.
fn with_our_flags(problem: Problem) -> Problem {
    let help = "give the value of each with `--set NAME=VALUE`";
    if problem.help.contains("--column") { Problem::new(problem.message, help) } else { problem }
}

fn check_summary(result: &bench::Run, slo: &Slo, success: f64) -> Option<Check> {
    let field = field_of(slo).unwrap_or_default();
    let mut points = result.percentiles(metric(&field));
    // Newer summaries keep every request's latency, and so every percentile of it.
    if let Some(latencies) = result.latencies().filter(|_| field == "latency" && success == 1.0) {
        let mut sorted: Vec<f64> = latencies.collect();
        sorted.sort_by(f64::total_cmp);
        let target = crate::units::to_f64(*slo.target);
        let rank = tidy(target * result.requests() as f64).ceil() as usize;
        if let Some(seconds) = sorted.get(rank.saturating_sub(1)) {
            points = vec![(target, *seconds)];
        }
    }
    let statistic = |quantile| Statistic { field: field.clone(), quantile, unit: None };
    let percentiles = points.into_iter().map(|(share, value)| (statistic(share), tidy(value)));
    Summary { percentiles: percentiles.collect(), success: Some(success), of_successes: true }
        .check(slo)
}
