//! Holds a selector's matchers. Rules repeat a few selectors many times, so the copies share one
//! list and its printed text.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use super::matcher::push_joined;
use super::{Dialect, Matcher};

#[derive(Clone, Default)]
pub struct MatcherList(Arc<Shared>);

#[derive(Default)]
struct Shared {
    matchers: Vec<Matcher>,
    /// For each dialect.
    printed: [OnceLock<String>; 2],
}

impl Clone for Shared {
    fn clone(&self) -> Self {
        Self { matchers: self.matchers.clone(), ..Self::default() }
    }
}

impl MatcherList {
    /// `a="1", b="2"`.
    pub fn text(&self, dialect: Dialect) -> &str {
        self.0.printed[dialect as usize].get_or_init(|| {
            let mut text = String::with_capacity(64);
            push_joined(self, dialect, &mut text);
            text
        })
    }
}

impl Deref for MatcherList {
    type Target = Vec<Matcher>;

    fn deref(&self) -> &Vec<Matcher> {
        &self.0.matchers
    }
}

impl DerefMut for MatcherList {
    fn deref_mut(&mut self) -> &mut Vec<Matcher> {
        let shared = Arc::make_mut(&mut self.0);
        shared.printed = Default::default();
        &mut shared.matchers
    }
}

impl PartialEq for MatcherList {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for MatcherList {}

impl Ord for MatcherList {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (**self).cmp(other)
    }
}

impl PartialOrd for MatcherList {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for MatcherList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl From<Vec<Matcher>> for MatcherList {
    fn from(matchers: Vec<Matcher>) -> Self {
        Self(Arc::new(Shared { matchers, ..Shared::default() }))
    }
}

impl FromIterator<Matcher> for MatcherList {
    fn from_iter<T: IntoIterator<Item = Matcher>>(matchers: T) -> Self {
        Vec::from_iter(matchers).into()
    }
}

impl<'a> IntoIterator for &'a MatcherList {
    type Item = &'a Matcher;
    type IntoIter = std::slice::Iter<'a, Matcher>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.matchers.iter()
    }
}

impl IntoIterator for MatcherList {
    type Item = Matcher;
    type IntoIter = std::vec::IntoIter<Matcher>;

    fn into_iter(self) -> Self::IntoIter {
        Arc::unwrap_or_clone(self.0).matchers.into_iter()
    }
}
