//! Lets flags take the keywords that the stages declare, so that no stage depends on clap.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::emit::Output;
use crate::requests::read::DateOrder;
use crate::target::{DashboardFormat, Target};
use crate::version::Bump;
use crate::yaml::keyword::Keyword;

fn possible_value(keyword: impl Keyword) -> PossibleValue {
    let value = PossibleValue::new(keyword.word()).aliases(&keyword.spellings()[1..]);
    if keyword.about().is_empty() { value } else { value.help(keyword.about()) }
}

/// A macro, because Rust allows no blanket implementation of another crate's trait.
macro_rules! flag_values {
    ($($keyword:ty),+) => {$(
        impl ValueEnum for $keyword {
            fn value_variants<'a>() -> &'a [Self] {
                Self::ALL
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(possible_value(*self))
            }
        }
    )+};
}

flag_values!(Bump, DashboardFormat, DateOrder, Output, Target);
