//! Spreads a long expression over several lines. The expression is printed once on one line, and
//! its parts are copied from that line.

use super::print::{Line, is_atom, needs_parentheses, opening, operator, steps};
use super::{Dialect, Expr};

const WIDTH: usize = 110;

impl Expr {
    /// One operand a line where the whole does not fit, so that a small change is a small diff.
    pub fn pretty(&self, dialect: Dialect) -> String {
        let mut out = String::new();
        self.push_pretty(&mut out, dialect, "\n");
        out
    }

    /// Adds [`Self::pretty`] to `out`, with `line_break` between its lines.
    pub fn push_pretty(&self, out: &mut String, dialect: Dialect, line_break: &str) {
        let line = Line::of(self, dialect);
        Layout { line_start: out.len(), out, line: &line, line_break }.expr(self, 0, 0);
    }
}

/// Its methods take an expression with its `node`, the index of its place in the line.
struct Layout<'a> {
    out: &'a mut String,
    line: &'a Line,
    line_break: &'a str,
    line_start: usize,
}

impl Layout<'_> {
    /// Adds the expression if the line has room for it.
    fn fits(&mut self, node: usize, parenthesised: bool) -> bool {
        let text = self.line.part(node);
        let used = self.out.len() - self.line_start;
        let fits = used + text.len() + 2 * usize::from(parenthesised) <= WIDTH;
        match (fits, parenthesised) {
            (true, true) => self.out.extend(["(", text, ")"]),
            (true, false) => self.out.push_str(text),
            (false, _) => {}
        }
        fits
    }

    fn new_line(&mut self, depth: usize) {
        self.out.push_str(self.line_break);
        self.line_start = self.out.len();
        (0..depth).for_each(|_| self.out.push_str("  "));
    }

    fn expr(&mut self, expr: &Expr, node: usize, depth: usize) {
        if self.fits(node, false) {
            return;
        }
        let mut child = node + 1;
        match expr {
            Expr::Call(_, args) | Expr::Aggregate { args, .. } if !is_plain_call(expr) => {
                opening(expr, self.out);
                for (index, arg) in args.iter().enumerate() {
                    if index > 0 {
                        self.out.push(',');
                    }
                    // The texts of `label_replace` and its like share a line of their own.
                    let follows_text = index > 0 && matches!(args[index - 1], Expr::Text(_));
                    if follows_text || (index > 0 && matches!(arg, Expr::Number(_))) {
                        self.out.push(' ');
                    } else {
                        self.new_line(depth + 1);
                    }
                    self.expr(arg, child, depth + 1);
                    child = self.line.after(child);
                }
                self.new_line(depth);
                self.out.push(')');
            }
            Expr::Subquery { inner, range, step, shift } => {
                self.operand(inner, child, !is_atom(inner), depth);
                steps(*range, *step, shift, self.out);
            }
            Expr::Binary(binary) => {
                // A number at the end of a broken operation would seem to belong to its last line.
                let ends_in_number = matches!(binary.right, Expr::Number(_));
                let is_chain = matches!(&binary.left, Expr::Binary(left) if !matches!(left.right, Expr::Number(_)));
                if needs_parentheses(binary, true) || !(ends_in_number && is_chain) {
                    self.operand(&binary.left, child, needs_parentheses(binary, true), depth);
                } else if !self.fits(child, false) {
                    self.operand(&binary.left, child, true, depth);
                }
                if ends_in_number {
                    self.out.push(' ');
                } else {
                    self.new_line(depth);
                }
                operator(binary, self.out);
                self.out.push(' ');
                let (right, enclose) = (self.line.after(child), needs_parentheses(binary, false));
                if !self.fits(right, enclose) {
                    // A broken right operand would look like a continuation of this operator's chain.
                    let is_operation = matches!(binary.right, Expr::Binary(_));
                    self.operand(&binary.right, right, enclose || is_operation, depth);
                }
            }
            _ => self.out.push_str(self.line.part(node)),
        }
    }

    fn operand(&mut self, expr: &Expr, node: usize, parenthesised: bool, depth: usize) {
        if !parenthesised {
            self.expr(expr, node, depth);
        } else if !self.fits(node, true) {
            self.out.push('(');
            self.new_line(depth + 1);
            self.expr(expr, node, depth + 1);
            self.new_line(depth);
            self.out.push(')');
        }
    }
}

/// A function of one selector, which reads best on one line however long it is.
fn is_plain_call(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(_, args) if args.len() <= 1 && args.iter().all(|arg| arg.selector().is_some()))
}
