//! A comparison gives nothing both when it is false and when there is no data. This tells them apart.

use super::{BinaryOp, Expr};

impl Expr {
    /// The series for which this condition can be judged, true or not; `None` if it is no condition.
    pub fn condition_data(&self) -> Option<Expr> {
        let Self::Binary(binary) = self else { return None };
        if self.is_scalar() || binary.op.is_metricsql() {
            return None;
        }
        let mut binary = binary.clone();
        let (left, right) = (binary.left.condition_data(), binary.right.condition_data());
        if binary.op.is_comparison() {
            binary.left = left.unwrap_or_else(|| binary.left.clone().without_nan());
            binary.right = right.unwrap_or_else(|| binary.right.clone().without_nan());
            binary.returns_bool = true;
        } else if binary.op == BinaryOp::Unless && (left.is_some() || right.is_some()) {
            return Some(left.unwrap_or(binary.left));
        } else if binary.op.is_set() && (left.is_some() || right.is_some()) {
            binary.left = left.unwrap_or(binary.left);
            binary.right = right.unwrap_or(binary.right);
        } else {
            return None;
        }
        Some(Self::Binary(binary))
    }

    /// The series for which this condition has data and is false.
    pub fn condition_fails(&self) -> Option<Expr> {
        let mut fails = self.condition_data()?.unless(self.condition_holds());
        // Either side of an `or on (…)` vouches for the other, whatever their other labels.
        if let (Self::Binary(condition), Self::Binary(fails)) = (self, &mut fails)
            && condition.op == BinaryOp::Or
        {
            fails.matching.clone_from(&condition.matching);
        }
        Some(fails)
    }

    /// The condition with each `bool` comparison turned into a filter, so that false gives nothing.
    fn condition_holds(&self) -> Expr {
        let mut holds = self.clone();
        if let Self::Binary(binary) = &mut holds
            && (binary.op.is_set() || binary.op.is_comparison())
        {
            binary.returns_bool = false;
            if binary.op.is_set() {
                binary.left = binary.left.condition_holds();
                binary.right = binary.right.condition_holds();
            }
        }
        holds
    }

    /// 0/0 in an idle slice is no data, not a failed comparison.
    fn without_nan(self) -> Expr {
        if self.is_scalar() { self } else { self.at_least(f64::NEG_INFINITY) }
    }
}
