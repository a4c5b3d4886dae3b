//! Reads and writes the part of a URL after its `?`.

use super::trouble::Trouble;
use crate::diagnostic::quoted;
use crate::model::Labels;

/// A form sends its empty fields too, so those are left out.
#[derive(Clone, Default)]
pub struct Query(Vec<(String, String)>);

impl Query {
    pub fn parse(text: Option<&str>) -> Self {
        let pairs = form_urlencoded::parse(text.unwrap_or_default().as_bytes());
        let pairs = pairs.map(|(name, value)| (name.into_owned(), value.into_owned()));
        Self(pairs.filter(|(_, value)| !value.trim().is_empty()).collect())
    }

    pub fn pairs(&self) -> &[(String, String)] {
        &self.0
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |pair| pair.0 == name).map(|pair| pair.1.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last().map(str::trim)
    }

    /// Each value of `name`, which is written as `label=value`.
    pub fn labels(&self, name: &str) -> Result<Vec<(String, String)>, Trouble> {
        let pair = |text: &str| match text.split_once('=') {
            Some((label, value)) => Ok((label.into(), value.into())),
            None => Err(Trouble::bad_request(
                format!("the {name} {} has no value", quoted(text)),
                format!("write it as in `{name}=tier=gold`"),
            )),
        };
        self.all(name).map(pair).collect()
    }

    pub fn only(&self, names: &[&str]) -> Self {
        Self(self.0.iter().filter(|pair| names.contains(&pair.0.as_str())).cloned().collect())
    }

    pub fn without(&self, names: &[&str]) -> Self {
        Self(self.0.iter().filter(|pair| !names.contains(&pair.0.as_str())).cloned().collect())
    }

    /// With `value` in place of any that `name` had.
    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut query = self.without(&[name]);
        query.0.push((name.into(), value.to_string()));
        query
    }

    /// With `labels` in place of any that `name` had, as [`Self::labels`] reads them.
    pub fn with_labels(&self, name: &str, labels: &Labels) -> Self {
        let mut query = self.without(&[name]);
        query
            .0
            .extend(labels.iter().map(|(label, value)| (name.into(), format!("{label}={value}"))));
        query
    }

    pub fn with_group(&self, group: &Labels) -> Self {
        self.with_labels("group", group)
    }
}

/// With its `?`, or nothing.
impl std::fmt::Display for Query {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish();
        if text.is_empty() { Ok(()) } else { write!(f, "?{text}") }
    }
}
