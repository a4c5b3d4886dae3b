//! This module works out whether the result of an expression can have a given label.

use super::ast::Many;
use super::metricsql::SELECTIONS;
use super::{BinaryOp, Expr, LabelList};

impl LabelList {
    pub(super) fn keeps(&self, label: &str) -> bool {
        match self {
            Self::Only(labels) => labels.iter().any(|name| name == label),
            Self::Except(labels) => labels.iter().all(|name| name != label),
        }
    }
}

impl Expr {
    /// False only when no series of the result can have `label`.
    pub fn may_carry(&self, label: &str) -> bool {
        let names_label =
            |arg: Option<&Expr>| matches!(arg, Some(Self::Text(name)) if name == label);
        match self {
            Self::Number(_) | Self::Text(_) | Self::Call("vector" | "scalar", _) => false,
            Self::Instant(..) | Self::Range(..) => true,
            Self::Subquery { inner, .. } | Self::Negate(inner) => inner.may_carry(label),
            Self::Call("label_replace" | "label_join", args) if names_label(args.get(1)) => true,
            Self::Call("label_set" | "label_copy" | "label_move", args)
                if args.iter().any(|arg| names_label(Some(arg))) =>
            {
                true
            }
            Self::Aggregate { op, args, .. } if SELECTIONS.split(' ').any(|name| name == *op) => {
                args.iter().any(|arg| arg.may_carry(label))
            }
            Self::Aggregate { op: "count_values", args, .. } if names_label(args.first()) => true,
            Self::Call(_, args) | Self::Aggregate { op: "topk" | "bottomk", args, .. } => {
                args.iter().any(|arg| arg.may_carry(label))
            }
            Self::Aggregate { grouping, args, .. } => {
                grouping.keeps(label) && args.last().is_some_and(|inner| inner.may_carry(label))
            }
            Self::Binary(binary) => {
                let (left, right) = (binary.left.may_carry(label), binary.right.may_carry(label));
                let copies = |copied: &[String]| copied.iter().any(|name| name == label);
                match (&binary.many, binary.op) {
                    _ if binary.left.is_scalar() => right,
                    (_, BinaryOp::Or | BinaryOp::Default) => left || right,
                    (_, BinaryOp::And | BinaryOp::Unless | BinaryOp::If | BinaryOp::IfNot) => left,
                    (Some(Many::Left(copied)), _) => {
                        if copies(copied) {
                            right
                        } else {
                            left
                        }
                    }
                    (Some(Many::Right(copied)), _) => {
                        if copies(copied) {
                            left
                        } else {
                            right
                        }
                    }
                    (None, _) => {
                        left && binary
                            .matching
                            .as_ref()
                            .is_none_or(|matching| matching.keeps(label))
                    }
                }
            }
        }
    }
}
