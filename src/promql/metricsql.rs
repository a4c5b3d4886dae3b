//! This module parses the part of VictoriaMetrics's MetricsQL that [`Expr`] can hold: its
//! functions, its operators, and ranges that are left out or put on any expression. It leaves the
//! checking of arguments to vmalert.

use super::ast::{Binary, Many, Shift};
use super::guard::Guarded;
use super::parse::{AGGREGATIONS, FUNCTIONS, parse_guarded, within_limits};
use super::{BinaryOp, Expr, LabelList, Lookback, parse_query};
use crate::diagnostic::{Problem, nearest, quoted};

const MORE_FUNCTIONS: &str = "aggr_over_time alias ascent_over_time bitmap_and bitmap_or bitmap_xor \
    buckets_limit changes_prometheus count_eq_over_time count_gt_over_time count_le_over_time \
    count_ne_over_time count_values_over_time decreases_over_time default_rollup delta_prometheus \
    deriv_fast descent_over_time distinct_over_time drop_common_labels drop_empty_series \
    duration_over_time end first_over_time geomean_over_time histogram_avg histogram_over_time \
    histogram_quantiles histogram_share histogram_stddev histogram_stdvar hoeffding_bound_lower \
    hoeffding_bound_upper holt_winters ideriv increase_prometheus increase_pure increases_over_time \
    integrate interpolate keep_last_value keep_next_value label_copy label_del label_graphite_group \
    label_keep label_lowercase label_map label_match label_mismatch label_move label_set \
    label_transform label_uppercase label_value labels_equal lag lifetime limit_offset mad_over_time \
    median_over_time mode_over_time now outlier_iqr_over_time prometheus_buckets quantiles_over_time \
    range_avg range_first range_last range_linear_regression range_mad range_max range_median \
    range_min range_normalize range_over_time range_quantile range_stddev range_stdvar range_sum \
    range_trim_outliers range_trim_spikes range_trim_zscore range_zscore rate_over_sum \
    rate_prometheus remove_resets rollup rollup_candlestick rollup_delta rollup_deriv \
    rollup_increase rollup_rate rollup_scrape_interval ru running_avg running_max running_min \
    running_sum scrape_interval share_eq_over_time share_gt_over_time share_le_over_time \
    smooth_exponential sort_by_label sort_by_label_desc sort_by_label_numeric \
    sort_by_label_numeric_desc stale_samples_over_time start step sum2_over_time sum_eq_over_time \
    sum_gt_over_time sum_le_over_time tfirst_over_time timestamp_with_name timezone_offset \
    tlast_change_over_time tlast_over_time tmax_over_time tmin_over_time ttf union zscore_over_time";
const MORE_AGGREGATIONS: &str = "distinct geomean histogram mad median mode quantiles sum2";
/// Aggregations that pick or rescale series, and so keep their labels.
pub(super) const SELECTIONS: &str = "any bottomk_avg bottomk_last bottomk_max bottomk_median \
    bottomk_min limitk outliers_iqr outliers_mad outliersk share topk_avg topk_last topk_max \
    topk_median topk_min zscore";

fn functions() -> impl Iterator<Item = &'static str> {
    [FUNCTIONS, MORE_FUNCTIONS].into_iter().flat_map(str::split_whitespace)
}

fn aggregations() -> impl Iterator<Item = &'static str> {
    [AGGREGATIONS, MORE_AGGREGATIONS, SELECTIONS].into_iter().flat_map(str::split_whitespace)
}

/// Reads a query that may hold `{{window}}` and `{{scope}}`.
pub fn parse_metricsql(text: &str) -> Result<Expr, Problem> {
    let guarded = Guarded::new(text)?;
    let mut parser = Parser { guarded: &guarded, rest: &guarded.text };
    let expr = parser.expr(0)?;
    if !parser.peek().is_empty() {
        return Err(parser.unexpected());
    }
    if !expr.any(&|inner| inner.selector().is_some() || matches!(inner, Expr::Call(..))) {
        return Err(Problem::new("this query reads no series", "select a metric"));
    }
    // A bare range would give a rule raw samples, and fail. MetricsQL reads it as `default_rollup`.
    within_limits(match expr {
        Expr::Range(..) | Expr::Subquery { .. } => expr.then("default_rollup"),
        _ => expr,
    })
}

impl Expr {
    /// Whether Prometheus would refuse this hand-written query.
    pub fn needs_metricsql(&self) -> bool {
        parse_query(&self.to_string()).is_err()
    }

    /// Whether it has a function or operator that only MetricsQL knows. Such a query is meant as
    /// MetricsQL, and is not mistyped PromQL.
    pub fn has_metricsql_words(&self) -> bool {
        self.any(&|expr| match expr {
            Self::Call(name, _) | Self::Aggregate { op: name, .. } => ![FUNCTIONS, AGGREGATIONS]
                .iter()
                .flat_map(|names| names.split(' '))
                .any(|known| known == *name),
            Self::Binary(binary) => binary.op.is_metricsql(),
            _ => false,
        })
    }
}

/// [`Guarded`] has bounded the nesting and the operators, and so this parser's recursion.
struct Parser<'a> {
    guarded: &'a Guarded,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// The next token, or `""` at the end. Braces, square brackets and strings are one token each.
    fn peek(&self) -> &'a str {
        let text = self.rest.trim_start();
        let through = |closing| text[1..].find(closing).map_or(text.len(), |at| at + 2);
        let is_word = |c: char| c.is_ascii_alphanumeric() || "_:.".contains(c);
        let word =
            |from: usize| text[from..].find(|c| !is_word(c)).map_or(text.len(), |at| at + from);
        let length = match text.chars().next() {
            None => 0,
            Some('{') => through('}'),
            Some('[') => through(']'),
            Some('"') => through('"'),
            Some('=' | '!' | '<' | '>') if text[1..].starts_with('=') => 2,
            Some('0'..='9' | '.')
                if text[..word(0)].ends_with(['e', 'E'])
                    && text[word(0)..].starts_with(['+', '-']) =>
            {
                word(word(0) + 1)
            }
            Some(first) if is_word(first) => word(0),
            Some(first) => first.len_utf8(),
        };
        &text[..length]
    }

    fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest.trim_start()[token.len()..];
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek().eq_ignore_ascii_case(token) && !self.take().is_empty()
    }

    fn unexpected(&self) -> Problem {
        let what = match self.peek() {
            "" => "the query ends too early".to_owned(),
            token if token.starts_with(['{', '[', '"']) => {
                format!("a `{}` is out of place", &token[..1])
            }
            token => format!("{} is out of place", quoted(token)),
        };
        let help = "check the syntax; slocc does not read `WITH`, `@`, `keep_metric_names`, `limit`, or `or` inside braces";
        Problem::new(format!("invalid MetricsQL: {what}"), help)
    }

    /// Operators that bind less tightly than `least` are left for the caller.
    fn expr(&mut self, least: u8) -> Result<Expr, Problem> {
        let mut left = self.operand()?;
        while let Some(op) = BinaryOp::from_symbol(&self.peek().to_ascii_lowercase())
            .filter(|op| op.precedence() >= least)
        {
            self.take();
            let returns_bool = op.is_comparison() && self.eat("bool");
            let matching = self.label_list("on", "ignoring")?;
            let many = match &matching {
                Some(_) if self.eat("group_left") => Some(Many::Left(self.copied_labels()?)),
                Some(_) if self.eat("group_right") => Some(Many::Right(self.copied_labels()?)),
                _ => None,
            };
            let right = self.expr(op.precedence() + u8::from(op != BinaryOp::Pow))?;
            left = Expr::Binary(Box::new(Binary { op, left, right, returns_bool, matching, many }));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr, Problem> {
        if self.eat("+") {
            return self.operand();
        }
        if self.eat("-") {
            return Ok(match self.expr(BinaryOp::Pow.precedence())? {
                Expr::Number(value) => Expr::Number(-value),
                inner => Expr::Negate(Box::new(inner)),
            });
        }
        let inner = self.primary()?;
        let brackets = if self.peek().starts_with('[') { self.take() } else { "" };
        let offset = match self.eat("offset") {
            true => format!(" offset {}{}", if self.eat("-") { "-" } else { "" }, self.take()),
            false => String::new(),
        };
        if brackets.is_empty() && offset.is_empty() {
            return Ok(inner);
        }
        let subquery = |inner, range: Lookback, step, shift| Expr::Subquery {
            inner: Box::new(inner),
            range,
            step,
            shift,
        };
        Ok(match (self.as_promql(&format!("x{brackets}{offset}"))?, inner) {
            (Expr::Subquery { range, step, shift, .. }, inner) => {
                subquery(inner, range, step, shift)
            }
            (Expr::Range(_, range, shift), Expr::Instant(series, own))
                if own == Shift::default() =>
            {
                Expr::Range(series, range, shift)
            }
            (Expr::Range(_, range, shift), inner) => subquery(inner, range, None, shift),
            (Expr::Instant(_, shift), Expr::Instant(series, own)) if own == Shift::default() => {
                Expr::Instant(series, shift)
            }
            _ => {
                let message = "`offset` must follow a selector or a range";
                return Err(Problem::new(message, "put it on each selector"));
            }
        })
    }

    fn primary(&mut self) -> Result<Expr, Problem> {
        let token = self.peek();
        if token == "(" {
            let mut items = self.arguments()?;
            return Ok(if items.len() == 1 { items.remove(0) } else { Expr::Call("union", items) });
        }
        let is_name = token.starts_with(|c: char| c.is_ascii_alphabetic() || "_:".contains(c));
        let is_literal = token.starts_with(|c: char| c.is_ascii_digit() || ".\"{".contains(c));
        let word = token.to_ascii_lowercase();
        if word == "with" || !(is_name || is_literal) {
            return Err(self.unexpected());
        }
        self.take();
        let opens = |parser: &Self, words: &[&str]| {
            is_name && words.iter().any(|word| parser.peek().eq_ignore_ascii_case(word))
        };
        if let Some(op) =
            aggregations().find(|op| *op == word && opens(self, &["(", "by", "without"]))
        {
            let before = self.label_list("by", "without")?;
            let args = self.arguments()?;
            let grouping =
                if before.is_some() { before } else { self.label_list("by", "without")? };
            let grouping = grouping.unwrap_or(LabelList::Only(Vec::new()));
            return Ok(Expr::Aggregate { op, grouping, args });
        }
        if opens(self, &["("]) {
            let name = functions().find(|name| *name == word).ok_or_else(|| unknown(token))?;
            return Ok(Expr::Call(name, self.arguments()?));
        }
        let braces = if is_name && self.peek().starts_with('{') { self.take() } else { "" };
        self.as_promql(&format!("{token}{braces}"))
    }

    /// Literals, selectors and durations are written as in PromQL.
    fn as_promql(&self, text: &str) -> Result<Expr, Problem> {
        self.guarded.convert(&parse_guarded(text)?)
    }

    /// `(a, b)`, with each item read by `read`.
    fn list<T>(&mut self, read: fn(&mut Self) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
        if !self.eat("(") {
            return Err(self.unexpected());
        }
        let mut items = Vec::new();
        while !self.eat(")") {
            items.push(read(self)?);
            if !self.eat(",") && self.peek() != ")" {
                return Err(self.unexpected());
            }
        }
        Ok(items)
    }

    fn arguments(&mut self) -> Result<Vec<Expr>, Problem> {
        self.list(|parser| parser.expr(0))
    }

    fn labels(&mut self) -> Result<Vec<String>, Problem> {
        let names = self.list(|parser| Ok(parser.take().trim_matches('"').to_owned()))?;
        self.guarded.labels(&names)
    }

    fn copied_labels(&mut self) -> Result<Vec<String>, Problem> {
        if self.peek() == "(" { self.labels() } else { Ok(Vec::new()) }
    }

    fn label_list(&mut self, only: &str, except: &str) -> Result<Option<LabelList>, Problem> {
        Ok(if self.eat(only) {
            Some(LabelList::Only(self.labels()?))
        } else if self.eat(except) {
            Some(LabelList::Except(self.labels()?))
        } else {
            None
        })
    }
}

fn unknown(name: &str) -> Problem {
    let help = match nearest(name, functions().chain(aggregations())) {
        Some(known) => format!("did you mean `{known}`?"),
        None => "write it another way, or move it into a recording rule of your own".into(),
    };
    Problem::new(format!("{} is not a MetricsQL function that slocc knows", quoted(name)), help)
}
