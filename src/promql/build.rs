//! Provides constructors for expressions, named so that Rust code reads like the PromQL that it
//! makes.

use super::ast::{Binary, Many, Shift};
use super::{BinaryOp, Expr, LabelList, Lookback, Matcher, MatcherList, Selector};
use crate::units::Duration;

pub fn number(value: f64) -> Expr {
    Expr::Number(value)
}

pub fn call(name: &'static str, args: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::Call(name, args.into_iter().collect())
}

pub fn aggregate(op: &'static str, by: &[impl AsRef<str>], inner: Expr) -> Expr {
    Expr::Aggregate { op, grouping: LabelList::Only(owned(by)), args: vec![inner] }
}

/// `a or b or …`, or `None` of no operands.
pub fn or_all(operands: impl IntoIterator<Item = Expr>) -> Option<Expr> {
    operands.into_iter().reduce(Expr::or)
}

fn owned(labels: &[impl AsRef<str>]) -> Vec<String> {
    labels.iter().map(|label| label.as_ref().to_owned()).collect()
}

impl From<Duration> for Lookback {
    fn from(duration: Duration) -> Self {
        Self::Fixed(duration)
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl Selector {
    pub fn new(metric: impl Into<String>) -> Self {
        Self { metric: Some(metric.into()), ..Self::default() }
    }

    pub fn of(metric: impl Into<String>, matchers: MatcherList) -> Self {
        Self { metric: Some(metric.into()), matchers, takes_scope: false }
    }

    pub fn with(&self, more: &[Matcher]) -> Self {
        let mut selector = self.clone();
        for matcher in more {
            if !selector.matchers.contains(matcher) {
                selector.matchers.push(matcher.clone());
            }
        }
        selector
    }

    pub fn instant(self) -> Expr {
        Expr::Instant(self, Shift::default())
    }

    pub fn offset(self, offset: impl Into<Lookback>) -> Expr {
        Expr::Instant(self, Shift { offset: Some(offset.into()), ..Shift::default() })
    }

    /// `function` of the samples that are less than `range` old.
    ///
    /// Prometheus 2 includes a sample that is exactly `range` old, so the range moves forward by a
    /// millisecond. Shortening it instead would leave a hole between steps on Prometheus 3, and a
    /// series that is always recorded in that millisecond would never be seen.
    pub fn over_newest(self, function: &'static str, range: Duration) -> Expr {
        let ahead = Shift { offset: Some(Duration::millis(1).into()), forward: true, at: None };
        call(function, [Expr::Range(self, range.into(), ahead)])
    }

    /// `function(self[range])`.
    pub fn over(self, function: &'static str, range: impl Into<Lookback>) -> Expr {
        call(function, [Expr::Range(self, range.into(), Shift::default())])
    }
}

impl Expr {
    pub fn binary(self, op: BinaryOp, right: impl Into<Expr>) -> Self {
        Self::Binary(Box::new(Binary {
            op,
            left: self,
            right: right.into(),
            returns_bool: false,
            matching: None,
            many: None,
        }))
    }

    pub fn or(self, right: Expr) -> Self {
        self.binary(BinaryOp::Or, right)
    }

    pub fn and(self, right: Expr) -> Self {
        self.binary(BinaryOp::And, right)
    }

    pub fn unless(self, right: Expr) -> Self {
        self.binary(BinaryOp::Unless, right)
    }

    pub fn above(self, right: impl Into<Expr>) -> Self {
        self.binary(BinaryOp::Gt, right)
    }

    pub fn at_least(self, right: impl Into<Expr>) -> Self {
        self.binary(BinaryOp::Ge, right)
    }

    pub fn below(self, right: impl Into<Expr>) -> Self {
        self.binary(BinaryOp::Lt, right)
    }

    pub fn at_most(self, right: impl Into<Expr>) -> Self {
        self.binary(BinaryOp::Le, right)
    }

    pub fn equal_to(self, right: impl Into<Expr>) -> Self {
        self.binary(BinaryOp::Eq, right)
    }

    /// `self * factor`, or just `self` for a factor of 1.
    pub fn scaled(self, factor: f64) -> Self {
        if factor == 1.0 { self } else { self * factor }
    }

    /// Adds `on (…)` to the operation that was built last.
    pub fn on(self, labels: &[impl AsRef<str>]) -> Self {
        self.modified(|binary| binary.matching = Some(LabelList::Only(owned(labels))))
    }

    pub fn ignoring(self, labels: &[&str]) -> Self {
        let matching = (!labels.is_empty()).then(|| LabelList::Except(owned(labels)));
        self.modified(|binary| binary.matching = matching)
    }

    pub fn group_left(self) -> Self {
        self.modified(|binary| binary.many = Some(Many::Left(Vec::new())))
    }

    /// Like [`Self::group_left`], and copies these labels from the right.
    pub fn taking(self, labels: &[&str]) -> Self {
        self.modified(|binary| binary.many = Some(Many::Left(owned(labels))))
    }

    /// Makes a comparison give 1 or 0.
    pub fn bool(self) -> Self {
        self.modified(|binary| binary.returns_bool = true)
    }

    fn modified(mut self, change: impl FnOnce(&mut Binary)) -> Self {
        debug_assert!(matches!(self, Self::Binary(_)), "a modifier needs an operator");
        if let Self::Binary(binary) = &mut self {
            change(binary);
        }
        self
    }

    pub fn sum_by(self, labels: &[impl AsRef<str>]) -> Self {
        aggregate("sum", labels, self)
    }

    pub fn aggregated_without(self, op: &'static str, labels: &[&str]) -> Self {
        Self::Aggregate { op, grouping: LabelList::Except(owned(labels)), args: vec![self] }
    }

    /// The series with the highest value, in each group that `grouping` makes.
    pub fn highest(self, grouping: LabelList) -> Self {
        Self::Aggregate { op: "topk", grouping, args: vec![number(1.0), self] }
    }

    /// `function(self)`.
    pub fn then(self, function: &'static str) -> Self {
        call(function, [self])
    }

    pub fn clamp_min(self, least: f64) -> Self {
        call("clamp_min", [self, number(least)])
    }

    /// Sets a label on every series.
    pub fn labelled(self, label: &str, value: &str) -> Self {
        self.labelled_where(label, value, "", "")
    }

    /// Sets a label on the series whose `source` label matches `pattern`.
    pub fn labelled_where(self, label: &str, value: &str, source: &str, pattern: &str) -> Self {
        let texts = [label, value, source, pattern].map(|text| Self::Text(text.to_owned()));
        call("label_replace", [self].into_iter().chain(texts))
    }

    /// Sets a label to the values of `sources`, with `separator` between them.
    pub fn joined(self, label: &str, separator: &str, sources: &[impl AsRef<str>]) -> Self {
        let texts = [label, separator].into_iter().chain(sources.iter().map(AsRef::as_ref));
        call("label_join", [self].into_iter().chain(texts.map(|text| Self::Text(text.to_owned()))))
    }

    /// `function` of the steps of `self` in the `range` before now. A step at this very moment, or
    /// one that [`Selector::over_newest`] would let see this moment, is left out.
    pub fn over_earlier_steps(
        self,
        function: &'static str,
        range: Duration,
        step: Duration,
    ) -> Self {
        let shift = Shift { offset: Some(Duration::millis(2).into()), ..Shift::default() };
        let (range, step) = (range.into(), Some(step.into()));
        call(function, [Self::Subquery { inner: Box::new(self), range, step, shift }])
    }

    /// `function(self[range:step])` with exactly `range / step` steps.
    pub fn over_steps(self, function: &'static str, range: Duration, step: Duration) -> Self {
        let (range, step) = (Lookback::left_open(range), Some(step.into()));
        call(
            function,
            [Self::Subquery { inner: Box::new(self), range, step, shift: Shift::default() }],
        )
    }
}

impl Lookback {
    /// Prometheus 2 includes a range's older end and 3 does not. A millisecond less drops it on both.
    pub fn left_open(range: Duration) -> Self {
        Self::Fixed(Duration::millis(range.as_millis() - 1))
    }
}

macro_rules! arithmetic {
    ($($op:ident $method:ident as $variant:ident),+) => {$(
        impl<T: Into<Expr>> std::ops::$op<T> for Expr {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                self.binary(BinaryOp::$variant, right)
            }
        }
    )+};
}
arithmetic!(Add add as Add, Sub sub as Sub, Mul mul as Mul, Div div as Div, Rem rem as Mod);
