//! Declares enums that are written as one of a few words, in a file or after a flag.

use schemars::json_schema;

use super::decode::{Decode, decode_scalar, inline_schema};
use super::tree::Node;
use crate::diagnostic::codes::INVALID_VALUE;
use crate::diagnostic::{Problem, Report, quoted, suggest};

/// Implemented by [`keywords!`].
pub trait Keyword: Copy + 'static {
    const ALL: &[Self];

    /// The usual word, then its aliases.
    fn spellings(self) -> &'static [&'static str];

    fn word(self) -> &'static str {
        self.spellings()[0]
    }

    /// The variant's doc comment, which may be empty.
    fn about(self) -> &'static str;
}

fn find<T: Keyword>(text: &str, is_same: fn(&str, &str) -> bool) -> Result<T, Problem> {
    let is_meant = |known: &T| known.spellings().iter().any(|word| is_same(word, text));
    T::ALL.iter().copied().find(is_meant).ok_or_else(|| {
        let words = Vec::from_iter(T::ALL.iter().map(|known| known.word()));
        Problem::new(format!("{} is not a known value", quoted(text)), suggest(text, &words))
    })
}

pub fn parse<T: Keyword>(text: &str) -> Result<T, Problem> {
    find(text, str::eq)
}

pub fn schema<T: Keyword>() -> schemars::Schema {
    json_schema!({"enum": Vec::from_iter(T::ALL.iter().flat_map(|known| known.spellings()))})
}

impl<T: Keyword> Decode for T {
    fn decode(node: &Node, report: &mut Report) -> Option<Self> {
        decode_scalar(node, report, &INVALID_VALUE, T::ALL[0].word(), parse)
    }
}

/// A keyword that may be written in any letter case.
#[derive(Clone, Copy, Debug)]
pub struct AnyCase<T>(pub T);

impl<T: Keyword> Decode for AnyCase<T> {
    fn decode(node: &Node, report: &mut Report) -> Option<Self> {
        let parse = |text: &str| find(text, str::eq_ignore_ascii_case).map(Self);
        decode_scalar(node, report, &INVALID_VALUE, T::ALL[0].word(), parse)
    }
}

inline_schema!([T] AnyCase<T>, T::json_schema);

/// Declares an enum with the words that stand for each variant.
macro_rules! keywords {
    (
        $(#[$meta:meta])*
        pub enum $name:ident {
            $($(#[doc = $about:literal])? $variant:ident = $word:literal $(| $alias:literal)*,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($(#[doc = $about])? $variant,)+ }

        impl $crate::yaml::keyword::Keyword for $name {
            const ALL: &[Self] = &[$(Self::$variant),+];

            fn spellings(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$word $(, $alias)*],)+ }
            }

            fn about(self) -> &'static str {
                match self { $(Self::$variant => concat!($($about)?).trim(),)+ }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str($crate::yaml::keyword::Keyword::word(*self))
            }
        }

        $crate::yaml::decode::inline_schema!([] $name, |_| $crate::yaml::keyword::schema::<$name>());
    };
}
pub(crate) use keywords;
