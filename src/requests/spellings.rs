//! Finds label values that differ only in spelling, to warn about them. They are still counted
//! apart, as Prometheus would count them.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

/// Past this many, the values are data and not names.
const MOST_REMEMBERED: usize = 2000;

/// The first spelling of each name.
#[derive(Clone, Default)]
pub struct Spellings(HashMap<String, String>);

impl Spellings {
    /// An earlier name that differs only in letter case, spacing, a final stop or its Unicode form.
    /// Both are escaped, since they may look the same.
    pub fn clash(&mut self, name: &str) -> Option<String> {
        if self.0.len() >= MOST_REMEMBERED {
            return None;
        }
        let plain = name.nfkc().collect::<String>().to_lowercase();
        let plain = Vec::from_iter(plain.trim_end_matches('.').split_whitespace()).join(" ");
        let first = self.0.entry(plain).or_insert_with(|| name.to_owned());
        let shown =
            |name: &str| name.chars().take(80).flat_map(char::escape_default).collect::<String>();
        (first != name).then(|| format!("`{}` and `{}`", shown(first), shown(name)))
    }
}
