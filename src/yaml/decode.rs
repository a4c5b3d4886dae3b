//! Reads typed values from the tree, and carries on after a mistake.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::tree::{Node, Value};
use crate::diagnostic::{At, Code, Problem, Report, codes};

pub const MAX_VALUE_BYTES: usize = 64 << 10;
const MAX_ITEMS: usize = 1000;

pub trait Decode: Sized {
    /// `None` means that an error was reported.
    fn decode(node: &Node, report: &mut Report) -> Option<Self>;
}

pub fn expected<T>(what: &str, help: &str, node: &Node, report: &mut Report) -> Option<T> {
    report.error(
        &codes::INVALID_VALUE,
        node.span,
        format!("expected {what}, found {}", node.describe()),
        help,
    );
    None
}

/// Reads a scalar with `parse`. `example` is shown when the node is not a scalar at all.
pub fn decode_scalar<T>(
    node: &Node,
    report: &mut Report,
    code: &'static Code,
    example: &str,
    parse: impl FnOnce(&str) -> Result<T, Problem>,
) -> Option<T> {
    let Some(text) = node.text() else {
        let help = format!(
            "write one value, such as `{example}`; quote it if it starts with `{{`, `[` or `#`"
        );
        return expected("a single value", &help, node, report);
    };
    if text.len() > MAX_VALUE_BYTES {
        let message = format!("this value is longer than {} KiB", MAX_VALUE_BYTES >> 10);
        let help = "link to a long text, and move part of a long query into a recording rule";
        report.error(&codes::LIMIT, node.span, message, help);
        return None;
    }
    parse(text.trim())
        .map_err(|problem| report.error(code, node.span, problem.message, problem.help))
        .ok()
}

/// Implements [`Decode`] and `JsonSchema` for a type that is written as one scalar.
macro_rules! scalar {
    ($type:ty, $code:expr, $example:literal, $schema:tt, $parse:expr) => {
        impl $crate::yaml::decode::Decode for $type {
            fn decode(node: &$crate::yaml::tree::Node, report: &mut $crate::diagnostic::Report) -> Option<Self> {
                $crate::yaml::decode::decode_scalar(node, report, &$code, $example, $parse)
            }
        }
        $crate::yaml::decode::inline_schema!([] $type, |_| schemars::json_schema!($schema));
    };
}
pub(crate) use scalar;

/// Implements `JsonSchema` with a function of the generator.
macro_rules! inline_schema {
    ([$($generic:ident)?] $type:ty, $build:expr) => {
        impl$(<$generic: schemars::JsonSchema>)? schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let build: fn(&mut schemars::SchemaGenerator) -> schemars::Schema = $build;
                build(generator)
            }
        }
    };
}
pub(crate) use inline_schema;

pub fn boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

impl Decode for bool {
    fn decode(node: &Node, report: &mut Report) -> Option<Self> {
        node.text()
            .and_then(boolean)
            .or_else(|| expected("`true` or `false`", "write one of the two", node, report))
    }
}

impl Decode for u32 {
    fn decode(node: &Node, report: &mut Report) -> Option<Self> {
        let number = node.text().and_then(|text| text.trim().parse().ok());
        number.or_else(|| {
            expected("a whole number", "write digits only, from 0 to 4294967295", node, report)
        })
    }
}

impl<T: Decode> Decode for At<T> {
    fn decode(node: &Node, report: &mut Report) -> Option<Self> {
        T::decode(node, report).map(|value| At::new(value, node.span))
    }
}

impl<T: JsonSchema> JsonSchema for At<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(node: &Node, report: &mut Report) -> Option<Self> {
        if let Value::List(nodes) = &node.value
            && let Some(extra) = nodes.get(MAX_ITEMS)
        {
            let message = format!("this list has more than {MAX_ITEMS} items");
            report.error(&codes::LIMIT, extra.span, message, "shorten it");
            return None;
        }
        LongList::decode(node, report).map(|list| list.0)
    }
}

/// A list whose length its reader limits.
#[derive(Clone, Debug)]
pub struct LongList<T>(pub Vec<T>);

inline_schema!([T] LongList<T>, |generator| generator.subschema_for::<Vec<T>>());

/// Keeps the items that could be read, so that they are checked further.
impl<T: Decode> Decode for LongList<T> {
    fn decode(node: &Node, report: &mut Report) -> Option<Self> {
        let Value::List(nodes) = &node.value else {
            return expected("a list", "start each item with `- `", node, report);
        };
        let items =
            nodes.iter().map_while(|item| (!report.is_full()).then(|| T::decode(item, report)));
        let items: Vec<T> = items.flatten().collect();
        (nodes.is_empty() || !items.is_empty()).then_some(Self(items))
    }
}

/// A list whose brackets may be left off when it has one item.
#[derive(Clone, Debug)]
pub struct OneOrMany<T>(pub Vec<At<T>>);

impl<T: Decode> Decode for OneOrMany<T> {
    fn decode(node: &Node, report: &mut Report) -> Option<Self> {
        match node.value {
            Value::List(_) => Vec::decode(node, report).map(Self),
            _ => At::decode(node, report).map(|item| Self(vec![item])),
        }
    }
}
inline_schema!([T] OneOrMany<T>, |generator| {
    let item = generator.subschema_for::<T>();
    json_schema!({"anyOf": [item, {"type": "array", "items": item}]})
});

/// A mapping whose keys the user chooses, in the order written.
#[derive(Clone, Debug)]
pub struct Pairs<T>(pub Vec<(At<String>, At<T>)>);

impl<T: Decode> Decode for Pairs<T> {
    fn decode(node: &Node, report: &mut Report) -> Option<Self> {
        let Value::Map(entries) = &node.value else {
            return expected("a mapping", "write `name: value` pairs", node, report);
        };
        if let Some(extra) = entries.get(MAX_ITEMS) {
            let message = format!("this mapping has more than {MAX_ITEMS} keys");
            report.error(&codes::LIMIT, extra.key_span, message, "shorten it");
            return None;
        }
        let pairs = entries.iter().filter_map(|entry| {
            Some((
                At::new(entry.key.to_string(), entry.key_span),
                At::decode(&entry.value, report)?,
            ))
        });
        Some(Self(pairs.collect()))
    }
}
inline_schema!([T] Pairs<T>, |generator| {
    json_schema!({"type": "object", "additionalProperties": generator.subschema_for::<T>()})
});

/// `off`, `on`, or the settings of something that is on.
#[derive(Clone, Debug)]
pub enum Switch<T> {
    Off,
    On(T),
}

impl<T: Decode + Default> Decode for Switch<T> {
    fn decode(node: &Node, report: &mut Report) -> Option<Self> {
        match node.text().map(boolean) {
            Some(Some(false)) => Some(Self::Off),
            Some(Some(true)) => Some(Self::On(T::default())),
            Some(None) => expected(
                "`off`, `on` or a mapping of settings",
                "write `off` to turn it off",
                node,
                report,
            ),
            None => T::decode(node, report).map(Self::On),
        }
    }
}
inline_schema!([T] Switch<T>, |generator| {
    json_schema!({"anyOf": [{"enum": ["off", "on", false, true]}, generator.subschema_for::<T>()]})
});
