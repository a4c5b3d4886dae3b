//! The one printer. Its one-line form is hashed into fingerprints, so that form must never change.

use std::fmt::{self, Write};

use super::ast::{Anchor, Binary, Many, Shift};
use super::{BinaryOp, Expr, LabelList, Lookback, Selector, string};

const WIDTH: usize = 110;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Prometheus,
    /// Grafana expands its variables inside strings too, so those are escaped further.
    Grafana,
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        flat(self, Dialect::Prometheus, f)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        selector(self, Dialect::Prometheus, f)
    }
}

impl fmt::Display for Lookback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(duration) => duration.fmt(f),
            Self::Window => f.write_str("{{window}}"),
            Self::Variable(name) => f.write_str(name),
        }
    }
}

impl Expr {
    /// One operand a line where the whole does not fit, so that a small change is a small diff.
    pub fn pretty(&self, dialect: Dialect) -> String {
        let mut out = String::new();
        Layout { out: &mut out, dialect, line_break: "\n", line_start: 0 }.whole(self);
        out
    }

    /// Adds [`Self::pretty`] to `out`, with `line_break` before every line.
    pub fn push_pretty(&self, out: &mut String, dialect: Dialect, line_break: &str) {
        out.push_str(line_break);
        Layout { line_start: out.len(), out, dialect, line_break }.whole(self);
    }
}

fn flat(expr: &Expr, dialect: Dialect, out: &mut impl Write) -> fmt::Result {
    match expr {
        Expr::Number(value) => number(*value, out),
        Expr::Text(text) => string::quote(text, dialect, out),
        Expr::Instant(series, shift) => {
            selector(series, dialect, out)?;
            shifted(shift, out)
        }
        Expr::Range(series, range, shift) => {
            selector(series, dialect, out)?;
            write!(out, "[{range}]")?;
            shifted(shift, out)
        }
        Expr::Subquery { inner, range, step, shift } => {
            operand(inner, !is_atom(inner), dialect, out)?;
            steps(*range, *step, shift, out)
        }
        Expr::Call(_, args) | Expr::Aggregate { args, .. } => {
            opening(expr, out)?;
            for (index, arg) in args.iter().enumerate() {
                out.write_str(if index == 0 { "" } else { ", " })?;
                flat(arg, dialect, out)?;
            }
            out.write_char(')')
        }
        Expr::Binary(binary) => {
            operand(&binary.left, needs_parentheses(binary, true), dialect, out)?;
            out.write_char(' ')?;
            operator(binary, out)?;
            out.write_char(' ')?;
            operand(&binary.right, needs_parentheses(binary, false), dialect, out)
        }
        Expr::Negate(inner) => {
            out.write_char('-')?;
            operand(inner, !is_atom(inner), dialect, out)
        }
    }
}

fn operand(
    expr: &Expr,
    parenthesised: bool,
    dialect: Dialect,
    out: &mut impl Write,
) -> fmt::Result {
    out.write_str(if parenthesised { "(" } else { "" })?;
    flat(expr, dialect, out)?;
    out.write_str(if parenthesised { ")" } else { "" })
}

fn is_atom(expr: &Expr) -> bool {
    match expr {
        Expr::Instant(_, shift) => *shift == Shift::default(),
        _ => matches!(expr, Expr::Call(..) | Expr::Aggregate { .. }),
    }
}

/// Mixed set operators get parentheses that precedence would not need: few readers know it.
fn needs_parentheses(parent: &Binary, is_left: bool) -> bool {
    let (outer, child) = (parent.op, if is_left { &parent.left } else { &parent.right });
    match child {
        Expr::Binary(inner) if inner.op.precedence() == outer.precedence() => {
            !is_left || outer == BinaryOp::Pow
        }
        Expr::Binary(inner) => inner.op.precedence() < outer.precedence() || inner.op.is_set(),
        Expr::Negate(_) => outer == BinaryOp::Pow,
        Expr::Number(value) => outer == BinaryOp::Pow && value.is_sign_negative(),
        _ => false,
    }
}

fn number(value: f64, out: &mut impl Write) -> fmt::Result {
    match value {
        f64::INFINITY => out.write_str("Inf"),
        f64::NEG_INFINITY => out.write_str("-Inf"),
        _ if value != 0.0 && !(1e-15..1e18).contains(&value.abs()) => write!(out, "{value:e}"),
        _ => write!(out, "{value}"),
    }
}

fn selector(series: &Selector, dialect: Dialect, out: &mut impl Write) -> fmt::Result {
    out.write_str(series.metric.as_deref().unwrap_or(""))?;
    let mut separator = "{";
    for matcher in &series.matchers {
        out.write_str(separator)?;
        matcher.write(dialect, out)?;
        separator = ", ";
    }
    if series.takes_scope {
        write!(out, "{separator}{{{{scope}}}}")?;
        separator = ", ";
    }
    out.write_str(if separator == "{" { "" } else { "}" })
}

fn shifted(shift: &Shift, out: &mut impl Write) -> fmt::Result {
    match shift.at {
        Some(Anchor::Start) => out.write_str(" @ start()")?,
        Some(Anchor::End) => out.write_str(" @ end()")?,
        Some(Anchor::Time(seconds)) => write!(out, " @ {seconds}")?,
        None => {}
    }
    shift.offset.map_or(Ok(()), |offset| {
        write!(out, " offset {}{offset}", if shift.forward { "-" } else { "" })
    })
}

fn steps(
    range: Lookback,
    step: Option<Lookback>,
    shift: &Shift,
    out: &mut impl Write,
) -> fmt::Result {
    match step {
        Some(step) => write!(out, "[{range}:{step}]")?,
        None => write!(out, "[{range}:]")?,
    }
    shifted(shift, out)
}

/// A call or aggregation up to and including its opening parenthesis.
fn opening(expr: &Expr, out: &mut impl Write) -> fmt::Result {
    match expr {
        Expr::Aggregate { op, grouping: LabelList::Except(labels), .. } => {
            write!(out, "{op} without ({}) (", labels.join(", "))
        }
        Expr::Aggregate { op, grouping: LabelList::Only(labels), .. } if !labels.is_empty() => {
            write!(out, "{op} by ({}) (", labels.join(", "))
        }
        Expr::Call(name, _) | Expr::Aggregate { op: name, .. } => write!(out, "{name}("),
        _ => Ok(()),
    }
}

fn operator(binary: &Binary, out: &mut impl Write) -> fmt::Result {
    out.write_str(binary.op.symbol())?;
    out.write_str(if binary.returns_bool { " bool" } else { "" })?;
    match &binary.matching {
        Some(LabelList::Only(labels)) => write!(out, " on ({})", labels.join(", "))?,
        Some(LabelList::Except(labels)) => write!(out, " ignoring ({})", labels.join(", "))?,
        None => {}
    }
    match &binary.many {
        Some(Many::Left(labels)) => write!(out, " group_left ({})", labels.join(", ")),
        Some(Many::Right(labels)) => write!(out, " group_right ({})", labels.join(", ")),
        None => Ok(()),
    }
}

/// Fails as soon as the text passes `limit`, so that trying a line costs no more than the line.
struct Bounded<'a> {
    out: &'a mut String,
    limit: usize,
}

impl Write for Bounded<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.out.push_str(text);
        if self.out.len() > self.limit { Err(fmt::Error) } else { Ok(()) }
    }
}

struct Layout<'a> {
    out: &'a mut String,
    dialect: Dialect,
    line_break: &'a str,
    line_start: usize,
}

impl Layout<'_> {
    fn whole(mut self, expr: &Expr) {
        // Writing to a `String` cannot fail.
        let _ = self.expr(expr, 0);
    }

    fn fits(&mut self, expr: &Expr, parenthesised: bool) -> bool {
        let start = self.out.len();
        let limit = self.line_start + WIDTH;
        let fits =
            operand(expr, parenthesised, self.dialect, &mut Bounded { out: self.out, limit })
                .is_ok();
        if !fits {
            self.out.truncate(start);
        }
        fits
    }

    fn new_line(&mut self, depth: usize) {
        self.out.push_str(self.line_break);
        self.line_start = self.out.len();
        self.out.extend(std::iter::repeat_n("  ", depth));
    }

    fn expr(&mut self, expr: &Expr, depth: usize) -> fmt::Result {
        if self.fits(expr, false) {
            return Ok(());
        }
        match expr {
            Expr::Call(_, args) | Expr::Aggregate { args, .. } if !is_plain_call(expr) => {
                opening(expr, self.out)?;
                for (index, arg) in args.iter().enumerate() {
                    self.out.push_str(if index == 0 { "" } else { "," });
                    if index > 0 && matches!(arg, Expr::Text(_) | Expr::Number(_)) {
                        self.out.push(' ');
                    } else {
                        self.new_line(depth + 1);
                    }
                    self.expr(arg, depth + 1)?;
                }
                self.new_line(depth);
                self.out.write_char(')')
            }
            Expr::Subquery { inner, range, step, shift } => {
                self.operand(inner, !is_atom(inner), depth)?;
                steps(*range, *step, shift, self.out)
            }
            Expr::Binary(binary) => {
                self.operand(&binary.left, needs_parentheses(binary, true), depth)?;
                if matches!(binary.right, Expr::Number(_)) {
                    self.out.push(' ');
                } else {
                    self.new_line(depth);
                }
                operator(binary, self.out)?;
                self.out.push(' ');
                // A broken right operand would look like a continuation of this operator's chain.
                let enclose = needs_parentheses(binary, false);
                let is_operation = matches!(binary.right, Expr::Binary(_));
                if self.fits(&binary.right, enclose) {
                    Ok(())
                } else {
                    self.operand(&binary.right, enclose || is_operation, depth)
                }
            }
            _ => flat(expr, self.dialect, self.out),
        }
    }

    fn operand(&mut self, expr: &Expr, parenthesised: bool, depth: usize) -> fmt::Result {
        if !parenthesised {
            return self.expr(expr, depth);
        }
        if !self.fits(expr, true) {
            self.out.push('(');
            self.new_line(depth + 1);
            self.expr(expr, depth + 1)?;
            self.new_line(depth);
            self.out.push(')');
        }
        Ok(())
    }
}

/// A function of one selector, which reads best on one line however long it is.
fn is_plain_call(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(_, args) if args.len() <= 1 && args.iter().all(|arg| arg.selector().is_some()))
}
