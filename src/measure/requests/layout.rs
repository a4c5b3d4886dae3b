//! The times and amounts of one request, from whichever columns a file has.

use super::finder::Finder;
use super::read::{Column, Columns, Nanos, Row, SECOND, Unit, same_name, seconds};
use super::{Clock, tally::Sums};
use crate::common::diagnostic::{Problem, quoted};
use crate::spec::{Latency, Resource, Sli, Spec};

const START: &[&str] =
    &["ts_start", "start_time", "start_ts", "started_at", "start", "timestamp", "ts"];
const END: &[&str] = &["ts_end", "end_time", "end_ts", "ended_at", "finished_at", "end"];
const TOTAL: &[&str] = &[
    "latency",
    "e2e",
    "e2el",
    "e2e_latency",
    "request_latency",
    "duration",
    "request_duration",
    "response_time",
];
const FIRST_TOKEN: &[&str] = &["ttft", "time_to_first_token"];
const PER_TOKEN: &[&str] = &["tpot", "time_per_output_token"];
const GAPS: &[&str] = &["itl", "itls", "inter_token_latency"];
const TOKENS: &[&str] = &["output_tokens", "completion_tokens", "generated_tokens", "output_len"];
pub const STAGES: [&[&str]; 4] = [&["io"], &["queue"], &["scheduling", "sched"], &["model"]];

/// Every list of fields starts with these.
const BUILT_IN: [&[&str]; 4] = [TOTAL, FIRST_TOKEN, PER_TOKEN, GAPS];
pub const LATENCY: usize = 0;
const TTFT: usize = 1;
const TPOT: usize = 2;
pub const ITL: usize = 3;

/// Times from different clocks disagree by this much without being wrong.
const SLACK: Nanos = SECOND / 1000;
/// September 2001. A clock that reads less has counted from a boot or from the test's start.
pub const WALL_TIME_FROM: Nanos = 1_000_000_000 * SECOND;

/// The name of what a latency SLI measures, without a unit: `latency` unless it has a `field`.
pub fn field_of(latency: &Latency) -> String {
    field_named(latency.field.as_deref().unwrap_or(TOTAL[0]))
}

/// One name for all the spellings of a field, such as `latency` for `e2el_ms`.
pub fn field_named(name: &str) -> String {
    let stem = Unit::split(name).0;
    let is_it = |names: &&[&str]| names.iter().any(|name| same_name(name, &stem));
    BUILT_IN.into_iter().find(is_it).map_or(stem.clone(), |names| names[0].to_owned())
}

fn latencies(spec: &Spec) -> impl Iterator<Item = &Latency> {
    spec.slos.iter().filter_map(|slo| match &*slo.sli {
        Sli::Latency(latency) => Some(latency),
        _ => None,
    })
}

/// The built-in fields, then those that only this spec names.
pub fn fields(spec: &Spec) -> Vec<String> {
    let mut fields: Vec<String> = BUILT_IN.iter().map(|names| names[0].to_owned()).collect();
    for field in latencies(spec).map(field_of) {
        if !fields.contains(&field) {
            fields.push(field);
        }
    }
    fields
}

/// Names by which a header can be told from the titles above it.
pub fn usual_names() -> impl Iterator<Item = &'static str> {
    [START, END, TOTAL, FIRST_TOKEN, PER_TOKEN, TOKENS, &["status"]].into_iter().flatten().copied()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// The request never got that far, which is bad.
    Missing,
    /// A reply of one token has no pace, and cannot be too slow.
    Exempt,
    Of(Nanos),
}

impl Value {
    fn get(self) -> Option<Nanos> {
        if let Self::Of(nanos) = self { Some(nanos) } else { None }
    }
}

#[derive(Default)]
pub struct Request {
    pub start: Option<Nanos>,
    pub end: Option<Nanos>,
    /// One for each field. That of `itl` is the longest gap.
    pub values: Vec<Value>,
    pub gaps: Vec<Nanos>,
    pub sums: Sums,
}

impl Request {
    /// What it adds to a field's distribution.
    #[inline]
    pub fn samples(&self, field: usize) -> &[Nanos] {
        match &self.values[field] {
            _ if field == ITL => &self.gaps,
            Value::Of(nanos) => std::slice::from_ref(nanos),
            _ => &[],
        }
    }
}

pub struct Layout {
    start: Option<Column>,
    end: Option<Column>,
    clock: Option<Clock>,
    fields: Vec<Option<Column>>,
    tokens: Option<Column>,
    is_pace_judged: bool,
    /// A benchmark does not time a request that could not be sent.
    is_benchmark: bool,
    pub stages: [Option<Column>; 4],
    /// Only what has a price.
    pub usage: Vec<(Resource, Column)>,
    in_flight: Option<Column>,
}

impl Layout {
    pub fn new(spec: &Spec, finder: &mut Finder<'_>) -> Result<Self, Problem> {
        let (mut start, mut end) = (finder.measure(START)?, finder.measure(END)?);
        let has_both = start.is_some() && end.is_some();
        let mut columns = Vec::new();
        for (index, field) in fields(spec).iter().enumerate() {
            let own = latencies(spec).filter(|latency| field_of(latency) == *field);
            let mut names: Vec<&str> = own.filter_map(|latency| latency.field.as_deref()).collect();
            if index != LATENCY || !has_both || finder.is_mapped(field) {
                names.extend(BUILT_IN.get(index).copied().unwrap_or(&[]));
            }
            let spent = format!("{field}_time");
            names.extend((index >= BUILT_IN.len()).then_some(spent.as_str()));
            if finder.is_mapped(field) {
                names.insert(0, field);
            } else if let Some(mapped) = names.iter().position(|name| finder.is_mapped(name)) {
                names.swap(0, mapped);
            }
            columns.push(if names.is_empty() { None } else { finder.measure(&names)? });
        }
        for column in start.iter_mut().chain(&mut end) {
            column.date_order = finder.options.date_order.or(column.date_order);
        }
        let mut stages = [const { None }; 4];
        for (stage, stems) in stages.iter_mut().zip(STAGES) {
            *stage = finder.time_spent(stems)?;
        }
        let layout = Self {
            start,
            end,
            clock: finder.options.clock,
            fields: columns,
            tokens: finder.measure(TOKENS)?,
            is_pace_judged: latencies(spec).any(|latency| field_of(latency) == PER_TOKEN[0]),
            is_benchmark: finder.is_benchmark,
            stages,
            usage: usage_columns(spec, finder)?,
            in_flight: finder.measure(&["in_flight", "concurrency"])?,
        };
        layout.check_times(finder)?;
        let is_fine =
            |latency: &Latency| field_of(latency) == TOTAL[0] && !latency.threshold.0.is_integer();
        if layout.is_timed_by_ends()
            && latencies(spec).any(is_fine)
            && layout.has_whole_seconds(finder.columns)
        {
            let message =
                "the times are whole seconds, which is too coarse for the spec's thresholds";
            finder.warn(
                message.into(),
                "save them with their fractions, or map a column with `--column latency=COLUMN`",
            );
        }
        Ok(layout)
    }

    /// Refuses what a spreadsheet has made of times, where reading on would give wrong figures.
    fn check_times(&self, finder: &Finder<'_>) -> Result<(), Problem> {
        let columns = finder.columns;
        let mut numbers = Vec::new();
        for column in self.start.iter().chain(&self.end) {
            let refuse =
                |message: String, help: &str| Err(column.blame(Problem::new(message, help)));
            if let Some(date) = columns.ambiguous_date(column) {
                let message = format!("{} could have the day or the month first", quoted(date));
                return refuse(message, "say which with `--dates dmy` or `--dates mdy`");
            }
            if self.is_timed_by_ends() && columns.lacks_seconds(column) {
                let help = "format the cells as `yyyy-mm-dd hh:mm:ss.000` and save the file again";
                return refuse("the times have no seconds, so they give no latency".into(), help);
            }
            let cells = columns.sample(column).filter(|_| column.unit.is_none());
            numbers
                .push(cells.map(|cell| column.number(cell.as_bytes()).ok()?).collect::<Vec<_>>());
        }
        match self.start.as_ref().or(self.end.as_ref()) {
            Some(column) if self.clock.is_none() && could_be_days(&numbers) => Err(Problem::new(
                format!(
                    "{} could be a spreadsheet's days or a clock's seconds",
                    quoted(&column.name)
                ),
                "give the unit of each column of times, as in `--column ts_start:days` or `--column ts_start:s`",
            )),
            _ => Ok(()),
        }
    }

    fn has_whole_seconds(&self, columns: &Columns) -> bool {
        let read = |column| {
            columns
                .sample(column)
                .filter_map(move |cell| Column::instant(column, cell.as_bytes()).ok()?)
        };
        let mut instants = self.start.iter().chain(&self.end).flat_map(read).peekable();
        instants.peek().is_some() && instants.all(|instant| instant % SECOND == 0)
    }

    fn is_timed_by_ends(&self) -> bool {
        self.start.is_some() && self.end.is_some() && self.fields[LATENCY].is_none()
    }

    pub fn has(&self, field: usize) -> bool {
        self.fields[field].is_some()
            || (field == LATENCY && self.is_timed_by_ends())
            || (field == TPOT && self.has(LATENCY) && self.has(TTFT) && self.tokens.is_some())
    }

    /// What a file needs for a field that it lacks.
    pub fn needs(field: &str) -> String {
        match field {
            "latency" => "`ts_start` and `ts_end`, or `latency`".into(),
            "tpot" => "`tpot`, or `ttft`, `output_tokens` and the whole latency".into(),
            _ => format!("a column {}", quoted(field)),
        }
    }

    #[inline]
    pub fn read(&self, row: &Row<'_>, request: &mut Request) -> Result<(), Problem> {
        let instant = |column: &Option<Column>| -> Result<_, Problem> {
            let Some(column) = column else { return Ok(None) };
            let t = column.instant(row.cell(column.index))?;
            Ok(t.map(|t| self.clock.map_or(t, |clock| clock.wall_time(t))))
        };
        let (start, end) = (instant(&self.start)?, instant(&self.end)?);
        if let Some(column) = self.start.as_ref().filter(|_| start.is_none() && !self.is_benchmark)
        {
            return Err(column.blame(Problem::new("there is no time", "every request has a start")));
        }
        let elapsed = start.zip(end).map(|(start, end)| end.saturating_sub(start));
        if elapsed.is_some_and(|elapsed| elapsed < 0) {
            let help =
                "leave the end empty if there was none, and give both times one clock and unit";
            return Err(Problem::new("the request ends before it starts", help));
        }
        request.values.clear();
        for (field, column) in self.fields.iter().enumerate() {
            let value = match column {
                None if field == LATENCY => elapsed,
                None => None,
                Some(column) if field == ITL => read_gaps(column, row, &mut request.gaps)?,
                Some(column) => column.duration(row.cell(column.index))?,
            };
            request.values.push(value.map_or(Value::Missing, Value::Of));
        }
        self.apply_tokens(row, request)?;
        let latency = request.values[LATENCY].get();
        request.start = start.or_else(|| Some(end?.saturating_sub(latency.unwrap_or(0))));
        request.end = end.or_else(|| Some(start?.saturating_add(latency.unwrap_or(0))));
        request.sums = self.sums(row, latency, elapsed)?;
        Ok(())
    }

    fn apply_tokens(&self, row: &Row<'_>, request: &mut Request) -> Result<(), Problem> {
        let Some(column) = &self.tokens else { return Ok(()) };
        let Some(tokens) = amount(column, row)? else { return Ok(()) };
        let values = &mut request.values;
        if tokens.fract() != 0.0 {
            let message = format!("{} is not a whole number", quoted(&row.text(column.index)));
            return Err(column.blame(Problem::new(message, "save it without separators")));
        } else if tokens == 0.0 {
            values[TTFT..=ITL].fill(Value::Missing);
            request.gaps.clear();
        } else if tokens == 1.0 && (values[TTFT] != Value::Missing || !self.has(TTFT)) {
            values[TPOT] = Value::Exempt;
        } else if let (None, Value::Of(total), Value::Of(first)) =
            (&self.fields[TPOT], values[LATENCY], values[TTFT])
        {
            if first - total <= SLACK {
                let decoding = (total - first).max(0) as u64;
                values[TPOT] = Value::Of(decoding.div_ceil(tokens as u64 - 1) as Nanos);
            } else if self.is_pace_judged {
                let (first, total) = (seconds(first), seconds(total));
                return Err(Problem::new(
                    format!("the first token comes after {first} s, and the end after {total} s"),
                    "if `ttft` is not in seconds, give its unit, as in `--column ttft:ms`",
                ));
            }
        }
        // Tokens that came in one chunk have no gap between them.
        let is_one_chunk = tokens == 1.0 || self.is_benchmark;
        if is_one_chunk && values[ITL] == Value::Missing && values[TTFT] != Value::Missing {
            values[ITL] = Value::Exempt;
        }
        Ok(())
    }

    fn sums(
        &self,
        row: &Row<'_>,
        latency: Option<Nanos>,
        elapsed: Option<Nanos>,
    ) -> Result<Sums, Problem> {
        const GIGABYTE: f64 = 1e9;
        let mut sums = Sums::default();
        let time = |column: &Column| {
            Ok::<_, Problem>(column.duration(row.cell(column.index))?.map(seconds))
        };
        let mut has_stage = false;
        for (sum, column) in sums.stages.iter_mut().zip(&self.stages) {
            if let Some(spent) = column.as_ref().map(time).transpose()?.flatten() {
                (*sum, has_stage) = (spent, true);
            }
        }
        match latency.map(seconds).filter(|_| has_stage) {
            Some(total) => {
                (sums.staged, sums.staged_latency) = (1.0, total);
                sums.absolute_residual = (total - sums.stages.iter().sum::<f64>()).abs();
            }
            None => sums.stages = [0.0; 4],
        }
        for (resource, column) in &self.usage {
            let size = if let Some(Unit::Size(bytes)) = column.unit { bytes as f64 } else { 1.0 };
            let gigabytes =
                || Ok::<_, Problem>(amount(column, row)?.map(|count| count * size / GIGABYTE));
            let used = match resource {
                Resource::Cpu | Resource::Gpu => time(column)?.map(|spent| spent / 3600.0),
                Resource::Memory => {
                    gigabytes()?.zip(latency).map(|(held, time)| held * seconds(time) / 3600.0)
                }
                Resource::Io | Resource::Network => gigabytes()?,
            };
            if let Some(used) = used {
                sums.usage[*resource as usize] += used;
                sums.usage_cells[*resource as usize] += 1.0;
            }
        }
        sums.busy = elapsed.or(latency).map_or(0.0, seconds);
        if let Some(count) =
            self.in_flight.as_ref().map(|column| amount(column, row)).transpose()?.flatten()
        {
            (sums.in_flight, sums.in_flight_samples) = (count, 1.0);
        }
        Ok(sums)
    }
}

fn usage_columns(spec: &Spec, finder: &mut Finder<'_>) -> Result<Vec<(Resource, Column)>, Problem> {
    let cost = spec.score.as_ref().and_then(|score| score.cost.as_ref());
    let mut usage = Vec::new();
    for resource in cost.iter().flat_map(|cost| cost.prices.keys()) {
        let columns = match resource {
            Resource::Cpu => [finder.time_spent(&["cpu"])?, None],
            Resource::Gpu => [finder.time_spent(&["gpu"])?, None],
            Resource::Memory => [finder.measure(&["memory", "mem"])?, None],
            Resource::Io => {
                let is_size = |column: &&Column| {
                    column.stem == "io" && matches!(column.unit, Some(Unit::Size(_)))
                };
                let sized = finder.columns.all.iter().find(is_size);
                let name = sized
                    .filter(|_| !finder.is_mapped("io_bytes"))
                    .map_or("io_bytes", |column| &column.name);
                let is_there = sized.is_some() || finder.is_mapped(name);
                [if is_there { finder.measure(&[name])? } else { None }, None]
            }
            Resource::Network => [finder.measure(&["bytes_in"])?, finder.measure(&["bytes_out"])?],
        };
        usage.extend(columns.into_iter().flatten().map(|column| (*resource, column)));
    }
    Ok(usage)
}

/// A spreadsheet's dates from 2009 to 2050, whose requests would all be absurdly short in seconds.
fn could_be_days(columns: &[Vec<Option<f64>>]) -> bool {
    let all = || columns.iter().flatten().flatten().copied();
    let is_brief = match columns {
        [starts, ends] => starts
            .iter()
            .zip(ends)
            .filter_map(|(start, end)| Some((*end)? - (*start)?))
            .all(|gap| gap < 0.007),
        _ => all().fold(0.0, f64::max) - all().fold(f64::MAX, f64::min) < 31.0,
    };
    is_brief && all().next().is_some() && all().all(|day| (40_000.0..55_000.0).contains(&day))
}

fn amount(column: &Column, row: &Row<'_>) -> Result<Option<f64>, Problem> {
    match column.number(row.cell(column.index))? {
        Some(number) if !(0.0..1e18).contains(&number) => Err(column.blame(Problem::new(
            format!("{} is out of range", quoted(&row.text(column.index))),
            "leave the cell empty if there is no value",
        ))),
        number => Ok(number),
    }
}

/// Reads `0.1 0.2` or `[0.1, 0.2]`, and gives the longest.
fn read_gaps(
    column: &Column,
    row: &Row<'_>,
    gaps: &mut Vec<Nanos>,
) -> Result<Option<Nanos>, Problem> {
    gaps.clear();
    let cell = row.cell(column.index);
    let separators: &[u8] = if cell.starts_with(b"[") { b" [];," } else { b" ;" };
    for item in cell.split(|byte| separators.contains(byte)).filter(|item| !item.is_empty()) {
        gaps.extend(column.duration(item)?);
    }
    Ok(gaps.iter().copied().max())
}
